#include "analysis/call_summary.h"

#include <string.h>

#include "analysis/function_calls.h"
#include "base/map.h"

/* A thread runs on for a moment after its exit, and is told of that time too. */
#define LINGERING_THREADS 256

/* What becomes one table. */
struct account {
	char *name;
	uint32_t pid, tid;
	uint64_t threads;
	uint64_t cgroup;
	struct summary_counts counts;
	call_sums sums, functions;
};

struct thread {
	uint32_t tid;
	bool has_ended;
	char comm[COMM_SIZE];
	struct account *account; /* its own in SUMMARY_THREAD, or else the last that it used */
};

struct call_summary {
	struct summary_options options;
	cgroup_namer *namer;
	void *context;

	struct map threads; /* by tid */
	struct thread *lingering[LINGERING_THREADS];
	size_t ended;

	VECTOR(struct account *) accounts; /* all but those of running threads */
	size_t weight;			   /* of those that are of one thread */
	VECTOR(struct account *) namesakes;
	struct map cgroups; /* by id; in SUMMARY_TOTAL, the one account is that of 0 */
	struct account *others;
	struct summary_totals totals;

	struct summary_table table; /* that was last asked for */
	summary_rows rows, functions;
};

static struct account *account_open(struct call_summary *summary, const char *name)
{
	struct account *account = *VECTOR_ADD(&summary->accounts) = NEW(struct account);

	account->name = name ? string_format("%s", name) : NULL;
	return account;
}

static void account_free(struct account *account)
{
	call_sums_cleanup(&account->sums);
	call_sums_cleanup(&account->functions);
	free(account->name);
	free(account);
}

static struct account *account_of_others(struct call_summary *summary)
{
	return summary->others ?: (summary->others = account_open(summary, SUMMARY_OTHERS));
}

static struct account *account_of_name(struct call_summary *summary, const char *name)
{
	VECTOR_EACH(account, &summary->namesakes)
		if (!strcmp((*account)->name, name))
			return *account;
	if (summary->namesakes.count >= SUMMARY_NAME_LIMIT)
		return account_of_others(summary);
	return *VECTOR_ADD(&summary->namesakes) = account_open(summary, name);
}

static struct account *account_of_cgroup(struct call_summary *summary, uint64_t id)
{
	struct account *account = map_get(&summary->cgroups, id);

	if (account)
		return account;
	if (summary->cgroups.count >= SUMMARY_CGROUP_LIMIT)
		return account_of_others(summary);
	account = account_open(summary, id ? summary->namer(summary->context, id) : NULL);
	account->cgroup = id;
	map_put(&summary->cgroups, id, account);
	return account;
}

struct call_summary *call_summary_new(struct summary_options options, cgroup_namer *namer,
				      void *context)
{
	struct call_summary *summary = NEW(struct call_summary);

	*summary = (struct call_summary){ options, namer, context };
	if (options.mode == SUMMARY_TOTAL)
		account_of_cgroup(summary, 0);
	return summary;
}

void call_summary_free(struct call_summary *summary)
{
	call_summary_finish(summary);
	VECTOR_EACH(account, &summary->accounts)
		account_free(*account);
	free(summary->accounts.items);
	free(summary->namesakes.items);
	map_cleanup(&summary->cgroups);
	summary_rows_cleanup(&summary->rows);
	summary_rows_cleanup(&summary->functions);
	free(summary);
}

static void counts_add(struct summary_counts *counts, const struct summary_counts *more)
{
	counts->calls += more->calls;
	counts->major_faults += more->major_faults;
	counts->minor_faults += more->minor_faults;
	counts->function_calls += more->function_calls;
	counts->run_time += more->run_time;
}

/* For a thread's own account. One that has only faults still takes room. */
static void account_close(struct call_summary *summary, struct account *account, bool may_fold)
{
	if (!may_fold || summary->weight < SUMMARY_TALLY_LIMIT) {
		summary->weight +=
			call_sums_weight(&account->sums) + call_sums_weight(&account->functions)
				?: 2;
		*VECTOR_ADD(&summary->accounts) = account;
		return;
	}

	struct account *namesake = account_of_name(summary, account->name);
	namesake->threads++;
	counts_add(&namesake->counts, &account->counts);
	call_sums_merge(&namesake->sums, &account->sums);
	call_sums_merge(&namesake->functions, &account->functions);
	account_free(account);
}

static void thread_retire(struct call_summary *summary, struct thread *thread)
{
	if (summary->options.mode == SUMMARY_THREAD) {
		thread->account->name = string_format("%.*s", COMM_SIZE, thread->comm);
		account_close(summary, thread->account, thread->has_ended);
	}
	free(thread);
}

/* Retires the thread that ended longest ago, to make room for this one, which may be NULL. */
static void thread_linger(struct call_summary *summary, struct thread *thread)
{
	struct thread **place = &summary->lingering[summary->ended++ % LINGERING_THREADS];

	if (*place && map_get(&summary->threads, (*place)->tid) == *place)
		map_remove(&summary->threads, (*place)->tid);
	if (*place)
		thread_retire(summary, *place);
	*place = thread;
}

void call_summary_end_thread(struct call_summary *summary, uint32_t tid)
{
	struct thread *thread = map_get(&summary->threads, tid);

	if (thread && !thread->has_ended) {
		thread->has_ended = true;
		thread_linger(summary, thread);
	}
}

/* For a record that only a living thread can make. */
static struct account *account_of(struct call_summary *summary, const struct record *record,
				  uint64_t cgroup)
{
	struct thread *thread = map_get(&summary->threads, record->tid);
	enum summary_mode mode = summary->options.mode;

	if (!thread || thread->has_ended) {
		thread = NEW(struct thread);
		thread->tid = record->tid;
		map_put(&summary->threads, record->tid, thread);
	}
	memcpy(thread->comm, record->comm, COMM_SIZE);
	if (mode != SUMMARY_THREAD) {
		thread->account = account_of_cgroup(summary, mode == SUMMARY_CGROUP ? cgroup : 0);
	} else if (!thread->account) {
		thread->account = NEW(struct account);
		*thread->account =
			(struct account){ .pid = record->pid, record->tid, .threads = 1 };
	}
	return thread->account;
}

static void account_count(struct call_summary *summary, struct account *account,
			  struct summary_counts more)
{
	counts_add(&account->counts, &more);
	counts_add(&summary->totals.counts, &more);
}

static void tally_add(struct call_summary *summary, const struct record *record, uint64_t cgroup,
		      const struct tally *tally)
{
	if (!tally->count || tally->abi >= ABI_COUNT)
		return;

	struct account *account = account_of(summary, record, cgroup);
	account_count(summary, account, (struct summary_counts){ tally->count });
	call_sums_add(&account->sums, tally, summary->options.histograms);
}

static void tallies_add(struct call_summary *summary, const struct tally_record *record)
{
	const struct tally *tallies = (const struct tally *)(record + 1);

	for (size_t i = 0; i < (record->head.size - sizeof *record) / sizeof *tallies; i++)
		tally_add(summary, &record->head, record->cgroup, &tallies[i]);
}

static void call_add(struct call_summary *summary, const struct snapshot *snapshot)
{
	const struct call_record *call = snapshot->call;

	if (call->head.flags & (CALL_UNTIMED | CALL_NO_RETURN))
		return;
	tally_add(summary, &call->head,
		  summary->options.mode == SUMMARY_CGROUP ? snapshot_cgroup(snapshot) : 0,
		  &(struct tally){ .number = call->number,
				   .abi = call->head.abi,
				   .error = result_is_error(call->result) ? -call->result : 0,
				   .count = 1,
				   .total = call->duration,
				   .least = call->duration,
				   .most = call->duration });
}

static void function_add(struct call_summary *summary, const struct function_call *call)
{
	if (call->head.flags & CALL_UNTIMED)
		return;

	struct account *account = account_of(summary, &call->head, call->cgroup);
	account_count(summary, account, (struct summary_counts){ .function_calls = 1 });
	call_sums_add_function(&account->functions, call->function->name,
			       function_call_is_timed(call) ? &call->duration : NULL,
			       summary->options.histograms);
}

static void sample_add(struct call_summary *summary, const struct record *record)
{
	const struct perf_record *sample = record_sample(record);
	enum fault fault = sample ? perf_event_fault(sample->event) : FAULT_NONE;

	if (fault)
		account_count(summary, account_of(summary, record, sample->sample.cgroup),
			      (struct summary_counts){ .major_faults = fault == FAULT_MAJOR,
						       .minor_faults = fault != FAULT_MAJOR });
}

void call_summary_add(struct call_summary *summary, const struct event *event)
{
	const struct record *record = event->record;

	switch (record->kind) {
	case RECORD_CALL:
		call_add(summary, &event->snapshot);
		break;
	case RECORD_TALLIES:
		tallies_add(summary, (const struct tally_record *)record);
		break;
	case RECORD_FUNCTION:
		function_add(summary, record_function_call(record));
		break;
	case RECORD_PERF:
		sample_add(summary, record);
		break;
	case RECORD_EXIT:
		call_summary_end_thread(summary, record->tid);
		break;
	case RECORD_LOSS:
		summary->totals.lost_calls += ((const struct loss_record *)record)->calls;
		summary->totals.lost_samples += ((const struct loss_record *)record)->samples;
		break;
	default:
		break;
	}
}

void call_summary_add_run(struct call_summary *summary, const struct record *sample, uint32_t tid,
			  uint64_t time)
{
	const struct thread *thread = map_get(&summary->threads, tid);
	struct account *account = thread ? thread->account : NULL;

	if (tid == sample->tid && !(thread && thread->has_ended))
		account = account_of(summary, sample, record_sample(sample)->sample.cgroup);
	if (account)
		account_count(summary, account, (struct summary_counts){ .run_time = time });
}

static int account_compare(const void *left, const void *right)
{
	const struct account *a = *(struct account *const *)left,
			     *b = *(struct account *const *)right;

	return COMPARE(summary_events(&a->counts), summary_events(&b->counts))
		       ?: COMPARE(a->tid, b->tid) ?: strcmp(a->name ?: "", b->name ?: "");
}

struct summary_totals call_summary_finish(struct call_summary *summary)
{
	for (size_t i = 0; i < LINGERING_THREADS; i++)
		thread_linger(summary, NULL);
	MAP_EACH(entry, &summary->threads)
		thread_retire(summary, entry->value);
	map_cleanup(&summary->threads);
	summary->threads = (struct map){ 0 };
	VECTOR_SORT(&summary->accounts, account_compare);
	return summary->totals;
}

const struct summary_table *call_summary_table(struct call_summary *summary, size_t index)
{
	if (index >= summary->accounts.count)
		return NULL;

	const struct account *account = summary->accounts.items[index];
	summary_rows_cleanup(&summary->rows);
	summary->rows = call_sums_rows(&account->sums);
	summary_rows_cleanup(&summary->functions);
	summary->functions = call_sums_rows(&account->functions);

	size_t most_rows = summary->options.most_rows ?: SIZE_MAX;
	summary->table = (struct summary_table){ account->name,
						 account->pid,
						 account->tid,
						 account->threads,
						 account->cgroup,
						 account->counts,
						 summary->rows.items,
						 MIN(summary->rows.count, most_rows),
						 summary->functions.items,
						 MIN(summary->functions.count, most_rows) };
	return &summary->table;
}
