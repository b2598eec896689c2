#include <inttypes.h>

#include "base/escape.h"
#include "syscalls/names.h"
#include "view/summary_view.h"

static void text_summary_start(struct output *output, struct summary_totals totals)
{
	buffer_add_string(&output->buffer, "\n Summary of events:\n\n");
	if (totals.lost_calls)
		buffer_printf(&output->buffer,
			      " LOST %" PRIu64 " calls, which these tables leave out.\n\n",
			      totals.lost_calls);
	if (totals.lost_samples)
		buffer_printf(&output->buffer,
			      " LOST %" PRIu64 " other events, which these tables leave out.\n\n",
			      totals.lost_samples);
}

/* In the largest unit that leaves it a whole part. */
static void duration_add(struct buffer *out, uint64_t nanoseconds, int width)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	double value = (double)nanoseconds;
	size_t unit = 0;

	for (; value >= 999.5 && unit + 1 < COUNT_OF(units); unit++)
		value /= 1000;
	int decimals = unit ? (value < 9.995) + (value < 99.95) : 0;
	buffer_printf(out, "%*.*f %-*s", width, decimals, value, width ? 2 : 0, units[unit]);
}

/* A line for each power of two, from the shortest call's to the longest's. */
static void histogram_add(struct buffer *out, const struct summary_row *row)
{
	static const char bar[] = "########################################";
	uint64_t counts[64] = { 0 }, most = 1;
	int first = 63, last = 0;

	VECTOR_EACH(bin, &row->bins) {
		last = 63 - __builtin_clzll(bucket_start(bin->bucket) | 1);
		first = MIN(first, last);
		counts[last] += bin->count;
		most = MAX(most, counts[last]);
	}
	buffer_add_string(out, "       p50 ");
	duration_add(out, row->p50, 0);
	buffer_add_string(out, ", p99 ");
	duration_add(out, row->p99, 0);
	buffer_add_char(out, '\n');
	for (int power = first; power <= last; power++) {
		duration_add(out, power ? UINT64_C(1) << power : 0, 11);
		buffer_add_string(out, " to");
		duration_add(out, (UINT64_C(2) << power) ?: UINT64_MAX, 5);
		buffer_printf(out, " %10" PRIu64 " |%.*s\n", counts[power],
			      (int)howmany(counts[power] * strlen(bar), most), bar);
	}
}

static void row_add(struct buffer *out, const struct summary_row *row,
		    const struct summary_options *options)
{
	struct name_space space;

	buffer_printf(out, "   %-15s %8" PRIu64 " %6" PRIu64 " %9.3f %9.3f %9.3f %9.3f %9.2f%%\n",
		      row->name.text, row->calls, row->errors, (double)row->total / MILLISECOND,
		      (double)row->least / MILLISECOND,
		      (double)row->total / (double)row->calls / MILLISECOND,
		      (double)row->most / MILLISECOND, row->deviation * 100);
	for (size_t i = 0; options->error_counts && i < row->error_counts.count; i++)
		buffer_printf(out, "\t\t\t\t%s: %" PRIu64 "\n",
			      errno_name(row->error_counts.items[i].error, &space),
			      row->error_counts.items[i].count);
	if (options->histograms)
		histogram_add(out, row);
}

/* The name is last, since it may be of any length. */
static void functions_add(struct buffer *out, const struct summary_table *table,
			  const struct summary_options *options)
{
	buffer_add_string(
		out,
		"      calls  untimed     total       min       avg       max   stddev  function\n"
		"                        (msec)    (msec)    (msec)    (msec)      (%)\n"
		"   -------- -------- --------- --------- --------- --------- --------  "
		"--------\n");
	for (size_t i = 0; i < table->function_count; i++) {
		const struct summary_row *row = &table->functions[i];
		uint64_t timed = row->calls - row->untimed;
		buffer_printf(out, "   %8" PRIu64 " %8" PRIu64, row->calls, row->untimed);
		if (timed)
			buffer_printf(out, " %9.3f %9.3f %9.3f %9.3f %7.2f%%  ",
				      (double)row->total / MILLISECOND,
				      (double)row->least / MILLISECOND,
				      (double)row->total / (double)timed / MILLISECOND,
				      (double)row->most / MILLISECOND, row->deviation * 100);
		else
			buffer_printf(out, " %9s %9s %9s %9s %8s  ", "-", "-", "-", "-", "-");
		escape_message(out, bytes_of(row->function));
		buffer_add_char(out, '\n');
		if (options->histograms && timed)
			histogram_add(out, row);
	}
}

static void subject_add(struct buffer *out, enum summary_mode mode,
			const struct summary_table *table)
{
	static const char *const openings[] = {
		[SUMMARY_THREAD] = " ", [SUMMARY_TOTAL] = " total", [SUMMARY_CGROUP] = " cgroup "
	};

	buffer_add_string(out, openings[mode]);
	if (table->name)
		escape_c(out, bytes_of(table->name), 0);
	else if (mode == SUMMARY_CGROUP)
		buffer_printf(out, "id:%" PRIu64, table->cgroup);
	if (table->tid)
		buffer_printf(out, " (%u)", table->tid);
	else if (table->threads)
		buffer_printf(out, " (%" PRIu64 " more threads)", table->threads);
}

static void text_summary_table(struct output *output, const struct summary_options *options,
			       const struct summary_table *table, struct summary_totals totals)
{
	const struct summary_counts *counts = &table->counts;
	struct buffer *out = &output->buffer;

	subject_add(out, options->mode, table);
	buffer_printf(out, ", %" PRIu64 " events", summary_events(counts));
	if (options->mode == SUMMARY_THREAD)
		buffer_printf(out, ", %.1f%%", summary_percent(table, totals));
	if (counts->major_faults)
		buffer_printf(out, ", %" PRIu64 " majfaults", counts->major_faults);
	if (counts->minor_faults)
		buffer_printf(out, ", %" PRIu64 " minfaults", counts->minor_faults);
	if (options->run_times)
		buffer_printf(out, ", %.3f msec", (double)counts->run_time / MILLISECOND);
	buffer_add_string(out, "\n\n");
	if (table->row_count || !table->function_count)
		buffer_add_string(
			out, "   syscall            calls  errors  total       min       avg     "
			     "  max       stddev\n"
			     "                                     (msec)    (msec)    (msec)    "
			     "(msec)        (%)\n"
			     "   --------------- --------  ------ -------- --------- --------- "
			     "---------     ------\n");
	for (size_t i = 0; i < table->row_count; i++)
		row_add(out, &table->rows[i], options);
	if (table->row_count && table->function_count)
		buffer_add_char(out, '\n');
	if (table->function_count)
		functions_add(out, table, options);
	buffer_add_string(out, "\n\n");
}

static void text_summary_stats(struct output *output, struct tool_stats stats)
{
	buffer_printf(&output->buffer,
		      "Stats:\n  vfs_getname : %" PRIu64 "\n proc_getname: %" PRIu64 "\n",
		      stats.from_kernel, stats.from_proc);
}

const struct summary_view summary_text_view = { text_summary_start, text_summary_table,
						text_summary_stats };
