/* Code for cfi.c to unwind from. A label marks each place that it asks about. */
	.text
#ifdef DEBUG_FRAME
	.cfi_sections .debug_frame
#endif

	.globl _start
_start:
	mov %rsp, %rdi
	call framed
in_entry:
	jmp *%rax

bare:
	rdtsc
	ret

framed:
	.cfi_startproc
	push %rbp
	.cfi_def_cfa_offset 16
	.cfi_offset %rbp, -16
framed_pushed:
	mov %rsp, %rbp
	.cfi_def_cfa_register %rbp
	push %rbx
	.cfi_offset %rbx, -24
framed_body:
	pop %rbx
	pop %rbp
	.cfi_def_cfa %rsp, 8
framed_popped:
	ret
	.cfi_endproc

red_zone:
	.cfi_startproc
	mov %rbx, -8(%rsp)
	.cfi_offset %rbx, -16
	xor %ebx, %ebx
red_zone_body:
	ret
	.cfi_endproc

vfork:
	.cfi_startproc
	pop %rdi
	.cfi_def_cfa_offset 0
	.cfi_register %rip, %rdi
vfork_body:
	syscall
	.cfi_endproc

/* The CFA is the word at %rbp - 8, and %rbp is saved where it points. */
realigned:
	.cfi_startproc
	.cfi_escape 0x0f, 3, 0x76, 0x78, 0x06
	.cfi_escape 0x10, 6, 2, 0x76, 0
	nop
	.cfi_endproc

/* The CFA is %rsp + 24 if %rax is 0, and else %rsp + 8. */
branching:
	.cfi_startproc
	.cfi_escape 0x0f, 9, 0x77, 8, 0x70, 0, 0x28, 2, 0, 0x23, 16
	nop
	.cfi_endproc

looping:
	.cfi_startproc
	.cfi_escape 0x0f, 3, 0x2f, 0xfd, 0xff
	nop
	.cfi_endproc

huge:
	.cfi_startproc
	.cfi_def_cfa_offset 100000
	nop
	.cfi_endproc

in_place:
	.cfi_startproc
	.cfi_def_cfa_offset 0
	.cfi_offset %rip, 0
	nop
in_place_return:
	nop
	.cfi_endproc

clone:
	test %rax, %rax
	jl bare
	jz thread_start
	ret
thread_start:
	.cfi_startproc
	.cfi_undefined %rip
	call *%rax
	.cfi_endproc

not_clone:
	jz 1f
	ret
1:	ret

	call bare
after_noreturn:
	xor %eax, %eax
	ret

	.type pointed, @function
pointed:
	push %rbp
	mov %rsp, %rbp
	call bare
pointed_return:
	rdtsc
	.size pointed, . - pointed

restorer:
	mov $15, %rax
	syscall
