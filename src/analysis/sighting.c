#include "analysis/sighting.h"

#include <string.h>

/* An execve's stack must be unwound while its old program is still mapped. */
struct early_stack {
	uint64_t start; /* of the call */
	struct stack stack;
	struct frame frames[];
};

void sighter_cleanup(struct sighter *sighter)
{
	map_free_values(&sighter->early);
	free(sighter->spent);
}

static bool frame_is_tracers(struct places *places, const struct frame *frame)
{
	static const char *const prefixes[] = { "bpf_trace_run", "__bpf_trace_", "__traceiter_",
						"perf_trace_", "trace_syscall_" };
	const struct function *function = place_function(places, frame->place);

	for (size_t i = 0; function && i < COUNT_OF(prefixes); i++)
		if (!strncmp(function->symbol->name, prefixes[i], strlen(prefixes[i])))
			return true;
	return false;
}

/* A hook's stack starts with the hook, and with what the kernel runs it by. */
static void hook_drop(struct places *places, struct stack *stack)
{
	size_t dropped = 0;

	for (size_t i = 0; i < stack->count && stack->frames[i].place->in_kernel; i++)
		if (frame_is_tracers(places, &stack->frames[i]))
			dropped = i + 1;
	stack->frames += dropped;
	stack->count -= dropped;
}

static struct stack sample_walk(struct sighter *sighter, const struct perf_record *sample)
{
	return sighter->functions ? function_calls_walk(sighter->functions, sample)
				  : walker_stack(sighter->walker, sample);
}

static struct stack call_walk(struct sighter *sighter, const struct call_record *call)
{
	call_sample(call, &sighter->call);

	struct stack stack = sample_walk(sighter, &sighter->call);

	/* For want of frames the walker gives the sample's own place, and a call has none. */
	if (stack.count == 1 && !stack.frames[0].address)
		stack.count = 0;
	if (sighter->call.sample.callchain.count == CALLCHAIN_MOST)
		stack.cut = CUT_TOO_DEEP;
	hook_drop(sighter->places, &stack);
	return stack;
}

static void early_keep(struct sighter *sighter, const struct call_record *call)
{
	struct stack stack = call_walk(sighter, call);
	size_t size = stack.count * sizeof *stack.frames;
	struct early_stack *early = memory_new(1, sizeof *early + size);

	early->start = call->head.time;
	early->stack = stack;
	early->stack.frames = memcpy(early->frames, stack.frames, size);
	free(map_put(&sighter->early, call->head.tid, early));
}

bool sighter_absorb(struct sighter *sighter, const struct event *event)
{
	const struct record *record = event->record;

	if (sighter->early.count && (record->kind == RECORD_CALL || record->kind == RECORD_EXIT)) {
		free(sighter->spent);
		sighter->spent = map_remove(&sighter->early, record->tid);
	}
	if (record->kind == RECORD_INPUTS)
		early_keep(sighter, (const struct call_record *)record);
	else if (record->kind == RECORD_PERF && !record_sample(record))
		machine_apply(sighter->machine, ((const struct perf_envelope *)record)->perf);
	else
		return false;
	return true;
}

static struct stack call_look(struct sighter *sighter, const struct call_record *call)
{
	const struct early_stack *early = call->head.kind == RECORD_CALL
						  ? sighter->spent
						  : map_get(&sighter->early, call->head.tid);

	if (early && early->start == call->head.time)
		return early->stack;
	return call->head.flags & CALL_HAS_STACK ? call_walk(sighter, call) : (struct stack){ 0 };
}

/* The kernel faults on the user's addresses too. What has no file is told by its address. */
static struct fault_target target_find(struct sighter *sighter, const struct perf_record *fault)
{
	uint64_t address = fault->sample.address;
	const struct mapping *mapping =
		machine_mapping(sighter->machine, fault->pid, false, address);
	struct fault_target target = { { .offset = address }, '?' };

	if (!mapping)
		return target;
	target.kind = mapping->is_data ? 'd' : 'x';
	target.place.module = mapping->module;
	if (mapping->module->kind != MODULE_OTHER)
		target.place.offset += mapping->offset - mapping->start;
	return target;
}

void sighter_look(struct sighter *sighter, struct sighting *sighting)
{
	const struct perf_record *sample = sighting->sample = record_sample(sighting->event.record);

	sighting->stack = (struct stack){ 0 };
	if (sighting->event.snapshot.call)
		sighting->stack = call_look(sighter, sighting->event.snapshot.call);
	else if (sighting->event.record->kind == RECORD_FUNCTION)
		sighting->stack = record_function_call(sighting->event.record)->stack;
	if (!sample)
		return;
	sighting->leaf = walker_leaf(sighter->walker, sample);
	if (sample->event->attr.sample_type & PERF_SAMPLE_CALLCHAIN)
		sighting->stack = sample_walk(sighter, sample);
	if (perf_event_fault(sample->event))
		sighting->target = target_find(sighter, sample);
}

bool sighting_is_deep(const struct sighting *sighting, struct places *places, size_t least)
{
	struct levels levels = sighting_levels(sighting, places);
	struct level level;

	while (least && levels_next(&levels, &level))
		least--;
	return !least;
}
