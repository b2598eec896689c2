/* Where each architecture keeps a call's number and arguments, and a thread's TLS. */
#pragma once

#include "capture/bpf/kernel.h"

#ifdef __TARGET_ARCH_x86

#define ABI_NATIVE ABI_X86_64
#define ABI_COMPAT ABI_I386

/* A property of the call, not of the program: a 64-bit one may use `int $0x80`. */
static __always_inline bool call_is_compat(struct task_struct *task)
{
	return task->thread_info.status & 0x2; /* TS_COMPAT */
}

static __always_inline int32_t registers_number(struct pt_regs *regs)
{
	return (int32_t)regs->orig_ax;
}

static __always_inline uint64_t registers_ip(struct pt_regs *regs)
{
	return regs->ip;
}

static __always_inline uint64_t task_tls(struct task_struct *task)
{
	return task->thread.fsbase;
}

static __always_inline void registers_arguments(struct pt_regs *regs, bool compat,
						struct call_record *call)
{
	if (compat) {
		call->arguments.wide[0] = (uint32_t)regs->bx | regs->cx << 32;
		call->arguments.wide[1] = (uint32_t)regs->dx | regs->si << 32;
		call->arguments.wide[2] = (uint32_t)regs->di | regs->bp << 32;
		/* Merged with the other branch, these loads would defeat relocation. */
		barrier();
		return;
	}
	call->arguments.wide[0] = regs->di;
	call->arguments.wide[1] = regs->si;
	call->arguments.wide[2] = regs->dx;
	call->arguments.wide[3] = regs->r10;
	call->arguments.wide[4] = regs->r8;
	call->arguments.wide[5] = regs->r9;
}

#else

#define ABI_NATIVE ABI_ARM64
#define ABI_COMPAT ABI_ARM

static __always_inline bool call_is_compat(struct task_struct *task)
{
	return task->thread_info.flags & 1 << 22; /* TIF_32BIT */
}

static __always_inline int32_t registers_number(struct pt_regs *regs)
{
	return regs->syscallno;
}

static __always_inline uint64_t registers_ip(struct pt_regs *regs)
{
	return regs->pc;
}

static __always_inline uint64_t task_tls(struct task_struct *task)
{
	return task->thread.uw.tp_value;
}

static __always_inline void registers_arguments(struct pt_regs *regs, bool compat,
						struct call_record *call)
{
	const uint64_t values[] = { regs->orig_x0, regs->regs[1], regs->regs[2],
				    regs->regs[3], regs->regs[4], regs->regs[5] };

	for (int i = 0; i < 6; i++) {
		if (compat)
			call->arguments.narrow[i] = values[i];
		else
			call->arguments.wide[i] = values[i];
	}
}

#endif
