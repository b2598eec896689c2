#include "stream/merge.h"

#include "support/check.h"
#include "support/random.h"

/* Has a call end at each of its times that the clock had reached when its batch began. */
struct ticker {
	struct source source;
	const uint64_t *clock;
	VECTOR(uint64_t) times;
	uint64_t batch_end; /* 0 between batches */
	size_t given;
	struct call_record record;
};

static struct error *ticker_next(struct source *source, const struct record **ret)
{
	struct ticker *ticker = (struct ticker *)source;

	*ret = NULL;
	ticker->batch_end = ticker->batch_end ?: *ticker->clock;
	if (ticker->given == ticker->times.count ||
	    ticker->times.items[ticker->given] > ticker->batch_end) {
		ticker->batch_end = 0;
		return NULL;
	}

	uint64_t end = ticker->times.items[ticker->given++];
	ticker->record = (struct call_record){ { .time = end - end % 7 }, .duration = end % 7 };
	*ret = &ticker->record.head;
	return NULL;
}

Test(merge, gives_each_record_once_in_order_and_none_past_the_horizon)
{
	uint64_t clock = 0, last = 0;
	struct ticker tickers[] = { { { ticker_next }, &clock }, { { ticker_next }, &clock } };
	struct merge merge = merge_of(&tickers[0].source, &tickers[1].source);
	struct random random = { 0 };
	const struct record *record;

	for (uint64_t time = 1; time <= 5000; time++) {
		struct ticker *ticker = &tickers[random_one_in(&random, time / 500 + 2)];
		*VECTOR_ADD(&ticker->times) = time;
	}
	for (uint64_t horizon = 0; last < 5000; horizon += random_below(&random, 30)) {
		clock = MAX(clock, horizon + random_below(&random, 10));
		merge_advance(&merge, horizon);
		do {
			ASSERT_SUCCESS(merge.source.next(&merge.source, &record));
			cr_assert(!record || record_place(record) == ++last);
		} while (record);
		cr_assert_eq(last, MIN(horizon, 5000));
	}
	free(tickers[0].times.items);
	free(tickers[1].times.items);
}
