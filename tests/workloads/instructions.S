/*
 * Runs exactly 40,000,011 instructions in user space: 30,000,003 in three_quarters(), 10,000,003 in
 * one_quarter(), and 5 in _start.
 */
	.macro function name
	.globl \name
	.type \name, %function
\name:
	.cfi_startproc
	.endm

	.macro end name
	.cfi_endproc
	.size \name, . - \name
	.endm

	.macro burner name, rounds
	function \name
	movz x0, #(\rounds & 0xffff)
	movk x0, #(\rounds >> 16), lsl #16
1:	subs x0, x0, #1
	b.ne 1b
	ret
	end \name
	.endm

	.text
	burner three_quarters, 15000000
	burner one_quarter, 5000000

	function _start
	.cfi_undefined x30
	bl three_quarters
	bl one_quarter
	mov x0, #0
	mov x8, #94 /* exit_group */
	svc #0
	end _start
