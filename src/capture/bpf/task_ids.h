/* BPF sees the ids of the first pid namespace. These are the ones that sonde's user sees. */
#pragma once

#include "capture/bpf/kernel.h"

static __always_inline struct upid *pid_at_level(struct pid *pid, uint64_t level)
{
	return (void *)((char *)pid + bpf_core_field_offset(struct pid, numbers) +
			level * bpf_core_type_size(struct upid));
}

/* 0 if the task cannot be seen from there. */
static __always_inline uint32_t task_id_in(struct task_struct *task, uint64_t level,
					   uint64_t namespace)
{
	struct pid *pid = BPF_CORE_READ(task, thread_pid);
	struct upid *upid = pid_at_level(pid, level);

	if (BPF_CORE_READ(pid, level) < level || (uint64_t)BPF_CORE_READ(upid, ns) != namespace)
		return 0;
	return BPF_CORE_READ(upid, nr);
}
