#include "cmd/replay.h"

#include <inttypes.h>
#include <stdio.h>

#include "cli/progress.h"
#include "cli/report.h"
#include "cmd/machine_notes.h"
#include "cmd/name_choice.h"
#include "host/system.h"
#include "hwtrace/hwtrace.h"
#include "stream/perf_stream.h"

#define REPORT_ITRACE "i100usgxe"
#define BARE_ITRACE "ibxe"
#define RELAY_FROM 2000 /* records. Until then the other CPU is better spent on symbols */

struct pass {
	struct replay replay;
	struct reader *reader;
	struct perf_stream records;
	struct hwtrace *hwtrace;      /* NULL unless there is a trace to decode */
	struct error *trace_obstacle; /* why there is one that is not decoded; or NULL */
	bool has_met_trace;
	struct walker *walker;
	struct weigher weigher;
	struct progress progress;
	uint64_t ticks;
	struct time_ranges times;
	struct name_choice comms, modules, symbols;
	struct replayed current;

	struct words members; /* of the sample that reads a group: those still to come */
	size_t member_words;
	struct map counts; /* by id: each counter's last value */

	uint64_t lost_records, lost_samples, throttles;
	uint64_t cuts[CUT_COUNT];
};

static bool recording_is_unwound(const struct replay *replay)
{
	VECTOR_EACH(event, replay->events)
		if ((*event)->attr.sample_type & PERF_SAMPLE_STACK_USER)
			return true;
	return facts_are_sondes(replay->facts);
}

static bool recording_has_call_branches(const struct replay *replay)
{
	VECTOR_EACH(event, replay->events)
		if (attr_has_call_branches(&(*event)->attr))
			return true;
	return false;
}

static bool recording_has_stacks(const struct replay *replay)
{
	VECTOR_EACH(event, replay->events)
		if (perf_event_has_stacks(*event))
			return true;
	return replay->settings->wants_branch_history;
}

/* Without them the samples can still be shown. */
static void formats_read(struct replay *replay)
{
	struct bytes formats = buffer_bytes(&replay->facts->tracing_data);
	AUTO(error) struct error *error = NULL;

	if (formats.size)
		error = tracepoints_read(formats, &replay->tracepoints);
	if (error)
		report_error(error);
	if (replay->tracepoints)
		tracepoints_name_with(replay->tracepoints, machine_kernel_function,
				      replay->machine);
}

static struct error *weighing_choose(struct pass *pass)
{
	const struct replay_settings *settings = pass->replay.settings;
	struct replay *replay = &pass->replay;

	if (settings->latency && settings->wall == CHOICE_ON)
		return error_status(
			error_new("--latency and --wall each say what a sample weighs: give one"),
			STATUS_USAGE);
	if (settings->latency)
		replay->weighing = WEIGH_LATENCY;
	else if (settings->weighs &&
		 choice_or(settings->wall, events_have_wall_time(replay->events)))
		replay->weighing = WEIGH_WALL;
	return weigher_open(&pass->weigher, replay->weighing, &replay->events);
}

/* A trace that cannot be decoded is an error only if samples of it were asked for by name. */
static struct error *trace_open(struct pass *pass)
{
	const struct replay_settings *settings = pass->replay.settings;
	struct replay *replay = &pass->replay;
	const char *usual = settings->usual_itrace
				    ?: settings->itrace ? BARE_ITRACE
							: REPORT_ITRACE;
	struct itrace itrace;

	replay->has_trace = reader_trace_info(pass->reader).size;
	if (!replay->has_trace || hwtrace_foreign_name(pass->reader))
		return NULL;
	TRY(itrace_parse(settings->itrace && *settings->itrace ? settings->itrace : usual,
			 &itrace));

	struct error *error = hwtrace_open(pass->reader, replay->machine, &itrace, &pass->hwtrace);
	if (!error) {
		replay->events = replay->recorded_events = hwtrace_events(pass->hwtrace);
		return NULL;
	}
	pass->trace_obstacle = error_prefix(error, "the Intel PT trace is not decoded");
	return settings->itrace ? TAKE(pass->trace_obstacle) : NULL;
}

struct error *replay_open(const struct replay_settings *settings, struct replay **ret)
{
	struct pass *pass = NEW(struct pass);
	AUTO(replay) struct replay *replay = &pass->replay;

	replay->settings = settings;
	pass->comms = name_choice_new(settings->comms);
	pass->modules = name_choice_new(settings->modules);
	pass->symbols = name_choice_new(settings->symbols);
	memory_use_huge_pages();
	TRY(system_allow_files(0)); /* each binary keeps one open */
	replay->input = settings->input ?: replay_default_input();
	TRY(reader_open(replay->input, settings->force, &pass->reader));
	pass->progress = progress_start("Reading the recording");
	replay->events = replay->recorded_events = reader_source(pass->reader)->events;
	replay->facts = reader_facts(pass->reader);
	replay->machine = machine_new(&settings->search, replay->facts);
	replay->places = places_new();
	replay->shows_inlines = recording_is_unwound(replay);
	pass->records = perf_stream_of(reader_source(pass->reader), CUT_MARK + CUT_NOT_DELIVERED);
	pass->walker = walker_new(replay->machine, replay->places, replay->facts->arch);
	walker_use_branches(pass->walker,
			    (struct branch_use){ settings->stitches_calls,
						 settings->wants_branch_history, replay->facts });

	formats_read(replay);
	TRY(trace_open(pass));
	TRY(time_ranges_resolve(&settings->time, replay->facts, &pass->times));
	VECTOR_EACH(event, replay->events)
		if (settings->cpus.count && !((*event)->attr.sample_type & PERF_SAMPLE_CPU))
			return error_hint(
				error_new("--cpu: the samples do not say which CPU they are from"),
				"'sonde record --sample-cpu' stores that");
	TRY(weighing_choose(pass));
	*ret = TAKE(replay);
	return NULL;
}

void replay_free(struct replay *replay)
{
	struct pass *pass = (struct pass *)replay;

	map_free_values(&pass->counts);
	weigher_cleanup(&pass->weigher);
	time_ranges_cleanup(&pass->times);
	name_choice_cleanup(&pass->comms);
	name_choice_cleanup(&pass->modules);
	name_choice_cleanup(&pass->symbols);
	progress_end(&pass->progress);
	tracepoints_cleanup(&replay->tracepoints);
	walker_cleanup(&pass->walker);
	hwtrace_cleanup(&pass->hwtrace);
	error_free(pass->trace_obstacle);
	if (FREES_BEFORE_EXIT) {
		places_cleanup(&replay->places);
		machine_cleanup(&replay->machine);
	} else if (replay->machine) {
		machine_abandon(replay->machine);
	}
	perf_stream_cleanup(&pass->records);
	reader_cleanup(&pass->reader);
	free(pass);
}

static bool sample_is_in_range(const struct pass *pass, const struct perf_record *record)
{
	const id_list *cpus = &pass->replay.settings->cpus;

	return time_ranges_have(&pass->times, record->time) &&
	       (!cpus->count || id_list_has(cpus, record->cpu));
}

static bool thread_is_selected(const struct pass *pass, uint32_t pid, uint32_t tid,
			       const char *comm)
{
	const struct replay_settings *settings = pass->replay.settings;

	return (!settings->pids.count || id_list_has(&settings->pids, pid)) &&
	       (!settings->tids.count || id_list_has(&settings->tids, tid)) &&
	       (!pass->comms.list || name_choice_has(&pass->comms, comm));
}

static bool leaf_is_selected(const struct pass *pass, struct frame leaf)
{
	const struct module *module = pass->modules.list ? leaf.place->module : NULL;
	struct places *places = pass->replay.places;

	if (pass->modules.list && !(module && (name_choice_has(&pass->modules, module->name) ||
					       name_choice_has(&pass->modules, module->path))))
		return false;
	if (!pass->symbols.list)
		return true;

	struct function *function = place_function(places, leaf.place);
	if (function && name_choice_has(&pass->symbols, function_name(places, function)))
		return true;

	char address[sizeof "0x" + 16];
	snprintf(address, sizeof address, "%#" PRIx64, leaf.address);
	return name_choice_has(&pass->symbols, address);
}

bool replay_selects_call(const struct replay *replay, const struct record *call)
{
	const struct pass *pass = (const struct pass *)replay;
	char comm[COMM_SIZE + 1] = { 0 };

	memcpy(comm, call->comm, COMM_SIZE);
	return thread_is_selected(pass, call->pid, call->tid, comm) &&
	       sample_is_in_range(pass,
				  &(struct perf_record){ .time = call->time, .cpu = call->cpu });
}

static void members_start(struct pass *pass)
{
	const struct perf_record *record = &pass->current.record;
	uint64_t format = record->event->attr.read_format;
	struct words read = record->sample.read;

	pass->member_words = 2 + !!(format & PERF_FORMAT_LOST);
	size_t size = read.items[0] * pass->member_words;
	pass->members = (struct words){ read.items + read.count - size, size };
}

/* Turns the sample into that of the next member whose counter has moved. */
static bool member_next(struct pass *pass)
{
	struct perf_record *record = &pass->current.record;

	while (pass->members.count) {
		uint64_t value = pass->members.items[0], id = pass->members.items[1];
		const struct perf_event *event =
			map_get(&reader_source(pass->reader)->events->by_id, id);
		pass->members.items += pass->member_words;
		pass->members.count -= pass->member_words;
		if (!event)
			continue;

		uint64_t *last = map_get(&pass->counts, id);
		if (!last)
			map_put(&pass->counts, id, last = NEW(uint64_t));
		record->event = event;
		record->sample.period = value - *last;
		*last = value;
		if (record->sample.period && sample_is_in_range(pass, record))
			return true;
	}
	return false;
}

/* Returns whether the command has a use for it. */
static bool sample_weigh(struct pass *pass)
{
	struct replayed *sample = &pass->current;

	sample->activity = weigher_weigh(&pass->weigher, &sample->record, sample->leaf.place);
	if (sample->activity != ACTIVITY_WAKING)
		return true;
	sample->selected = true; /* it goes with the wait, whichever thread it is of */
	return pass->replay.gives_wakers && pass->replay.weighing == WEIGH_WALL;
}

static bool sample_take(struct pass *pass)
{
	const uint64_t group_with_ids = PERF_FORMAT_GROUP | PERF_FORMAT_ID;
	struct replayed *sample = &pass->current;
	bool reads_group =
		sample->record.sample.read.count &&
		(sample->record.event->attr.read_format & group_with_ids) == group_with_ids;

	if (reads_group)
		members_start(pass);
	if (reads_group ? !member_next(pass) : !sample_is_in_range(pass, &sample->record))
		return false;
	sample->comm = machine_comm(pass->replay.machine, sample->record.tid);

	struct frame leaf = walker_leaf(pass->walker, &sample->record);
	sample->leaf = (struct frame){ leaf.address, leaf.place };
	sample->selected =
		thread_is_selected(pass, sample->record.pid, sample->record.tid, sample->comm) &&
		leaf_is_selected(pass, sample->leaf);
	return sample_weigh(pass);
}

static bool traced_record_next(struct pass *pass)
{
	struct decoded decoded;
	bool has_more =
		hwtrace_next(pass->hwtrace, &pass->records, &pass->current.record, &decoded);

	pass->current.traced = decoded.traced;
	pass->current.gap = decoded.gap;
	return has_more;
}

const struct replayed *replay_next(struct replay *replay)
{
	struct pass *pass = (struct pass *)replay;
	struct perf_record *record = &pass->current.record;

	if (pass->members.count && member_next(pass) && sample_weigh(pass))
		return &pass->current;
	do {
		if (++pass->ticks == RELAY_FROM)
			pass->records.relay = relay_start(pass->reader, pass->records.order);
		if (!(pass->hwtrace ? traced_record_next(pass)
				    : perf_stream_next(&pass->records, record))) {
			progress_end(&pass->progress);
			return NULL;
		}
		if (pass->ticks % 256 == 0 && !replay->prints_to_terminal)
			progress_show(&pass->progress, pass->records.relay
							       ? relay_progress(pass->records.relay)
							       : reader_progress(pass->reader));
		if (replay->tap && !pass->current.traced && !pass->current.gap)
			replay->tap(replay->tap_context, record);
		weigher_follow(&pass->weigher, record);
		if (record->header->type == PERF_RECORD_SAMPLE && sample_take(pass))
			return &pass->current;
	} while (record->header->type == PERF_RECORD_SAMPLE);

	machine_apply(replay->machine, record);
	if (record->header->type == PERF_TYPE_AUXTRACE)
		pass->has_met_trace = true;
	pass->lost_records += record->header->type == PERF_RECORD_LOST ? record->lost : 0;
	pass->lost_samples += record->header->type == PERF_RECORD_LOST_SAMPLES ? record->lost : 0;
	pass->throttles += record->header->type == PERF_RECORD_THROTTLE;
	return &pass->current;
}

struct stack replay_stack(struct replay *replay)
{
	struct pass *pass = (struct pass *)replay;
	struct stack stack = walker_stack(pass->walker, &pass->current.record);

	pass->cuts[stack.cut]++;
	if (pass->replay.settings->max_stack && stack.count >= pass->replay.settings->max_stack)
		return (struct stack){ stack.frames, pass->replay.settings->max_stack };
	return (struct stack){ stack.frames, stack.count, stack.cut, stack.registers };
}

void notes_of_reading(const struct reader *reader, const struct order *order)
{
	if (reader_warning(reader))
		report_note("%s", reader_warning(reader));
	report_repeat(buffer_bytes(&reader_facts(reader)->doubts), "while recording");
	if (order_overflowed(order))
		report_note(
			"the recording goes %d MB without saying how far it is in order, so some "
			"samples may be out of order, and misnamed",
			ORDER_ROUND_MOST >> 20);
}

static void notes_of_gaps(const struct hwtrace *hwtrace)
{
	for (enum trace_gap_code code = 0; code < TRACE_GAP_CODES; code++) {
		uint64_t count = hwtrace_gaps(hwtrace, code);
		if (count)
			report_note("the trace has %" PRIu64 " gap%s, because %s%s", count,
				    count == 1 ? "" : "s", trace_gap_reason(code),
				    code == TRACE_GAP_NO_CODE ? "; --itrace=qi needs none" : "");
	}
	if (hwtrace_warning(hwtrace))
		report_note("%s", hwtrace_warning(hwtrace));
}

static void notes_of_trace(const struct pass *pass)
{
	const char *foreign = hwtrace_foreign_name(pass->reader);

	if (pass->hwtrace)
		notes_of_gaps(pass->hwtrace);
	else if (pass->trace_obstacle)
		report_error(pass->trace_obstacle);
	else if (pass->has_met_trace)
		report_note(
			"the recording's %s hardware trace is skipped: only Intel PT is decoded",
			foreign ?: "undescribed");
	else if (pass->replay.settings->itrace && !foreign)
		report_note("--itrace has no effect: the recording has no hardware trace");
}

/* perf repeats, as lost samples, what the kernel has reported as lost records. */
uint64_t replay_lost(const struct replay *replay)
{
	const struct pass *pass = (const struct pass *)replay;

	return MAX(pass->lost_records, pass->lost_samples);
}

struct error *replay_finish(struct replay *replay)
{
	struct pass *pass = (struct pass *)replay;

	if (pass->records.relay)
		relay_free(TAKE(pass->records.relay));
	notes_of_names(replay->machine, true);
	notes_of_cuts(pass->cuts);
	notes_of_trace(pass);
	if (pass->replay.settings->stitches_calls && !recording_has_call_branches(replay))
		report_note("--stitch-lbr has no effect: the recording has no LBR call stacks");
	if (pass->replay.settings->max_stack && !recording_has_stacks(replay))
		report_note(
			"--max-stack has no effect: the samples have no stacks; record with -g");
	notes_of_reading(pass->reader, pass->records.order);
	notes_of_losses(replay_lost(replay), pass->throttles);
	name_choice_tell(&pass->comms, "--comms");
	name_choice_tell(&pass->modules, "--dsos");
	name_choice_tell(&pass->symbols, "--symbols");
	return TAKE(pass->records.damage);
}
