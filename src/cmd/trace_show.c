#include "cmd/trace_show.h"

#include <inttypes.h>
#include <unistd.h>

#include "capture/sampling/sampler.h"
#include "cli/report.h"
#include "cmd/machine_notes.h"
#include "datafile/reader.h"
#include "syscalls/names.h"

/* A call has ended, or has been said to block, this long after it began. */
#define SORT_DELAY (100 * MILLISECOND)

void show_open(struct show *show, const struct module_search *search, const struct facts *facts)
{
	struct trace_settings *settings = show->settings;
	struct machine *machine = machine_new(search, facts);
	struct places *places = places_new();

	show->sighter =
		(struct sighter){ machine, places, walker_new(machine, places, facts->arch) };
	walker_keep_trails(show->sighter.walker);
	if (settings->probes.count)
		show->sighter.functions = function_calls_new(machine, show->sighter.walker);
	if (show->tracepoints)
		tracepoints_name_with(show->tracepoints, machine_kernel_function, machine);
	settings->style.places = places;
	settings->style.frame_texts = &show->frame_texts;
	settings->style.repeats = &show->repeats;
	walker_use_branches(show->sighter.walker, (struct branch_use){ .facts = facts });
	show->payloads = (struct payload_plans){ show->tracepoints, facts->arch };
	settings->style.payloads = &show->payloads;
	show->filter.only_failures = settings->tracer.only_failures;
	show->filter.least_duration = settings->tracer.least_duration;
	show->filter.shows_switches = settings->shows_switches;
	show->filter.is_off = settings->switch_on != NULL;
	show->filter.target = &settings->target;
	VECTOR_EACH(glob, &settings->paths)
		path_filter_add(&show->filter.paths, *glob, search->live);
	trace_summary_open(&show->summary, settings, machine);
	show->events_left = settings->max_events ?: UINT64_MAX;
}

static const char *comm_find(void *show, uint32_t tid)
{
	return machine_comm(((struct show *)show)->sighter.machine, tid);
}

static bool sample_has_use(void *show, const struct perf_record *sample)
{
	const struct event_rule *rule = trace_filter_rule(&((struct show *)show)->filter, sample);

	return rule && (rule->role != ROLE_UNWANTED || rule->turns_on || rule->turns_off);
}

struct source *show_translate(struct show *show, struct perf_stream *records, const char *arch)
{
	const struct trace_settings *settings = show->settings;
	const struct tracer_options *tracer = &settings->tracer;
	struct translator_setup setup = {
		records,
		{ .selection = settings->syscalls == CHOICE_OFF ? NULL : &tracer->selection,
		  tracer->least_duration,
		  tracer->stacks.kernel,
		  show->filter.own_pid,
		  comm_find,
		  show },
		.wants = sample_has_use,
	};

	setup.pairs = raw_formats_find(&setup.calls.formats, records->events, settings->input,
				       show->tracepoints, arch);
	show->translator = translator_new(setup);
	return translator_source(show->translator);
}

static struct error *kernel_structs_open(const char *arch, struct kernel_structs **ret)
{
	if (syscall_table_for(arch) != &syscall_tables[host_abis[0]])
		return error_new(
			"--force-btf: the recording is from %s, and this kernel's types are for %s",
			arch ?: "an unknown architecture", syscall_tables[host_abis[0]].abi);

	struct error *error = kernel_structs_load(ret);
	return error ? error_prefix(error, "--force-btf") : NULL;
}

struct error *show_start(struct show *show, struct source *source)
{
	struct trace_style *style = &show->settings->style;

	if (style->kernel_types)
		TRY(kernel_structs_open(show->payloads.arch, &show->kernel_structs));
	style->kernel_structs = show->kernel_structs;
	show->source = source;
	show->stream = stream_new(source);
	if (show->settings->output_path)
		TRY(reader_protect(show->settings->output_path));
	return output_open(&show->output, show->settings->output_path);
}

void show_cleanup(struct show *show)
{
	line_sorter_cleanup(&show->sorter);
	output_cleanup(&show->output);
	frame_texts_cleanup(&show->frame_texts);
	repeats_cleanup(&show->repeats);
	trace_summary_cleanup(&show->summary);
	stream_cleanup(&show->stream);
	translator_cleanup(&show->translator);
	function_calls_cleanup(&show->sighter.functions);
	sighter_cleanup(&show->sighter);
	walker_cleanup(&show->sighter.walker);
	places_cleanup(&show->sighter.places);
	machine_cleanup(&show->sighter.machine);
	kernel_structs_cleanup(&show->kernel_structs);
	payload_plans_cleanup(&show->payloads);
	tracepoints_cleanup(&show->tracepoints);
	trace_filter_cleanup(&show->filter);
}

/* As in perf, a summary alone hides calls and faults, but not the other events. */
static bool sighting_has_line(const struct show *show, const struct sighting *sighting)
{
	return trace_shows_calls(show->settings) ||
	       (sighting->sample && !perf_event_fault(sighting->sample->event));
}

static void line_add(struct show *show, const struct sighting *sighting)
{
	struct trace_settings *settings = show->settings;
	const struct record *record = sighting->event.record;
	size_t start = show->output.buffer.size;

	if (!settings->style.origin && show->source->first_time)
		settings->style.origin = show->source->first_time + show->filter.delay;
	(settings->json ? trace_json : trace_text)(&show->output, &settings->style, sighting);
	if (!settings->sorts)
		return;

	uint64_t time = sighting->event.continued ? record_place(record) : record->time;
	line_sorter_hold(&show->sorter, time ?: show->latest, &show->output.buffer, start);
}

static void sighting_take(struct show *show, struct sighting *sighting)
{
	const struct trace_settings *settings = show->settings;
	const struct event *event = &sighting->event;
	const struct event_rule *rule =
		sighting->sample ? trace_filter_rule(&show->filter, sighting->sample) : NULL;
	uint64_t asked = rule && rule->most_levels ? rule->most_levels : settings->max_stack;

	sighting->most_levels = asked ?: show->usual_levels;
	sighting->most_is_asked = asked != 0;
	if (settings->min_stack && !event->continued && event->record->kind != RECORD_LOSS &&
	    !sighting_is_deep(sighting, show->sighter.places, settings->min_stack))
		return;
	if (trace_filter_count(&show->filter, event) && show->sampler && sighting->sample)
		sampler_enable(show->sampler, sighting->sample->event, false);
	if (event->record->kind == RECORD_CALL || event->record->kind == RECORD_FUNCTION ||
	    sighting->sample) {
		show->events_left--;
		show->shown++;
	}
	if (sighting->stack.count && !asked)
		show->cuts[sighting->stack.cut]++;
	trace_summary_add(&show->summary, event);
	if (sighting_has_line(show, sighting))
		line_add(show, sighting);
}

static void event_take(struct show *show, const struct event *event)
{
	const struct record *record = event->record;
	const struct perf_record *sample = record_sample(record);
	struct sighting sighting;

	show->latest = MAX(show->latest, record_place(record));
	if (record->kind == RECORD_PERF && !sample)
		trace_filter_follow(&show->filter, ((const struct perf_envelope *)record)->perf);
	trace_summary_follow(&show->summary, record);
	if (sighter_absorb(&show->sighter, event))
		return;
	if (record->kind == RECORD_LOSS)
		show->lost += ((const struct loss_record *)record)->calls +
			      ((const struct loss_record *)record)->samples;

	sighting.event = *event;
	if (!trace_filter_admits(&show->filter, &sighting.event, show->source->first_time))
		return;
	if (sample && trace_filter_rule(&show->filter, sample)->role == ROLE_RUN_TIME) {
		trace_summary_add_run(&show->summary, show->tracepoints, record);
		return;
	}
	sighter_look(&show->sighter, &sighting);
	sighting_take(show, &sighting);
}

/* Those that have just ended. */
static void functions_show(struct show *show)
{
	const struct function_call *call;

	while ((call = function_calls_next(show->sighter.functions))) {
		struct sighting sighting = { { &call->head } };
		if (!show->events_left ||
		    !trace_filter_admits(&show->filter, &sighting.event, show->source->first_time))
			continue;
		sighter_look(&show->sighter, &sighting);
		sighting_take(show, &sighting);
	}
}

static void sorted_release(struct show *show, uint64_t now)
{
	uint64_t delay = SORT_DELAY + show->settings->tracer.least_duration;

	if (now < show->released + delay + delay / 2)
		return;
	show->released = now - delay;
	line_sorter_release(&show->sorter, show->released, &show->output.buffer);
}

bool show_is_full(const struct show *show)
{
	return !show->events_left || (show->settings->syscalls == CHOICE_OFF &&
				      !trace_filter_awaits_samples(&show->filter));
}

struct error *show_drain(struct show *show, uint64_t now)
{
	if (show->translator)
		translator_advance(show->translator, now);
	while (show->events_left) {
		const struct event *event;
		TRY(stream_next(show->stream, &event));
		if (!event)
			break;
		if (show->sighter.functions) {
			function_calls_take(show->sighter.functions, event->record);
			functions_show(show);
			if (!show->events_left)
				break;
		}
		event_take(show, event);
		if (show->settings->sorts)
			sorted_release(show, show->latest);
		TRY(output_relieve(&show->output));
	}
	sorted_release(show, now);
	return output_flush(&show->output);
}

struct error *show_finish(struct show *show)
{
	if (show->sighter.functions) {
		function_calls_finish(show->sighter.functions);
		functions_show(show);
	}
	line_sorter_release(&show->sorter, UINT64_MAX, &show->output.buffer);
	TRY(trace_summary_show(&show->summary, &show->output));
	TRY(output_close(&show->output));

	notes_of_names(show->sighter.machine, show->settings->style.verbose);
	/* A trace on standard error has said the rest, and may be on its way to a program. */
	if (!show->settings->output_path && !isatty(STDERR_FILENO))
		return NULL;
	notes_of_cuts(show->cuts);
	if (show->lost)
		report_note("%" PRIu64 " events were lost%s", show->lost,
			    show->settings->input
				    ? " while recording"
				    : "; select fewer with -e, or enlarge the buffer with -m");
	return NULL;
}
