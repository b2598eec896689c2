#include "capture/tracing/raw_syscalls.h"

#include <errno.h>
#include <sched.h>

#include "base/buffer.h"
#include "capture/counter.h"
#include "events/parse.h"

#define FILTER_MOST 4000 /* bytes: the kernel takes a page */

/* Those that tell a call's ABI, and that hold its arguments until it returns. */
#ifdef __x86_64__
#define REGISTERS 0x701fe /* bx, cx, dx, si, di, bp, sp, ip, and r8 to r10 */
#else
#define REGISTERS (UINT64_C(1) << 31) /* sp */
#endif

/* These explain what becomes of a thread or of another call, so they are heard even if unwanted. */
static bool number_is_heard(const struct selection *selection, uint32_t number)
{
	static const char *const always[] = { "execve", "execveat", "exit", "exit_group",
					      "restart_syscall" };

	for (size_t i = 0; i < COUNT_OF(host_abis); i++) {
		const struct syscall *call = syscall_find(host_abis[i], (int32_t)number);
		if (selection_has(selection, host_abis[i], number))
			return true;
		for (size_t j = 0; call && j < COUNT_OF(always); j++)
			if (!strcmp(call->name.text, always[j]))
				return true;
	}
	return false;
}

/* A filter cannot see the ABI, so it passes the numbers of both. A sigreturn ends as call -1. */
static char *filter_make(const struct selection *selection)
{
	AUTO(buffer) struct buffer text = { 0 };

	buffer_add_string(&text, "id<0");
	for (uint32_t first = 0, end; first <= PLAN_CALLS; first = end + 1) {
		for (end = first; end <= PLAN_CALLS && number_is_heard(selection, end);)
			end++;
		if (end > PLAN_CALLS)
			buffer_printf(&text, "||id>=%u", first);
		else if (end == first + 1)
			buffer_printf(&text, "||id==%u", first);
		else if (end > first)
			buffer_printf(&text, "||(id>=%u&&id<%u)", first, end);
	}
	return text.size > FILTER_MOST ? NULL : string_format("%.*s", (int)text.size, text.data);
}

static struct error *access_check(const struct target *target)
{
	AUTO(perf_events) struct perf_events trial = { 0 };

	TRY(events_parse("", "raw_syscalls:sys_enter", &trial));
	trial.items[0]->attr.size = sizeof(struct perf_event_attr);
	trial.items[0]->attr.sample_type = PERF_SAMPLE_RAW;
	trial.items[0]->attr.disabled = true;

	struct counter counter = { trial.items[0],
				   target->everyone ? (uint32_t)sched_getcpu() : UINT32_MAX,
				   target->everyone ? -1 : 0 };
	TRY(counter_open(&counter, -1, -1, NULL));
	close(counter.fd);
	return NULL;
}

/* `selection` is NULL for a tracepoint that is not of calls. */
static struct error *tracepoint_add(struct perf_events *events, const char *name,
				    const struct selection *selection, bool has_stack)
{
	TRY(events_parse("", name, events));

	struct perf_event *event = events->items[events->count - 1];
	event->terms.tells_calls = event->terms.fixes_rate = event->terms.fixes_levels = true;
	event->terms.call_graph = has_stack ? EVENT_CALL_GRAPH_UNSAID : EVENT_CALL_GRAPH_NONE;
	event->attr.sample_period = 1;
	if (!selection)
		return NULL;
	event->attr.sample_type |= PERF_SAMPLE_REGS_USER;
	event->attr.sample_regs_user = REGISTERS;
	event->filter = selection->narrowed ? filter_make(selection) : NULL;
	return NULL;
}

struct error *raw_syscalls_add(const struct target *target, const struct tracer_options *options,
			       struct perf_events *events)
{
	const struct selection *selection = &options->selection;
	bool has_stacks = options->stacks.mode != CALL_GRAPH_NONE;
	struct error *error = options->needs_memory
				      ? error_new("%s needs the target's memory, which tracepoints "
						  "cannot read",
						  options->needs_memory)
				      : access_check(target);

	if (error) {
		error->cause = ENOTSUP;
		return error;
	}
	TRY(tracepoint_add(events, "raw_syscalls:sys_enter", selection, has_stacks));
	events->items[events->count - 1]->attr.exclude_callchain_kernel = has_stacks;
	TRY(tracepoint_add(events, "raw_syscalls:sys_exit", selection,
			   has_stacks && options->stacks.kernel));
	return options->detail == DETAIL_ALL
		       ? tracepoint_add(events, "signal:signal_deliver", NULL, false)
		       : NULL;
}
