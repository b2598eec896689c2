#include "cmd/recorder.h"

#include <sys/mman.h>

#include "capture/sampling/mapping_body.h"
#include "cmd/record_facts.h"
#include "cmd/record_history.h"
#include "cmd/recorder_files.h"
#include "stack/packing.h"

#define ROUND_MOST (1 << 20)

static enum call_graph call_graph_of(const struct recorder *recorder,
				     const struct perf_event *event)
{
	return sampling_call_graph(&recorder->settings->sampler.sampling, event);
}

static bool rings_overwrite(const struct recorder *recorder)
{
	return recorder->settings->events.items[0]->attr.write_backward;
}

/* No program can read the kernel's own clock, but the raw one is near it. */
static clockid_t clock_of(const struct perf_event_attr *attr)
{
	return attr->use_clockid ? attr->clockid : CLOCK_MONOTONIC_RAW;
}

static void stored_events_make(struct recorder *recorder)
{
	VECTOR_EACH(each, &recorder->settings->events) {
		const struct perf_event *live = *each;
		if (live->terms.tells_calls ||
		    live->terms.tells_waits) { /* a loss may come with one of its ids */
			VECTOR_EACH(id, &live->ids)
				perf_events_add_id(&recorder->stored, recorder->stored.items[0],
						   *id);
			continue;
		}

		struct perf_event *event = perf_events_add(&recorder->stored, &live->attr);
		if (live->terms.tracepoint)
			event->terms.tracepoint = string_format("%s", live->terms.tracepoint);
		if (call_graph_of(recorder, live) == CALL_GRAPH_WHOLE)
			event->attr = stored_attr(
				live->attr, recorder->settings->sampler.sampling.user_registers);
		event->name = string_format("%s", live->name);
		event->group = live->group ? string_format("%s", live->group) : NULL;
		event->leader = live->leader;
		VECTOR_EACH(id, &live->ids)
			perf_events_add_id(&recorder->stored, event, *id);
	}
	if (recorder->calls)
		call_feed_declare(recorder->calls, &recorder->stored);
	if (recorder->waits)
		spans_open(&recorder->waits->lives.spans, &recorder->stored);
}

/*
 * A record may wait long for its turn: under --overwrite, until the file ends. What it names is
 * taken hold of as it arrives, while its process and its file are still there.
 */
static struct error *arrival_next(struct perf_source *source, const struct perf_event_header **ret)
{
	struct recorder *recorder = (struct recorder *)source;
	struct perf_source *rings = recorder->sampler ? sampler_source(recorder->sampler) : NULL;
	struct perf_record record;

	*ret = NULL;
	if (rings)
		TRY(rings->next(rings, ret));
	if (*ret && (*ret)->type == PERF_TYPE_AUXTRACE)
		return NULL;
	if (*ret)
		TRY(python_feed_hear(&recorder->python, *ret));
	if (!*ret || (*ret)->type == PERF_RECORD_SAMPLE)
		return NULL;
	TRY(perf_record_decode(source->events, *ret, &record));
	if (recorder->waits)
		wait_feed_hear(recorder->waits, &record);
	if (recorder->runtimes)
		runtimes_hear(recorder->runtimes, recorder->jits, &record);
	if ((*ret)->type != PERF_RECORD_MMAP2 && (*ret)->type != PERF_RECORD_EXIT)
		return NULL;
	if ((*ret)->type == PERF_RECORD_MMAP2 && record.mapping.protection & PROT_EXEC)
		module_pin(machine_foresee(recorder->machine, &record));
	if (rings_overwrite(recorder))
		jit_watch_apply(recorder->jits, &record);
	return NULL;
}

static void python_join(struct recorder *recorder, const struct copying *copying)
{
	struct python_feed *feed = &recorder->python;

	*feed = (struct python_feed){ recorder->machine, recorder->walker, recorder->sampler,
				      .weaver = { &recorder->virtuals } };
	VECTOR_EACH(event, &recorder->settings->events) {
		if (call_graph_of(recorder, *event) != CALL_GRAPH_WHOLE ||
		    recorder->settings->only_tracks)
			continue;
		feed->is_wanted = true;
		if (!id_list_has(&copying->events, (*event)->index))
			*VECTOR_ADD(&feed->late_events) = (*event)->index;
	}
	python_feed_open(feed,
			 copying->copier ? stack_copier_object(copying->copier) : copying->peer);
}

static struct error *lives_join(struct recorder *recorder, struct lives *lives)
{
	lives->clock = perf_events_clock(&recorder->settings->events);
	if (!lives->clock)
		return error_hint(error_new("waits are weighed against time on a CPU, and no event "
					    "samples that"),
				  "add -e cpu-clock");
	lives->machine = recorder->machine;
	lives->python = &recorder->python;
	recorder->waits->notes.complete = python_feed_complete;
	recorder->waits->notes.context = &recorder->python;
	lives->virtuals = &recorder->virtuals;
	lives->stacks = recorder->tally.stacks;
	lives->inherits = recorder->settings->target.everyone || lives->clock->attr.inherit;
	lives->has_kernel = !lives->clock->attr.exclude_kernel;
	return NULL;
}

struct error *recorder_open(struct recorder *recorder, const struct record_settings *settings,
			    struct sampler *sampler, const struct copying *copying,
			    struct call_feed *calls, struct wait_feed *waits)
{
	*recorder = (struct recorder){ { arrival_next, &settings->events },
				       settings,
				       sampler,
				       calls,
				       waits,
				       .copier = copying->copier,
				       .search = { .live = true, .without_jits = true } };
	recorder->arrivals.keeps_round = sampler && sampler_source(sampler)->keeps_round;
	recorder->order = order_new(&recorder->arrivals);
	stored_events_make(recorder);
	TRY(facts_gather(&recorder->facts, settings, &recorder->stored));
	recorder->machine = machine_new(&recorder->search, &recorder->facts);
	recorder->virtuals.tracker =
		sampling_tracker(&settings->sampler.sampling, settings->events.items[0]);
	recorder->places = places_new();
	recorder->walker = walker_new(recorder->machine, recorder->places, recorder->facts.arch);
	walker_use_branches(recorder->walker, (struct branch_use){ .facts = &recorder->facts });
	python_join(recorder, copying);
	recorder->jits = jit_watch_new(clock_of(&settings->events.items[0]->attr));
	recorder->samples_by_event = memory_new(settings->events.count, sizeof(uint64_t));
	VECTOR_EACH(index, &copying->events)
		audit_add(&recorder->audit, settings->events.items[*index]);
	if (calls)
		TRY(call_feed_open(calls, &settings->events, &recorder->facts, recorder->machine,
				   recorder->walker));
	if (waits)
		TRY(lives_join(recorder, &waits->lives));
	return recorder_open_file(recorder);
}

void recorder_cleanup(struct recorder *recorder)
{
	recorder_files_cleanup(recorder);
	python_feed_cleanup(&recorder->python);
	virtual_names_cleanup(&recorder->virtuals);
	jit_watch_cleanup(&recorder->jits);
	walker_cleanup(&recorder->walker);
	places_cleanup(&recorder->places);
	machine_cleanup(&recorder->machine);
	order_cleanup(&recorder->order);
	facts_cleanup(&recorder->facts);
	perf_events_cleanup(&recorder->stored);
	buffer_cleanup(&recorder->rewritten);
	buffer_cleanup(&recorder->history);
	free(recorder->samples_by_event);
	audit_cleanup(&recorder->audit);
}

/* A branch may be all that is seen of a binary, whose build must be known even so. */
static void branch_ends_note(struct recorder *recorder, const struct perf_record *record)
{
	struct words branches = record->sample.branches;

	for (size_t i = 0; i + 3 <= branches.count; i += 3) {
		walker_branch_end(recorder->walker, record, branches.items[i]);
		walker_branch_end(recorder->walker, record, branches.items[i + 1]);
	}
}

/* Returns the record to store, or NULL. Walking a stack also marks its modules as sampled. */
static const struct perf_event_header *sample_take(struct recorder *recorder,
						   struct perf_record *record)
{
	const struct perf_event *event = record->event;
	enum call_graph mode = call_graph_of(recorder, event);
	struct record_tally *tally = &recorder->tally;
	uint64_t count = ++recorder->samples_by_event[event->index];

	if (event->terms.tells_calls || event->terms.tells_waits)
		return NULL;
	if (count == event->terms.max_events)
		sampler_enable(recorder->sampler, event, false);
	if (event->terms.max_events && count > event->terms.max_events)
		return NULL;
	tally->samples++;
	walker_leaf(recorder->walker, record);
	if (recorder->settings->packs)
		packing_note_sample(recorder->places, recorder->machine, record);
	branch_ends_note(recorder, record);
	if (mode == CALL_GRAPH_LBR || (mode == CALL_GRAPH_DWARF && recorder->settings->packs)) {
		walker_stack(recorder->walker, record);
	} else if (mode == CALL_GRAPH_FP) {
		tally->pointer_stacks++;
		tally->broken_stacks += stack_looks_broken(walker_stack(recorder->walker, record));
	} else if (mode == CALL_GRAPH_WHOLE) {
		tally->stacks[sample_unwind(
			&recorder->python, recorder->copier, record,
			recorder->stored.items[event->index]->attr.sample_regs_user,
			&recorder->rewritten)]++;
		return (const void *)recorder->rewritten.data;
	}
	return record->header;
}

/*
 * /proc gives no build-ids, nor does the kernel when their page is not in memory. With one, even a
 * pipe or an unfinished file tells what was mapped.
 */
static const struct perf_event_header *mapping_take(struct recorder *recorder,
						    const struct perf_record *record)
{
	const struct mapping *mapping = machine_mapping(
		recorder->machine, record->pid, perf_record_mode(record) == PERF_RECORD_MISC_KERNEL,
		record->mapping.start);

	if (!mapping || !(record->mapping.protection & PROT_EXEC))
		return record->header;
	if (record->mapping.build_id.size || !mapping->module->build_id.size ||
	    mapping->module->is_hashed)
		return record->header;

	recorder->rewritten.size = 0;
	buffer_add(&recorder->rewritten, record->header, record->header->size);
	struct perf_event_header *header = (void *)recorder->rewritten.data;
	mapping_body_identify(header, (void *)(header + 1), &mapping->module->build_id);
	return header;
}

static const struct perf_event_header *other_take(struct recorder *recorder,
						  const struct perf_record *record)
{
	const struct perf_event_header *header = record->header;

	if (header->type == PERF_RECORD_LOST && !record->lost) /* the drain's, for the pairer */
		return NULL;
	machine_apply(recorder->machine, record);
	python_feed_take(&recorder->python, record);
	if (!rings_overwrite(recorder))
		jit_watch_apply(recorder->jits, record);
	recorder->tally.throttles += header->type == PERF_RECORD_THROTTLE;
	if (header->type == PERF_RECORD_MMAP2)
		header = mapping_take(recorder, record);
	if (switching_is_on(&recorder->settings->switching))
		history_add(&recorder->history, header);
	return header;
}

static struct error *calls_take(struct recorder *recorder, uint64_t until)
{
	while (recorder->calls && !recorder->is_full) {
		const struct tracer *tracer = recorder->calls->tracer;
		struct bytes records;
		TRY(call_feed_next(recorder->calls, until, &records));
		if (!records.size)
			break;
		recorder->tally.samples += recorder->calls->is_event;
		recorder->latest = MAX(recorder->latest, recorder->calls->packer.latest);
		if (writer_hurry(recorder->writer, tracer && tracer->source.is_crowded))
			recorder->tally.hurried += records.size;
		TRY(recorder_write(recorder, records));
		if (recorder->round_size >= ROUND_MOST)
			TRY(recorder_end_round(recorder));
	}
	writer_hurry(recorder->writer, false);
	return NULL;
}

static struct error *spans_write(struct recorder *recorder)
{
	struct buffer *records = &recorder->waits->lives.spans.records;
	struct bytes bytes = buffer_bytes(records);

	RECORD_EACH(record, records)
		recorder->tally.samples++;
	records->size = 0;
	return bytes.size ? recorder_write(recorder, bytes) : NULL;
}

struct error *recorder_settle(struct recorder *recorder, uint64_t time)
{
	if (!recorder->waits || recorder->is_full)
		return NULL;
	wait_feed_settle(recorder->waits, time);
	return spans_write(recorder);
}

/* Calls that came first go first, so that their stacks meet the mappings of their time. */
static struct error *record_take(struct recorder *recorder, const struct perf_event_header *header)
{
	struct perf_record record;

	if (header->type == PERF_TYPE_AUXTRACE)
		return recorder_write_trace(recorder, (const void *)header);
	TRY(perf_record_decode(&recorder->settings->events, header, &record));
	if (recorder->calls)
		TRY(call_feed_take(recorder->calls, &record));
	TRY(calls_take(recorder, record.time));
	if (recorder->waits) {
		wait_feed_take(recorder->waits, &record);
		TRY(spans_write(recorder));
	}
	audit_take(&recorder->audit, &record);
	recorder->latest = MAX(recorder->latest, record.time);
	header = header->type == PERF_RECORD_SAMPLE ? sample_take(recorder, &record)
						    : other_take(recorder, &record);
	return header ? recorder_write(recorder,
				       (struct bytes){ (const uint8_t *)header, header->size })
		      : NULL;
}

struct error *recorder_pump(struct recorder *recorder, bool live)
{
	jit_watch_poll(recorder->jits);
	if (recorder->copier)
		stack_copier_drain(recorder->copier);
	while (!recorder->is_full) {
		const struct perf_event_header *header;
		TRY(order_next(recorder->order, live, &header));
		if (!header)
			break;

		bool is_pause = header->type == PERF_TYPE_FINISHED_ROUND;
		if (!is_pause)
			TRY(record_take(recorder, header));
		if (is_pause ? clock_now() >= recorder->flush_at
			     : recorder->round_size >= ROUND_MOST)
			TRY(recorder_end_round(recorder));
	}
	if (recorder->waits)
		wait_feed_serve(recorder->waits);
	if (recorder->calls && !live)
		TRY(call_feed_take(recorder->calls, NULL));
	if (recorder->calls)
		TRY(calls_take(recorder, live ? recorder->calls->horizon : UINT64_MAX));
	return clock_now() >= recorder->flush_at ? recorder_end_round(recorder) : NULL;
}
