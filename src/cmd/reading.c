#include "cmd/reading.h"

#include <inttypes.h>

#include "abi/trace_sample.h"
#include "cli/options.h"
#include "cli/report.h"

#define MOST_ANNOTATED 20

/* An event that is asked for by name is wanted as it was recorded, and not as part of wall time. */
struct error *reading_set_event(void *settings, const char *text)
{
	struct reading_settings *reading = settings;

	TRY(option_set_once(&reading->event, text));
	if (reading->replay.wall == CHOICE_UNMADE && strcmp(text, WALL_CLOCK) != 0)
		reading->replay.wall = CHOICE_OFF;
	return NULL;
}

const struct perf_event *reading_event_named(const struct perf_events *events, const char *name)
{
	const struct perf_event *modified = NULL;
	size_t length = strlen(name);

	VECTOR_EACH(each, events) {
		const struct perf_event *event = *each;
		if (strncmp(event->name, name, length) != 0)
			continue;
		if (!event->name[length])
			return event;
		if (!modified && strchr(":/", event->name[length]))
			modified = event;
	}
	return modified;
}

/* Some events are only there for the sake of the others. */
static bool event_is_profiled(const struct perf_event *event)
{
	const struct perf_event_attr *attr = &event->attr;

	return attr->sample_period && perf_event_carrier(event) == CARRIER_COUNT &&
	       !(attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_DUMMY) &&
	       strncmp(event->name, "raw_syscalls:", strlen("raw_syscalls:")) != 0;
}

/* Such events have no ids, since no kernel opened them. Any is preferred to the branches. */
static const struct perf_event *event_decoded(const struct replay *replay)
{
	const struct perf_event *chosen = NULL;

	VECTOR_EACH(event, replay->events)
		if (replay->has_trace && !(*event)->ids.count &&
		    (!chosen || chosen->attr.config == PERF_COUNT_HW_BRANCH_INSTRUCTIONS))
			chosen = *event;
	return chosen;
}

/* In a trace of sonde's, a call's stack comes with its return. */
static const struct perf_event *event_default(const struct replay *replay)
{
	if (replay->weighing == WEIGH_WALL)
		return reading_event_named(replay->events, WALL_CLOCK);
	if (event_decoded(replay))
		return event_decoded(replay);
	VECTOR_EACH(event, replay->events)
		if (event_is_profiled(*event))
			return *event;
	VECTOR_EACH(event, replay->events)
		if (perf_event_carrier(*event) == CARRIER_EXIT)
			return *event;
	return replay->events->items[0];
}

/* Such samples would only repeat the calls. */
static bool reading_is_only_calls(const struct reading *reading)
{
	return reading->calls && !reading->settings->event &&
	       !event_is_profiled(reading->timeline.event);
}

static bool replayed_is_branch(const struct replayed *next)
{
	return next->traced && next->record.event->attr.config == PERF_COUNT_HW_BRANCH_INSTRUCTIONS;
}

/* As with syscalls, --dsos and --symbols do not apply: a span needs the branches at both ends. */
static void nesting_take(struct reading *reading, const struct replayed *next)
{
	const struct perf_record *record = &next->record;
	const char *comm = machine_comm(reading->replay->machine, record->tid);
	struct record call = {
		.pid = record->pid, .tid = record->tid, .time = record->time, .cpu = record->cpu
	};

	memcpy(call.comm, comm, strnlen(comm, COMM_SIZE));
	reading->samples += record->event == reading->timeline.event;
	if (!replay_selects_call(reading->replay, &call))
		return;
	if (next->gap) {
		nesting_add_gap(&reading->nesting, record, comm, next->gap);
		return;
	}

	const struct traced_branch branch = {
		record, comm, next->traced->flags,
		walker_branch_end(reading->branch_walker, record, record->sample.ip),
		walker_branch_end(reading->branch_walker, record, record->sample.address)
	};
	nesting_add(&reading->nesting, &branch);
}

static void samples_gather(struct reading *reading)
{
	struct timeline *timeline = &reading->timeline;
	bool wants_samples = !reading_is_only_calls(reading);

	for (const struct replayed *next; (next = replay_next(reading->replay));) {
		const struct perf_record *record = &next->record;
		if (reading->branch_walker && (next->gap || replayed_is_branch(next))) {
			nesting_take(reading, next);
			continue;
		}
		if (record->header->type != PERF_RECORD_SAMPLE) {
			timeline_follow(timeline, record);
			nesting_follow(&reading->nesting, record);
			continue;
		}
		if (record->event != timeline->event) {
			reading->other_samples +=
				event_is_profiled(record->event) &&
				!(reading->cpus && sched_tap_reads(reading->cpus, record->event));
			continue;
		}
		reading->samples++;
		if (!next->selected || !wants_samples)
			continue;

		struct stack stack = replay_stack(reading->replay);
		if (!reading->settings->sums)
			timeline_add(timeline, record, next->comm, stack, next->activity);
		else if (next->activity != ACTIVITY_WAKING)
			timeline_sum(timeline, record->sample.period, next->comm, stack);
		if (reading->code && next->activity == ACTIVITY_RUNNING)
			heat_add(&reading->code->heat, reading->replay->machine, record,
				 next->leaf.place);
	}
}

static void omissions_tell(const struct reading *reading)
{
	const char *event = reading->timeline.event->name;

	if (reading_is_only_calls(reading))
		return;
	if (!reading->samples && !replay_explain_emptiness(reading->replay, 0))
		report_note("there are no samples of %s", event);
	if (reading->samples && !reading->timeline.samples.count && !reading->nesting.threads.count)
		replay_explain_emptiness(reading->replay, reading->samples);
	if (reading->code && reading->timeline.samples.count && !reading->code->annotations.count)
		report_note("no sample is in a named function of a binary, so there is no code to "
			    "show");
	if (reading->other_samples && !reading->settings->event)
		report_note("this is %s alone, without %" PRIu64
			    " samples of other events; 'sonde export -e' chooses",
			    event, reading->other_samples);
}

static struct error *notes_gather(struct reading *reading)
{
	AUTO(error) struct error *calls_damage = NULL;
	struct diversion diversion;

	if (reading->calls)
		calls_damage = replay_calls_finish(reading->calls);
	TRY(report_divert(&diversion));
	omissions_tell(reading);
	reading->damage = replay_finish(reading->replay) ?: TAKE(calls_damage);
	if (reading->cpus)
		sched_tap_finish(reading->cpus, reading->damage);
	TRY(report_collect(&diversion, &reading->notes));
	reading->notes_before_damage = reading->notes.size;
	if (reading->damage)
		report_compose(&reading->notes, reading->damage->message, reading->damage->hint);
	return NULL;
}

struct error *reading_make(struct reading *reading, const struct reading_settings *settings)
{
	reading->settings = settings;
	TRY(replay_open(&settings->replay, &reading->replay));

	struct replay *replay = reading->replay;
	const struct perf_event *event =
		settings->event ? reading_event_named(replay->events, settings->event)
				: event_default(replay);
	if (!event)
		return error_hint(error_new("the recording has no event %s", settings->event),
				  "'sonde evlist' lists its events");
	machine_expect_names(replay->machine);
	replay->gives_wakers = true;
	timeline_open(&reading->timeline, event, replay->places,
		      choice_or(settings->inlines, replay->shows_inlines), settings->keeps_lines);
	if (settings->keeps_spans && replay->has_trace) {
		places_coarsen(replay->places, (struct coarseness){ .unnamed = true });
		reading->nesting.timeline = &reading->timeline;
		reading->branch_walker =
			walker_new(replay->machine, replay->places, replay->facts->arch);
	}
	if (settings->keeps_calls)
		reading->calls = replay_calls_new(replay);
	if (settings->keeps_cpus)
		reading->cpus = sched_tap_new(replay);
	if (settings->annotates) {
		reading->code = NEW(struct hot_code);
		reading->code->event = event->index;
		reading->code->annotator.texts =
			(struct source_texts){ replay->facts, settings->replay.search.symfs };
	}
	samples_gather(reading);
	timeline_finish(&reading->timeline);
	nesting_finish(&reading->nesting);
	if (reading->code)
		hot_code_annotate(reading->code, replay->places, MOST_ANNOTATED);
	return notes_gather(reading);
}

struct error *reading_finish(struct reading *reading)
{
	reading->notes.size = reading->notes_before_damage;
	TRY(buffer_write(&reading->notes, STDERR_FILENO, "standard error"));
	return TAKE(reading->damage);
}

void reading_cleanup(struct reading *reading)
{
	if (reading->code)
		hot_code_cleanup(reading->code);
	free(reading->code);
	walker_cleanup(&reading->branch_walker);
	nesting_cleanup(&reading->nesting);
	timeline_cleanup(&reading->timeline);
	buffer_cleanup(&reading->notes);
	error_cleanup(&reading->damage);
	sched_tap_cleanup(&reading->cpus);
	replay_calls_cleanup(&reading->calls);
	replay_cleanup(&reading->replay);
}

char *reading_title(const struct reading *reading)
{
	const typeof(reading->replay->facts->command_line) *words =
		&reading->replay->facts->command_line;
	const char *input = reading->replay->input;
	struct buffer title = { 0 };
	size_t first = 0;

	/* Without --, only the recorder could tell its own options from the command. */
	while (first < words->count && strcmp(words->items[first], "--") != 0)
		first++;
	for (size_t i = first + 1; i < words->count; i++)
		buffer_printf(&title, "%s%s", title.size ? " " : "", words->items[i]);
	if (!title.size)
		buffer_add_string(&title, strcmp(input, "-") ? input : "standard input");
	buffer_add_char(&title, '\0');
	return title.data;
}
