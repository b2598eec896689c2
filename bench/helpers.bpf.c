/*
 * What the kernel charges any tracer for a call: finding its thread's state, and two readings of
 * the clock. Then either a count, or one read of the user's memory and a bare record, which takes
 * no lock and which nobody reads.
 */
#include <linux/bpf.h>
#include <linux/ptrace.h>

#include <bpf/bpf_helpers.h>

#include "helpers.h"

#ifdef __TARGET_ARCH_x86
#define REGISTERS struct pt_regs
#define ARGUMENTS(at) (at)->rdi, (at)->rsi, (at)->rdx, (at)->r10, (at)->r8, (at)->r9
#else
#define REGISTERS struct user_pt_regs
#define ARGUMENTS(at) \
	(at)->regs[0], (at)->regs[1], (at)->regs[2], (at)->regs[3], (at)->regs[4], (at)->regs[5]
#endif
#define RECORDS 4096

char licence[] SEC("license") = "Dual MIT/GPL";
struct call records[RECORDS];

struct {
	__uint(type, BPF_MAP_TYPE_TASK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, struct thread);
} threads SEC(".maps");

SEC("raw_tp/sys_enter")
int on_enter(struct bpf_raw_tracepoint_args *context)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct thread *thread = bpf_task_storage_get(&threads, task, 0, 0);

	if (!thread)
		return 0;
	thread->call.start = bpf_ktime_get_ns();
	thread->call.number = context->args[1];
	if (!thread->sends)
		return 0;

	const REGISTERS *registers = (void *)bpf_task_pt_regs(task);
	const __u64 arguments[] = { ARGUMENTS(registers) };
	char byte = 0;
	__builtin_memcpy(thread->call.arguments, arguments, sizeof arguments);
	bpf_probe_read_user(&byte, sizeof byte, (void *)arguments[1]);
	thread->call.byte = byte;
	return 0;
}

SEC("raw_tp/sys_exit")
int on_return(struct bpf_raw_tracepoint_args *context)
{
	struct thread *thread = bpf_task_storage_get(&threads, bpf_get_current_task_btf(), 0, 0);

	if (!thread)
		return 0;
	thread->call.duration = bpf_ktime_get_ns() - thread->call.start;
	thread->call.result = context->args[1];
	if (thread->sends) {
		records[thread->sent++ % RECORDS] = thread->call;
	} else {
		thread->tallies[thread->call.number % TALLIES].count++;
		thread->tallies[thread->call.number % TALLIES].total += thread->call.duration;
	}
	return 0;
}
