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
}

static void row_add(struct buffer *out, const struct summary_row *row, bool error_counts)
{
	struct name_space space;

	buffer_printf(out, "   %-15s %8" PRIu64 " %6" PRIu64 " %9.3f %9.3f %9.3f %9.3f %9.2f%%\n",
		      row->name, row->calls, row->errors, (double)row->total / MILLISECOND,
		      (double)row->least / MILLISECOND,
		      (double)row->total / (double)row->calls / MILLISECOND,
		      (double)row->most / MILLISECOND, row->deviation * 100);
	for (size_t i = 0; error_counts && i < row->error_kinds; i++)
		buffer_printf(out, "\t\t\t\t%s: %" PRIu64 "\n",
			      errno_name(row->error_counts[i].error, &space),
			      row->error_counts[i].count);
}

static void text_summary_table(struct output *output, const struct summary_options *options,
			       const struct summary_table *table, struct summary_totals totals)
{
	struct buffer *out = &output->buffer;

	buffer_add_char(out, ' ');
	escape_c(out, bytes_of(table->comm), 0);
	if (table->tid)
		buffer_printf(out, " (%u)", table->tid);
	else
		buffer_printf(out, " (%" PRIu64 " more threads)", table->threads);
	/* To perf, a call's entry and its exit are an event each. */
	buffer_printf(out, ", %" PRIu64 " events, %.1f%%\n\n", table->calls * 2,
		      100.0 * (double)table->calls / (double)totals.calls);
	buffer_add_string(out, "   syscall            calls  errors  total       min       avg     "
			       "  max       stddev\n"
			       "                                     (msec)    (msec)    (msec)    "
			       "(msec)        (%)\n"
			       "   --------------- --------  ------ -------- --------- --------- "
			       "---------     ------\n");
	for (size_t i = 0; i < table->row_count; i++)
		row_add(out, &table->rows[i], options->error_counts);
	buffer_add_string(out, "\n\n");
}

const struct summary_view summary_text_view = { text_summary_start, text_summary_table };
