#include "stream/deferred.h"

#include <inttypes.h>

#include "support/check.h"

#define HEADER(type, words) ((type) | (uint64_t)(words)*8 << 48)
#define TID(tid) ((uint64_t)(tid) << 32)
#define SAMPLE(tid, ip, cookie) \
	HEADER(PERF_RECORD_SAMPLE, 6), TID(tid), 3, ip, PERF_CONTEXT_DEFERRED, cookie
#define ARRIVAL(tid, ip, cookie) HEADER(PERF_TYPE_CALLCHAIN_DEFERRED, 5), cookie, 1, ip, TID(tid)

static void ready_print(struct deferred *deferred, struct buffer *out)
{
	for (struct perf_record sample; deferred_next(deferred, 99, &sample);) {
		buffer_printf(out, " %u:", sample.tid);
		for (size_t i = 0; i < sample.sample.callchain.count; i++)
			buffer_printf(out, "%" PRId64 ",", sample.sample.callchain.items[i]);
	}
}

Test(deferred, samples_get_their_own_threads_callchain_or_a_mark)
{
	const uint64_t stream[] = { SAMPLE(1, 10, 7),  SAMPLE(2, 20, 7), SAMPLE(1, 11, 7),
				    ARRIVAL(1, 15, 7), SAMPLE(1, 12, 8), ARRIVAL(1, 16, 9) };
	AUTO(perf_events) struct perf_events events = { 0 };
	AUTO(deferred) struct deferred deferred = { &events };
	AUTO(buffer) struct buffer out = { 0 };
	AUTO_FREE uint8_t *bytes = memcpy(memory_new(sizeof stream, 1), stream, sizeof stream);
	struct perf_record record;

	perf_events_add(&events, &(struct perf_event_attr){ .sample_type = PERF_SAMPLE_TID |
									   PERF_SAMPLE_CALLCHAIN,
							    .sample_id_all = 1 });
	for (size_t at = 0; at < sizeof stream; at += record.header->size) {
		ASSERT_SUCCESS(perf_record_decode(&events, (void *)(bytes + at), &record));
		cr_assert_eq(deferred_take(&deferred, &record),
			     record.header->type == PERF_RECORD_SAMPLE);
		ready_print(&deferred, &out);
	}
	cr_assert(deferred_end(&deferred));
	ready_print(&deferred, &out);
	ASSERT_TEXT(&out, " 1:10,-512,15, 1:11,-512,15, 1:12,99, 2:20,99,", "stream");
}
