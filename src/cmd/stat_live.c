/* The runs: each opens the counters, waits on absolute deadlines, and reads them. */
#include <poll.h>
#include <signal.h>
#include <sys/resource.h>

#include "capture/counting/stopwatch.h"
#include "capture/counting/usher.h"
#include "cli/report.h"
#include "cmd/interrupt.h"
#include "cmd/observe.h"
#include "cmd/stat.h"
#include "host/system.h"

/* Nothing tells of the end of a task that is not a child, so sonde looks this often. */
#define ATTACHED_PATIENCE (50 * MILLISECOND)

/* What lasts from run to run. */
struct series {
	struct stat_settings *settings;
	struct output output;
	struct control control;
	struct sheet sheet;
	char *subject;
	uint64_t runs;
	bool has_failed;

	/* As sonde was given them, and as each command must be. */
	struct rlimit files;
	sigset_t ignored;
};

struct run {
	struct series *series;
	struct child child;
	struct vigil vigil;
	struct meter meter;
	struct usher usher;
	struct stopwatch stopwatch;
	struct counts printed; /* as of the last interval */
	uint64_t intervals;
	uint64_t start_at, print_at, time_out_at, look_at; /* or NEVER */
};

static void series_cleanup(struct series *series)
{
	output_cleanup(&series->output);
	control_cleanup(&series->control);
	sheet_cleanup(&series->sheet);
	free(series->subject);
}

static void run_cleanup(struct run *run)
{
	usher_cleanup(&run->usher);
	meter_cleanup(&run->meter);
	counts_cleanup(&run->printed);
	child_cleanup(&run->child);
}

static struct sheet sheet_for(const struct stat_settings *settings)
{
	return (struct sheet){ &settings->events, settings->target.cgroups.items,
			       settings->aggregation, !settings->printing.scales };
}

static struct error *series_spawn(const struct series *series, struct child *child, char **command)
{
	setrlimit(RLIMIT_NOFILE, &series->files);
	interrupt_restore(&series->ignored);

	struct error *error = command ? child_spawn(child, command, STDOUT_FILENO) : NULL;
	interrupt_catch();
	return error;
}

static struct error *hook_run(const struct series *series, const char *option, const char *line)
{
	AUTO(child) struct child child = { 0 };
	int status = 0;

	if (!line)
		return NULL;
	TRY(series_spawn(series, &child, (char *[]){ "/bin/sh", "-c", (char *)line, NULL }));
	child_release(&child);
	while (!child_reap(&child, 100))
		interrupt_forward(&child);
	TRY(child_outcome(&child, &status));
	return status ? error_status(error_new("the command of %s failed, with status %d", option,
					       status),
				     status)
		      : NULL;
}

static void run_read(struct run *run)
{
	stopwatch_read(&run->stopwatch, stat_events_take_usage(run->meter.events),
		       &run->meter.counts.times);
	meter_read(&run->meter);
}

static struct error *interval_print(struct run *run)
{
	struct series *series = run->series;
	AUTO(counts) struct counts change = counts_advance(&run->printed, &run->meter.counts);
	AUTO(sheet) struct sheet sheet = sheet_for(series->settings);

	sheet_add_run(&sheet, &change);
	stat_interval_add(&series->output.buffer, &series->settings->printing.style, &sheet,
			  run->intervals++, run->printed.times.of[TOOL_DURATION]);
	return output_flush(&series->output);
}

static void run_enable(void *context, const struct perf_event *only, bool on)
{
	meter_enable(context, only, on);
}

/* Times are taken from here: after the delay, if there is one. */
static void clocks_start(struct run *run)
{
	const struct stat_settings *settings = run->series->settings;

	run->stopwatch = stopwatch_start(&settings->target, &run->child);
	uint64_t now = run->stopwatch.base.of[TOOL_DURATION];
	run->print_at = settings->interval ? now + settings->interval : NEVER;
	run->time_out_at = settings->timeout ? now + settings->timeout : NEVER;
}

static bool attached_have_ended(struct run *run)
{
	const struct target *target = run->meter.target;

	run->look_at = clock_now() + ATTACHED_PATIENCE;
	VECTOR_EACH(pid, &target->pids)
		if (system_process_runs(*pid))
			return false;
	VECTOR_EACH(tid, &target->tids)
		if (system_process_runs(*tid))
			return false;
	return true;
}

static bool intervals_are_done(const struct run *run)
{
	uint64_t most = run->series->settings->most_intervals;

	return most && run->intervals >= most;
}

static bool run_is_over(struct run *run, bool command_stirred)
{
	bool command_runs = run->child.pid && !(command_stirred && child_reap(&run->child, 0));
	uint64_t now = clock_now();

	return vigil_is_interrupted(&run->vigil, GRACE) || now >= run->time_out_at ||
	       run->series->control.wants_stop || intervals_are_done(run) ||
	       (run->child.pid && !command_runs) ||
	       (now >= run->look_at && attached_have_ended(run));
}

/* Returns whether the command may have ended. */
static bool run_wait(struct run *run)
{
	struct control *control = &run->series->control;
	struct pollfd watched[] = { vigil_pollfd(&run->vigil),
				    { control->commands, POLLIN },
				    { run->meter.bell, POLLIN },
				    { run->usher.command ? run->usher.door : -1, POLLIN } };
	uint64_t deadline = MIN(MIN(run->start_at, run->print_at),
				MIN(MIN(run->time_out_at, run->vigil.stop_at), run->look_at));
	bool seeks_threads =
		run->meter.threads == METER_THREADS_LIVE && !run->meter.threads_are_held;
	uint64_t now = clock_now();
	/* A signal may come just before the wait, so none is long. */
	uint64_t span =
		MIN(deadline - MIN(deadline, now), seeks_threads ? MILLISECOND : SECOND / 4);

	ppoll(watched, COUNT_OF(watched), &(struct timespec){ .tv_nsec = (long)span }, NULL);
	control->context = &run->meter;
	if (watched[1].revents)
		control_serve(control);
	control->context = NULL;
	if (watched[2].revents || watched[3].revents || seeks_threads)
		meter_serve(&run->meter);
	if (watched[3].revents)
		usher_admit(&run->usher);
	return watched[0].revents || watched[0].fd < 0;
}

/* An interval that is printed late takes in those that it overran, and the next is on time. */
static struct error *deadlines_serve(struct run *run)
{
	uint64_t interval = run->series->settings->interval, now = clock_now();

	if (now >= run->start_at) {
		run->start_at = NEVER;
		clocks_start(run);
		meter_enable(&run->meter, NULL, true);
	}
	if (now < run->print_at || now >= run->time_out_at)
		return NULL;
	run->print_at += ((now - run->print_at) / interval + 1) * interval;
	run_read(run);
	return interval_print(run);
}

static struct error *run_open(struct run *run)
{
	struct series *series = run->series;
	struct stat_settings *settings = series->settings;
	struct target *target = &settings->target;

	TRY(series_spawn(series, &run->child, settings->command));
	if (!target->everyone && !target->pids.count && !target->tids.count)
		target->command = run->child.pid;
	run->meter = (struct meter){ target, &settings->events, .paused = settings->delay != 0,
				     .needs_topology = settings->aggregation > AGGREGATE_CPU };
	if (settings->aggregation == AGGREGATE_THREAD)
		run->meter.threads = settings->interval || !meter_hears_departures()
					     ? METER_THREADS_LIVE
					     : METER_THREADS_EXACT;
	if (settings->region.name) {
		run->meter.region = &settings->region;
		run->meter.threads = METER_THREADS_LIVE;
	}
	TRY(meter_open(&run->meter));
	if (run->meter.threads == METER_THREADS_LIVE && target->command && !target->no_inherit)
		run->meter.threads_are_held = usher_start(&run->usher, target->command);
	if (!series->runs++)
		stat_output_begin(&settings->printing, &series->output);
	return NULL;
}

static struct error *run_count(struct run *run)
{
	const struct stat_settings *settings = run->series->settings;
	const struct target *target = &settings->target;

	clocks_start(run);
	run->start_at = NEVER;
	run->look_at = target->pids.count || target->tids.count ? 0 : NEVER;
	if (settings->delay && settings->delay != NEVER) {
		run->start_at = clock_now() + settings->delay;
		run->print_at = run->time_out_at = NEVER;
	}
	meter_begin(&run->meter);
	if (settings->verbose)
		report_note("counting has started");
	if (run->child.pid)
		child_release(&run->child);
	do
		TRY(deadlines_serve(run));
	while (!intervals_are_done(run) && !run_is_over(run, run_wait(run)));
	if (intervals_are_done(run))
		return NULL;

	bool is_cut_off = run->child.pid && !run->child.reaped && clock_now() >= run->time_out_at;
	run_read(run);
	if (is_cut_off) {
		meter_enable(&run->meter, NULL, false);
		kill(run->child.pid, SIGTERM);
		/* Threads that end now leave their own counts. */
		if (run->meter.threads == METER_THREADS_EXACT &&
		    child_reap(&run->child, GRACE / MILLISECOND))
			meter_read(&run->meter);
	}
	if (run->child.reaped)
		TRY(child_outcome(&run->child, &(int){ 0 }));
	return settings->interval ? interval_print(run) : NULL;
}

static struct error *totals_print(struct series *series, const struct meter *meter)
{
	const struct stat_settings *settings = series->settings;
	bool is_text = stat_style_is_text(&settings->printing.style);
	/* A parser may be reading standard error. */
	bool has_room = is_text || series->output.fd != STDERR_FILENO || settings->verbose;

	if (!settings->interval || settings->summary)
		stat_totals_add(&series->output.buffer, &settings->printing.style, &series->sheet,
				series->subject, settings->interval != 0);
	TRY(output_flush(&series->output));
	if (!settings->quiet)
		stat_notes_print(meter, has_room);
	sheet_cleanup(&series->sheet);
	series->sheet = sheet_for(settings);
	return NULL;
}

static bool series_is_over(const struct series *series)
{
	return series->runs == series->settings->runs || series->has_failed ||
	       interrupt_arrived() || series->control.wants_stop;
}

static struct error *series_step(struct series *series, int *status)
{
	const struct stat_settings *settings = series->settings;
	AUTO(run) struct run run = { series, .vigil = vigil_of(&run.child, "counting") };
	int outcome = 0;

	if (settings->syncs)
		sync();
	TRY(run_open(&run));

	struct error *error = run_count(&run);
	usher_cleanup(&run.usher);
	if (error && run.child.reaped)
		return error;
	/* A run that was interrupted would spoil the mean of the whole ones. */
	if (!error && (!interrupt_arrived() || !series->sheet.durations.count))
		sheet_add_run(&series->sheet, &run.meter.counts);
	if (!error && (series_is_over(series) || !settings->runs))
		error = totals_print(series, &run.meter);
	else if (!error && !settings->quiet)
		stat_notes_print_losses(&run.meter);
	series->has_failed = error != NULL;
	TRY(vigil_end(&run.vigil, error, &outcome));
	if (run.meter.region)
		stat_region_note_status(&run.meter, outcome);
	*status = *status ?: outcome;
	return NULL;
}

struct error *stat_live(struct stat_settings *settings, int *status)
{
	AUTO(series)
	struct series series = {
		.settings = settings,
		.control = { -1, -1, settings->verbose, .events = &settings->events,
			     .enable = run_enable },
		.sheet = sheet_for(settings),
		.subject = stat_subject(&settings->target, settings->command),
	};

	TRY(control_open(&series.control, settings->control));
	TRY(stat_output_open(&settings->printing, &series.output));
	getrlimit(RLIMIT_NOFILE, &series.files);
	series.ignored = interrupt_ignored();
	do {
		TRY(hook_run(&series, "--pre", settings->before));
		TRY(series_step(&series, status));
		TRY(hook_run(&series, "--post", settings->after));
	} while (!series_is_over(&series));

	/* An interrupt may come between two runs. */
	if (series.sheet.durations.count && !series.has_failed)
		stat_totals_add(&series.output.buffer, &settings->printing.style, &series.sheet,
				series.subject, false);
	return output_close(&series.output);
}
