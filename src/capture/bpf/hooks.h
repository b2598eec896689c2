/*
 * What a hook is told. A raw tracepoint passes its arguments. A classic one passes the record that
 * it has made of them, which holds no pointers. capture/tracing/classic.h says why there are both.
 */
#pragma once

#include "capture/bpf/maps.h"

#define CLASSIC (DIRECT_READS && config.classic)

/* What every hook returns. With 0, a classic tracepoint would be kept from its other users. */
#define PASS_ON 1

static struct task_struct *(*const task_find)(int id) = (void *)FUNCTION_TASK_FIND;
static void (*const task_put)(struct task_struct *task) = (void *)FUNCTION_TASK_PUT;

static __always_inline struct pt_regs *hook_registers(const uint64_t *hook,
						      struct task_struct *task)
{
	return (struct pt_regs *)(CLASSIC ? bpf_task_pt_regs(task) : ONCE(hook[0]));
}

static __always_inline int64_t hook_result(const uint64_t *hook)
{
	if (!CLASSIC)
		return hook[1];

	int64_t result = hook[2];
	OPAQUE(result); /* the verifier allows no load from a context at a computed offset */
	return result;
}
