#include "cli/report.h"
#include "cmd/trace_events.h"
#include "cmd/trace_show.h"
#include "datafile/reader.h"
#include "host/system.h"

#define USUAL_LEVELS 127

struct error *trace_replay(struct trace_settings *settings)
{
	const struct module_search search = { 0 };
	AUTO(reader) struct reader *reader = NULL;
	AUTO(perf_stream) struct perf_stream records = { 0 };
	AUTO(show)
	struct show show = { settings,
			     { .delay = settings->delay, .picks_tasks = true },
			     USUAL_LEVELS };

	TRY(system_allow_files(0)); /* each binary keeps one open */
	TRY(reader_open(settings->input, settings->force, &reader));

	const struct facts *facts = reader_facts(reader);
	records = perf_stream_of(reader_source(reader), CUT_MARK + CUT_NOT_DELIVERED);
	if (facts->tracing_data.size)
		TRY(tracepoints_read(buffer_bytes(&facts->tracing_data), &show.tracepoints));
	TRY(trace_events_match(settings, records.events, &show.filter.rules));
	TRY(trace_summary_check(settings, records.events));
	show_open(&show, &search, facts);
	TRY(trace_events_filter(settings, records.events, &show.payloads, &show.filter.rules));
	TRY(show_start(&show, show_translate(&show, &records, facts->arch)));
	TRY(show_drain(&show, 0));
	TRY(show_finish(&show));
	return TAKE(records.damage);
}
