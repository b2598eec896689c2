#include "abi/perf_record.h"

#include "support/check.h"
#include "support/random.h"

static void assert_within(const void *start, size_t size, const struct perf_event_header *record)
{
	const char *first = (const char *)record, *at = start;

	cr_assert(!size || (at >= first && at + size <= first + record->size));
}

Test(perf_record, any_bytes_decode_within_the_record)
{
	struct random random = { 0 };
	size_t decoded = 0;

	for (int iteration = 0; iteration < 20000; iteration++) {
		AUTO(perf_events) struct perf_events events = { 0 };
		size_t words = 1 + random_below(&random, 40);
		AUTO_FREE uint64_t *bytes = memory_new(words, 8);
		struct perf_event_header *header = (struct perf_event_header *)bytes;
		struct perf_record record;

		perf_events_add(&events, &(struct perf_event_attr){
						 .sample_type = random_next(&random),
						 .read_format = random_below(&random, 32),
						 .branch_sample_type = random_next(&random),
						 .sample_regs_user = random_below(&random, 8),
						 .sample_id_all = random_one_in(&random, 2) });
		for (size_t i = 0; i < words; i++)
			bytes[i] = random_one_in(&random, 20) ? random_number(&random)
							      : random_below(&random, 3);
		*header = (struct perf_event_header){ random_one_in(&random, 2)
							      ? PERF_RECORD_SAMPLE
							      : random_below(&random, 23),
						      random_next(&random), words * 8 };

		AUTO(error) struct error *error = perf_record_decode(&events, header, &record);
		if (error)
			continue;
		decoded++;
		cr_assert_eq(perf_record_time(&events, header), record.time, "iteration %d",
			     iteration);
		if (header->type != PERF_RECORD_SAMPLE)
			continue;
		assert_within(record.sample.read.items, record.sample.read.count * 8, header);
		assert_within(record.sample.callchain.items, record.sample.callchain.count * 8,
			      header);
		assert_within(record.sample.raw.data, record.sample.raw.size, header);
		assert_within(record.sample.stack.data, record.sample.stack.size, header);
	}
	cr_assert_gt(decoded, 5000);
}

Test(perf_record, a_members_branch_counters_are_in_its_leaders_samples)
{
	const struct {
		struct perf_event_header header;
		uint64_t count, from, to, flags, counters, weight;
	} sample = { { PERF_RECORD_SAMPLE, 0, sizeof sample }, 1, 0x10, 0x20, 0, 3, 77 };
	struct perf_event_attr attr = { .sample_type =
						PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_WEIGHT,
					.branch_sample_type = PERF_SAMPLE_BRANCH_ANY };
	AUTO(perf_events) struct perf_events events = { 0 };
	struct perf_record record;

	perf_events_add(&events, &attr);
	attr.branch_sample_type = 1 << 19;
	perf_events_add(&events, &attr)->leader = 0;
	cr_assert_null(perf_record_decode(&events, &sample.header, &record));
	cr_assert_eq(sample_branches(&record.sample).count, 1);
	cr_assert_eq(record.sample.weight, sample.weight);
}
