/* The tracer's programs: hooks that the kernel runs, then passes that the loader runs. */
#include "capture/bpf/blocked.h"
#include "capture/bpf/hooks.h"
#include "capture/bpf/tally.h"

/* The kernel lends its tracing helpers only to programs under a GPL-compatible licence. */
char licence[] SEC("license") = "Dual MIT/GPL";

SEC("tp_btf/sys_enter")
int on_enter(uint64_t *hook)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct task_state *state = task_traced(task);

	if (!state || !call_begin(task, state, hook_registers(hook, task)))
		return PASS_ON;
	state->inputs_lost = !inputs_stage(hook, task, state, record_plan(&state->call));
	call_commit(state);
	if (!shared.unswept)
		shared.unswept = true;
	return PASS_ON;
}

SEC("tp_btf/sys_exit")
int on_return(uint64_t *hook)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct task_state *state = task_traced(task);

	if (!state)
		return PASS_ON;
	/* A call that seccomp refused has changed nothing, so its fds can still be named. */
	bool refused = state->phase == PHASE_IDLE;
	if (call_end(task, state, hook_registers(hook, task), hook_result(hook)) &&
	    call_is_awaited(state))
		call_send(hook, task, state, refused);
	return PASS_ON;
}

/* For a summary alone, these two are loaded in place of the two above. */
SEC("tp_btf/sys_enter")
int tally_enter(uint64_t *hook)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct task_state *state = task_traced(task);

	if (state && call_begin(task, state, hook_registers(hook, task)))
		call_commit(state);
	return PASS_ON;
}

SEC("tp_btf/sys_exit")
int tally_return(uint64_t *hook)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct task_state *state = task_traced(task);

	if (state && call_end(task, state, hook_registers(hook, task), hook_result(hook)) &&
	    call_is_wanted(&state->call) &&
	    !(state->call.head.flags & (CALL_UNTIMED | CALL_NO_RETURN)))
		tally_add(task, state);
	return PASS_ON;
}

static __always_inline void child_follow(struct task_struct *parent, struct task_struct *child)
{
	/* The child comes to life returning from a call that was its parent's. */
	if (config.everyone || config.follow_children || child->tgid == parent->tgid)
		task_adopt(child, MODE_TRACED, PHASE_SKIPPED);
}

static __always_inline bool task_passes_tracing_on(struct task_struct *task)
{
	struct task_state *state = task_state(task);

	return state && !state->alone;
}

SEC("tp_btf/sched_process_fork")
int BPF_PROG(on_fork, struct task_struct *parent, struct task_struct *child)
{
	if (task_passes_tracing_on(parent))
		child_follow(parent, child);
	return PASS_ON;
}

/* Returns the state, if it has the execve staged. */
static __always_inline struct task_state *exec_follow(struct task_struct *task)
{
	struct task_state *state = task_state(task);

	if (!state || state->mode == MODE_IGNORED)
		return NULL;
	state->mode = MODE_TRACED;
	if (config.tally && shared.since && state->tid != state->pid)
		tallies_flush(task, state, true);
	state->tid = state->pid; /* a thread that executes takes its leader's id */
	state->restart.sp = 0;
	if (state->phase != PHASE_STAGED) {
		state->phase = PHASE_SKIPPED;
		return NULL;
	}
	record_name(&state->call.head, task);
	state->call.head.flags |= CALL_EXECED;
	return state;
}

SEC("tp_btf/sched_process_exec")
int BPF_PROG(on_exec, struct task_struct *task, int old_tid, struct linux_binprm *program)
{
	struct task_state *state = exec_follow(task);

	if (state && program->interp != program->filename)
		state->call.head.flags |= CALL_EXEC_SCRIPT;
	if (state && program->fdpath)
		state->call.head.flags |= CALL_EXEC_BY_FD;
	return PASS_ON;
}

/* Whether running a handler with these flags turns the interrupted call into EINTR. */
static __always_inline bool handler_cancels_restart(int result, uint64_t flags)
{
	return result != -ERESTARTNOINTR && (result != -ERESTARTSYS || !(flags & SA_RESTART));
}

static __always_inline void signal_send(struct task_struct *task, struct task_state *state,
					int number, const void *info)
{
	struct signal_record signal = { .head = { .kind = RECORD_SIGNAL, .abi = ABI_NATIVE } };

	signal.head.cpu = task->thread_info.cpu;
	if (!config.notices || !task_is_selected(task, signal.head.cpu))
		return;
	signal.head.time = event_time();
	record_sign(&signal.head, task, state);
	/* In place of a siginfo, 0 stands for the current task as the sender and 1 for the kernel.
	 */
	if (bpf_probe_read_kernel(signal.info, sizeof signal.info, info)) {
		struct task_struct *sender = bpf_get_current_task_btf();
		const uint32_t made[] = { number,
					  0,
					  info ? SI_KERNEL : SI_USER,
					  0,
					  task_process_id(sender),
					  sender->cred->uid.val };
		__builtin_memcpy(signal.info, made, sizeof made);
	}
	if (!MESSAGE_SEND(&signal, true))
		notice_lose();
}

SEC("tp_btf/signal_deliver")
int BPF_PROG(on_signal, int number, void *info, struct k_sigaction *action)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct task_state *state = task_traced(task);

	/* The kernel ends every thread of a dying process with SIGKILL, whatever the cause. */
	if (!state || state->mode != MODE_TRACED || number == SIGKILL)
		return PASS_ON;

	bool has_handler = (uint64_t)action->sa.sa_handler > 1;
	if (has_handler) {
		if (handler_cancels_restart(state->restart.result, action->sa.sa_flags))
			state->restart.sp = 0;
		state->restart.result = -ERESTARTNOINTR; /* only the first handler has a say */
		state->restart.in_handler = true;
	}

	signal_send(task, state, number, info);
	return PASS_ON;
}

/* A signal that kills without a core dump is never delivered: it takes effect as it is sent. */
SEC("tp_btf/signal_generate")
int BPF_PROG(on_kill, int number, void *info, struct task_struct *task, int group, int dropped)
{
	struct task_state *state = task_state(task);

	if (state && state->mode == MODE_TRACED && !dropped &&
	    task->signal->group_exit_code == number &&
	    task->pending.signal.sig[0] & 1 << (SIGKILL - 1))
		signal_send(task, state, number, info);
	return PASS_ON;
}

static __always_inline void exit_send(struct task_struct *task, struct task_state *state)
{
	struct exit_record exit = { .head = { .kind = RECORD_EXIT, .abi = ABI_NATIVE },
				    .status = task->exit_code };

	exit.head.cpu = bpf_get_smp_processor_id();
	record_sign(&exit.head, task, state);
	if (state->tid == state->pid && task->signal->group_exec_task)
		exit.head.flags = EXIT_SUPERSEDED;
	bool selected = config.notices && task_is_selected(task, exit.head.cpu);
	/* Even one that is not shown must take its place after the thread's samples. */
	exit.head.time = selected ? event_time() : bpf_ktime_get_ns();
	if (!selected)
		exit.head.flags = EXIT_UNSELECTED;
	if (!MESSAGE_SEND(&exit, true) && selected)
		notice_lose();
}

static __always_inline void exit_follow(struct task_struct *task)
{
	struct task_state *state = task_state(task);

	if (!state)
		return;
	if (state->mode == MODE_TRACED) {
		call_abandon(task, state);
		if (config.tally && shared.since) /* after the end, a pass may be doing so */
			tallies_flush(task, state, true);
		exit_send(task, state);
	}
	state->mode = MODE_IGNORED;
	if (task_release(state))
		reader_wake();
}

SEC("tp_btf/sched_process_exit")
int BPF_PROG(on_exit, struct task_struct *task)
{
	exit_follow(task);
	return PASS_ON;
}

/*
 * To miss a fork or an exec is to miss all of a task. So beside classic hooks on calls, these three
 * repeat the raw ones above, which are skipped for another reason. The second to run finds the
 * work done.
 */
SEC("tp_btf/sched_process_fork")
int spare_fork(struct trace_event_raw_sched_process_fork *event)
{
	struct task_struct *parent = bpf_get_current_task_btf();
	struct task_struct *child =
		CLASSIC && task_passes_tracing_on(parent) ? task_find(event->child_pid) : NULL;

	if (child) {
		child_follow(parent, child);
		task_put(child);
	}
	return PASS_ON;
}

SEC("tp_btf/sched_process_exec")
int spare_exec(void *event)
{
	exec_follow(bpf_get_current_task_btf());
	return PASS_ON;
}

SEC("tp_btf/sched_process_exit")
int spare_exit(void *event)
{
	exit_follow(bpf_get_current_task_btf());
	return PASS_ON;
}

/* Run by sonde on itself, to learn which pid namespace and root the user sees. */
SEC("raw_tp")
int identify(void *context)
{
	struct task_struct *task = (void *)bpf_get_current_task();
	struct pid *pid = BPF_CORE_READ(task, thread_pid);

	shared.pid_level = BPF_CORE_READ(pid, level);
	struct upid *upid = pid_at_level(pid, shared.pid_level);
	shared.pid_namespace = (uint64_t)BPF_CORE_READ(upid, ns);
	shared.root_mount = (uint64_t)mount_of(BPF_CORE_READ(task, fs, root.mnt));
	shared.root_dentry = (uint64_t)BPF_CORE_READ(task, fs, root.dentry);
	return 0;
}

/* In the kernel's own time, which a time namespace would keep from the loader. */
SEC("raw_tp")
int begin(void *context)
{
	shared.since = bpf_ktime_get_ns();
	return 0;
}

static __always_inline uint32_t wishes_meet(uint32_t id, uint32_t kinds)
{
	uint32_t *wishes = bpf_map_lookup_elem(&wanted, &id);

	if (!wishes)
		return 0;
	*wishes |= (*wishes & kinds) << WISH_MET_SHIFT;
	return *wishes & kinds;
}

SEC("iter/task")
int seed(struct bpf_iter__task *context)
{
	struct task_struct *task = context->task;

	if (!task || task->flags & PF_EXITING)
		return 0;
	uint32_t wishes = wishes_meet(task_process_id(task), WISH_PROCESS | WISH_COMMAND) |
			  wishes_meet(task_id(task), WISH_THREAD);
	if (!wishes || task_state(task))
		return 0;

	bool command = wishes & WISH_COMMAND;
	struct task_state *state = task_adopt(task, command ? MODE_ARMED : MODE_TRACED,
					      command ? PHASE_SKIPPED : PHASE_UNKNOWN);
	if (!state)
		return 0;
	state->alone = wishes == WISH_THREAD;
	shared.seeded++;
	if (ONCE(task->flags) & PF_EXITING) /* its exit hook may have come too early */
		task_release(state);
	return 0;
}

SEC("iter/task")
int survey(struct bpf_iter__task *context)
{
	struct task_struct *task = context->task;
	struct task_state *state = task ? task_state(task) : NULL;

	if (state && state->counted && !(task->flags & PF_EXITING))
		shared.sighted = true;
	return 0;
}

SEC("iter.s/task")
int announce(struct bpf_iter__task *context)
{
	struct task_struct *task = context->task;
	struct task_state *state = task ? task_state(task) : NULL;

	if (state && state->mode != MODE_IGNORED && !call_announce(task, state))
		shared.unswept = true;
	return 0;
}

SEC("iter/task")
int flush(struct bpf_iter__task *context)
{
	struct task_struct *task = context->task;
	struct task_state *state = task ? task_state(task) : NULL;

	if (state && !tallies_flush(task, state, false))
		shared.unswept = true;
	return 0;
}
