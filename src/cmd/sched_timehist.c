#include "cli/documents.h"
#include "cli/options.h"
#include "cli/report.h"
#include "cmd/sched.h"
#include "view/output.h"

#define USUAL_FRAMES 5

struct timehist_settings {
	struct replay_settings replay;
	struct sched_style style;
	bool stacks, migrations, only_summary, with_summary, json;
};

struct history {
	const struct timehist_settings *settings;
	struct time_ranges times;
	struct run_sums sums;
	struct output output;
};

static void timehist_settings_cleanup(struct timehist_settings *settings)
{
	replay_settings_cleanup(&settings->replay);
}

static void history_cleanup(struct history *history)
{
	time_ranges_cleanup(&history->times);
	run_sums_cleanup(&history->sums);
	output_cleanup(&history->output);
}

#define AT(member) offsetof(struct timehist_settings, member)

/* clang-format off */
static const struct option timehist_options[] = {
	REPLAY_INPUT_OPTIONS,

	{ .help = "Selection" },
	{ 'p', "pid", "PIDS", "Only these processes.", AT(replay.pids), replay_set_ids },
	{ 't', "tid", "TIDS", "Only these threads.", AT(replay.tids), replay_set_ids },
	{ 'C', "cpu", "CPUS", "Only what happened on these CPUs.", AT(replay.cpus), replay_set_cpus },
	{ 0, "time", "RANGES",
	  "Only between seconds, as START,END, of which either may be left out; or in shares of "
	  "the recording, as 0%-50% or 10%/2.",
	  AT(replay.time), time_ranges_set },

	{ .help = "Output" },
	{ 's', "summary", NULL, "Show each task's run times, and not the switches.", AT(only_summary) },
	{ 'S', "with-summary", NULL, "Show the switches, and then that summary.", AT(with_summary) },
	{ 'w', "wakeups", NULL, "Show wakeups too.", AT(style.wakeups) },
	{ 'M', "migrations", NULL, "Show migrations too.", AT(migrations) },
	{ 'n', "next", NULL, "Show the task that each switch is to.", AT(style.next) },
	{ 0, "state", NULL, "Show the state in which each task was left.", AT(style.state) },
	{ 'V', "cpu-visual", NULL, "Mark each line in a column for its CPU.", AT(style.visual) },
	{ 'g', "call-graph", NULL, "Show stacks if they were recorded (the default), or not.",
	  AT(stacks), .on_by_default = true },
	{ 0, "max-stack", "N", "Show at most N frames of a stack (5).",
	  AT(style.max_stack), replay_set_depth },
	{ 0, "json", NULL, "Print one JSON object a line.", AT(json), .ours = true },

	{ 'I', "idle-hist" }, { 'P', "pre-migrations" }, { 0, "prio", "LIST" }, { 0, "show-prio" },
	SCHED_UNBUILT_OPTIONS,
};
/* clang-format on */

static const struct manual_section timehist_manual[] = {
	{ "DESCRIPTION",
	  "Prints a line each time that a task leaves a CPU. The wait time is how long it had been "
	  "off every CPU before this run, the delay is the part of that after its wakeup, and the "
	  "run time is how long it then ran. A time is ? if it began before the recording, or if "
	  "events are missing from it." },
	{ "EXIT STATUS", SCHED_EXIT_STATUS },
	{ "EXAMPLES", "    sonde sched timehist -w --state --pid 1234\n"
		      "    sonde sched timehist -s --time 50%-100%" },
	{ 0 },
};

static bool has_lines(const struct timehist_settings *settings)
{
	return !settings->only_summary || settings->with_summary;
}

static bool list_admits(const id_list *list, uint32_t id)
{
	return !list->count || id_list_has(list, id);
}

static bool task_is_selected(const struct replay_settings *settings, const struct sched_task *task)
{
	return list_admits(&settings->pids, task->pid) && list_admits(&settings->tids, task->tid);
}

/* How much of a stretch is within --time. */
static uint64_t time_selected(const struct time_ranges *times, uint64_t start, uint64_t end)
{
	uint64_t total = times->all.count ? 0 : end - start;

	VECTOR_EACH(range, &times->all)
		if (start < range->end && end > range->start)
			total += MIN(end, range->end) - MAX(start, range->start);
	return total;
}

/* Sums the step, if it is selected, and returns whether it has a line. */
static bool step_take(struct history *history, const struct sched_step *step)
{
	const struct sched_event *event = step->event;
	const struct timehist_settings *settings = history->settings;
	bool is_in_time = time_ranges_have(&history->times, event->time);

	/* Any CPU's loss explains the question marks of every other. */
	if (event->kind == SCHED_LOST)
		return is_in_time;
	if (event->kind == SCHED_VANISHED || event->kind == SCHED_CHARGED ||
	    !list_admits(&settings->replay.cpus, event->cpu))
		return false;

	bool has_current = task_is_selected(&settings->replay, step->current);
	if (event->kind == SCHED_SWITCHED) {
		uint64_t run = time_selected(&history->times, event->since, event->time);
		if (has_current && (is_in_time || run))
			run_sum_add(run_sum_of(&history->sums, step->current),
				    event->is_whole ? run : UNKNOWN_TIME);
		return has_current && is_in_time;
	}

	bool has_other = task_is_selected(&settings->replay, step->other);
	if (event->kind == SCHED_MOVED && has_other && is_in_time)
		run_sum_of(&history->sums, step->other)->migrations++;
	return (has_current || has_other) && is_in_time &&
	       (event->kind == SCHED_MOVED ? settings->migrations : settings->style.wakeups);
}

static struct error *history_write(struct history *history, struct sched_walk *walk)
{
	const struct timehist_settings *settings = history->settings;
	const struct sched_style *style = &settings->style;
	const struct schedule *schedule = style->schedule;
	struct buffer *out = &history->output.buffer;

	if (has_lines(settings) && !settings->json)
		sched_heading_text(out, style);
	for (struct sched_step step; sched_walk_next(walk, &step);) {
		if (step_take(history, &step) && has_lines(settings))
			(settings->json ? sched_step_json : sched_step_text)(out, style, &step);
		TRY(output_relieve(&history->output));
	}
	run_sums_sort(&history->sums);
	history->sums.span =
		time_selected(&history->times, schedule->first_switch, schedule->last_switch);
	if (settings->only_summary || settings->with_summary)
		(settings->json ? sched_summary_json : sched_summary_text)(out, style,
									   &history->sums);
	return output_close(&history->output);
}

static void lines_settle(struct timehist_settings *settings, const struct parsed *parsed)
{
	struct sched_style *style = &settings->style;

	if (!has_lines(settings))
		options_note_idle(parsed, "wakeups migrations next state cpu-visual max-stack",
				  "-s shows no switches; -S shows both");
	else if (!settings->stacks)
		options_note_idle(parsed, "max-stack", "--no-call-graph shows no stacks");
	style->max_stack =
		settings->stacks && has_lines(settings) ? style->max_stack ?: USUAL_FRAMES : 0;
}

static struct error *timehist_run(const struct command *self, char **argv, int *status)
{
	AUTO(timehist_settings)
	struct timehist_settings settings = { .stacks = true };
	AUTO(sched_reading) struct sched_reading reading = { 0 };
	AUTO(history) struct history history = { &settings };
	struct sched_style *style = &settings.style;
	struct parsed parsed;

	TRY(options_parse(self, argv, &settings, &parsed));
	if (parsed.wants_help)
		return help_print(self);
	TRY(replay_refuse_operands(parsed.operands));
	lines_settle(&settings, &parsed);
	TRY(sched_reading_open(&reading, &settings.replay));
	TRY(time_ranges_resolve(&settings.replay.time, reading.facts, &history.times));
	sched_reading_fill(&reading, style->max_stack);

	style->schedule = &reading.schedule;
	style->places = reading.places;
	style->cpu_count =
		MAX(reading.schedule.cpus.count, MIN(reading.facts->cpus_online, SCHED_CPUS_MOST));
	output_open_paged(&history.output);
	TRY(history_write(&history, &reading.walk));
	if (!history.sums.all.count)
		report_note(reading.schedule.last_switch ? "none of the switches is selected"
							 : "there are no switches");
	return sched_reading_finish(&reading);
}

const struct command sched_timehist_command = {
	.name = "sched timehist",
	.summary = "show each switch, with its wait, delay and run time",
	.usage = "[OPTION...]",
	OPTIONS(timehist_options),
	.manual = timehist_manual,
	.run = timehist_run,
};
