#include "capture/ptrace/registers.h"

#include <elf.h>
#include <errno.h>
#include <sys/uio.h>
#include <sys/user.h>

#include "capture/ptrace/tracee.h"

#ifdef __x86_64__

#define CODE_SEGMENT_32 0x23
#define AT(name) offsetof(struct user_regs_struct, name)

bool registers_read(uint32_t tid, bool rewinds, struct user_registers *ret)
{
	struct user_regs_struct r;

	if (ptrace(PTRACE_GETREGS, tid, NULL, &r))
		return false;
	r.rip -= rewinds ? 2 : 0;
	*ret = (struct user_registers){
		r.cs == CODE_SEGMENT_32 ? PERF_SAMPLE_REGS_ABI_32 : PERF_SAMPLE_REGS_ABI_64,
		{ r.rax, r.rbx,	   r.rcx, r.rdx, r.rsi, r.rdi, r.rbp, r.rsp,
		  r.rip, r.eflags, r.cs,  r.ss,	 r.ds,	r.es,  r.fs,  r.gs,
		  r.r8,	 r.r9,	   r.r10, r.r11, r.r12, r.r13, r.r14, r.r15 },
		r.rip,
		r.rsp,
		r.rbp,
	};
	return true;
}

void registers_refuse_call(uint32_t tid)
{
	tracee_request(PTRACE_POKEUSER, tid, AT(orig_rax), -1); /* rax holds ENOSYS already */
}

bool registers_find_broken_call(uint32_t tid, struct broken_call *ret)
{
	struct user_regs_struct r;

	if (ptrace(PTRACE_GETREGS, tid, NULL, &r))
		return false;
	*ret = (struct broken_call){ (int32_t)r.orig_rax,
				     { r.rdi, r.rsi, r.rdx, r.r10, r.r8, r.r9 } };
	return (int64_t)r.rax == -EINTR && ret->number >= 0;
}

void registers_reissue_call(uint32_t tid)
{
	tracee_request(PTRACE_POKEUSER, tid, AT(rax), -ERESTARTNOHAND);
}

void registers_set_argument(uint32_t tid, unsigned index, uint64_t value)
{
	static const size_t places[] = { AT(rdi), AT(rsi), AT(rdx), AT(r10), AT(r8), AT(r9) };

	tracee_request(PTRACE_POKEUSER, tid, places[index], value);
}

#else

bool registers_read(uint32_t tid, bool rewinds, struct user_registers *ret)
{
	struct user_regs_struct r;
	struct iovec set = { &r, sizeof r };

	if (ptrace(PTRACE_GETREGSET, tid, NT_PRSTATUS, &set) || set.iov_len != sizeof r)
		return false;
	r.pc -= rewinds ? 4 : 0;
	*ret = (struct user_registers){
		PERF_SAMPLE_REGS_ABI_64, { [31] = r.sp, r.pc }, r.pc, r.sp, r.regs[29]
	};
	memcpy(ret->values, r.regs, sizeof r.regs);
	return true;
}

void registers_refuse_call(uint32_t tid)
{
	int64_t first = -ENOSYS; /* a short write leaves the other registers alone */
	int number = -1;

	ptrace(PTRACE_SETREGSET, tid, NT_ARM_SYSTEM_CALL,
	       &(struct iovec){ &number, sizeof number });
	ptrace(PTRACE_SETREGSET, tid, NT_PRSTATUS, &(struct iovec){ &first, sizeof first });
}

bool registers_find_broken_call(uint32_t tid, struct broken_call *ret)
{
	return false;
}

void registers_reissue_call(uint32_t tid)
{
}

void registers_set_argument(uint32_t tid, unsigned index, uint64_t value)
{
}

#endif
