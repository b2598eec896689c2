/* Announces calls that have not returned, from outside their threads. */
#pragma once

#include "capture/bpf/calls.h"

static __always_inline bool task_is_asleep(struct task_struct *task)
{
	return task->__state & TASK_SLEEPING;
}

/* Describes the call that a task has slept in since before the trace, if it is a selected one. */
static __always_inline bool sleeper_describe(struct call_record *call, struct task_struct *task,
					     struct task_state *state)
{
	if (task->flags & (PF_KTHREAD | PF_IO_WORKER | PF_EXITING))
		return false;

	struct pt_regs *regs = (struct pt_regs *)bpf_task_pt_regs(task);
	uint32_t cpu = task->thread_info.cpu;
	int32_t number = registers_number(regs);
	if (number < 0 || !call_plan(call_is_compat(task), number)->selected ||
	    !task_is_selected(task, cpu))
		return false;
	call_describe(call, task, state, regs, cpu);
	call->head.flags = CALL_UNTIMED | CALL_FAULTED;
	call->head.time = shared.since;
	return true;
}

/*
 * The thread may wake at any moment. It changes its phase before it takes a place in the ring, so
 * if the phase is unchanged after we have filled ours, this record is whole and comes first.
 */
static __always_inline bool announcement_send(struct workspace *workspace, struct task_state *state,
					      enum call_phase phase, struct stack_reader *stack)
{
	struct record *head = &workspace->call.head;
	uint64_t size = workspace_size(workspace);
	uint64_t position;

	head->kind = RECORD_BLOCKED;
	workspace->call.duration = bpf_ktime_get_ns() - head->time;
	state->announced = head->time;
	struct ring_entry *entry = ring_claim(size + stack_span(stack), false, &position);
	if (entry) {
		record_copy(&entry->record, head, size);
		stack_copy(&entry->record, size, stack, true);
	}

	bool current = entry && ONCE(state->phase) == phase &&
		       (phase != PHASE_STAGED || ONCE(state->call.head.time) == head->time);
	if (entry)
		ring_commit(entry, position, !current);
	if (!current)
		state->announced = 0;
	return current;
}

/* Returns false if the task needs another look later. */
static __always_inline bool call_announce(struct task_struct *task, struct task_state *state)
{
	enum call_phase phase = ONCE(state->phase);
	uint64_t start = phase == PHASE_STAGED ? ONCE(state->call.head.time) : shared.since;

	if ((phase != PHASE_STAGED && phase != PHASE_UNKNOWN) || state->announced == start)
		return true;
	if (bpf_ktime_get_ns() - start < shared.patience)
		return false;

	struct copier copier;
	struct workspace *workspace = copy_begin(&copier, task, WORKSPACE_SWEEP);
	if (!workspace)
		return true;
	struct call_record *call = &workspace->call;
	if (phase == PHASE_STAGED) {
		stage_load(workspace, state);
		if (call->head.time != start)
			return false;
	} else if (!task_is_asleep(task)) {
		return false;
	} else if (!sleeper_describe(call, task, state)) {
		return true;
	}

	plan_t *plan = record_plan(call);
	workspace->name_files = phase == PHASE_UNKNOWN;
	/* An execve may be about to change the memory that its arguments point to. */
	if (call->head.flags & CALL_FAULTED && !plan->executes)
		copy_request(&copier, plan->on_entry, MOMENT_RETRY);
	copy_run(&copier, true);
	if (EXTRA(cgroups.noted))
		cgroup_add(workspace, phase == PHASE_STAGED ? state->cgroup : task_cgroup(task));

	struct stack_reader stack = { task };
	if (stack_is_due(state, call))
		stack_begin(workspace, &stack, false, true);
	return announcement_send(workspace, state, phase, &stack);
}
