/*
 * A text, as each syntax of events. If a NUL follows, it is a filter instead, and then come a
 * tracepoint's format, another NUL and a payload.
 */
#include "analysis/filter_expand.h"
#include "analysis/payload.h"
#include "analysis/payload_filter.h"
#include "events/branch_filter.h"
#include "events/parse.h"
#include "fuzz/fuzz.h"
#include "hwtrace/itrace.h"
#include "probe/address_syntax.h"
#include "view/value_text.h"

static void syntaxes_try(const char *scratch, const char *text)
{
	AUTO(perf_events) struct perf_events events = { 0 };
	AUTO(address_filters) address_filters filters = { 0 };
	AUTO(error) struct error *of_events = events_parse_counted(scratch, text, &events);
	AUTO(error) struct error *of_filters = address_filters_parse(text, &filters);

	assert(of_events || events.count);
	assert(of_filters || filters.count);
	error_free(branch_filter_parse(text, &(uint64_t){ 0 }));
	error_free(itrace_parse(text, &(struct itrace){ 0 }));
}

static void filter_try(const struct payload_plan *plan, const char *text, struct bytes raw)
{
	AUTO(payload_filter) struct payload_filter *filter = NULL;
	AUTO(error) struct error *error = payload_filter_new(plan, text, &filter);
	AUTO_FREE char *expanded = NULL;

	error_free(filter_expand(plan, text, &expanded));
	if (!error)
		payload_filter_admits(filter, &(struct record){ .comm = "sixteen letters!" }, raw);
}

static void tracepoint_try(const char *scratch, const char *filter, char *format, struct bytes raw)
{
	struct perf_event event = { { PERF_TYPE_TRACEPOINT, .config = 1 },
				    .name = "syscalls:event",
				    .terms.format = format };
	const struct perf_events events = { .items = &(struct perf_event *){ &event }, .count = 1 };
	AUTO(buffer) struct buffer data = { 0 }, out = { 0 };
	AUTO(tracepoints) struct tracepoints *tracepoints = NULL;
	AUTO(error)
	struct error *error = tracing_data_write(scratch, &events, &data)
				      ?: tracepoints_read(buffer_bytes(&data), &tracepoints);
	AUTO(payload_plans) struct payload_plans plans = { tracepoints, "x86_64" };
	const struct payload_plan *plan = payload_plan(&plans, event.attr.config);
	struct value_text text;

	if (!plan)
		return;
	filter_try(plan, filter, raw);
	value_text_init(&text, &out, false);
	payload_decode(&plans, &(struct perf_record){ .event = &event, .sample.raw = raw },
		       &text.sink);
	text_check(buffer_bytes(&out));
}

void fuzz_events(const char *scratch, struct bytes input)
{
	struct cursor cursor = { input };
	AUTO_FREE char *text = text_cut(&cursor);
	AUTO_FREE char *format = text_cut(&cursor);

	if (*format)
		tracepoint_try(scratch, text, format, cursor.rest);
	else
		syntaxes_try(scratch, text);
}
