#include "cmd/record_aux.h"

#include <inttypes.h>

#include "base/parse.h"
#include "cli/conflict.h"
#include "cli/report.h"
#include "cmd/observe.h"
#include "cmd/record_history.h"
#include "events/intel_pt.h"
#include "probe/address_filter.h"

#define AUX_MOST (UINT64_C(1) << 30)

static uint64_t pages_round(uint64_t bytes)
{
	uint64_t size = getpagesize();

	while (size < bytes)
		size *= 2;
	return size;
}

static struct error *aux_size_parse(const char *text, uint64_t unit, uint64_t *ret)
{
	TRY(parse_size(text, unit, ret));
	return *ret && *ret <= AUX_MOST
		       ? NULL
		       : error_new("'%s' is not a size above 0 and up to 1G", text);
}

struct error *record_set_buffers(void *settings, const char *text)
{
	struct sampler_options *options = &((struct record_settings *)settings)->sampler;
	AUTO_FREE char *copy = string_format("%s", text);
	char *aux = copy, *ring = strsep(&aux, ",");

	if (*ring || !aux)
		TRY(option_set_ring_size(&options->ring_size, ring));
	if (aux) {
		TRY(aux_size_parse(aux, getpagesize(), &options->aux.size));
		options->aux.size = pages_round(options->aux.size);
	}
	return NULL;
}

struct error *record_set_snapshot(void *settings, const char *text)
{
	struct record_settings *record = settings;

	record->sampler.aux.overwrites = true;
	record->snapshot_at_end = text && *text == 'e';
	text = text ? text + record->snapshot_at_end : "";
	return *text ? aux_size_parse(text, 1, &record->sampler.aux.snapshot_size) : NULL;
}

static const char *conflict_find(const struct record_settings *settings,
				 const struct perf_event *trace)
{
	const struct aux_options *aux = &settings->sampler.aux;
	const struct sampling *sampling = &settings->sampler.sampling;
	size_t count = 0;

	VECTOR_EACH(event, &settings->events)
		count += (*event)->terms.aux != AUX_NONE;
	if (!trace && aux->overwrites)
		return "-S takes snapshots of a hardware trace, so it needs -e intel_pt//";
	if (!trace)
		return aux->size ? "-m's second size is for a hardware trace, so it needs -e "
				   "intel_pt//"
				 : NULL;

	const struct conflict conflicts[] = {
		{ count > 1, "a CPU makes one hardware trace at a time: give one such event" },
		{ trace->group || trace->leader != trace->index, "intel_pt cannot be in a group" },
		{ sampling->has_clock,
		  "intel_pt is timed by the kernel's own clock, so it cannot go with -k" },
		{ settings->off_cpu || settings->traces,
		  "intel_pt is timed by the kernel's own clock, so it cannot go with --off-cpu or "
		  "'trace record'" },
		{ sampling->overwrite || trace->attr.write_backward,
		  "--overwrite is for samples; -S keeps the latest of a trace" },
		{ settings->packs,
		  "a trace is decoded from its binaries, so it cannot go with --pack" },
		{ settings->events.count == 1 && (sampling->call_graph || sampling->branches),
		  "a trace has every call and branch already: read it with --itrace=ig or "
		  "--itrace=il, and give no -g, -b or -j" },
		{ aux->size && aux->snapshot_size > aux->size,
		  "-S asks for more than the buffers of -m hold" },
	};

	return CONFLICTS_FIRST(conflicts);
}

static struct error *filters_settle(const struct record_settings *settings,
				    struct perf_event *trace)
{
	TRY(address_filters_resolve(settings->address_filters, intel_pt_ranges(""),
				    &trace->filter));
	if (settings->verbose)
		report_note("address filter: %s", trace->filter);
	return NULL;
}

struct error *record_aux_settle(struct record_settings *settings)
{
	struct perf_event *trace = perf_events_trace(&settings->events);
	struct aux_options *aux = &settings->sampler.aux;

	if (trace && trace->terms.aux != AUX_INTEL_PT)
		return error_hint(error_new("sonde cannot record the trace of %s", trace->name),
				  "of hardware traces, it records only Intel PT");
	TRY(conflict_refuse(conflict_find(settings, trace)));
	if (!trace)
		return NULL;
	/*
	 * A CPU's trace is divided among its threads by the switches between them. It stops for a
	 * snapshot or a full buffer, and must not resume under the thread that ran before.
	 */
	settings->sampler.sampling.tracks_switches = !settings->target.per_thread;
	if (aux->snapshot_size && !aux->size)
		aux->size = pages_round(MAX(aux->snapshot_size, 2 * (uint64_t)getpagesize()));
	if (settings->verbose)
		report_note("tracing %s with config %#llx, in a buffer for each %s", trace->name,
			    trace->attr.config, settings->target.per_thread ? "thread" : "CPU");

	struct error *error = settings->address_filters ? filters_settle(settings, trace) : NULL;
	return error ? error_prefix(error, "--filter") : NULL;
}

static void info_add(const struct record_settings *settings,
		     const struct time_conversion_record *time, struct buffer *out)
{
	const struct perf_event *trace = perf_events_trace(&settings->events);
	struct intel_pt_info info = intel_pt_describe("");
	size_t length = trace->filter ? strlen(trace->filter) : 0;
	size_t padded = length ? roundup(length + 1, 8) : 0;
	const uint64_t zero = 0, has_events = intel_pt_traces_events("");

	info.header.size += padded + sizeof has_events;
	info.time_shift = time->shift;
	info.time_multiplier = time->multiplier;
	info.time_zero = time->zero;
	info.has_time_zero = time->has_zero;
	info.is_snapshot = settings->sampler.aux.overwrites;
	info.is_per_cpu = !settings->target.per_thread;
	if (info.is_per_cpu)
		info.switches = settings->target.everyone ? INTEL_PT_SWITCHES_OF_CPUS
							  : INTEL_PT_SWITCHES_OF_THREADS;
	info.filter_length = length;
	buffer_add(out, &info, sizeof info);
	buffer_add(out, trace->filter ?: "", length);
	buffer_add(out, &zero, padded - length);
	buffer_add(out, &has_events, sizeof has_events);
}

struct error *record_aux_introduce(const struct record_settings *settings,
				   const struct sampler *sampler, struct writer *writer)
{
	const struct aux_buffers *buffers = sampler ? sampler_aux(sampler) : NULL;
	AUTO(buffer) struct buffer records = { 0 };

	if (!buffers)
		return NULL;

	struct time_conversion_record time = aux_buffers_time(buffers);
	if (time.has_zero)
		buffer_add(&records, &time, sizeof time);
	sampler_index_aux(sampler, &records);
	info_add(settings, &time, &records);
	RECORD_EACH(record, &records)
		TRY(writer_add(writer, record));
	return NULL;
}

void record_aux_tell_start(const struct record_settings *settings, const struct sampler *sampler)
{
	const struct aux_buffers *buffers = sampler_aux(sampler);

	if (!buffers)
		return;

	uint64_t kilobytes = buffers->all.items[0].trace.size >> 10;
	bool has_tsc =
		perf_events_trace(&settings->events)->attr.config & intel_pt_describe("").tsc_bit;
	if (sampler_concessions(sampler)->aux_size)
		report_note("each buffer of the trace is only %" PRIu64
			    " KB; for more, raise ulimit -l",
			    kilobytes);
	else if (settings->verbose)
		report_note("each buffer of the trace holds %" PRIu64 " KB", kilobytes);
	if (!settings->target.per_thread && !(has_tsc && aux_buffers_time(buffers).has_zero))
		report_note(
			"%s, so a decoder cannot tell which thread a CPU ran; give --per-thread",
			has_tsc ? "the kernel does not trust this machine's TSC"
				: "the trace has no times");
	if (buffers->options.overwrites && !settings->snapshot_at_end)
		report_note("for a snapshot: kill -USR2 %d", getpid());
}

void record_aux_tell_end(const struct sampler *sampler)
{
	const struct aux_buffers *buffers = sampler ? sampler_aux(sampler) : NULL;
	uint64_t gaps = buffers ? aux_buffers_gaps(buffers) : 0;

	if (gaps)
		report_note("the trace has %" PRIu64
			    " gap%s, where a buffer was full; enlarge them with -m ,SIZE, or trace "
			    "less with --filter",
			    gaps, gaps == 1 ? "" : "s");
	if (buffers && buffers->is_partial)
		report_note("the trace has gaps, since this CPU cannot trace while KVM is in use; "
			    "stop the virtual machines");
	if (buffers && buffers->options.overwrites && !buffers->snapshots)
		report_note("no snapshot was taken, so there is no trace; send SIGUSR2, or give "
			    "-Se for one at the end");
	else if (buffers && !buffers->bytes)
		report_note("the trace is empty: nothing ran that its modifiers and filters let "
			    "through");
}
