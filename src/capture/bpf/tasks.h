/* Which tasks are traced, and under what ids. */
#pragma once

#include "capture/bpf/cgroups.h"
#include "capture/bpf/task_ids.h"

/* The task's id in sonde's pid namespace, or 0 if sonde cannot see it. */
static __noinline uint32_t task_id(struct task_struct *task)
{
	return task_id_in(task, shared.pid_level, shared.pid_namespace);
}

static __always_inline uint32_t task_process_id(struct task_struct *task)
{
	return task_id(BPF_CORE_READ(task, group_leader));
}

static __always_inline uint32_t id_wishes(uint32_t id)
{
	uint32_t *wishes = bpf_map_lookup_elem(&wanted, &id);

	return wishes ? *wishes : 0;
}

static __always_inline bool task_is_of_user(struct task_struct *task)
{
	if (!config.by_user)
		return true;

	const struct cred *cred = task->cred;
	return cred->uid.val == config.uid || cred->euid.val == config.uid;
}

static __always_inline bool cpu_is_selected(uint32_t cpu)
{
	return !config.by_cpu || config.cpus[cpu / 64 % (CPU_LIMIT / 64)] >> cpu % 64 & 1;
}

static __always_inline struct task_state *task_state(struct task_struct *task)
{
	return bpf_task_storage_get(&states, task, NULL, 0);
}

/* Returns whether that was the last task. */
static __always_inline bool task_release(struct task_state *state)
{
	return __sync_lock_test_and_set(&state->counted, 0) &&
	       __sync_fetch_and_add(&shared.live, -1) == 1;
}

static __always_inline struct task_state *task_adopt(struct task_struct *task, enum task_mode mode,
						     enum call_phase phase)
{
	struct task_state *state =
		bpf_task_storage_get(&states, task, NULL, BPF_LOCAL_STORAGE_GET_F_CREATE);
	if (!state) {
		__sync_fetch_and_add(&shared.lost_tasks, 1);
		return NULL;
	}

	state->tid = task_id(task);
	state->pid = task_process_id(task);
	state->phase = phase;
	if (!config.everyone && !__sync_lock_test_and_set(&state->counted, 1))
		__sync_fetch_and_add(&shared.live, 1);
	barrier(); /* the task may be running: it finds itself ignored until all is in place */
	state->mode = !state->tid || id_wishes(state->pid) & WISH_IGNORE ? MODE_IGNORED : mode;
	return state;
}

/* The target filter. Every hook asks it first, and reads nothing of a task that it turns down. */
static __always_inline struct task_state *task_traced(struct task_struct *task)
{
	struct task_state *state = task_state(task);

	if (!state && config.everyone && shared.since && task_is_of_user(task))
		state = task_adopt(task, MODE_TRACED, PHASE_UNKNOWN);
	return state && state->mode != MODE_IGNORED ? state : NULL;
}

/* The filters that a traced task can move in and out of. */
static __always_inline bool task_is_selected(struct task_struct *task, uint32_t cpu)
{
	return shared.since && cpu_is_selected(cpu) && task_is_of_user(task) &&
	       task_is_in_cgroup(task);
}
