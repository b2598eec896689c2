#include <fcntl.h>
#include <inttypes.h>
#include <sys/utsname.h>

#include "capture/sampling/sampler.h"
#include "cli/report.h"
#include "cmd/interrupt.h"
#include "cmd/observe.h"
#include "cmd/trace_events.h"
#include "cmd/trace_show.h"
#include "events/parse.h"
#include "host/perf_support.h"
#include "host/pmu.h"
#include "host/readers.h"
#include "host/system.h"
#include "stream/merge.h"

struct run {
	struct trace_settings *settings;
	struct child child;
	struct vigil vigil;
	struct tracer *tracer; /* or NULL */

	/* For perf events, and for the mappings that stacks need. */
	struct trace_probes probes;
	struct perf_events events;
	struct target sampled;
	struct sampler_options sampler_options;
	struct sampler *sampler; /* or NULL */
	struct perf_stream records;

	struct merge merge; /* if there are both */
	struct facts facts;
	struct module_search search;
	struct show show;
	int64_t clock_offset;
	uint64_t begin_at; /* or NEVER */
};

static void sources_close(struct run *run)
{
	if (run->tracer)
		tracer_free(TAKE(run->tracer));
	if (run->sampler)
		sampler_free(TAKE(run->sampler));
}

static void run_cleanup(struct run *run)
{
	show_cleanup(&run->show);
	early_libc_cleanup(&run->search.libc);
	perf_stream_cleanup(&run->records);
	sources_close(run);
	trace_probes_cleanup(&run->probes);
	perf_events_cleanup(&run->events);
	facts_cleanup(&run->facts);
	child_cleanup(&run->child);
}

static void readers_ignore(struct run *run)
{
	AUTO(id_list) id_list readers = { 0 };
	const char *path = run->settings->output_path;
	bool is_named = path && strcmp(path, "-") != 0;
	AUTO_CLOSE int file = is_named ? open(path, O_PATH | O_CLOEXEC) : -1;

	readers_find(is_named ? file : path ? STDOUT_FILENO : STDERR_FILENO, &readers);
	VECTOR_EACH(pid, &readers) {
		*VECTOR_ADD(&run->settings->target.ignored_pids) = *pid;
		if (run->settings->tracer.verbose)
			report_note("leaving out process %u, which carries this output", *pid);
	}
}

/* A trace's targets, in a sampler's terms. The lists are borrowed. */
static struct target sampled_target(const struct run *run, bool only_tracks)
{
	struct target target = run->settings->target;

	target.by_user &= !only_tracks;
	target.command = target.everyone ? 0 : target.command;
	target.everyone &= !target.by_user;
	target.no_inherit = target.tids.count && !target.pids.count;
	return target;
}

static void concessions_tell(const struct run *run)
{
	const struct concessions *made = sampler_concessions(run->sampler);

	if (made->kernel)
		report_obstacle("what happens in the kernel is left out",
				perf_support_explain_kernel(""));
	notes_of_refused_threads(made->threads);
	VECTOR_EACH(pid, sampler_given_up(run->sampler))
		report_note("the maps of process %u took too long to read, so some of its code has "
			    "no names; raise --proc-map-timeout",
			    *pid);
}

static struct error *sampler_start(struct run *run)
{
	struct trace_settings *settings = run->settings;
	bool only_tracks = !run->events.count;

	if (only_tracks) {
		TRY(events_parse("", settings->tracer.stacks.kernel ? "dummy" : "dummy:u",
				 &run->events));
		run->events.items[0]->terms.call_graph = EVENT_CALL_GRAPH_NONE;
	}
	run->sampler_options =
		(struct sampler_options){ settings->sampling,
					  only_tracks ? 0 : settings->tracer.buffer_size,
					  settings->delay != 0, settings->map_patience };
	run->sampler_options.sampling.cpu = true;
	run->sampler_options.sampling.cgroups = settings->tracer.notes_cgroups;
	VECTOR_EACH(each, &run->events) {
		struct perf_event_attr *attr = &(*each)->attr;
		run->sampler_options.sampling.addresses |= trace_event_is_fault(*each);
		attr->inherit_thread = settings->target.no_inherit && !settings->target.tids.count;
	}
	run->sampled = sampled_target(run, only_tracks);

	struct error *error =
		sampler_open(&run->sampled, &run->events, &run->sampler_options, &run->sampler);
	if (error)
		return only_tracks ? error_prefix(error, "stacks need to follow mappings") : error;
	concessions_tell(run);
	run->records = perf_stream_of(sampler_source(run->sampler), CUT_MARK + CUT_NOT_DELIVERED);
	run->records.is_live = true;
	TRY(tracing_data_write("", &run->events, &run->facts.tracing_data));
	if (!run->facts.tracing_data.size)
		return NULL;
	return tracepoints_read(buffer_bytes(&run->facts.tracing_data), &run->show.tracepoints);
}

static struct error *show_connect(struct run *run)
{
	AUTO_FREE char *most = system_read("/proc/sys/kernel/perf_event_max_stack");
	struct show *show = &run->show;
	struct utsname system;

	uname(&system);
	run->facts.arch = string_format("%s", system.machine);
	show->usual_levels = most ? strtoull(most, NULL, 10) : PERF_MAX_STACK_DEPTH;
	show->sampler = run->sampler;
	show->filter.own_pid = getpid();
	VECTOR_EACH(event, &run->events)
		if ((*event)->attr.branch_sample_type)
			run->facts.branch_depth = pmu_branch_depth("");
	show_open(show, &run->search, &run->facts);
	TRY(trace_probes_watch(&run->probes, &show->payloads, show->sighter.functions));
	if (!run->sampler)
		return show_start(show, &run->tracer->source);

	struct source *samples = show_translate(show, &run->records, run->facts.arch);
	if (!run->tracer)
		return show_start(show, samples);
	run->merge = merge_of(samples, &run->tracer->source);
	return show_start(show, &run->merge.source);
}

static struct error *run_open(struct run *run)
{
	struct trace_settings *settings = run->settings;

	TRY(trace_events_make(settings, &run->probes, &run->events, &run->show.filter.rules));
	if (settings->command)
		TRY(child_spawn(&run->child, settings->command, STDOUT_FILENO));
	TRY(system_allow_files(TRACER_FILES)); /* after the fork, so not for the command */
	if (settings->tracer.stacks.mode >= CALL_GRAPH_DWARF)
		run->search.libc = early_libc_start();
	if (settings->traces_command)
		settings->target.command = run->child.pid;
	if (settings->target.everyone && (trace_shows_calls(settings) || settings->wishes.count))
		readers_ignore(run);
	if (settings->syscalls == CHOICE_ON)
		TRY(backend_open(settings->backend, &settings->target, &run->child,
				 &settings->tracer, &run->events, &run->tracer));
	while (settings->target.cgroups.count < run->events.count)
		*VECTOR_ADD(&settings->target.cgroups) =
			string_format("%s", settings->tracer.cgroup ?: "");
	if (run->events.count || settings->tracer.stacks.mode)
		TRY(sampler_start(run));
	TRY(show_connect(run));
	if (run->search.libc)
		early_libc_await(run->search.libc);
	interrupt_catch();
	return NULL;
}

static struct error *run_begin_if_due(struct run *run)
{
	if (run->begin_at == NEVER || clock_now() < run->begin_at)
		return NULL;
	run->begin_at = NEVER;
	if (run->tracer)
		TRY(run->tracer->backend->begin(run->tracer));
	if (run->sampler && run->sampler_options.paused)
		sampler_enable(run->sampler, NULL, true);
	else if (run->sampler)
		sampler_begin(run->sampler);
	if (run->settings->tracer.verbose)
		report_note("tracing has started");
	return NULL;
}

static bool target_has_ended(struct run *run)
{
	return run->tracer ? !run->tracer->backend->task_count(run->tracer)
			   : sampler_is_deserted(run->sampler);
}

static bool run_is_over(struct run *run)
{
	const struct trace_settings *settings = run->settings;
	bool command_runs = run->child.pid && !child_reap(&run->child, 0);

	if (vigil_is_interrupted(&run->vigil, GRACE) || show_is_full(&run->show) ||
	    target_has_ended(run))
		return true;
	if (command_runs || !run->child.pid)
		return false;
	if (settings->target.everyone || !settings->traces_command)
		return true;
	vigil_explain_descendants(&run->vigil);
	return false;
}

static void doubts_report(const struct run *run)
{
	if (run->tracer)
		backend_doubts_report(run->tracer);
	if (!run->sampler)
		return;
	notes_of_coverage(sampler_coverage(run->sampler), "the perf events");
	notes_of_lost_tracking(sampler_losses(run->sampler).tracking);
}

/* Whatever happened before the time that is taken here is in a source by then. */
static struct error *run_turn(struct run *run)
{
	uint64_t deadline = MIN(run->begin_at, run->vigil.stop_at);
	struct pollfd command = vigil_pollfd(&run->vigil);

	if (run->tracer)
		TRY(run->tracer->backend->wait(run->tracer, deadline));
	if (run->sampler)
		sampler_wait(run->sampler, &command, 1,
			     run->tracer ? 0 : MIN(deadline, clock_now() + SWEEP_PERIOD));
	TRY(run_begin_if_due(run));

	uint64_t now = clock_now() - run->clock_offset;
	if (run->sampler)
		sampler_sync(run->sampler);
	merge_advance(&run->merge, now);
	return show_drain(&run->show, now);
}

static struct error *run_trace(struct run *run)
{
	run->begin_at = clock_now() + run->settings->delay;
	TRY(run_begin_if_due(run));
	if (run->child.pid)
		child_release(&run->child);

	while (!run_is_over(run))
		TRY(run_turn(run));
	if (run->show.sighter.functions)
		function_calls_stop_at(run->show.sighter.functions,
				       clock_now() - run->clock_offset);
	if (run->tracer)
		TRY(run->tracer->backend->end(run->tracer));
	if (run->sampler)
		sampler_end(run->sampler);
	run->records.is_live = false;
	merge_advance(&run->merge, UINT64_MAX);
	TRY(show_drain(&run->show, 0));
	TRY(show_finish(&run->show));
	doubts_report(run);
	return TAKE(run->records.damage);
}

struct error *trace_live(struct trace_settings *settings, int *status)
{
	AUTO(run)
	struct run run = { settings, .search.live = true, .show = { settings },
			   .clock_offset = system_clock_offset(),
			   .vigil = vigil_of(&run.child, "trace") };

	TRY(run_open(&run));
	struct error *error = run_trace(&run);
	backend_linger(run.tracer, &run.child);
	sources_close(&run);
	return vigil_end(&run.vigil, error, status);
}
