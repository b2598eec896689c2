#include "cmd/record_stack.h"

#include "cli/report.h"

#define RECORD_MOST (UINT16_MAX & ~7)

/* Without BPF, a stack that needed it is marked as cut, and the closing note says why. */
static struct error *copier_attach(void *context, const struct counter *counter)
{
	struct copying *copying = context;
	const struct record_settings *settings = copying->settings;
	const struct perf_event_attr *attr = &counter->event->attr;
	AUTO(error) struct error *refusal = NULL;

	if (sampling_call_graph(&settings->sampler.sampling, counter->event) != CALL_GRAPH_WHOLE ||
	    attr->clockid != CLOCK_MONOTONIC)
		return NULL;
	if (!copying->was_tried)
		refusal = stack_copier_open(
			(struct copier_options){ attr->sample_stack_user, !copying->is_native,
						 copying->peer, settings->verbose },
			&copying->copier);
	copying->was_tried = true;
	if (refusal && settings->verbose)
		report_error(refusal);
	if (copying->copier && stack_copier_attach(copying->copier, counter->fd) &&
	    !id_list_has(&copying->events, counter->event->index))
		*VECTOR_ADD(&copying->events) = counter->event->index;
	return NULL;
}

static size_t stack_measure(const void *context, const struct perf_record *sample)
{
	const struct copying *copying = context;

	return id_list_has(&copying->events, sample->event->index)
		       ? stack_copier_useful_size(copying->copier, sample)
		       : sample->sample.stack.size;
}

void copying_arrange(struct copying *copying, struct record_settings *settings)
{
	copying->settings = settings;
	settings->sampler.opened = copier_attach;
	settings->sampler.gauge = (struct stack_gauge){ stack_measure, copying };
	settings->sampler.context = copying;
}

void copying_cleanup(struct copying *copying)
{
	stack_copier_cleanup(&copying->copier);
	id_list_cleanup(&copying->events);
}

struct perf_event_attr stored_attr(struct perf_event_attr attr, uint64_t kept)
{
	attr.sample_type &=
		~(uint64_t)(PERF_SAMPLE_STACK_USER | (kept ? 0 : PERF_SAMPLE_REGS_USER));
	attr.sample_regs_user = kept;
	attr.sample_stack_user = 0;
	attr.exclude_callchain_user = false;
	return attr;
}

static void word_add(struct buffer *out, uint64_t word)
{
	buffer_add(out, &word, sizeof word);
}

static void span_add(struct buffer *out, const void *start, const void *end)
{
	buffer_add(out, start, (const char *)end - (const char *)start);
}

/* perf looks for what a KSYMBOL record names only among the kernel's code. */
void callchain_add_virtual(struct buffer *out, struct words addresses)
{
	word_add(out, PERF_CONTEXT_KERNEL);
	span_add(out, addresses.items, addresses.items + addresses.count);
	word_add(out, PERF_CONTEXT_USER);
}

enum cut callchain_add_unwound(struct buffer *out, struct stack stack, size_t room)
{
	size_t start = out->size, end = start + room * sizeof(uint64_t);
	bool in_run = false; /* of virtual frames */

	for (const struct frame *frame = stack.frames; frame < stack.frames + stack.count;
	     frame++) {
		if (!frame->unwound)
			continue;
		if (out->size + 3 * sizeof(uint64_t) > end) {
			stack.cut = CUT_TOO_DEEP;
			break;
		}
		if (!frame->place && !in_run)
			word_add(out, PERF_CONTEXT_KERNEL);
		if (frame->place && in_run)
			word_add(out, PERF_CONTEXT_USER);
		if (frame->place && (out->size == start || !frame->place->is_return))
			word_add(out, PERF_CONTEXT_USER);
		word_add(out, frame->address);
		in_run = !frame->place;
	}
	if (stack.cut && (out->size == start || in_run))
		word_add(out, PERF_CONTEXT_USER);
	if (stack.cut)
		word_add(out, CUT_MARK + stack.cut);
	return stack.cut;
}

static void registers_add(struct buffer *out, const struct sample_registers *registers,
			  uint64_t kept)
{
	uint64_t mask = registers->mask;

	word_add(out, registers->abi);
	for (size_t i = 0; i < registers->values.count; i++, mask &= mask - 1)
		if (mask & -mask & kept)
			word_add(out, registers->values.items[i]);
}

/* A sample is: ... callchain, raw data, registers, stack, ... Each part starts with a word. */
enum cut sample_unwind(struct python_feed *python, struct stack_copier *copier,
		       struct perf_record *record, uint64_t kept, struct buffer *out)
{
	const struct sample sample = record->sample;
	const uint64_t *start = (const uint64_t *)record->header;
	const uint64_t *end = start + record->header->size / 8;
	const uint64_t *chain_end = sample.callchain.items + sample.callchain.count;
	const uint64_t *stack_start = (const uint64_t *)sample.stack.data;
	const uint64_t *stack_end =
		stack_start + (sample.stack_asked ? sample.stack_asked / 8 + 1 : 0);
	size_t others = (end - start) - (stack_end - stack_start) - 1;

	if (copier)
		stack_copier_complete(copier, record);
	out->size = 0;
	span_add(out, start, chain_end);
	size_t before = out->size;
	enum cut cut = callchain_add_unwound(out, python_feed_stack(python, record),
					     MAX(RECORD_MOST / 8 - others, 2) - 2);
	((uint64_t *)out->data)[sample.callchain.items - 1 - start] += (out->size - before) / 8;

	span_add(out, chain_end, sample.user_registers.values.items - 1);
	if (kept)
		registers_add(out, &sample.user_registers, kept);
	span_add(out, stack_end, end);
	((struct perf_event_header *)out->data)->size = out->size;
	return cut;
}

bool stack_looks_broken(struct stack stack)
{
	size_t first = 0;

	while (first < stack.count && stack.frames[first].place->in_kernel)
		first++;
	return first < stack.count &&
	       (first + 1 == stack.count || !stack.frames[first + 1].place->module);
}
