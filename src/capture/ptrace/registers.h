/* All that depends on the architecture. Each function is for a thread that is stopped. */
#pragma once

#include <linux/audit.h>

#include "abi/perf_record.h"

/* The ABIs of host_abis, as seccomp and PTRACE_GET_SYSCALL_INFO tell them. */
#ifdef __x86_64__
static const uint32_t audit_abis[] = { AUDIT_ARCH_X86_64, AUDIT_ARCH_I386 };
#else
static const uint32_t audit_abis[] = { AUDIT_ARCH_AARCH64, AUDIT_ARCH_ARM };
#endif

struct user_registers {
	uint64_t abi;	     /* PERF_SAMPLE_REGS_ABI_* */
	uint64_t values[64]; /* by perf's numbers */
	uint64_t pc, sp, fp;
};

/*
 * Returns false if the thread has gone, or is one whose stack cannot be unwound. `rewinds` puts the
 * program counter back on the call's instruction, which may be the last that has unwind rules.
 */
bool registers_read(uint32_t tid, bool rewinds, struct user_registers *ret);

/* At a seccomp stop: the call is not made, and fails with ENOSYS. */
void registers_refuse_call(uint32_t tid);

/* A native call on its way back to the program with EINTR. */
struct broken_call {
	int32_t number;
	uint64_t arguments[6];
};

/*
 * For a stop at a signal. On arm64 the first always returns false: by then, the kernel has
 * forgotten the call.
 */
bool registers_find_broken_call(uint32_t tid, struct broken_call *ret);
/* The kernel issues it again, unless a handler runs first. */
void registers_reissue_call(uint32_t tid);
void registers_set_argument(uint32_t tid, unsigned index, uint64_t value);
