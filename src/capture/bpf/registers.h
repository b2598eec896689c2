/* Where each architecture keeps a call's number and arguments, and a thread's frame and TLS. */
#pragma once

#include "capture/bpf/kernel.h"

#ifdef __TARGET_ARCH_x86

#define ABI_NATIVE ABI_X86_64
#define ABI_COMPAT ABI_I386
#define CALL_INSTRUCTION_BYTES 2
#define REGISTER_MASK 0xff01ff /* in perf's numbers: the general ones */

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

static __always_inline uint64_t registers_frame(struct pt_regs *regs)
{
	return regs->bp;
}

/* Whether the program is a 32-bit one, whatever its call is. */
static __always_inline bool registers_are_narrow(struct pt_regs *regs)
{
	return (uint16_t)regs->cs == 0x23; /* __USER32_CS */
}

static __always_inline void registers_store(struct pt_regs *regs, uint64_t ip, uint64_t *to)
{
	const uint64_t values[] = { regs->ax,  regs->bx,  regs->cx,  regs->dx,	regs->si, regs->di,
				    regs->bp,  regs->sp,  ip,	     regs->r8,	regs->r9, regs->r10,
				    regs->r11, regs->r12, regs->r13, regs->r14, regs->r15 };

	__builtin_memcpy(to, values, sizeof values);
}

static __always_inline uint64_t code_address(uint64_t saved)
{
	return saved;
}

/* A 32-bit thread's is the base of a segment, which its descriptor holds in two parts. */
static __always_inline uint64_t task_tls(struct task_struct *task, struct pt_regs *regs)
{
	uint64_t descriptor;

	if (!registers_are_narrow(regs))
		return task->thread.fsbase;
	bpf_core_read(&descriptor, sizeof descriptor, &task->thread.tls_array);
	return (descriptor >> 16 & 0xffffff) | (descriptor >> 32 & 0xff000000);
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
#define CALL_INSTRUCTION_BYTES 4
#define REGISTER_MASK 0x1ffffffff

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

static __always_inline bool registers_are_narrow(struct pt_regs *regs)
{
	return regs->pstate & 0x10; /* PSR_MODE32_BIT */
}

/* 32-bit ARM code has no one layout of frames to follow. */
static __always_inline uint64_t registers_frame(struct pt_regs *regs)
{
	return registers_are_narrow(regs) ? 0 : regs->regs[29];
}

static __always_inline void registers_store(struct pt_regs *regs, uint64_t ip, uint64_t *to)
{
	bpf_core_read(to, 31 * sizeof *to, &regs->regs);
	to[31] = regs->sp;
	to[32] = ip;
}

/* Without the signature that pointer authentication adds to a return address. */
static __always_inline uint64_t code_address(uint64_t saved)
{
	return saved & ((1UL << 48) - 1);
}

static __always_inline uint64_t task_tls(struct task_struct *task, struct pt_regs *regs)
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
