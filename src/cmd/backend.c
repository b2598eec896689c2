#include "cmd/backend.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "capture/tracing/raw_syscalls.h"
#include "cli/report.h"
#include "cmd/interrupt.h"

static const struct {
	const char *name;
	const struct tracer_backend *tracer; /* or NULL */
	const char *drawback;
} backends[] = {
	[BACKEND_BPF] = { "bpf", &bpf_backend },
	[BACKEND_BPF_RAW] = { "bpf-raw", &bpf_raw_backend },
	[BACKEND_BPF_CLASSIC] = { "bpf-classic", &bpf_classic_backend },
	[BACKEND_PERF] = { "perf", NULL,
			   "perf events, which are slower and show pointers as addresses" },
	[BACKEND_PTRACE] = { "ptrace", &ptrace_backend, "ptrace, which is slower" },
};

struct error *option_set_backend(void *backend, const char *text)
{
	for (enum backend each = BACKEND_BPF; each < COUNT_OF(backends); each++) {
		*(enum backend *)backend = each;
		if (!strcasecmp(text, backends[each].name))
			return NULL;
	}
	return error_new("'%s' is not bpf, bpf-raw, bpf-classic, perf or ptrace", text);
}

static struct error *backend_try(enum backend backend, const struct target *target,
				 struct child *child, const struct tracer_options *options,
				 struct perf_events *events, struct tracer **ret)
{
	*ret = NULL;
	return backends[backend].tracer
		       ? backends[backend].tracer->open(target, child, options, ret)
		       : raw_syscalls_add(target, options, events);
}

static bool error_allows_another(const struct error *error)
{
	return error && error->cause == ENOTSUP;
}

struct error *backend_open(enum backend wanted, const struct target *target, struct child *child,
			   const struct tracer_options *options, struct perf_events *events,
			   struct tracer **ret)
{
	struct error *error =
		backend_try(wanted ?: BACKEND_BPF, target, child, options, events, ret);

	if (!error && wanted == BACKEND_PERF)
		report_note("using %s", backends[wanted].drawback);
	if (!error_allows_another(error))
		return error;
	if (wanted)
		return error_prefix(error, "cannot trace");

	AUTO(error) struct error *best = error;
	for (enum backend each = BACKEND_PERF; each < COUNT_OF(backends); each++) {
		AUTO(error)
		struct error *next = backend_try(each, target, child, options, events, ret);
		if (!next)
			report_note("using %s: %s", backends[each].drawback, best->message);
		if (!error_allows_another(next))
			return TAKE(next);
		if (options->verbose)
			report_note("--backend %s: %s", backends[each].name, next->message);
		/* What stands in BPF's way is the thing to mend, since BPF can do everything. */
		if (each == BACKEND_PTRACE)
			error = error_new("cannot trace: %s; and %s", best->message, next->message);
	}
	error->hint = TAKE(best->hint);
	return error;
}

void backend_linger(struct tracer *tracer, struct child *child)
{
	bool has_warned = false;

	while (tracer && tracer->backend->linger && tracer->backend->linger(tracer)) {
		if (!child->reaped)
			interrupt_forward(child);
		if (has_warned || !interrupt_arrived())
			continue;
		has_warned = true;
		report_note("waiting for all that %s started, which cannot run without sonde; "
			    "another Ctrl-C kills it",
			    child->name);
	}
}

static void skips_report(const struct tracer_doubts *doubts)
{
	const struct error *obstacle = doubts->classic_obstacle;
	AUTO(error)
	struct error *note = error_new(
		"the kernel skipped hooks for %" PRIu64
		" of this machine's events, as it had preempted "
		"%s; whatever -m is, calls may be lost, missing, or shown with another's result",
		doubts->skipped_hooks, doubts->hooks_are_raw ? "one" : "a user of BPF maps");

	if (obstacle)
		note = error_hint(note, "classic hooks would prevent that, but: %s%s%s",
				  obstacle->message, obstacle->hint ? "; " : "",
				  obstacle->hint ?: "");
	else
		note = error_hint(note, "--backend bpf-%s prevents that",
				  doubts->hooks_are_raw ? "classic" : "raw");
	report_error(note);
}

void backend_doubts_report(const struct tracer *tracer)
{
	struct tracer_doubts doubts = tracer->backend->doubts(tracer);

	if (doubts.lost_tasks)
		report_note("a task could not be followed, %" PRIu64
			    " times; its calls are missing",
			    doubts.lost_tasks);
	if (doubts.unreadable_pid)
		report_note("process %u could not be read, so its pointers and fds are bare: it is "
			    "not dumpable, or a policy forbids it; run sonde with sudo",
			    doubts.unreadable_pid);
	if (doubts.demoted_pid)
		report_note("process %u ran a set-uid or set-gid program without its privilege, as "
			    "it must under ptrace; run sonde with sudo",
			    doubts.demoted_pid);
	if (doubts.skipped_hooks)
		skips_report(&doubts);
}
