#include "cmd/reading.h"

#include "cli/report.h"

static const struct perf_event *event_choose(const struct perf_events *events, const char *name)
{
	VECTOR_EACH(event, events)
		if (name ? !strcmp((*event)->name, name) : (*event)->attr.sample_period != 0)
			return *event;
	return NULL;
}

static void samples_gather(struct reading *reading)
{
	struct timeline *timeline = &reading->timeline;

	for (const struct replayed *next; (next = replay_next(reading->replay));) {
		const struct perf_record *record = &next->record;
		if (record->header->type != PERF_RECORD_SAMPLE)
			timeline_follow(timeline, record);
		else if (record->event == timeline->event && next->selected)
			timeline_add(timeline, record, next->comm, replay_stack(reading->replay),
				     next->activity);
	}
}

struct error *reading_make(struct reading *reading, const struct reading_settings *settings)
{
	struct diversion diversion;

	TRY(replay_open(&settings->replay, &reading->replay));

	struct replay *replay = reading->replay;
	const struct perf_event *event = event_choose(replay->events, settings->event);
	if (!event)
		return error_hint(error_new("the recording has no samples of %s",
					    settings->event ?: "any event"),
				  "'sonde evlist' lists its events");
	replay->gives_wakers = true;
	timeline_open(&reading->timeline, event, replay->places,
		      choice_or(settings->inlines, replay->shows_inlines), settings->keeps_lines);
	samples_gather(reading);
	TRY(report_divert(&diversion));
	reading->damage = replay_finish(replay);
	return report_collect(&diversion, &reading->notes);
}

void reading_cleanup(struct reading *reading)
{
	timeline_cleanup(&reading->timeline);
	buffer_cleanup(&reading->notes);
	error_cleanup(&reading->damage);
	replay_cleanup(&reading->replay);
}
