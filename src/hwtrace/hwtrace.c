#include "hwtrace/hwtrace.h"

#include "hwtrace/lane.h"

#define LANES_MOST 8192

struct hwtrace {
	struct synthesis synthesis;
	struct perf_events events;
	size_t recorded_count; /* the first so many events are borrowed */
	struct traces traces;
	struct blocks *blocks; /* or NULL */
	VECTOR(struct lane) lanes;
	struct map lanes_by_owner; /* a CPU, or else a tid */
	struct map threads;	   /* by tid */

	struct perf_record held; /* the next of the stream's, while the trace catches up */
	bool is_holding, loss_is_told, stream_has_ended;
	struct lane *lane; /* the one whose turn it is, until `limit`; or NULL */
	uint64_t limit;
};

const char *hwtrace_foreign_name(const struct reader *reader)
{
	struct bytes info = reader_trace_info(reader);

	return info.size ? trace_foreign_name(info) : NULL;
}

static struct traced_thread *thread_find(struct hwtrace *hwtrace, uint32_t tid)
{
	struct traced_thread *thread = map_get(&hwtrace->threads, tid);

	if (!thread) {
		map_put(&hwtrace->threads, tid, thread = NEW(struct traced_thread));
		thread->pid = thread->tid = tid;
	}
	return thread;
}

static const struct perf_event *event_add(struct hwtrace *hwtrace, const char *name,
					  const char *level, uint64_t config, uint64_t fields)
{
	const struct trace_setup *setup = &hwtrace->synthesis.setup;
	const struct perf_event_attr *source = &setup->event->attr;
	struct perf_event_attr attr = {
		PERF_TYPE_HARDWARE,
		sizeof attr,
		config,
		.sample_period = 1,
		.sample_type = fields | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_PERIOD |
			       (setup->is_timed ? PERF_SAMPLE_TIME : 0) |
			       (setup->is_per_cpu ? PERF_SAMPLE_CPU : 0),
		.exclude_user = source->exclude_user,
		.exclude_kernel = source->exclude_kernel,
		.exclude_hv = source->exclude_hv,
		.branch_sample_type =
			fields & PERF_SAMPLE_BRANCH_STACK ? PERF_SAMPLE_BRANCH_ANY : 0,
	};
	struct perf_event *event = perf_events_add(&hwtrace->events, &attr);

	event->name = string_format("%s%s", name, level);
	return event;
}

static void events_make(struct hwtrace *hwtrace, const struct perf_events *recorded)
{
	struct synthesis *synthesis = &hwtrace->synthesis;
	const struct itrace *itrace = &synthesis->itrace;
	const struct perf_event_attr *source = &synthesis->setup.event->attr;
	const char *level = source->exclude_kernel ? ":u" : source->exclude_user ? ":k" : "";
	uint64_t stacks = (itrace->stack_size ? PERF_SAMPLE_CALLCHAIN : 0) |
			  (itrace->history_size ? PERF_SAMPLE_BRANCH_STACK : 0);

	VECTOR_EACH(event, recorded)
		*VECTOR_ADD(&hwtrace->events) = *event;
	MAP_EACH(entry, &recorded->by_id)
		map_put(&hwtrace->events.by_id, entry->key, entry->value);
	hwtrace->recorded_count = recorded->count;
	if (itrace->branches)
		synthesis->branches =
			event_add(hwtrace, "branches", level, PERF_COUNT_HW_BRANCH_INSTRUCTIONS,
				  PERF_SAMPLE_ADDR);
	if (itrace->instructions)
		synthesis->instructions = event_add(hwtrace, "instructions", level,
						    PERF_COUNT_HW_INSTRUCTIONS, stacks);
	if (itrace->transactions)
		synthesis->transactions =
			event_add(hwtrace, "transactions", "", PERF_COUNT_HW_INSTRUCTIONS, stacks);
}

static void period_settle(struct synthesis *synthesis)
{
	struct itrace *itrace = &synthesis->itrace;

	if (itrace->unit == PERIOD_NANOSECONDS) {
		itrace->period = trace_ticks(&synthesis->setup, itrace->period);
		itrace->unit = PERIOD_TICKS;
	}
	if (!itrace->period || itrace->quickness)
		itrace->period = 1;
}

static struct error *lane_add(struct hwtrace *hwtrace, struct trace_piece *first,
			      struct trace_piece *end)
{
	const struct trace_setup *setup = &hwtrace->synthesis.setup;
	const struct itrace *itrace = &hwtrace->synthesis.itrace;
	struct feed feed = { hwtrace->traces.fd, first, end, setup->has_snapshots };

	if (hwtrace->lanes.count == LANES_MOST)
		return error_new("it has more than %d buffers", LANES_MOST);
	TRY(ipt_open(&feed.ipt));
	*VECTOR_ADD(&hwtrace->lanes) = (struct lane){
		{ { feed, { setup->rates } },
		  hwtrace->blocks,
		  itrace->quickness,
		  setup->compresses_returns },
		setup->is_per_cpu ? first->cpu : NO_ID,
		thread_find(hwtrace, first->tid),
		.left = itrace->unit == PERIOD_INSTRUCTIONS ? itrace->period - 1 : 0,
	};
	return NULL;
}

static struct error *lanes_make(struct hwtrace *hwtrace)
{
	struct trace_piece *pieces = hwtrace->traces.pieces.items;

	for (size_t first = 0, i = 1; i <= hwtrace->traces.pieces.count; i++) {
		if (i < hwtrace->traces.pieces.count && pieces[i].ring == pieces[first].ring)
			continue;
		TRY(lane_add(hwtrace, &pieces[first], &pieces[i]));
		first = i;
	}
	VECTOR_EACH(lane, &hwtrace->lanes)
		map_put(&hwtrace->lanes_by_owner,
			hwtrace->synthesis.setup.is_per_cpu ? lane->cpu : lane->thread->tid, lane);
	return NULL;
}

struct error *hwtrace_open(struct reader *reader, struct machine *machine,
			   const struct itrace *itrace, struct hwtrace **ret)
{
	AUTO(hwtrace) struct hwtrace *hwtrace = NEW(struct hwtrace);
	const struct perf_events *recorded = reader_source(reader)->events;
	struct synthesis *synthesis = &hwtrace->synthesis;

	synthesis->itrace = *itrace;
	TRY(trace_setup_read(reader_trace_info(reader), recorded, &synthesis->setup));
	if (!synthesis->setup.has_branches) /* so the code cannot be followed */
		synthesis->itrace.quickness = MAX(itrace->quickness, 1);
	period_settle(synthesis);
	synthesis->skims = !itrace->history_size && (!itrace->branches || itrace->branch_filter);
	if (!synthesis->itrace.quickness)
		TRY(blocks_open(machine, &hwtrace->blocks));
	TRY(reader_list_traces(reader, &hwtrace->traces));
	TRY(lanes_make(hwtrace));
	events_make(hwtrace, recorded);
	*ret = TAKE(hwtrace);
	return NULL;
}

void hwtrace_free(struct hwtrace *hwtrace)
{
	struct perf_events *events = &hwtrace->events;

	VECTOR_EACH(lane, &hwtrace->lanes)
		feed_cleanup(&lane->path.cues.feed);
	MAP_EACH(entry, &hwtrace->threads)
		traced_thread_cleanup(entry->value);
	events->count -= hwtrace->recorded_count;
	for (size_t i = 0; i < events->count; i++)
		events->items[i] = events->items[hwtrace->recorded_count + i];
	perf_events_cleanup(events);
	map_free_values(&hwtrace->threads);
	map_cleanup(&hwtrace->lanes_by_owner);
	blocks_cleanup(&hwtrace->blocks);
	free(hwtrace->synthesis.callchain.items);
	free(hwtrace->synthesis.branch_stack.items);
	free(hwtrace->lanes.items);
	free(hwtrace->traces.pieces.items);
	free(hwtrace);
}

const struct perf_events *hwtrace_events(const struct hwtrace *hwtrace)
{
	return &hwtrace->events;
}

/* The one whose trace the record is about, or NULL. */
static struct lane *lane_of(const struct hwtrace *hwtrace, const struct perf_record *record)
{
	return map_get(&hwtrace->lanes_by_owner,
		       hwtrace->synthesis.setup.is_per_cpu ? record->cpu : record->tid);
}

static void thread_run(struct hwtrace *hwtrace, const struct perf_record *record, uint32_t pid,
		       uint32_t tid)
{
	struct lane *lane = lane_of(hwtrace, record);
	struct traced_thread *thread = thread_find(hwtrace, tid);

	thread->pid = pid;
	if (lane && hwtrace->synthesis.setup.is_per_cpu && hwtrace->synthesis.setup.is_timed)
		lane->thread = thread;
}

static void record_follow(struct hwtrace *hwtrace, const struct perf_record *record)
{
	uint32_t type = record->header->type;
	uint16_t misc = record->header->misc;

	switch (type) {
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
	case PERF_RECORD_ITRACE_START:
		if (type == PERF_RECORD_ITRACE_START || !(misc & PERF_RECORD_MISC_SWITCH_OUT))
			thread_run(hwtrace, record, record->pid, record->tid);
		else if (type == PERF_RECORD_SWITCH_CPU_WIDE)
			thread_run(hwtrace, record, record->other.pid, record->other.tid);
		break;
	case PERF_RECORD_COMM:
	case PERF_RECORD_FORK:
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		thread_find(hwtrace, record->tid)->pid = record->pid;
		if (type == PERF_RECORD_FORK || perf_record_is_exec(record))
			traced_thread_forget(thread_find(hwtrace, record->tid));
		if (hwtrace->blocks)
			blocks_doubt(hwtrace->blocks);
		break;
	default:
		break;
	}
}

/* Gives the turn to the lane that is furthest behind, if it is behind the held record. */
static void turn_give(struct hwtrace *hwtrace)
{
	const struct perf_record *held = hwtrace->is_holding ? &hwtrace->held : NULL;
	struct lane *first = NULL;

	if (held && !hwtrace->synthesis.setup.is_timed) {
		first = held->header->type == PERF_RECORD_EXIT
				? map_get(&hwtrace->lanes_by_owner, held->tid)
				: NULL;
		hwtrace->lane = first && first->cpu == NO_ID && !first->has_ended ? first : NULL;
		hwtrace->limit = UINT64_MAX;
		return;
	}
	hwtrace->limit = held ? held->time : UINT64_MAX;
	VECTOR_EACH(lane, &hwtrace->lanes) {
		if (lane->has_ended || lane->time >= hwtrace->limit)
			continue;

		struct lane *second = first && first->time <= lane->time ? lane : first;
		first = second == lane ? first : lane;
		if (second)
			hwtrace->limit = MIN(hwtrace->limit, second->time + 1);
	}
	hwtrace->lane = first;
}

/* After a stretch of trace, the kernel says that the ring was full or that KVM had the CPU. */
static bool loss_tell(struct hwtrace *hwtrace, struct perf_record *ret)
{
	struct perf_record *held = &hwtrace->held;

	if (held->header->type != PERF_RECORD_AUX ||
	    !(held->aux.flags & (PERF_AUX_FLAG_TRUNCATED | PERF_AUX_FLAG_PARTIAL)) ||
	    hwtrace->loss_is_told)
		return false;
	hwtrace->loss_is_told = true;

	struct lane *lane = lane_of(hwtrace, held);
	if (lane) {
		lane->has_lost = true;
		traced_thread_forget(lane->thread);
	}

	struct lane witness = { .cpu = held->cpu,
				.time = held->time,
				.thread = &(struct traced_thread){ held->pid, held->tid } };
	return lane_tell_gap(&witness, &hwtrace->synthesis, TRACE_GAP_LOST, 0, ret);
}

static bool decoded_point(const struct hwtrace *hwtrace, struct decoded *decoded)
{
	const struct synthesis *synthesis = &hwtrace->synthesis;

	*decoded = synthesis->header.type == PERF_RECORD_SAMPLE
			   ? (struct decoded){ .traced = &synthesis->traced }
			   : (struct decoded){ .gap = &synthesis->gap };
	return true;
}

static void record_hold(struct hwtrace *hwtrace, struct perf_stream *stream)
{
	const struct perf_record *held = &hwtrace->held;

	/* An event that a pipe describes late would have the index of one that was made here. */
	do
		hwtrace->is_holding = perf_stream_next(stream, &hwtrace->held);
	while (hwtrace->is_holding && held->event && held->event->index >= hwtrace->recorded_count);
	hwtrace->stream_has_ended = !hwtrace->is_holding;
	hwtrace->loss_is_told = false;
}

bool hwtrace_next(struct hwtrace *hwtrace, struct perf_stream *stream, struct perf_record *ret,
		  struct decoded *ret_decoded)
{
	if (!hwtrace->is_holding && !hwtrace->stream_has_ended)
		record_hold(hwtrace, stream);
	do {
		if (hwtrace->lane &&
		    lane_next(hwtrace->lane, &hwtrace->synthesis, hwtrace->limit, ret))
			return decoded_point(hwtrace, ret_decoded);
		turn_give(hwtrace);
	} while (hwtrace->lane);

	*ret_decoded = (struct decoded){ 0 };
	if (!hwtrace->is_holding)
		return false;
	if (loss_tell(hwtrace, ret))
		return decoded_point(hwtrace, ret_decoded);
	hwtrace->is_holding = false;
	*ret = hwtrace->held;
	record_follow(hwtrace, ret);
	return true;
}

uint64_t hwtrace_gaps(const struct hwtrace *hwtrace, enum trace_gap_code code)
{
	return hwtrace->synthesis.gaps[code];
}

const char *hwtrace_warning(const struct hwtrace *hwtrace)
{
	const struct trace_setup *setup = &hwtrace->synthesis.setup;

	if (!setup->has_branches)
		return "the trace was recorded without branches, so its path is not known";
	if (setup->is_per_cpu && !(setup->is_timed && setup->knows_switches))
		return "the trace is of whole CPUs, and lacks timestamps or switch records: its "
		       "samples may be given to the wrong threads";
	return NULL;
}
