/* The table of `sched latency`, and the summary of `sched timehist`. */
#include <inttypes.h>

#include "view/sched.h"
#include "view/text.h"

static void latency_rule_add(struct buffer *out, size_t width)
{
	buffer_add_char(out, ' ');
	text_add_rule(out, width);
}

static void delay_add(struct buffer *out, const char *title, uint64_t delay)
{
	buffer_printf(out, " %s:", title);
	if (delay == UNKNOWN_TIME)
		buffer_printf(out, "%8s", "?");
	else
		buffer_add_milliseconds(out, delay, 8);
	buffer_add_string(out, " ms |");
}

static void work_add(struct buffer *out, size_t line, const struct latency_row *row)
{
	text_align_left(out, line, 24);
	buffer_add_char(out, '|');
	buffer_add_milliseconds(out, row->runtime, 11);
	buffer_printf(out, " ms |%9" PRIu64 " |", row->switches);
}

static void latency_row_add(struct buffer *out, const struct latency_row *row)
{
	size_t line = out->size;

	buffer_add_spaces(out, 2);
	escape_message(out, bytes_of(row->task->name));
	if (row->tasks > 1)
		buffer_printf(out, ":(%" PRIu64 ") ", row->tasks);
	else
		buffer_printf(out, ":%u ", row->task->tid);
	work_add(out, line, row);
	delay_add(out, "avg", latency_average(row));
	delay_add(out, "max", row->delays ? row->most : UNKNOWN_TIME);
	buffer_add_string(out, " max start: ");
	sched_seconds_add(out, row->delays ? row->most_start : UNKNOWN_TIME, 12);
	buffer_add_string(out, " s | max end: ");
	sched_seconds_add(out, row->delays ? row->most_start + row->most : UNKNOWN_TIME, 12);
	buffer_add_string(out, " s\n");
}

void sched_latency_text(struct buffer *out, const struct schedule *schedule,
			const latency_rows *rows)
{
	struct latency_row all = { 0 };

	buffer_add_char(out, '\n');
	latency_rule_add(out, 139);
	buffer_add_string(
		out, "  Task                  |   Runtime ms  | Switches | Avg delay ms    |"
		     " Max delay ms    | Max delay start           | Max delay end          |\n");
	latency_rule_add(out, 139);
	VECTOR_EACH(row, rows) {
		latency_row_add(out, row);
		all.runtime += row->runtime;
		all.switches += row->switches;
		all.delays += row->delays;
	}
	latency_rule_add(out, 113);

	size_t line = out->size;
	buffer_add_string(out, "  TOTAL:");
	work_add(out, line, &all);
	buffer_add_char(out, '\n');
	latency_rule_add(out, 51);
	if (schedule->lost)
		buffer_printf(
			out,
			"  INFO: %" PRIu64
			" events were lost, so there were more switches and run time than these\n",
			schedule->lost);
	if (schedule->breaks)
		buffer_printf(out,
			      "  INFO: switches are missing in %" PRIu64
			      " place%s, with their run time\n",
			      schedule->breaks, schedule->breaks == 1 ? "" : "s");
	if (all.delays < all.switches)
		buffer_printf(out,
			      "  INFO: %" PRIu64 " of %" PRIu64
			      " delays are unknown, and are left out\n",
			      all.switches - all.delays, all.switches);
	buffer_add_char(out, '\n');
}

static void run_row_add(struct buffer *out, const struct run_sum *sum)
{
	size_t line = out->size;

	sched_label_add(out, sum->task);
	text_align_right(out, line, 30, ' ');
	buffer_printf(out, "   %5d  %9" PRIu64 " ", (int)sum->task->parent, sum->switches);
	sched_milliseconds_add(out, sum->runs ? sum->total : UNKNOWN_TIME, 12);
	sched_milliseconds_add(out, sum->runs ? sum->least : UNKNOWN_TIME, 11);
	sched_milliseconds_add(out, sum->runs ? sum->total / sum->runs : UNKNOWN_TIME, 12);
	sched_milliseconds_add(out, sum->runs ? sum->most : UNKNOWN_TIME, 12);
	buffer_printf(out, "   %5.2f   %5" PRIu64 "\n", average_noise(&sum->average),
		      sum->migrations);
}

static void run_rows_add(struct buffer *out, const struct run_sums *sums, bool have_ended)
{
	VECTOR_EACH(sum, &sums->all)
		if (sum->task->tid && sum->task->has_ended == have_ended)
			run_row_add(out, sum);
}

static void idle_rows_add(struct buffer *out, const struct run_sums *sums)
{
	VECTOR_EACH(sum, &sums->all) {
		if (sum->task->tid)
			continue;
		buffer_printf(out, "    CPU %2u idle for ", sum->task->cpu);
		sched_milliseconds_add(out, sum->total, 10);
		buffer_printf(out, "  msec  (%6.2f%%)\n",
			      100 * (double)sum->total / (double)MAX(sums->span, 1));
	}
}

void sched_summary_text(struct buffer *out, const struct sched_style *style,
			const struct run_sums *sums)
{
	uint64_t tasks = 0, switches = 0, runs = 0, total = 0;

	VECTOR_EACH(sum, &sums->all) {
		tasks += sum->task->tid != 0;
		total += sum->task->tid ? sum->total : 0;
		switches += sum->switches;
		runs += sum->runs;
	}
	buffer_printf(
		out, "\nRuntime summary\n%30s%s\n%30s%s\n", "comm",
		"  parent   sched-in     run-time    min-run     avg-run     max-run  stddev  "
		"migrations",
		"", "            (count)       (msec)     (msec)      (msec)      (msec)       %");
	text_add_rule(out, 117);
	run_rows_add(out, sums, false);
	buffer_add_string(out, "\nTerminated tasks:\n");
	run_rows_add(out, sums, true);
	buffer_add_string(out, "\nIdle stats:\n");
	idle_rows_add(out, sums);

	buffer_printf(out,
		      "\n    Total number of unique tasks: %" PRIu64 "\n"
		      "Total number of context switches: %" PRIu64 "\n"
		      "           Total run time (msec): ",
		      tasks, switches);
	sched_milliseconds_add(out, total, 6);
	buffer_add_string(out, " \n    Total scheduling time (msec): ");
	sched_milliseconds_add(out, sums->span, 6);
	buffer_printf(out, "  (x %u)\n", style->cpu_count);
	if (runs < switches)
		buffer_printf(out, "          Runs of unknown length: %" PRIu64 "\n",
			      switches - runs);
	if (style->schedule->lost)
		buffer_printf(out, "                     Lost events: %" PRIu64 "\n",
			      style->schedule->lost);
}
