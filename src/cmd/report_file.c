#include "abi/intel_pt.h"
#include "base/cursor.h"
#include "cli/report.h"
#include "cmd/report.h"
#include "view/facts_text.h"
#include "view/record_dump.h"
#include "view/trace_dump.h"

static struct error *trace_show(struct reader *reader, struct output *output)
{
	struct cursor info = { reader_trace_info(reader) };
	AUTO(buffer) struct buffer trace = { 0 };

	if (cursor_u32(&info) != AUXTRACE_INTEL_PT)
		return NULL;
	reader_trace(reader, &trace);
	return trace_packets_dump(output, buffer_bytes(&trace));
}

/* In the file's own order. One bad record spoils no other, so the first damage is kept. */
static struct error *records_show(struct reader *reader, bool dumps, struct output *output,
				  struct error **damage)
{
	AUTO(record_stats) struct record_stats stats = { 0 };
	struct perf_source *source = reader_source(reader);
	const char *arch = reader_facts(reader)->arch;

	for (;;) {
		const struct perf_event_header *header = NULL;
		struct perf_record record;
		struct error *error = source->next(source, &header);
		bool ended = error || !header;

		error = ended ? error : perf_record_decode(source->events, header, &record);
		error_free(*damage ? error : NULL);
		*damage = *damage ?: error;
		if (ended)
			break;
		if (!error)
			record_stats_add(&stats, &record);
		if (!error && dumps)
			record_dump(&output->buffer, &record, reader_offset(reader), arch);
		if (!error && dumps && header->type == PERF_TYPE_AUXTRACE)
			TRY(trace_show(reader, output));
		TRY(output_relieve(output));
	}
	record_stats_text(&output->buffer, &stats, source->events);
	return NULL;
}

struct error *report_file(const struct report_settings *settings, const struct parsed *parsed)
{
	AUTO(reader) struct reader *reader = NULL;
	AUTO(output) struct output output = { 0 };
	AUTO(error) struct error *damage = NULL;

	options_note_idle_but(parsed, "input force stdio header header-only stats dump-raw-trace",
			      "--stats, -D and --header-only show the file as it is");
	TRY(reader_open(settings->replay.input ?: replay_default_input(), settings->replay.force,
			&reader));
	output_open_paged(&output);
	if (settings->header || settings->header_only)
		facts_text(&output.buffer, reader_facts(reader), reader_source(reader)->events);
	if (!settings->header_only)
		TRY(records_show(reader, settings->dump, &output, &damage));
	TRY(output_close(&output));
	if (reader_warning(reader))
		report_note("%s", reader_warning(reader));
	return settings->header_only ? reader_check(reader) : TAKE(damage);
}
