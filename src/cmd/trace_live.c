#include <fcntl.h>
#include <inttypes.h>

#include "cli/report.h"
#include "cmd/interrupt.h"
#include "cmd/observe.h"
#include "cmd/trace.h"
#include "host/readers.h"
#include "host/system.h"

#define FILES_NEEDED 64

struct run {
	struct trace_settings *settings;
	const struct trace_view *view;
	struct child child;
	struct output output;
	struct tracer *tracer;
	struct stream *stream;
	struct call_summary *summary; /* or NULL */
	bool shows_lines;
	uint64_t events_left;
	uint64_t lost;
	uint64_t begin_at, stop_at, explain_at; /* or NEVER */
};

static void run_cleanup(struct run *run)
{
	call_summary_cleanup(&run->summary);
	stream_cleanup(&run->stream);
	tracer_cleanup(&run->tracer);
	output_cleanup(&run->output);
	child_cleanup(&run->child);
}

static void event_take(struct run *run, const struct event *event)
{
	const struct record *record = event->record;
	struct trace_style *style = &run->settings->style;

	if (record->kind == RECORD_CALL)
		run->events_left--;
	else if (record->kind == RECORD_LOSS)
		run->lost += ((const struct loss_record *)record)->calls;
	if (run->summary)
		call_summary_add(run->summary, event);
	if (run->shows_lines && !(record->flags & EXIT_UNSELECTED)) {
		style->origin = style->origin ?: tracer_first_time(run->tracer);
		run->view->event(&run->output, style, event);
	}
}

static struct error *events_drain(struct run *run)
{
	while (run->events_left) {
		const struct event *event;
		TRY(stream_next(run->stream, &event));
		if (!event)
			break;
		event_take(run, event);
		TRY(output_relieve(&run->output));
	}
	return output_flush(&run->output);
}

static void readers_ignore(struct run *run)
{
	AUTO(id_list) id_list readers = { 0 };
	const char *path = run->settings->output_path;
	AUTO_CLOSE int file = path ? open(path, O_PATH | O_CLOEXEC) : -1;

	readers_find(path ? file : STDERR_FILENO, &readers);
	VECTOR_EACH(pid, &readers) {
		*VECTOR_ADD(&run->settings->target.ignored_pids) = *pid;
		if (run->settings->tracer.verbose)
			report_note("leaving out process %u, which carries this output", *pid);
	}
}

static struct error *run_open(struct run *run)
{
	struct trace_settings *settings = run->settings;
	enum tracer_detail detail = DETAIL_ALL;

	if (!run->shows_lines)
		detail = settings->max_events ? DETAIL_ENDS : DETAIL_TALLIES;
	if (settings->command)
		TRY(child_spawn(&run->child, settings->command, STDOUT_FILENO));
	TRY(system_allow_files(FILES_NEEDED)); /* after the fork, so not for the command */
	if (settings->traces_command)
		settings->target.command = run->child.pid;
	if (settings->target.everyone && run->shows_lines)
		readers_ignore(run);
	TRY(tracer_open(&settings->target, &settings->tracer, detail, &run->tracer));
	/* Last, so that a run that cannot start leaves an earlier trace as it was. */
	TRY(output_open(&run->output, settings->output_path));
	run->stream = stream_new(tracer_source(run->tracer));
	run->summary = settings->summary ? call_summary_new() : NULL;
	interrupt_catch();
	return NULL;
}

static struct error *run_begin_if_due(struct run *run)
{
	if (run->begin_at == NEVER || clock_now() < run->begin_at)
		return NULL;
	run->begin_at = NEVER;
	TRY(tracer_begin(run->tracer));
	if (run->settings->tracer.verbose)
		report_note("tracing has started");
	return NULL;
}

static bool run_is_over(struct run *run)
{
	const struct trace_settings *settings = run->settings;
	bool command_runs = run->child.pid && !child_reap(&run->child, 0);
	uint64_t now = clock_now();

	if (command_runs)
		interrupt_forward(run->child.pid);
	if (interrupt_arrived() && run->stop_at == NEVER)
		run->stop_at = command_runs ? now + GRACE : now;
	if (!run->events_left || !tracer_task_count(run->tracer) || now >= run->stop_at)
		return true;
	if (command_runs || !run->child.pid)
		return false;
	if (settings->target.everyone || !settings->traces_command)
		return true;

	/* The command has left something running, such as a daemon. */
	run->explain_at = run->explain_at ?: now + SILENCE;
	if (now >= run->explain_at) {
		run->explain_at = NEVER;
		report_note("%s has ended, but not all that it started; Ctrl-C stops the trace",
			    run->child.name);
	}
	return false;
}

static struct error *summary_show(struct run *run)
{
	struct summary_totals totals = call_summary_finish(run->summary);
	const struct summary_table *table;

	run->view->summary_start(&run->output, totals);
	for (size_t i = 0; (table = call_summary_table(run->summary, i)); i++) {
		run->view->summary_table(&run->output, &run->settings->style, table, totals);
		TRY(output_relieve(&run->output));
	}
	return NULL;
}

static void doubts_report(const struct run *run)
{
	struct tracer_doubts doubts = tracer_doubts(run->tracer);

	/* On standard error the trace has said it, and may be read by a program. */
	if (run->lost && run->settings->output_path)
		report_note("%" PRIu64
			    " calls were lost; select fewer with -e, or enlarge the buffer with -m",
			    run->lost);
	if (doubts.lost_tasks)
		report_note("the kernel had no memory to follow a task, %" PRIu64
			    " times; its calls are missing",
			    doubts.lost_tasks);
	if (doubts.skipped_hooks)
		report_note("the kernel skipped a hook that it had preempted, %" PRIu64
			    " times; calls may be missing",
			    doubts.skipped_hooks);
}

static struct error *run_trace(struct run *run)
{
	run->begin_at = clock_now() + run->settings->delay;
	TRY(run_begin_if_due(run));
	if (run->child.pid)
		child_release(&run->child);

	while (!run_is_over(run)) {
		TRY(tracer_wait(run->tracer, MIN(run->begin_at, run->stop_at)));
		TRY(run_begin_if_due(run));
		TRY(events_drain(run));
	}
	TRY(tracer_end(run->tracer));
	TRY(events_drain(run));
	if (run->summary)
		TRY(summary_show(run));
	TRY(output_close(&run->output));
	doubts_report(run);
	return NULL;
}

struct error *trace_live(struct trace_settings *settings, int *status)
{
	AUTO(run)
	struct run run = {
		.settings = settings,
		.view = settings->json ? &trace_json_view : &trace_text_view,
		.shows_lines = !settings->summary || settings->with_summary,
		.events_left = settings->max_events ?: UINT64_MAX,
		.stop_at = NEVER,
	};

	TRY(run_open(&run));
	struct error *error = run_trace(&run);
	tracer_free(TAKE(run.tracer));
	return command_await(&run.child, "trace", error, status);
}
