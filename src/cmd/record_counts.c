#include "cmd/record_counts.h"

#include "cmd/stat.h"
#include "datafile/totals.h"

struct error *record_counts_open(struct record_counts *counts,
				 const struct record_settings *settings)
{
	counts->meter = (struct meter){ &settings->target, &counts->events,
					settings->sampler.paused, .bell = -1 };
	if (!settings->counts)
		return NULL;
	counts->settings = settings;
	TRY(stat_events_add_defaults(&counts->events, &settings->target));
	return meter_open(&counts->meter);
}

void record_counts_begin(struct record_counts *counts, const struct child *child)
{
	if (!counts->settings)
		return;
	counts->stopwatch = stopwatch_start(&counts->settings->target, child);
	meter_begin(&counts->meter);
}

void record_counts_enable(struct record_counts *counts, bool on)
{
	if (counts->settings)
		meter_enable(&counts->meter, NULL, on);
}

void record_counts_end(struct record_counts *counts, struct buffer *out)
{
	const struct record_settings *settings = counts->settings;
	struct count_times *times = &counts->meter.counts.times;

	if (!settings)
		return;
	stopwatch_read(&counts->stopwatch, false, times);
	times->has_usage &= settings->records_command;
	meter_read(&counts->meter);

	AUTO_FREE char *subject = stat_subject(&settings->target, settings->command);
	totals_encode(&counts->meter.counts, subject, out);
	if (!settings->quiet)
		stat_notes_print(&counts->meter, false);
}

void record_counts_cleanup(struct record_counts *counts)
{
	meter_cleanup(&counts->meter);
	perf_events_cleanup(&counts->events);
}
