#include "cmd/record_calls.h"

#include "capture/sampling/census.h"
#include "cmd/record_stack.h"
#include "datafile/facts.h"
#include "stream/pieces.h"
#include "syscalls/snapshot.h"

void call_feed_declare(struct call_feed *feed, struct perf_events *stored)
{
	feed->tracker = sampling_tracker(&(struct sampling){ 0 }, stored->items[0]);
	feed->packer =
		packer_of(stored, feed->tracer ? feed->options->string_limit : CARRIER_NO_MEMORY,
			  feed->options->stacks.mode != CALL_GRAPH_NONE);
}

static const char *comm_find(void *machine, uint32_t tid)
{
	return machine_comm(machine, tid);
}

struct error *call_feed_open(struct call_feed *feed, const struct perf_events *live,
			     const struct facts *facts, struct machine *machine,
			     struct walker *walker)
{
	AUTO(buffer) struct buffer formats = { 0 };
	AUTO(tracepoints) struct tracepoints *tracepoints = NULL;
	struct pairer_setup setup = { .selection = &feed->options->selection,
				      .kernel_frames = feed->options->stacks.kernel,
				      .own_pid = getpid(),
				      comm_find,
				      machine };

	feed->machine = machine;
	feed->walker = walker;
	walker_keep_trails(walker);
	if (feed->tracer)
		return NULL;
	TRY(tracing_data_write("", live, &formats));
	TRY(tracepoints_read(buffer_bytes(&formats), &tracepoints));
	if (!raw_formats_find(&setup.formats, live, false, tracepoints, facts->arch))
		return error_new("this kernel's raw_syscalls tracepoints lack their usual fields");
	feed->pairer = pairer_new(setup);
	return NULL;
}

void call_feed_cleanup(struct call_feed *feed)
{
	pairer_cleanup(&feed->pairer);
	packer_cleanup(&feed->packer);
	free(feed->switches.items);
	map_free_values(&feed->names);
	buffer_cleanup(&feed->record);
	buffer_cleanup(&feed->callchain);
	buffer_cleanup(&feed->samples);
}

struct error *call_feed_switch(struct call_feed *feed, bool on, uint64_t time)
{
	if (on == feed->switches.count % 2)
		return NULL;
	*VECTOR_ADD(&feed->switches) = time;
	return feed->tracer && feed->switches.count == 1
		       ? feed->tracer->backend->begin(feed->tracer)
		       : NULL;
}

/* Returns whether there were any. */
static bool switches_pass(struct call_feed *feed, uint64_t time)
{
	size_t before = feed->switches_passed;

	while (feed->switches_passed < feed->switches.count &&
	       feed->switches.items[feed->switches_passed] <= time)
		feed->switches_passed++;
	return feed->switches_passed > before;
}

struct error *call_feed_take(struct call_feed *feed, const struct perf_record *record)
{
	if (!feed->pairer)
		return NULL;
	if (!record || switches_pass(feed, record->time))
		pairer_break(feed->pairer);
	return record ? pairer_take(feed->pairer, record) : NULL;
}

/* The pairer's tracepoints are switched by the sampler. A tracer goes on regardless. */
static struct error *record_next(struct call_feed *feed, uint64_t until, const struct record **ret)
{
	if (feed->pairer) {
		pairer_advance(feed->pairer, until == UINT64_MAX ? 0 : until);
		*ret = pairer_next(feed->pairer);
		return NULL;
	}
	do {
		if (!feed->next)
			TRY(feed->tracer->source.next(&feed->tracer->source, &feed->next));
		*ret = feed->next && record_place(feed->next) <= until ? TAKE(feed->next) : NULL;
		if (*ret)
			switches_pass(feed, record_place(*ret));
	} while (*ret && feed->switches_passed % 2 == 0 && (*ret)->kind != RECORD_LOSS &&
		 (*ret)->kind != RECORD_INPUTS && record_place(*ret));
	return NULL;
}

/* Returns the call without its stack, which becomes the feed's callchain. */
static const struct record *stack_take(struct call_feed *feed, const struct call_record *call)
{
	call_sample(call, &feed->call);

	struct stack stack = walker_stack(feed->walker, &feed->call);
	size_t given = MIN(feed->call.sample.callchain.count, CALLCHAIN_MOST);
	if (given)
		buffer_add(&feed->callchain, feed->call.sample.callchain.items, given * 8);
	feed->stacks[callchain_add_unwound(&feed->callchain, stack,
					   PACKER_CALLCHAIN_MOST - given - 3)]++;
	/* A chain of just that length would be taken for one that the kernel had cut. */
	if (feed->callchain.size == CALLCHAIN_MOST * sizeof(uint64_t) && given < CALLCHAIN_MOST &&
	    !stack.cut)
		buffer_add(&feed->callchain, &(uint64_t){ PERF_CONTEXT_USER }, 8);
	pieces_copy_but_stack(&feed->record, call);
	return (const struct record *)feed->record.data;
}

/* These two are for perf, which cannot read them in the cargo. */
static void name_tell(struct call_feed *feed, const struct record *record)
{
	const uint32_t ids[] = { record->pid, record->tid };
	const char *known = map_get(&feed->names, record->tid);

	if (record->kind == RECORD_EXIT) {
		free(map_remove(&feed->names, record->tid));
	} else if (!known || strncmp(known, record->comm, COMM_SIZE) != 0) {
		char *name = string_format("%.*s", COMM_SIZE, record->comm);
		census_add(&(struct census){ &feed->samples, &feed->tracker, .time = record->time },
			   (struct perf_event_header){ PERF_RECORD_COMM }, BYTES_OF(ids), name);
		free(map_put(&feed->names, record->tid, name));
	}
}

static void loss_tell(struct call_feed *feed, const struct loss_record *loss)
{
	uint64_t count = loss->calls + loss->others;

	feed->lost += count;
	census_add(&(struct census){ &feed->samples, &feed->tracker },
		   (struct perf_event_header){ PERF_RECORD_LOST_SAMPLES }, BYTES_OF(count), NULL);
}

struct error *call_feed_next(struct call_feed *feed, uint64_t until, struct bytes *ret)
{
	const struct record *record;

	*ret = (struct bytes){ 0 };
	TRY(record_next(feed, until, &record));
	if (!record)
		return NULL;
	feed->is_event = record->kind == RECORD_CALL || record->kind == RECORD_SIGNAL ||
			 (record->kind == RECORD_EXIT && !(record->flags & EXIT_UNSELECTED));
	feed->samples.size = feed->callchain.size = 0;
	if (record->kind == RECORD_LOSS)
		loss_tell(feed, (const struct loss_record *)record);
	else if (feed->names_threads)
		name_tell(feed, record);
	if (record->flags & CALL_HAS_STACK)
		record = stack_take(feed, (const struct call_record *)record);
	packer_pack(
		&feed->packer, record,
		(struct words){ (const uint64_t *)feed->callchain.data, feed->callchain.size / 8 },
		&feed->samples);
	*ret = buffer_bytes(&feed->samples);
	return NULL;
}
