#include "analysis/call_sums.h"

#include <math.h>
#include <string.h>

#define ABI_OTHERS ABI_COUNT /* for unknown calls that are added together */

/* A tally that cannot overflow. */
struct sum {
	int32_t number;
	uint16_t abi;
	uint16_t error;
	uint64_t count, total, least, most;
	double squares;
	spread bins;
	const char *function; /* or NULL */
	uint64_t untimed;     /* calls that `count` leaves out */
};

struct named_sum {
	struct name_space name;
	const struct sum *sum;
};

static void sum_merge(struct sum *sum, const struct sum *more)
{
	sum->count += more->count;
	sum->untimed += more->untimed;
	sum->total += more->total;
	sum->squares += more->squares;
	sum->least = MIN(sum->least, more->least);
	sum->most = MAX(sum->most, more->most);
	spread_merge(&sum->bins, &more->bins);
}

static struct sum *sum_find(call_sums *sums, int32_t number, uint16_t abi, uint16_t error)
{
	if (abi != ABI_OTHERS && sums->count >= SUMMARY_KIND_LIMIT && !syscall_find(abi, number)) {
		abi = ABI_OTHERS;
		number = 0;
	}
	VECTOR_EACH(sum, sums)
		if (sum->number == number && sum->abi == abi && sum->error == error)
			return sum;

	struct sum *sum = VECTOR_ADD(sums);
	*sum = (struct sum){ number, abi, error, .least = UINT64_MAX };
	return sum;
}

static struct sum *function_find(call_sums *sums, const char *name)
{
	VECTOR_EACH(sum, sums)
		if (sum->function == name)
			return sum;

	struct sum *sum = VECTOR_ADD(sums);
	*sum = (struct sum){ .least = UINT64_MAX, .function = name };
	return sum;
}

static void sum_add(struct sum *sum, const struct tally *tally, bool spreads)
{
	double squares = tally->count == 1 ? pow((double)tally->total, 2) : (double)tally->squares;

	sum_merge(
		sum,
		&(struct sum){
			.count = tally->count, tally->total, tally->least, tally->most, squares });
	if (spreads)
		spread_add(&sum->bins,
			   (struct spread_bin){ bucket_of(tally->least), tally->count });
}

void call_sums_add(call_sums *sums, const struct tally *tally, bool spreads)
{
	sum_add(sum_find(sums, tally->number, tally->abi, tally->error), tally, spreads);
}

void call_sums_add_function(call_sums *sums, const char *name, const uint64_t *duration,
			    bool spreads)
{
	struct sum *sum = function_find(sums, name);

	if (duration)
		sum_add(sum, &(struct tally){ .count = 1, *duration, *duration, *duration },
			spreads);
	else
		sum->untimed++;
}

void call_sums_merge(call_sums *sums, const call_sums *more)
{
	VECTOR_EACH(sum, more)
		sum_merge(sum->function ? function_find(sums, sum->function)
					: sum_find(sums, sum->number, sum->abi, sum->error),
			  sum);
}

size_t call_sums_weight(const call_sums *sums)
{
	size_t bins = 0;

	VECTOR_EACH(sum, sums)
		bins += sum->bins.capacity;
	return sums->capacity + bins * sizeof(struct spread_bin) / sizeof(struct sum);
}

void call_sums_cleanup(call_sums *sums)
{
	VECTOR_EACH(sum, sums)
		free(sum->bins.items);
	free(sums->items);
}

static const char *named_text(const struct named_sum *named)
{
	return named->sum->function ?: named->name.text;
}

static int named_compare(const void *left, const void *right)
{
	const struct named_sum *a = left, *b = right;

	return strcmp(named_text(a), named_text(b)) ?: COMPARE(a->sum->error, b->sum->error);
}

static int row_compare(const void *left, const void *right)
{
	const struct summary_row *a = left, *b = right;

	return COMPARE(b->total, a->total)
		       ?: strcmp(a->function ?: a->name.text, b->function ?: b->name.text);
}

static double sum_deviation(const struct sum *sum)
{
	double count = (double)sum->count;
	double mean = (double)sum->total / count;

	if (sum->count < 2 || !sum->total)
		return 0;
	return sqrt(fmax(sum->squares - mean * mean * count, 0) / (count - 1) / count) / mean;
}

static uint64_t sum_percentile(const struct sum *sum, unsigned percent)
{
	uint64_t middle = spread_percentile(&sum->bins, percent);

	return MAX(sum->least, MIN(middle, sum->most));
}

/* Errors come in order. */
static void errors_count(struct summary_row *row, const struct sum *sum)
{
	size_t kinds = row->error_counts.count;

	if (kinds && row->error_counts.items[kinds - 1].error == sum->error)
		row->error_counts.items[kinds - 1].count += sum->count;
	else
		*VECTOR_ADD(&row->error_counts) = (struct error_count){ sum->error, sum->count };
	row->errors += sum->count;
}

/* Makes one row of the sums that share the first one's name. Returns how many that is. */
static size_t row_make(struct summary_row *row, const struct named_sum *named, size_t count)
{
	struct sum all = { .least = UINT64_MAX };
	size_t used;

	*row = (struct summary_row){ named->name, .function = named->sum->function };
	for (used = 0; used < count && !strcmp(named_text(&named[used]), named_text(named));
	     used++) {
		sum_merge(&all, named[used].sum);
		if (named[used].sum->error)
			errors_count(row, named[used].sum);
	}
	all.least = MIN(all.least, all.most); /* if none was timed */
	row->calls = all.count + all.untimed;
	row->untimed = all.untimed;
	row->total = all.total;
	row->least = all.least;
	row->most = all.most;
	row->deviation = sum_deviation(&all);
	row->bins = all.bins;
	row->p50 = sum_percentile(&all, 50);
	row->p99 = sum_percentile(&all, 99);
	return used;
}

/* By name, because a thread may make the same call through two ABIs, and a function has clones. */
summary_rows call_sums_rows(const call_sums *sums)
{
	summary_rows rows = { 0 };

	if (!sums->count)
		return rows;

	AUTO_FREE struct named_sum *named = memory_new(sums->count, sizeof *named);
	for (size_t i = 0; i < sums->count; i++) {
		const struct sum *sum = named[i].sum = &sums->items[i];
		struct label name = { SUMMARY_OTHERS, strlen(SUMMARY_OTHERS) };
		if (sum->abi != ABI_OTHERS && !sum->function)
			name = syscall_name(sum->abi, sum->number, &named[i].name);
		memmove(named[i].name.text, name.text, name.length + 1);
	}
	qsort(named, sums->count, sizeof *named, named_compare);
	for (size_t i = 0; i < sums->count;)
		i += row_make(VECTOR_ADD(&rows), &named[i], sums->count - i);
	qsort(rows.items, rows.count, sizeof *rows.items, row_compare);
	return rows;
}

void summary_rows_cleanup(summary_rows *rows)
{
	VECTOR_EACH(row, rows) {
		free(row->error_counts.items);
		free(row->bins.items);
	}
	free(rows->items);
}
