#include "stream/order.h"

#include "support/check.h"
#include "support/random.h"

enum {
	CPUS = 3,
	ROUNDS = 200,
};

struct timed {
	struct perf_event_header header;
	uint64_t time;
};

/* Sweeps CPUs as a recorder does, while samples keep arriving on all of them. Then it fails. */
struct recorder {
	struct perf_source source;
	struct random random;
	VECTOR(uint64_t) rings[CPUS];
	size_t read[CPUS];
	size_t visits;
	uint64_t clock, given;
	struct timed record;
};

static struct error *recorder_next(struct perf_source *source, const struct perf_event_header **ret)
{
	struct recorder *recorder = (struct recorder *)source;

	*ret = &recorder->record.header;
	while (recorder->visits < ROUNDS * (CPUS + 1UL)) {
		size_t cpu = recorder->visits % (CPUS + 1);
		if (cpu < CPUS && recorder->read[cpu] < recorder->rings[cpu].count) {
			recorder->record =
				(struct timed){ { PERF_RECORD_SAMPLE, 0, sizeof(struct timed) },
						recorder->rings[cpu].items[recorder->read[cpu]++] };
			recorder->given++;
			return NULL;
		}
		recorder->visits++;
		for (uint64_t count = random_below(&recorder->random, 6); count--;)
			*VECTOR_ADD(&recorder->rings[random_below(&recorder->random, CPUS)]) =
				++recorder->clock;
		if (cpu == CPUS) {
			recorder->record.header =
				(struct perf_event_header){ PERF_TYPE_FINISHED_ROUND, 0, 8 };
			return NULL;
		}
	}
	return error_new("cut short");
}

Test(order, sorts_within_two_rounds_and_keeps_all_before_an_error)
{
	AUTO(perf_events) struct perf_events events = { 0 };
	struct recorder recorder = { { recorder_next, &events } };
	AUTO(order) struct order *order = order_new(&recorder.source);
	AUTO(error) struct error *error = NULL;
	const struct perf_event_header *header;
	uint64_t last = 0, count = 0;

	perf_events_add(&events, &(struct perf_event_attr){ .sample_type = PERF_SAMPLE_TIME });
	while (!(error = order_next(order, false, &header))) {
		if (header->type != PERF_RECORD_SAMPLE)
			continue;
		cr_assert_gt(((const struct timed *)header)->time, last);
		cr_assert_lt(recorder.given - count++, 60, "too much is held");
		last = ((const struct timed *)header)->time;
	}
	cr_assert_str_eq(error->message, "cut short");
	cr_assert(count == recorder.given && count > 1000);
	for (int cpu = 0; cpu < CPUS; cpu++)
		free(recorder.rings[cpu].items);
}
