#include "capture/ptrace/calls.h"

#include <errno.h>
#include <sys/prctl.h>

#include "capture/ptrace/copy.h"
#include "capture/ptrace/registers.h"
#include "capture/ptrace/reissue.h"
#include "syscalls/names.h"
#include "syscalls/plan.h"

/* A handler that makes more calls than this is taken to have left by longjmp(). */
#define MOST_HANDLER_CALLS 1000

struct error *calls_prepare(struct tracing *tracing)
{
	static const struct {
		const char *name;
		enum call_trait trait;
	} traits[] = {
		{ "execve", TRAIT_EXECUTES },	      { "execveat", TRAIT_EXECUTES },
		{ "seccomp", TRAIT_SECCOMP },	      { "prctl", TRAIT_PRCTL },
		{ "restart_syscall", TRAIT_RESUMES },
	};
	struct name_space space;

	for (int compat = 0; compat < 2; compat++) {
		for (int32_t number = 0; number < PLAN_CALLS; number++) {
			const char *name = syscall_name(host_abis[compat], number, &space).text;
			for (size_t i = 0; i < COUNT_OF(traits); i++)
				if (!strcmp(name, traits[i].name))
					tracing->traits[compat][number] = traits[i].trait;
		}
	}
	return plan_build(&tracing->options->selection, host_abis, tracing->options->string_limit,
			  &tracing->plan);
}

static const struct call_plan *call_plan(const struct tracing *tracing, bool compat,
					 uint32_t number)
{
	return &tracing->plan.calls[compat][MIN(number, PLAN_CALLS)];
}

static void staged_send(struct tracing *tracing, const struct tracee *tracee, enum record_kind kind,
			uint64_t time)
{
	struct call_record *call = staged_call(tracee);

	call->head.kind = kind;
	call->head.size = tracee->record.size;
	call->duration = time - call->head.time;
	if (tracing->since)
		buffer_add(&tracing->records, call, call->head.size);
}

static void call_finish(struct tracing *tracing, struct tracee *tracee)
{
	if (tracee->staged)
		staged_send(tracing, tracee, RECORD_CALL, tracee->end);
	tracee->staged = tracee->announced = false;
	tracee->phase = TRACEE_IDLE;
}

static void call_stage(struct tracing *tracing, struct tracee *tracee,
		       const struct __ptrace_syscall_info *info, uint16_t flags)
{
	bool compat = info->arch != audit_abis[0];
	struct call_record call = {
		tracee_sign(tracing, tracee, RECORD_CALL, sizeof call),
		.number = tracee->site.number,
		.resumes = flags & CALL_RESTARTED ? tracee->restart.site.number : 0,
	};

	call.head.abi = host_abis[compat];
	call.head.flags = flags;
	for (int i = 0; i < 6; i++) {
		if (compat)
			call.arguments.narrow[i] = info->entry.args[i];
		else
			call.arguments.wide[i] = info->entry.args[i];
	}
	tracee->staged = true;
	tracee->record.size = 0;
	buffer_add(&tracee->record, &call, sizeof call);
	copy_run(tracing, tracee, call_plan(tracing, compat, call.number)->on_entry, MOMENT_ENTRY);
	copy_stack(tracing, tracee);
	tracee->inputs_end = tracee->record.size;

	/* The time that the copies took is not the call's. */
	struct record *head = &staged_call(tracee)->head;
	head->time = flags & CALL_UNTIMED ? tracing->since : tracing_now(tracing);
	if (!tracing->first_time && !(flags & CALL_UNTIMED))
		tracing->first_time = head->time;
	if (head->flags & CALL_HAS_STACK && tracee->trait == TRAIT_EXECUTES) {
		staged_send(tracing, tracee, RECORD_INPUTS, head->time);
		head->flags &= ~CALL_HAS_STACK;
	}
}

static bool site_is_at(const struct call_site *site, const struct __ptrace_syscall_info *info)
{
	return site->sp == info->stack_pointer && site->ip == info->instruction_pointer;
}

static bool call_is_restart(struct tracee *tracee, const struct __ptrace_syscall_info *info)
{
	bool in_handler = tracee->restart.handler_calls;

	if (in_handler && info->stack_pointer != tracee->restart.site.sp &&
	    tracee->restart.handler_calls++ < MOST_HANDLER_CALLS)
		return false;

	bool restarted = !in_handler && site_is_at(&tracee->restart.site, info);
	tracee->restart.site.sp = tracee->restart.handler_calls = 0;
	return restarted;
}

static enum call_trait call_trait(const struct tracing *tracing,
				  const struct __ptrace_syscall_info *info)
{
	enum call_trait trait = tracing->traits[info->arch != audit_abis[0]]
					       [MIN((uint32_t)info->entry.nr, PLAN_CALLS)];

	if (trait == TRAIT_PRCTL)
		return (int)info->entry.args[0] == PR_SET_SECCOMP ? TRAIT_SECCOMP : TRAIT_NONE;
	return trait;
}

static void call_begin(struct tracing *tracing, struct tracee *tracee,
		       const struct __ptrace_syscall_info *info)
{
	int32_t number = (int32_t)info->entry.nr;
	enum call_trait trait = call_trait(tracing, info);
	bool untimed = tracee->phase == TRACEE_ASLEEP && site_is_at(&tracee->site, info) &&
		       (number == tracee->site.number || trait == TRAIT_RESUMES);
	bool restarted = call_is_restart(tracee, info);

	call_finish(tracing, tracee);
	tracee->site = (struct call_site){ info->instruction_pointer, info->stack_pointer,
					   untimed ? tracee->site.number : number };
	tracee->start = tracing_now(tracing);
	tracee->trait = trait;

	struct tracee *leader =
		trait == TRAIT_EXECUTES ? map_get(&tracing->tracees, tracee->pid) : NULL;
	if (leader && leader != tracee)
		leader->rivalled = true;

	const struct call_plan *plan =
		call_plan(tracing, info->arch != audit_abis[0], tracee->site.number);
	tracee->ends_handler = plan->ends_handler;
	if (tracee_is_shown(tracing, tracee) && (plan->selected || restarted) &&
	    (!tracee->armed || trait == TRAIT_EXECUTES))
		call_stage(tracing, tracee, info,
			   (untimed ? CALL_UNTIMED : 0) | (restarted ? CALL_RESTARTED : 0));
	if (tracee->staged || trait || !tracee->filtered || call_is_awaited(tracee))
		tracee->phase = TRACEE_CALLING;
}

void call_enter(struct tracing *tracing, struct tracee *tracee,
		const struct __ptrace_syscall_info *info)
{
	tracee->keeps_eintr = false;
	if (tracee->phase == TRACEE_CALLING) /* a seccomp stop follows the entry's own */
		return;
	if (tracee->phase != TRACEE_INTERRUPTED || !result_is_restart(tracee->result) ||
	    !site_is_at(&tracee->site, info)) {
		call_begin(tracing, tracee, info);
		return;
	}
	tracee->phase = TRACEE_CALLING;
	tracee->record.size = tracee->inputs_end;
	if (tracee->staged)
		staged_call(tracee)->result = 0;
	reissue_shorten(tracing, tracee, info);
}

/* A handler's return goes back to the call's instruction if it is to be restarted, or past it. */
static void handler_end(struct tracee *tracee, const struct __ptrace_syscall_info *info)
{
	if (info->stack_pointer != tracee->restart.site.sp)
		return;
	tracee->restart.handler_calls = 0;
	if (info->instruction_pointer == tracee->restart.site.ip)
		tracee->restart.site.sp = 0;
}

static void outputs_copy(struct tracing *tracing, struct tracee *tracee)
{
	struct call_record *call = staged_call(tracee);
	bool compat = call->head.abi != host_abis[0];

	call->result = compat ? (int32_t)tracee->result : tracee->result;
	copy_run(tracing, tracee, call_plan(tracing, compat, call->number)->on_return,
		 MOMENT_RETURN);
}

void call_return(struct tracing *tracing, struct tracee *tracee,
		 const struct __ptrace_syscall_info *info)
{
	if (tracee->phase != TRACEE_CALLING)
		return;
	tracee->end = tracing_now(tracing);
	reissue_restore(tracee);
	tracee->result = info->exit.rval;
	if (tracee->staged)
		outputs_copy(tracing, tracee);
	if (tracee->ends_handler)
		handler_end(tracee, info);
	if (!tracee->ends_handler &&
	    (result_is_restart(tracee->result) || tracee->result == -EINTR))
		tracee->phase = TRACEE_INTERRUPTED;
	else
		call_finish(tracing, tracee);
}

void call_yield(struct tracing *tracing, struct tracee *tracee, bool to_handler)
{
	if (tracee->phase == TRACEE_INTERRUPTED) {
		const struct call_record *call = staged_call(tracee);
		if (tracee->staged && result_is_restart(tracee->result)) {
			tracee->restart.site = tracee->site;
			tracee->restart.result = tracee->result;
			tracee->restart.handler_calls = 0;
			if (call->head.flags & CALL_RESTARTED)
				tracee->restart.site.number = call->resumes;
		}
		call_finish(tracing, tracee);
	}
	if (!to_handler || !tracee->restart.site.sp || tracee->restart.handler_calls)
		return;
	if (tracee->restart.result == -ERESTARTSYS || tracee->restart.result == -ERESTARTNOINTR)
		tracee->restart.handler_calls = 1;
	else
		tracee->restart.site.sp = 0;
}

void call_executed(struct tracing *tracing, struct tracee *tracee)
{
	tracee->armed = false;
	tracee->restart.site.sp = tracee->restart.handler_calls = 0;
	tracee_name(tracing, tracee);
	if (!tracee->staged)
		return;
	memcpy(staged_call(tracee)->head.comm, tracee->comm, COMM_SIZE);
	staged_call(tracee)->head.flags |= CALL_EXECED;
}

void call_abandon(struct tracing *tracing, struct tracee *tracee)
{
	if (tracee->staged) {
		tracee->end = tracing_now(tracing);
		tracee->record.size = tracee->inputs_end;
		staged_call(tracee)->head.flags |= CALL_NO_RETURN;
	}
	call_finish(tracing, tracee);
}

bool call_is_awaited(const struct tracee *tracee)
{
	return tracee->phase != TRACEE_IDLE || tracee->restart.site.sp || tracee->keeps_eintr;
}

void calls_announce(struct tracing *tracing, uint64_t patience)
{
	uint64_t now = tracing_now(tracing);

	MAP_EACH(entry, &tracing->tracees) {
		struct tracee *tracee = entry->value;
		/* No signal has followed, as when another thread took it. The EINTR stands. */
		if (tracee->phase == TRACEE_INTERRUPTED && tracee->result == -EINTR &&
		    now - tracee->end >= MIN(patience, PATIENCE)) {
			call_finish(tracing, tracee);
			tracee->keeps_eintr = true;
		}
		if (!tracee->staged || tracee->announced || tracee->phase != TRACEE_CALLING ||
		    now - staged_call(tracee)->head.time < patience)
			continue;
		tracee->announced = true;
		staged_send(tracing, tracee, RECORD_BLOCKED, now);
	}
}
