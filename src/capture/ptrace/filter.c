#include "capture/ptrace/filter.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>

#include "capture/ptrace/registers.h"
#include "host/system.h"

#define STOP (SECCOMP_RET_TRACE | FILTER_MARK)

/*
 * Another filter's refusal outranks a stop, so the calls that a container's policy refuses would
 * not be seen. And children that are not to be followed could not shed the filter.
 */
bool filter_suits(const struct target *target, const struct tracer_options *options)
{
	AUTO_FREE char *status = system_read("/proc/self/status");

	return target->command && options->selection.narrowed && !target->no_inherit &&
	       !strncmp(system_field(status, "Seccomp_filters"), "\t0\n", 3);
}

static void statement_add(struct buffer *code, uint16_t operation, uint32_t operand)
{
	buffer_add(code, &(struct sock_filter){ operation, 0, 0, operand },
		   sizeof(struct sock_filter));
}

/* The next `count` instructions are for when the test comes out as `outcome`. */
static void condition_add(struct buffer *code, uint16_t test, uint32_t operand, bool outcome,
			  uint8_t count)
{
	const struct sock_filter jump = { BPF_JMP | test | BPF_K, outcome ? 0 : count,
					  outcome ? count : 0, operand };

	buffer_add(code, &jump, sizeof jump);
}

static uint32_t call_verdict(const struct tracing *tracing, bool compat, uint32_t number)
{
	enum call_trait trait = tracing->traits[compat][number];

	return tracing->plan.calls[compat][number].selected || trait == TRAIT_EXECUTES ||
			       trait == TRAIT_SECCOMP
		       ? STOP
		       : SECCOMP_RET_ALLOW;
}

/* One test for each run of numbers. The kernel remembers the numbers that are always allowed. */
static void abi_add(const struct tracing *tracing, bool compat, struct buffer *code)
{
	statement_add(code, BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr));
	for (uint32_t number = 0; number < PLAN_CALLS; number++) {
		if (tracing->traits[compat][number] != TRAIT_PRCTL ||
		    call_verdict(tracing, compat, number) == STOP)
			continue;
		condition_add(code, BPF_JEQ, number, true, 4);
		statement_add(code, BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args));
		condition_add(code, BPF_JEQ, PR_SET_SECCOMP, true, 1);
		statement_add(code, BPF_RET, STOP);
		statement_add(code, BPF_RET, SECCOMP_RET_ALLOW);
	}
	for (uint32_t number = 0; number < PLAN_CALLS; number++) {
		uint32_t verdict = call_verdict(tracing, compat, number);
		if (verdict == call_verdict(tracing, compat, number + 1))
			continue;
		condition_add(code, BPF_JGT, number, false, 1);
		statement_add(code, BPF_RET, verdict);
	}
	statement_add(code, BPF_RET, call_verdict(tracing, compat, PLAN_CALLS));
}

void filter_build(const struct tracing *tracing, struct buffer *code)
{
	AUTO(buffer) struct buffer native = { 0 };

	abi_add(tracing, false, &native);
	statement_add(code, BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, arch));
	condition_add(code, BPF_JEQ, audit_abis[0], false, 1);
	statement_add(code, BPF_JMP | BPF_JA, native.size / sizeof(struct sock_filter));
	buffer_add(code, native.data, native.size);
	abi_add(tracing, true, code);
}
