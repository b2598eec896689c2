/* Code for cfi.c to unwind from. A label marks each place that it asks about. */
	.text

signed:
	.cfi_startproc
	paciasp
	.cfi_negate_ra_state
	stp x29, x30, [sp, #-32]!
	.cfi_def_cfa_offset 32
	.cfi_offset x29, -32
	.cfi_offset x30, -24
	str x19, [sp, #16]
	.cfi_offset x19, -16
	bl signed
signed_body:
	ldr x19, [sp, #16]
	ldp x29, x30, [sp], #32
	.cfi_restore x19
	.cfi_restore x29
	.cfi_restore x30
	.cfi_def_cfa_offset 0
signed_popped:
	autiasp
	ret
	.cfi_endproc

	.globl _start
_start:
	.cfi_startproc
	.cfi_undefined x30
	bl signed
	.cfi_endproc

bare:
	nop
plt_header:
	stp x16, x30, [sp, #-16]!
plt_header_pushed:
	adrp x16, 0
	ldr x17, [x16]
	add x16, x16, #0
	br x17
plt_entry:
	adrp x16, 0
	ldr x17, [x16]
	add x16, x16, #0
	br x17

/* These have no unwind information. */
plain:
	stp x29, x30, [sp, #-32]!
	mov x29, sp
	str x19, [sp, #16]
	sub sp, sp, x0
plain_loop:
	cbz x0, 1f
	yield
	b plain_loop
1:	mov x19, #1
	bl signed
plain_return:
	mov sp, x29
	ldr x19, [sp, #16]
	ldp x29, x30, [sp], #32
plain_popped:
	b plt_entry

spoiling:
	add x19, x19, x0
	ret

switching:
	br x16

noreturn:
	bl signed
after_noreturn:
	stp x29, x30, [sp, #-16]!
	ldp x29, x30, [sp], #16
	ret

start_context:
	.cfi_startproc
	nop
	mov x0, x19
	cbnz x0, bare
	.cfi_endproc

/* With the rules that glibc 2.36 gives it. */
resolver:
	.cfi_startproc
	nop
	.cfi_rel_offset x30, 8
resolver_entered:
	stp x8, x9, [sp, #-208]!
	.cfi_adjust_cfa_offset 208
	bl signed
resolver_return:
	ldp x8, x9, [sp], #208
	.cfi_adjust_cfa_offset -208
	ldp x17, x30, [sp], #16
	.cfi_adjust_cfa_offset -16
resolver_popped:
	br x16
	.cfi_endproc

restorer:
	mov x8, #139
	svc #0
