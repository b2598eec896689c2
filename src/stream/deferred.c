#include "stream/deferred.h"

#define HELD_BYTES_MOST (64 << 20)

struct held_sample {
	struct held_sample *earlier; /* of its thread */
	uint64_t cookie;
	uint64_t *user; /* NULL until it has come */
	size_t user_count;
	struct perf_event_header header; /* and the rest of the record */
};

static void held_free(struct deferred *deferred, struct held_sample *held)
{
	deferred->held_bytes -= held->header.size;
	free(held->user);
	free(held);
}

/* `arrival` is the thread's deferred callchain, or NULL. */
static void thread_release(struct deferred *deferred, struct held_sample *latest,
			   const struct perf_record *arrival)
{
	struct held_sample *oldest = NULL;

	for (struct held_sample *held = latest, *earlier; held; oldest = held, held = earlier) {
		earlier = held->earlier;
		held->earlier = oldest;
	}
	for (struct held_sample *held = oldest; held; held = held->earlier) {
		*VECTOR_ADD(&deferred->ready) = held;
		if (!arrival || arrival->deferred.cookie != held->cookie)
			continue;
		struct words user = arrival->deferred.callchain;
		held->user = memcpy(memory_new(user.count + 1, 8), user.items, user.count * 8);
		held->user_count = user.count;
	}
}

bool deferred_take(struct deferred *deferred, const struct perf_record *record)
{
	const struct perf_event_header *header = record->header;
	struct words chain = record->sample.callchain;

	if (header->type == PERF_TYPE_CALLCHAIN_DEFERRED || header->type == PERF_RECORD_EXIT)
		thread_release(deferred, map_remove(&deferred->waiting, record->tid),
			       header->type == PERF_RECORD_EXIT ? NULL : record);
	if (header->type != PERF_RECORD_SAMPLE || chain.count < 2 ||
	    chain.items[chain.count - 2] != PERF_CONTEXT_DEFERRED)
		return false;

	struct held_sample *held = memory_new(1, sizeof *held + header->size);
	memcpy((char *)held + offsetof(struct held_sample, header), header, header->size);
	held->cookie = chain.items[chain.count - 1];
	held->earlier = map_put(&deferred->waiting, record->tid, held);
	deferred->held_bytes += header->size;
	if (deferred->held_bytes > HELD_BYTES_MOST)
		deferred_end(deferred);
	return true;
}

bool deferred_end(struct deferred *deferred)
{
	bool any = deferred->waiting.count;

	MAP_EACH(entry, &deferred->waiting)
		thread_release(deferred, entry->value, NULL);
	map_cleanup(&deferred->waiting);
	deferred->waiting = (struct map){ 0 };
	return any;
}

static void words_add(struct deferred *deferred, const uint64_t *words, size_t count)
{
	for (size_t i = 0; words && i < count; i++)
		*VECTOR_ADD(&deferred->callchain) = words[i];
}

bool deferred_next(struct deferred *deferred, uint64_t missing, struct perf_record *ret)
{
	if (!deferred->ready.count)
		return false;
	if (deferred->next)
		held_free(deferred, deferred->ready.items[deferred->next - 1]);
	if (deferred->next == deferred->ready.count) {
		deferred->next = deferred->ready.count = 0;
		return false;
	}

	struct held_sample *held = deferred->ready.items[deferred->next++];
	error_free(perf_record_decode(deferred->events, &held->header, ret));
	deferred->callchain.count = 0;
	words_add(deferred, ret->sample.callchain.items, ret->sample.callchain.count - 2);
	*VECTOR_ADD(&deferred->callchain) = held->user ? (uint64_t)PERF_CONTEXT_USER : missing;
	words_add(deferred, held->user, held->user_count);
	ret->sample.callchain =
		(struct words){ deferred->callchain.items, deferred->callchain.count };
	return true;
}

void deferred_cleanup(struct deferred *deferred)
{
	deferred_end(deferred);
	for (size_t i = deferred->next ? deferred->next - 1 : 0; i < deferred->ready.count; i++)
		held_free(deferred, deferred->ready.items[i]);
	free(deferred->ready.items);
	free(deferred->callchain.items);
}
