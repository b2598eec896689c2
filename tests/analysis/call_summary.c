#include "analysis/call_summary.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "support/check.h"
#include "support/random.h"
#include "support/script.h"

enum {
	CALLS = 3000,
	THREADS = 3,
};

/* One name has two numbers, and one number has two names. */
static const struct kind {
	const char *name;
	enum syscall_abi abi;
	int32_t number;
} kinds[] = {
	{ "read", ABI_X86_64, 0 },
	{ "read", ABI_I386, 3 },
	{ "close", ABI_X86_64, 3 },
	{ "syscall_999", ABI_X86_64, 999 },
};

static const int errors[] = { 0, ENOENT, EAGAIN, ERESTARTSYS };

struct timed_call {
	uint32_t tid;
	const struct kind *kind;
	int error;
	uint64_t duration;
};

static void samples_invent(struct timed_call samples[CALLS])
{
	struct random random = { 0 };

	for (struct timed_call *sample = samples; sample < samples + CALLS; sample++) {
		sample->tid = 1 + random_below(&random, THREADS);
		sample->kind = &RANDOM_PICK(&random, kinds);
		sample->error = RANDOM_PICK(&random, errors);
		sample->duration = 100 + (random_number(&random) >> 38);
	}
}

static void row_check(const struct summary_row *row, uint32_t tid,
		      const struct timed_call samples[CALLS])
{
	uint64_t durations[CALLS], counts[ERESTARTSYS + 1] = { 0 };
	uint64_t calls = 0, total = 0, least = UINT64_MAX, most = 0;

	for (const struct timed_call *sample = samples; sample < samples + CALLS; sample++) {
		if (sample->tid != tid || strcmp(sample->kind->name, row->name.text) != 0)
			continue;
		total += durations[calls++] = sample->duration;
		least = MIN(least, sample->duration);
		most = MAX(most, sample->duration);
		counts[sample->error]++;
	}
	cr_assert(row->calls == calls && row->errors == calls - counts[0] && row->total == total &&
			  row->least == least && row->most == most,
		  "%s of thread %u", row->name.text, tid);

	cr_assert_eq(row->error_counts.count, COUNT_OF(errors) - 1);
	for (size_t i = 0; i < row->error_counts.count; i++)
		cr_assert(row->error_counts.items[i].error == errors[i + 1] &&
				  row->error_counts.items[i].count == counts[errors[i + 1]],
			  "errno %d of %s of thread %u", errors[i + 1], row->name.text, tid);

	double mean = (double)total / (double)calls, variance = 0;
	for (size_t i = 0; i < calls; i++)
		variance += pow((double)durations[i] - mean, 2) / (double)(calls - 1);
	cr_assert_float_eq(row->deviation, sqrt(variance / (double)calls) / mean, 1e-9,
			   "%s of thread %u", row->name.text, tid);
}

static struct call_summary *summary_of(struct script *script)
{
	struct call_summary *summary = call_summary_new((struct summary_options){ 0 }, NULL, NULL);

	for (const struct event *event; (event = script_next(script));)
		call_summary_add(summary, event);
	return summary;
}

static void summary_check(struct script *script, const struct timed_call samples[CALLS])
{
	AUTO(call_summary) struct call_summary *summary = summary_of(script);
	uint64_t calls = 0, previous = 0;

	cr_assert_eq(call_summary_finish(summary).counts.calls, CALLS);
	for (size_t i = 0; i < THREADS; i++) {
		const struct summary_table *table = call_summary_table(summary, i);
		cr_assert(table && table->threads == 1 && table->row_count == 3);
		cr_assert_geq(table->counts.calls, previous, "the busiest thread comes last");
		calls += previous = table->counts.calls;
		for (size_t j = 0; j < table->row_count; j++) {
			row_check(&table->rows[j], table->tid, samples);
			cr_assert(!j || table->rows[j].total <= table->rows[j - 1].total);
		}
	}
	cr_assert_eq(calls, CALLS);
	cr_assert_null(call_summary_table(summary, THREADS));
}

Test(call_summary, calls_match_a_naive_computation)
{
	AUTO(script) struct script script = { 0 };
	struct timed_call samples[CALLS];

	samples_invent(samples);
	EACH(sample, samples)
		SCRIPT_ADD(&script, call_record,
			   .head = { .abi = sample->kind->abi, .tid = sample->tid },
			   .number = sample->kind->number, .result = -sample->error,
			   .duration = sample->duration);
	summary_check(&script, samples);
}

static void tally_add(struct tally *tally, const struct timed_call *sample)
{
	if (!tally->count++)
		tally->least = sample->duration;
	tally->number = sample->kind->number;
	tally->abi = sample->kind->abi;
	tally->error = sample->error;
	tally->total += sample->duration;
	tally->least = MIN(tally->least, sample->duration);
	tally->most = MAX(tally->most, sample->duration);
	tally->squares += sample->duration * sample->duration;
}

/* Batches are short, so that some tallies are unused, some hold one call and some several. */
Test(call_summary, tallies_match_the_same_computation)
{
	enum {
		BATCH = 100
	};
	AUTO(script) struct script script = { 0 };
	struct timed_call samples[CALLS];

	samples_invent(samples);
	for (const struct timed_call *batch = samples; batch < samples + CALLS; batch += BATCH) {
		struct tally tallies[THREADS][COUNT_OF(kinds)][COUNT_OF(errors)] = { 0 };
		for (const struct timed_call *sample = batch; sample < batch + BATCH; sample++)
			EACH(error, errors)
				if (*error == sample->error)
					tally_add(&tallies[sample->tid - 1][sample->kind - kinds]
							  [error - errors],
						  sample);
		for (uint32_t i = 0; i < THREADS; i++) {
			SCRIPT_ADD(&script, tally_record,
				   .head = { .kind = RECORD_TALLIES, .tid = i + 1 });
			script_append(&script, tallies[i], sizeof tallies[i]);
		}
	}
	summary_check(&script, samples);
}

Test(call_summary, counts_only_calls_that_were_seen_whole)
{
	AUTO(script) struct script script = { 0 };

	SCRIPT_ADD(&script, call_record, .head = { .tid = 1, .flags = CALL_UNTIMED });
	SCRIPT_ADD(&script, call_record, .head = { .tid = 2, .flags = CALL_NO_RETURN });
	SCRIPT_ADD(&script, call_record, .head = { .tid = 3, .kind = RECORD_BLOCKED });
	SCRIPT_ADD(&script, loss_record, .head.kind = RECORD_LOSS, .calls = 5, .others = 1);
	SCRIPT_ADD(&script, loss_record, .head.kind = RECORD_LOSS, .calls = 6);
	SCRIPT_ADD(&script, call_record, .head = { .tid = 4, .comm = "before exec" },
		   .result = -4096);
	SCRIPT_ADD(&script, call_record, .head = { .tid = 4, .comm = "sixteen letters!" });
	SCRIPT_ADD(&script, exit_record, .head = { .tid = 4, .kind = RECORD_EXIT });
	SCRIPT_ADD(&script, call_record, .head = { .tid = 4, .comm = "same id" }, .duration = 9);

	AUTO(call_summary) struct call_summary *summary = summary_of(&script);
	AUTO(buffer) struct buffer out = { 0 };
	struct summary_totals totals = call_summary_finish(summary);
	const struct summary_table *table;

	cr_assert(totals.counts.calls == 3 && totals.lost_calls == 11);
	for (size_t i = 0; (table = call_summary_table(summary, i)); i++)
		buffer_printf(&out, "%s/%u: %" PRIu64 " calls, %" PRIu64 " errors, %g; ",
			      table->name, table->tid, table->counts.calls, table->rows->errors,
			      table->rows->deviation);
	ASSERT_TEXT(&out,
		    "same id/4: 1 calls, 0 errors, 0; sixteen letters!/4: 2 calls, 0 errors, 0; ",
		    "the tables");
}

Test(call_summary, folds_threads_to_bound_its_memory)
{
	enum {
		CALLS_EACH = 8,
		KEPT = SUMMARY_TALLY_LIMIT / CALLS_EACH,
		NAMES = 2 * SUMMARY_NAME_LIMIT,
		FOLDED = 2 * NAMES,
	};
	AUTO(call_summary)
	struct call_summary *summary = call_summary_new((struct summary_options){ 0 }, NULL, NULL);

	for (uint32_t tid = 1; tid <= KEPT + FOLDED; tid++) {
		struct call_record call = { .head.tid = tid, .duration = 1 };
		struct exit_record exit = { .head = { .kind = RECORD_EXIT, .tid = tid } };

		snprintf(call.head.comm, COMM_SIZE, "name%u", tid % NAMES);
		for (; call.number < CALLS_EACH; call.number++)
			call_summary_add(summary, &(struct event){ &call.head, { &call } });
		call_summary_add(summary, &(struct event){ &exit.head });
	}
	cr_assert_eq(call_summary_finish(summary).counts.calls, (KEPT + FOLDED) * CALLS_EACH);

	/* The fewest calls come first: single threads, then the names, then the rest. */
	size_t index = 0;
	for (const struct summary_table *table; (table = call_summary_table(summary, index));
	     index++) {
		bool is_rest = index == KEPT + SUMMARY_NAME_LIMIT;
		uint64_t threads = index < KEPT ? 1 : is_rest ? FOLDED / 2 : 2;
		cr_assert(table->threads == threads &&
				  table->counts.calls == threads * CALLS_EACH &&
				  table->rows->total == threads && !table->tid == (threads > 1) &&
				  !strcmp(table->name, "(others)") == is_rest,
			  "table %zu", index);
	}
	cr_assert_eq(index, KEPT + SUMMARY_NAME_LIMIT + 1);
}

Test(call_summary, folds_unknown_calls_to_bound_its_memory)
{
	AUTO(call_summary)
	struct call_summary *summary = call_summary_new((struct summary_options){ 0 }, NULL, NULL);
	struct call_record call = { .head.tid = 1, .duration = 1 };

	for (call.number = 1000; call.number < 1000 + SUMMARY_KIND_LIMIT + 77; call.number++)
		call_summary_add(summary, &(struct event){ &call.head, { &call } });
	call_summary_finish(summary);

	const struct summary_table *table = call_summary_table(summary, 0);
	cr_assert_eq(table->row_count, SUMMARY_KIND_LIMIT + 1);
	cr_assert(!strcmp(table->rows->name.text, "(others)") && table->rows->calls == 77);
}

static int duration_compare(const void *left, const void *right)
{
	return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

Test(call_summary, buckets_tile_all_durations)
{
	for (uint32_t bucket = 0; bucket <= bucket_of(UINT64_MAX); bucket++) {
		uint64_t start = bucket_start(bucket), last = bucket_start(bucket + 1) - 1;
		cr_assert(bucket_of(start) == bucket && bucket_of(last) == bucket &&
				  last - start <= start / 16,
			  "bucket %u", bucket);
	}
}

Test(call_summary, percentiles_are_within_a_thirty_second)
{
	struct random random = { 0 };

	for (size_t count = 1; count < 400; count += 3) {
		AUTO(call_summary)
		struct call_summary *summary = call_summary_new(
			(struct summary_options){ SUMMARY_TOTAL, .histograms = true }, NULL, NULL);
		uint64_t durations[400];

		for (size_t i = 0; i < count; i++) {
			struct call_record call = { .head.tid = 1 + i % 3,
						    .result = -(int64_t)(i % 2) };
			durations[i] = call.duration =
				random_number(&random) >> (20 + random_below(&random, 44));
			call_summary_add(summary, &(struct event){ &call.head, { &call } });
		}
		call_summary_finish(summary);
		qsort(durations, count, sizeof *durations, duration_compare);

		const struct summary_row *row = call_summary_table(summary, 0)->rows;
		uint64_t p50 = durations[howmany(count, 2) - 1],
			 p99 = durations[howmany(count * 99, 100) - 1];
		cr_assert(row->calls == count && labs((long)(row->p50 - p50)) <= (long)p50 / 32 &&
				  labs((long)(row->p99 - p99)) <= (long)p99 / 32,
			  "of %zu calls", count);
	}
}

Test(call_summary, run_time_goes_to_the_thread_that_ran)
{
	AUTO(call_summary)
	struct call_summary *summary = call_summary_new((struct summary_options){ 0 }, NULL, NULL);
	const struct perf_record sample = { &(struct perf_event_header){ PERF_RECORD_SAMPLE } };
	const struct perf_envelope first = { { .kind = RECORD_PERF, .tid = 1 }, &sample };
	const struct perf_envelope second = { { .kind = RECORD_PERF, .tid = 2 }, &sample };

	call_summary_add_run(summary, &first.head, 1, 1);
	call_summary_add_run(summary, &second.head, 2, 20);
	call_summary_add_run(summary, &second.head, 1, 300);
	call_summary_add_run(summary, &second.head, 3, 4000); /* which is not traced */
	call_summary_end_thread(summary, 2);
	call_summary_add_run(summary, &second.head, 2, 50000);
	call_summary_finish(summary);

	cr_assert_eq(call_summary_table(summary, 0)->counts.run_time, 301);
	cr_assert_eq(call_summary_table(summary, 1)->counts.run_time, 50020);
	cr_assert_null(call_summary_table(summary, 2));
}

static const char *odd_name(void *context, uint64_t id)
{
	return id % 2 ? "/odd" : NULL;
}

Test(call_summary, folds_cgroups_to_bound_its_memory)
{
	AUTO(call_summary)
	struct call_summary *summary =
		call_summary_new((struct summary_options){ SUMMARY_CGROUP }, odd_name, NULL);
	struct {
		struct tally_record record;
		struct tally tally;
	} sent = { { { sizeof sent, RECORD_TALLIES, .tid = 1 } }, { .count = 1 } };

	while (sent.record.cgroup++ < SUMMARY_CGROUP_LIMIT + 7)
		call_summary_add(summary, &(struct event){ &sent.record.head });
	call_summary_finish(summary);
	for (size_t i = 0; i < SUMMARY_CGROUP_LIMIT; i++) {
		const struct summary_table *table = call_summary_table(summary, i);
		cr_assert(table->counts.calls == 1 && !table->name == !(table->cgroup % 2));
	}

	const struct summary_table *rest = call_summary_table(summary, SUMMARY_CGROUP_LIMIT);
	cr_assert(rest->counts.calls == 7 && !strcmp(rest->name, "(others)"));
}
