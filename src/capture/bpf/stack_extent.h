/* How much of a user's stack is in use. */
#pragma once

#include "capture/bpf/registers.h"

/*
 * Frames end below a program's arguments, or below the TLS that tops a thread's stack. For a stack
 * that is neither, such as a coroutine's, the answer is most likely huge.
 */
static __always_inline uint64_t stack_extent(struct task_struct *task, struct pt_regs *regs)
{
	uint64_t sp = regs->sp;
	uint64_t to_arguments = task->mm->start_stack - sp, to_tls = task_tls(task, regs) - sp;

	return to_arguments < to_tls ? to_arguments : to_tls;
}
