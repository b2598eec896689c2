/*
 * The life of a call. At entry its record is staged in the thread's state; at its end the record
 * is filtered, completed and sent. So a call costs one record, or none.
 */
#pragma once

#include "capture/bpf/registers.h"
#include "capture/bpf/send.h"
#include "capture/bpf/shortcut.h"
#include "capture/bpf/stacks.h"
#include "capture/bpf/tasks.h"

#define STAGE_SIZE (sizeof(struct call_record) + STAGE_BYTES)

typedef const volatile struct call_plan plan_t;

static __always_inline plan_t *call_plan(bool compat, uint32_t number)
{
	uint64_t index = size_limit(number, PLAN_CALLS);

	return compat ? &config.plan.calls[1][index] : &config.plan.calls[0][index];
}

static __always_inline plan_t *record_plan(const struct call_record *call)
{
	return call_plan(call->head.abi == ABI_COMPAT, call->number);
}

/* A call that is only counted needs no more than its number. */
static __always_inline void call_describe(struct call_record *call, struct task_struct *task,
					  const struct task_state *state, struct pt_regs *regs,
					  uint32_t cpu)
{
	bool compat = call_is_compat(task);

	call->head.abi = compat ? ABI_COMPAT : ABI_NATIVE;
	call->head.flags = 0;
	call->number = registers_number(regs);
	if (config.tally)
		return;
	call->head.size = sizeof *call;
	call->head.kind = RECORD_CALL;
	call->head.cpu = cpu;
	record_sign(&call->head, task, state);
	registers_arguments(regs, compat, call);
}

/* Loads the staged record into a workspace. */
static __always_inline void stage_load(struct workspace *workspace, struct task_state *state)
{
	record_copy(&workspace->call.head, &state->call.head,
		    size_limit(state->call.head.size, STAGE_SIZE));
}

/* Until its execve, the command runs sonde's own code. */
static __always_inline bool stack_is_wanted(const struct task_state *state)
{
	return EXTRA(stacks.wanted) && state->mode != MODE_ARMED;
}

/* These calls do not come back to the stack that they were made from. */
static __always_inline bool plan_leaves_stack(plan_t *plan)
{
	return plan->executes || plan->exits || plan->ends_handler;
}

static __always_inline bool stack_is_due(const struct task_state *state,
					 const struct call_record *call)
{
	uint16_t flags = call->head.flags;

	return stack_is_wanted(state) && !(flags & CALL_EXECED) &&
	       !(flags & CALL_SPLIT && plan_leaves_stack(record_plan(call)));
}

/* Copies what the call is given. Returns false if that did not fit anywhere. */
static __always_inline bool inputs_stage(void *hook, struct task_struct *task,
					 struct task_state *state, plan_t *plan)
{
	bool with_stack = stack_is_wanted(state) && plan_leaves_stack(plan);

	if (!with_stack && (!plan->on_entry || shortcut_enter(task, state, plan->shortcut)))
		return true;

	struct copier copier;
	struct workspace *workspace =
		copy_begin(&copier, task, workspace_index(state->call.head.cpu, AT_ENTRY));
	if (!workspace)
		return false;

	workspace->call = state->call;
	copy_request(&copier, plan->on_entry, MOMENT_ENTRY);
	copy_run(&copier, false);

	uint64_t size = workspace_size(workspace);
	if (size <= STAGE_SIZE && !with_stack) {
		record_copy(&state->call.head, &workspace->call.head, size);
		return true;
	}
	workspace->call.head.kind = RECORD_INPUTS;
	state->call.head.flags = workspace->call.head.flags | CALL_SPLIT;

	struct stack_reader stack = { task, hook };
	if (with_stack)
		stack_begin(workspace, &stack, plan->ends_handler, false);
	return workspace_send(workspace, &stack);
}

static __always_inline bool call_is_wanted(const struct call_record *call)
{
	if (call->head.flags & CALL_NO_RETURN)
		return !config.only_failures && !config.least_duration;
	return call->duration >= config.least_duration &&
	       (!config.only_failures || result_is_error(call->result));
}

/* A call that was announced as blocked must be seen to end. */
static __always_inline bool call_is_awaited(const struct task_state *state)
{
	return call_is_wanted(&state->call) || state->announced == state->call.head.time;
}

static __always_inline void stage_send(struct task_state *state)
{
	if (state->inputs_lost ||
	    !record_send(&state->call.head, size_limit(state->call.head.size, STAGE_SIZE), false))
		calls_lose(1);
}

static __always_inline void cgroup_add(struct workspace *workspace, uint64_t id)
{
	struct piece *piece = extra_begin(workspace);

	*piece = (struct piece){ .key = id, .kind = PIECE_CGROUP };
	piece_end(&workspace->call, piece);
}

/* The workspace of a call's end, with the staged record in it; or NULL. */
static __always_inline struct workspace *stage_reopen(struct copier *copier,
						      struct task_struct *task,
						      struct task_state *state,
						      enum workspace_hook hook)
{
	struct workspace *workspace =
		copy_begin(copier, task, workspace_index(bpf_get_smp_processor_id(), hook));

	if (workspace)
		stage_load(workspace, state);
	return workspace;
}

/* Adds what the kernel wrote, and the inputs that it has brought into memory since entry. */
static __always_inline void call_send(void *hook, struct task_struct *task,
				      struct task_state *state, bool name_files)
{
	plan_t *plan = record_plan(&state->call);
	uint16_t flags = state->call.head.flags;
	bool is_copied = state->inputs_lost ||
			 (!(flags & CALL_FAULTED) &&
			  (!plan->on_return || shortcut_return(state, plan->shortcut)));

	if (state->inputs_lost || (is_copied && !EXTRA(stacks.wanted) && !EXTRA(cgroups.noted))) {
		stage_send(state);
		return;
	}

	struct copier copier;
	struct workspace *workspace = stage_reopen(&copier, task, state, AT_RETURN);
	if (!workspace)
		return;
	workspace->name_files = name_files;
	if (flags & CALL_EXECED)
		copy_exec_strings(&copier);
	else if (flags & CALL_FAULTED)
		copy_request(&copier, plan->on_entry, MOMENT_RETRY);
	if (!is_copied)
		copy_request(&copier, plan->on_return, MOMENT_RETURN);
	copy_run(&copier, false);

	struct stack_reader stack = { task, hook };
	if (EXTRA(cgroups.noted))
		cgroup_add(workspace, state->cgroup);
	if (stack_is_due(state, &state->call))
		stack_begin(workspace, &stack, false, false);
	if (!workspace_send(workspace, &stack))
		calls_lose(1);
}

/* The kernel issues an interrupted call again from the same place, as itself or restart_syscall. */
static __always_inline bool call_is_restart(struct task_state *state, struct pt_regs *regs,
					    plan_t *plan)
{
	if (!state->restart.sp)
		return false;
	if (plan->ends_handler)
		state->restart.in_handler = false;
	if (state->restart.sp != regs->sp)
		return false;
	state->restart.sp = 0;
	return !state->restart.in_handler && state->restart.ip == registers_ip(regs);
}

/* Returns whether the call is selected. The caller then adds its inputs, and commits it. */
static __always_inline bool call_begin(struct task_struct *task, struct task_state *state,
				       struct pt_regs *regs)
{
	plan_t *plan = call_plan(call_is_compat(task), registers_number(regs));

	if (state->phase == PHASE_STAGED) /* the kernel skipped the hook at that call's return */
		calls_lose(1);
	state->phase = shared.since ? PHASE_SKIPPED : PHASE_UNKNOWN;
	if (state->mode == MODE_ARMED && !plan->executes)
		return false;

	bool restarted = call_is_restart(state, regs, plan);
	uint32_t cpu = bpf_get_smp_processor_id();
	if (!(plan->selected || restarted) || !task_is_selected(task, cpu))
		return false;

	call_describe(&state->call, task, state, regs, cpu);
	state->call.head.time = event_time();
	if (EXTRA(cgroups.noted))
		state->cgroup = task_cgroup(task);
	if (restarted) {
		state->call.head.flags = CALL_RESTARTED;
		state->call.resumes = state->restart.number;
	}
	return true;
}

static __always_inline void call_commit(struct task_state *state)
{
	barrier();
	state->phase = PHASE_STAGED;
}

/*
 * Stages a call whose entry was not seen: it began before the trace, or seccomp refused it, which
 * happens ahead of the entry hook. The registers still hold its arguments.
 */
static __always_inline bool call_reconstruct(struct task_struct *task, struct task_state *state,
					     struct pt_regs *regs, enum call_phase phase)
{
	int32_t number = registers_number(regs);
	uint32_t cpu = bpf_get_smp_processor_id();

	if (number == -1 || !call_plan(call_is_compat(task), number)->selected ||
	    !task_is_selected(task, cpu))
		return false;
	call_describe(&state->call, task, state, regs, cpu);
	state->inputs_lost = false;
	if (EXTRA(cgroups.noted))
		state->cgroup = task_cgroup(task);
	state->call.head.flags =
		CALL_FAULTED | (phase == PHASE_UNKNOWN ? CALL_UNTIMED : CALL_UNMEASURED);
	state->call.head.time = phase == PHASE_UNKNOWN ? shared.since : event_time();
	return true;
}

static __always_inline void call_note_interruption(struct task_struct *task,
						   struct task_state *state, struct pt_regs *regs)
{
	struct call_record *call = &state->call;

	if (task->pending.signal.sig[0] & 1 << (SIGKILL - 1)) {
		call->head.flags |= CALL_NO_RETURN;
	} else if (result_is_restart(call->result)) {
		state->restart.ip = registers_ip(regs);
		state->restart.sp = regs->sp;
		state->restart.result = (int16_t)call->result;
		state->restart.in_handler = false;
		state->restart.number =
			call->head.flags & CALL_RESTARTED ? call->resumes : call->number;
	}
}

/* Returns whether the state now holds a whole, selected call. */
static __always_inline bool call_end(struct task_struct *task, struct task_state *state,
				     struct pt_regs *regs, int64_t result)
{
	struct call_record *call = &state->call;
	enum call_phase phase = state->phase;

	state->phase = PHASE_IDLE;
	barrier();
	if (phase == PHASE_SKIPPED || !shared.since)
		return false;
	if (phase != PHASE_STAGED &&
	    (state->mode == MODE_ARMED || !call_reconstruct(task, state, regs, phase)))
		return false;

	call->duration = bpf_ktime_get_ns() - call->head.time;
	call->result = call->head.abi == ABI_COMPAT ? (int32_t)result : result;
	if (result_is_restart(call->result) || call->result == -EINTR)
		call_note_interruption(task, state, regs);
	return true;
}

/* For a thread that ends inside a call, as exit_group() does. */
static __always_inline void call_abandon(struct task_struct *task, struct task_state *state)
{
	bool staged = state->phase == PHASE_STAGED;

	state->phase = PHASE_SKIPPED;
	barrier();
	state->call.head.flags |= CALL_NO_RETURN;
	state->call.duration = bpf_ktime_get_ns() - state->call.head.time;
	if (!staged || config.tally || !shared.since || !call_is_awaited(state))
		return;
	if (!EXTRA(cgroups.noted) || state->inputs_lost) {
		stage_send(state);
		return;
	}

	struct copier copier;
	struct workspace *workspace = stage_reopen(&copier, task, state, AT_EXIT);
	if (!workspace)
		return;
	cgroup_add(workspace, state->cgroup);
	if (!record_send(&workspace->call.head, workspace_size(workspace), false))
		calls_lose(1);
}
