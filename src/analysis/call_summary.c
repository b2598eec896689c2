#include "analysis/call_summary.h"

#include <math.h>
#include <string.h>

#include "base/map.h"
#include "syscalls/names.h"

/* A tally that cannot overflow. */
struct sum {
	int32_t number;
	uint16_t abi;
	uint16_t error;
	uint64_t count, total, least, most;
	double squares;
};

struct thread {
	char comm[COMM_SIZE + 1];
	uint32_t pid, tid;
	uint64_t threads;
	uint64_t calls;
	VECTOR(struct sum) sums;
};

struct named_sum {
	struct name_space name;
	struct sum sum;
};

struct call_summary {
	struct map running; /* by tid */
	VECTOR(struct thread *) ended;
	VECTOR(struct thread *) groups;
	size_t ended_sums;
	struct summary_totals totals;

	/* Behind the table that was last asked for. */
	struct summary_table table;
	struct named_sum *named;
	struct summary_row *rows;
	struct error_count *error_counts;
};

static const char others[] = "(others)";

#define ABI_OTHERS ABI_COUNT /* for unknown calls that are added together */

struct call_summary *call_summary_new(void)
{
	return NEW(struct call_summary);
}

static void thread_free(struct thread *thread)
{
	free(thread->sums.items);
	free(thread);
}

void call_summary_free(struct call_summary *summary)
{
	call_summary_finish(summary);
	VECTOR_EACH(thread, &summary->ended)
		thread_free(*thread);
	free(summary->ended.items);
	free(summary->groups.items);
	free(summary->named);
	free(summary->rows);
	free(summary->error_counts);
	free(summary);
}

static void sum_merge(struct sum *sum, const struct sum *more)
{
	sum->count += more->count;
	sum->total += more->total;
	sum->squares += more->squares;
	sum->least = MIN(sum->least, more->least);
	sum->most = MAX(sum->most, more->most);
}

static void thread_add(struct thread *thread, const struct sum *more)
{
	struct sum key = *more;

	thread->calls += more->count;
	if (key.abi != ABI_OTHERS && thread->sums.count >= SUMMARY_KIND_LIMIT &&
	    !syscall_find(key.abi, key.number)) {
		key.abi = ABI_OTHERS;
		key.number = 0;
	}
	VECTOR_EACH(sum, &thread->sums) {
		if (sum->number == key.number && sum->abi == key.abi && sum->error == key.error) {
			sum_merge(sum, more);
			return;
		}
	}
	*VECTOR_ADD(&thread->sums) = key;
}

static struct thread *thread_of(struct call_summary *summary, const struct record *record)
{
	struct thread *thread = map_get(&summary->running, record->tid);

	if (!thread) {
		thread = NEW(struct thread);
		*thread = (struct thread){ .pid = record->pid, .tid = record->tid, .threads = 1 };
		map_put(&summary->running, record->tid, thread);
	}
	memcpy(thread->comm, record->comm, COMM_SIZE);
	return thread;
}

static void tally_add(struct call_summary *summary, const struct record *record,
		      const struct tally *tally)
{
	if (!tally->count || tally->abi >= ABI_COUNT)
		return;

	double squares = tally->count == 1 ? pow((double)tally->total, 2) : (double)tally->squares;
	summary->totals.calls += tally->count;
	thread_add(thread_of(summary, record),
		   &(struct sum){ tally->number, tally->abi, tally->error, tally->count,
				  tally->total, tally->least, tally->most, squares });
}

static struct thread *group_of(struct call_summary *summary, const char *comm)
{
	VECTOR_EACH(group, &summary->groups)
		if (!strcmp((*group)->comm, comm))
			return *group;
	if (summary->groups.count >= SUMMARY_NAME_LIMIT && comm != others)
		return group_of(summary, others);

	struct thread *group = NEW(struct thread);
	memcpy(group->comm, comm, strlen(comm) + 1);
	*VECTOR_ADD(&summary->groups) = group;
	return group;
}

static void thread_end(struct call_summary *summary, struct thread *thread)
{
	if (summary->ended_sums < SUMMARY_TALLY_LIMIT) {
		summary->ended_sums += thread->sums.capacity;
		*VECTOR_ADD(&summary->ended) = thread;
		return;
	}

	struct thread *group = group_of(summary, thread->comm);
	group->threads++;
	VECTOR_EACH(sum, &thread->sums)
		thread_add(group, sum);
	thread_free(thread);
}

static void call_add(struct call_summary *summary, const struct call_record *call)
{
	if (call->head.flags & (CALL_UNTIMED | CALL_NO_RETURN))
		return;
	tally_add(summary, &call->head,
		  &(struct tally){ .number = call->number,
				   .abi = call->head.abi,
				   .error = result_is_error(call->result) ? -call->result : 0,
				   .count = 1,
				   .total = call->duration,
				   .least = call->duration,
				   .most = call->duration });
}

void call_summary_add(struct call_summary *summary, const struct event *event)
{
	const struct record *record = event->record;
	const struct tally *tallies =
		(const struct tally *)((const struct tally_record *)record + 1);
	struct thread *thread;

	switch (record->kind) {
	case RECORD_CALL:
		call_add(summary, event->snapshot.call);
		break;
	case RECORD_TALLIES:
		for (size_t i = 0;
		     i < (record->size - sizeof(struct tally_record)) / sizeof *tallies; i++)
			tally_add(summary, record, &tallies[i]);
		break;
	case RECORD_EXIT:
		thread = map_remove(&summary->running, record->tid);
		if (thread)
			thread_end(summary, thread);
		break;
	case RECORD_LOSS:
		summary->totals.lost_calls += ((const struct loss_record *)record)->calls;
		break;
	default:
		break;
	}
}

static int thread_compare(const void *left, const void *right)
{
	const struct thread *a = *(struct thread *const *)left, *b = *(struct thread *const *)right;

	return COMPARE(a->calls, b->calls) ?: COMPARE(a->tid, b->tid) ?: strcmp(a->comm, b->comm);
}

struct summary_totals call_summary_finish(struct call_summary *summary)
{
	MAP_EACH(entry, &summary->running)
		*VECTOR_ADD(&summary->ended) = entry->value;
	map_cleanup(&summary->running);
	summary->running = (struct map){ 0 };
	VECTOR_EACH(group, &summary->groups)
		*VECTOR_ADD(&summary->ended) = *group;
	summary->groups.count = 0;
	if (summary->ended.count)
		qsort(summary->ended.items, summary->ended.count, sizeof(struct thread *),
		      thread_compare);
	return summary->totals;
}

static int named_compare(const void *left, const void *right)
{
	const struct named_sum *a = left, *b = right;

	return strcmp(a->name.text, b->name.text) ?: COMPARE(a->sum.error, b->sum.error);
}

static int row_compare(const void *left, const void *right)
{
	const struct summary_row *a = left, *b = right;

	return COMPARE(b->total, a->total) ?: strcmp(a->name, b->name);
}

static double sum_deviation(const struct sum *sum)
{
	double count = (double)sum->count;
	double mean = (double)sum->total / count;

	if (sum->count < 2 || !sum->total)
		return 0;
	return sqrt(fmax(sum->squares - mean * mean * count, 0) / (count - 1) / count) / mean;
}

/* Makes one row of the sums that share the first one's name. Returns how many that is. */
static size_t row_make(struct summary_row *row, const struct named_sum *named, size_t count,
		       struct error_count *errors)
{
	struct sum all = { .least = UINT64_MAX };
	size_t used;

	*row = (struct summary_row){ .name = named->name.text, .error_counts = errors };
	for (used = 0; used < count && !strcmp(named[used].name.text, row->name); used++) {
		const struct sum *sum = &named[used].sum;
		sum_merge(&all, sum);
		if (!sum->error)
			continue;
		if (!row->error_kinds || errors[row->error_kinds - 1].error != sum->error)
			errors[row->error_kinds++] = (struct error_count){ sum->error, 0 };
		errors[row->error_kinds - 1].count += sum->count;
		row->errors += sum->count;
	}
	row->calls = all.count;
	row->total = all.total;
	row->least = all.least;
	row->most = all.most;
	row->deviation = sum_deviation(&all);
	return used;
}

const struct summary_table *call_summary_table(struct call_summary *summary, size_t index)
{
	if (index >= summary->ended.count)
		return NULL;

	const struct thread *thread = summary->ended.items[index];
	size_t count = thread->sums.count, rows = 0;
	summary->named = memory_resize(summary->named, count, sizeof *summary->named);
	summary->rows = memory_resize(summary->rows, count, sizeof *summary->rows);
	summary->error_counts =
		memory_resize(summary->error_counts, count, sizeof *summary->error_counts);

	/* By name, because a thread may make the same call through two ABIs. */
	for (size_t i = 0; i < count; i++) {
		struct named_sum *named = &summary->named[i];
		named->sum = thread->sums.items[i];
		struct label name = { others, strlen(others) };
		if (named->sum.abi != ABI_OTHERS)
			name = syscall_name(named->sum.abi, named->sum.number, &named->name);
		memmove(named->name.text, name.text, name.length + 1);
	}
	qsort(summary->named, count, sizeof *summary->named, named_compare);
	for (size_t i = 0; i < count;)
		i += row_make(&summary->rows[rows++], &summary->named[i], count - i,
			      &summary->error_counts[i]);
	qsort(summary->rows, rows, sizeof *summary->rows, row_compare);

	summary->table =
		(struct summary_table){ thread->comm,  thread->pid,   thread->tid, thread->threads,
					thread->calls, summary->rows, rows };
	return &summary->table;
}
