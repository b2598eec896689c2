#include "cmd/record_spans.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#define BRIEF MILLISECOND
#define HELD_FOR (20 * MILLISECOND)

/* The kernel's own count up from 1, and those of a trace from 1 << 62. */
#define FIRST_ID (UINT64_C(1) << 61)

void spans_open(struct spans *spans, struct perf_events *stored)
{
	const struct perf_event_attr *first = &stored->items[0]->attr;

	for (enum wall_event kind = 0; kind < WALL_EVENTS; kind++) {
		const struct perf_event_attr attr = {
			.type = PERF_TYPE_SOFTWARE,
			.size = sizeof attr,
			.config = PERF_COUNT_SW_DUMMY,
			.sample_period = 1,
			.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
				       PERF_SAMPLE_TIME | (first->sample_type & PERF_SAMPLE_CPU) |
				       PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN |
				       PERF_SAMPLE_WEIGHT,
			.read_format = first->read_format,
			.sample_id_all = true,
			.use_clockid = true,
			.clockid = first->clockid,
		};
		struct perf_event *event = perf_events_add(stored, &attr);

		event->name = string_format("%s", wall_event_names[kind]);
		perf_events_add_id(stored, event, FIRST_ID + kind);
		spans->events[kind] = event;
	}
}

void spans_cleanup(struct spans *spans)
{
	map_free_values(&spans->by_hash);
	free(spans->held.items);
	buffer_cleanup(&spans->records);
}

static void sample_add(struct spans *spans, const struct life_span *span, uint64_t now)
{
	const uint64_t *chain = (const uint64_t *)span->chain.data;
	uint64_t *start = (uint64_t *)buffer_reserve(&spans->records, 128 + span->chain.size);
	uint64_t *word = start + 1;

	*word++ = FIRST_ID + span->event;
	*word++ = chain[1];
	*word++ = (uint64_t)span->tid << 32 | span->pid;
	*word++ = now;
	if (spans->events[span->event]->attr.sample_type & PERF_SAMPLE_CPU)
		*word++ = span->cpu;
	*word++ = span->length;
	*word++ = span->chain.size / sizeof *word;
	word = mempcpy(word, chain, span->chain.size);
	*word++ = span->count;

	struct perf_event_header header = { PERF_RECORD_SAMPLE,
					    chain[0] == PERF_CONTEXT_KERNEL
						    ? PERF_RECORD_MISC_KERNEL
						    : PERF_RECORD_MISC_USER,
					    (word - start) * sizeof *word };
	memcpy(start, &header, sizeof header);
	spans->records.size += header.size;
}

static void span_write(struct spans *spans, const struct life_span *span, uint64_t now)
{
	if (span->waker)
		sample_add(spans,
			   &(struct life_span){ WALL_WAKER, span->pid, span->waker, span->cpu,
						span->length, span->count, span->waker_chain },
			   now);
	sample_add(spans, span, now);
}

static struct life_span *span_copy(const struct life_span *span)
{
	struct life_span *copy =
		memory_new(1, sizeof *copy + span->chain.size + span->waker_chain.size);
	uint8_t *chain = (uint8_t *)(copy + 1);

	*copy = *span;
	copy->chain.data = memcpy(chain, span->chain.data, span->chain.size);
	if (span->waker)
		copy->waker_chain.data = memcpy(chain + span->chain.size, span->waker_chain.data,
						span->waker_chain.size);
	return copy;
}

void spans_add(struct spans *spans, const struct life_span *span, uint64_t now)
{
	if (span->length >= BRIEF) {
		span_write(spans, span, now);
		return;
	}
	uint64_t hash = XXH3_64bits_withSeed(span->chain.data, span->chain.size,
					     (uint64_t)span->tid << 32 | span->waker);
	if (span->waker)
		hash = XXH3_64bits_withSeed(span->waker_chain.data, span->waker_chain.size, hash);

	struct life_span *held = map_get(&spans->by_hash, hash);
	if (held) {
		held->length += span->length;
		held->count += span->count;
		return;
	}
	if (!spans->held.count)
		spans->held_since = now;
	map_put(&spans->by_hash, hash, *VECTOR_ADD(&spans->held) = span_copy(span));
}

void spans_release(struct spans *spans, uint64_t now, bool all)
{
	if (!spans->held.count || (!all && now - spans->held_since < HELD_FOR))
		return;
	VECTOR_EACH(span, &spans->held)
		span_write(spans, *span, now);
	spans->held.count = 0;
	map_free_values(&spans->by_hash);
	spans->by_hash = (struct map){ 0 };
}
