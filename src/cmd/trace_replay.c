#include <inttypes.h>

#include "abi/trace_sample.h"
#include "cli/report.h"
#include "cmd/replay.h"
#include "cmd/trace_cgroups.h"
#include "cmd/trace_events.h"
#include "cmd/trace_show.h"
#include "datafile/reader.h"
#include "syscalls/plan.h"

#define USUAL_LEVELS 127
#define HOW_TO_RECORD "'sonde trace record COMMAND' makes one that has them"

struct contents {
	const struct perf_event *carrier; /* or NULL */
	struct raw_formats formats;
	bool pairs; /* its calls are in those formats */
	bool has_memory;
	uint64_t sample_types; /* those of any event */
};

static struct contents contents_find(const struct perf_events *events, const struct show *show,
				     const char *arch)
{
	struct contents contents = { perf_events_carrier(events) };

	contents.pairs = !contents.carrier &&
			 raw_formats_find(&contents.formats, events, true, show->tracepoints, arch);
	contents.has_memory =
		contents.carrier && contents.carrier->attr.config1 <= STRING_LIMIT_MAX;
	VECTOR_EACH(event, events)
		contents.sample_types |= (*event)->attr.sample_type;
	return contents;
}

static struct error *options_check(const struct trace_settings *settings,
				   const struct contents *contents)
{
	const struct tracer_options *tracer = &settings->tracer;
	bool has_calls = contents->carrier || contents->pairs;
	bool has_cgroups = contents->sample_types & PERF_SAMPLE_CGROUP;
	bool names_cgroups = tracer->cgroup;

	VECTOR_EACH(wish, &settings->wishes)
		names_cgroups |= wish->cgroup != NULL;

	const struct {
		bool holds;
		const char *option, *lack, *hint;
	} refusals[] = {
		{ tracer->selection.narrowed && !has_calls, "-e", "syscalls", HOW_TO_RECORD },
		{ (tracer->only_failures || tracer->least_duration) && !has_calls,
		  tracer->only_failures ? "--failure" : "--duration", "syscalls", HOW_TO_RECORD },
		{ tracer->selection.narrowed && contents->pairs &&
			  !syscall_tables[contents->formats.native].count,
		  "-e", "names for its syscalls", "sonde has those of x86-64, i386 and arm64" },
		{ tracer->needs_memory && !contents->has_memory, tracer->needs_memory,
		  "paths or structures", HOW_TO_RECORD ", with the bpf or the ptrace back end" },
		{ names_cgroups && !has_cgroups, "-G", "cgroups", "record with --all-cgroups" },
		{ (settings->target.cpus.count || settings->style.cpu) &&
			  !(contents->sample_types & PERF_SAMPLE_CPU),
		  settings->style.cpu ? "--show-cpu" : "-C", "CPUs", "record with --sample-cpu" },
		{ settings->min_stack && !(contents->sample_types & PERF_SAMPLE_CALLCHAIN),
		  "--min-stack", "stacks", "record with -g" },
	};

	for (size_t i = 0; i < COUNT_OF(refusals); i++)
		if (refusals[i].holds)
			return error_hint(error_new("%s: the recording has no %s",
						    refusals[i].option, refusals[i].lack),
					  "%s", refusals[i].hint);
	if (settings->sampling.call_graph && !(contents->sample_types & PERF_SAMPLE_CALLCHAIN))
		report_note("the recording has no stacks to show; record with -g");
	return NULL;
}

/* Unless it is given, the limit is the one that the live trace would have had. */
static void string_limit_settle(struct trace_settings *settings, const struct contents *contents)
{
	uint64_t recorded = contents->has_memory ? contents->carrier->attr.config1 : UINT64_MAX;

	if (settings->fixes_string_limit && settings->style.string_limit > recorded)
		report_note("--string-limit: the recording has only %" PRIu64
			    " bytes of each buffer",
			    recorded);
	if (contents->has_memory &&
	    (!settings->fixes_string_limit || settings->style.string_limit > recorded))
		settings->style.string_limit = recorded;
}

/*
 * Without -e, a trace shows what a recording has, but for two kinds of sample: those that become
 * calls, and a profile's, which tell of no event.
 */
static struct error *rules_narrow(const struct trace_settings *settings,
				  const struct perf_events *events, const struct contents *contents,
				  rule_list *rules)
{
	bool has_calls = contents->carrier || contents->pairs;
	bool any = has_calls && settings->syscalls == CHOICE_ON;

	for (size_t i = 0; i < rules->count; i++) {
		const struct perf_event *event = events->items[i];
		const struct perf_event_attr *attr = &event->attr;
		bool is_call =
			perf_event_carrier(event) != CARRIER_COUNT ||
			(contents->pairs && (event == contents->formats.of[RAW_ENTER].event ||
					     event == contents->formats.of[RAW_EXIT].event));
		bool is_dummy =
			attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_DUMMY;
		bool is_profile = !has_calls && attr->type != PERF_TYPE_TRACEPOINT &&
				  (attr->freq || attr->sample_period > 1);
		struct event_rule *rule = &rules->items[i];

		if (rule->role == ROLE_SHOWN && !settings->wishes.count && !settings->faults &&
		    (is_call || is_dummy || is_profile))
			rule->role = ROLE_UNWANTED;
		any |= rule->role == ROLE_SHOWN;
	}
	if (any)
		return NULL;
	if (has_calls)
		return error_hint(error_new("--no-syscalls: the recording has nothing else"),
				  "record with -e EVENT, or with 'sonde trace -F all record'");
	return error_hint(error_new("the recording has no syscalls, faults or tracepoints"),
			  HOW_TO_RECORD "; 'sonde script' shows a profile's samples");
}

struct error *trace_replay(struct trace_settings *settings)
{
	const struct module_search search = { 0 };
	AUTO(reader) struct reader *reader = NULL;
	AUTO(perf_stream) struct perf_stream records = { 0 };
	AUTO(cgroup_sieve) struct cgroup_sieve sieve = { 0 };
	AUTO(show)
	struct show show = { settings,
			     { .delay = settings->delay, .picks_tasks = true },
			     USUAL_LEVELS };

	memory_use_huge_pages();
	TRY(reader_open(settings->input, settings->force, &reader));

	const struct facts *facts = reader_facts(reader);
	records = perf_stream_of(reader_source(reader), CUT_MARK + CUT_NOT_DELIVERED);
	if (facts->tracing_data.size)
		TRY(tracepoints_read(buffer_bytes(&facts->tracing_data), &show.tracepoints));

	const struct contents contents = contents_find(records.events, &show, facts->arch);
	TRY(options_check(settings, &contents));
	string_limit_settle(settings, &contents);
	TRY(trace_events_match(settings, records.events, &show.filter.rules));
	TRY(trace_summary_check(settings, records.events));
	TRY(rules_narrow(settings, records.events, &contents, &show.filter.rules));
	show_open(&show, &search, facts);
	TRY(trace_events_filter(settings, records.events, &show.payloads, &show.filter.rules));

	struct source *source = show_translate(&show, &records, facts->arch);
	TRY(cgroup_sieve_insert(&sieve, settings, records.events, show.sighter.machine, &source));
	TRY(show_start(&show, source));
	TRY(show_drain(&show, 0));
	TRY(show_finish(&show));
	if (!source->first_time && !show.shown && !records.damage)
		report_note("none of the selected events is in the recording");
	notes_of_reading(reader, records.order);
	return TAKE(records.damage);
}
