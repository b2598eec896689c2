#include <inttypes.h>
#include <sys/wait.h>

#include "syscalls/decode.h"
#include "syscalls/names.h"
#include "view/trace_view.h"
#include "view/value_text.h"

#define RESULT_COLUMN 70 /* counted from the call's name */

struct line {
	struct buffer *out;
	const struct trace_style *style;
	struct value_text text;
	struct decoder decoder;
};

static void head_add(struct line *line, const struct record *record, const struct call_record *call)
{
	struct buffer *out = line->out;
	bool timed = !(record->flags & CALL_UNTIMED);

	value_text_paint(&line->text, COLOUR_FAINT);
	if (timed)
		buffer_add_milliseconds(out, trace_time(line->style, record), 10);
	else
		buffer_add_string(out, "         ?");
	buffer_add_char(out, ' ');
	if (line->style->cpu)
		buffer_printf(out, "[%03u] ", record->cpu);
	if (call && timed && line->decoder.returned && !(record->flags & CALL_UNMEASURED)) {
		buffer_add_char(out, '(');
		buffer_add_milliseconds(out, call->duration, 6);
		buffer_add_string(out, " ms): ");
	} else if (call) {
		buffer_add_string(out, "(         ): ");
	}
	value_text_paint(&line->text, COLOUR_NONE);
	if (line->style->comm) {
		escape_c(out, trace_comm(record), 0);
		buffer_add_char(out, '/');
	}
	buffer_add_unsigned(out, record->tid);
	buffer_add_char(out, ' ');
}

static void name_add(struct line *line, enum syscall_abi abi, int32_t number)
{
	struct name_space space;
	struct label name = syscall_name(abi, number, &space);

	value_text_paint(&line->text, COLOUR_NAME);
	buffer_add(line->out, name.text, name.length);
	value_text_paint(&line->text, COLOUR_NONE);
}

static void result_add(struct line *line, const struct call_record *call)
{
	struct name_space space;

	if (!line->decoder.returned) {
		buffer_add_char(line->out, '?');
	} else if (result_is_error(call->result)) {
		bool restarts = result_is_restart(call->result);
		value_text_paint(&line->text, restarts ? COLOUR_NOTICE : COLOUR_ERROR);
		buffer_add_string(line->out, restarts ? "? " : "-1 ");
		buffer_add_string(line->out, errno_name((int)-call->result, &space));
		buffer_add_string(line->out, " (");
		buffer_add_string(line->out, errno_meaning((int)-call->result));
		buffer_add_char(line->out, ')');
		value_text_paint(&line->text, COLOUR_NONE);
	} else {
		line->text.as_result = true;
		decode_result(&line->decoder);
	}
}

static void restart_add(struct line *line, const struct call_record *call)
{
	buffer_add_string(line->out, " [restarted");
	if (call->resumes != call->number) {
		buffer_add_char(line->out, ' ');
		name_add(line, call->head.abi, call->resumes);
	}
	buffer_add_char(line->out, ']');
}

/* What the line of the blocked call could not show. */
static void news_add(struct line *line)
{
	struct buffer *out = line->out;
	size_t kept = out->size;
	bool any = false;

	buffer_add_string(out, " => ");
	for (size_t i = 0, start = out->size; i < line->decoder.argument_count; i++) {
		line->text.first = !any;
		if (decode_argument(&line->decoder, i)) {
			any = true;
			kept = start = out->size;
		}
		out->size = start;
	}
	out->size = kept;
}

static void call_add(struct line *line, const struct event *event)
{
	const struct call_record *call = event->snapshot.call;
	struct buffer *out = line->out;

	decoder_start(&line->decoder, &event->snapshot);
	head_add(line, &call->head, call);

	size_t start = out->size - line->text.invisible;
	if (event->continued)
		buffer_add_string(out, " ... [continued]: ");
	name_add(line, call->head.abi, call->number);
	buffer_add_string(out, event->continued ? "()" : "(");
	line->text.first = true;
	for (size_t i = 0; !event->continued && i < line->decoder.argument_count; i++)
		decode_argument(&line->decoder, i);
	buffer_add_char(out, ')');
	if (call->head.kind == RECORD_BLOCKED) {
		buffer_add_string(out, " ...");
		return;
	}

	size_t width = out->size - line->text.invisible - start;
	buffer_add_spaces(out, width < RESULT_COLUMN ? RESULT_COLUMN - width : 1);
	buffer_add_string(out, "= ");
	result_add(line, call);
	if (call->head.flags & CALL_RESTARTED)
		restart_add(line, call);
	if (event->continued)
		news_add(line);
}

static void signal_add(struct line *line, const struct signal_record *signal)
{
	struct name_space space;

	head_add(line, &signal->head, NULL);
	value_text_paint(&line->text, COLOUR_NOTICE);
	buffer_printf(line->out, "--- %s ", signal_name(signal->head.abi, signal->info[0], &space));
	line->text.first = true;
	decode_signal(&line->decoder, signal);
	buffer_add_string(line->out, " ---");
	value_text_paint(&line->text, COLOUR_NONE);
}

static void exit_add(struct line *line, const struct exit_record *exit)
{
	int status = (int)exit->status;
	struct name_space space;

	head_add(line, &exit->head, NULL);
	value_text_paint(&line->text, status ? COLOUR_ERROR : COLOUR_NOTICE);
	if (exit->head.flags & EXIT_SUPERSEDED)
		buffer_add_string(line->out, "+++ superseded by another thread's execve +++");
	else if (WIFEXITED(status))
		buffer_printf(line->out, "+++ exited with %d +++", WEXITSTATUS(status));
	else
		buffer_printf(line->out, "+++ killed by %s%s +++",
			      signal_name(exit->head.abi, WTERMSIG(status), &space),
			      WCOREDUMP(status) ? " (core dumped)" : "");
	value_text_paint(&line->text, COLOUR_NONE);
}

static void loss_add(struct line *line, const struct loss_record *loss)
{
	value_text_paint(&line->text, COLOUR_ERROR);
	if (loss->calls)
		buffer_printf(line->out, "LOST %" PRIu64 " events!", loss->calls);
	if (loss->calls && loss->others)
		buffer_add_char(line->out, '\n');
	if (loss->others)
		buffer_printf(line->out, "LOST signals or exits: %" PRIu64 "!", loss->others);
	value_text_paint(&line->text, COLOUR_NONE);
}

static void text_event(struct output *output, const struct trace_style *style,
		       const struct event *event)
{
	const struct record *record = event->record;
	struct line line;

	line.out = &output->buffer;
	line.style = style;
	line.decoder.sink = &line.text.sink;
	line.decoder.string_limit = style->string_limit;
	value_text_init(&line.text, line.out, output->colour);

	if (event->snapshot.call)
		call_add(&line, event);
	else if (record->kind == RECORD_SIGNAL)
		signal_add(&line, (const struct signal_record *)record);
	else if (record->kind == RECORD_EXIT)
		exit_add(&line, (const struct exit_record *)record);
	else if (record->kind == RECORD_LOSS)
		loss_add(&line, (const struct loss_record *)record);
	else
		return;
	buffer_add_char(line.out, '\n');
}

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

static void text_summary_table(struct output *output, const struct trace_style *style,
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
		row_add(out, &table->rows[i], style->error_counts);
	buffer_add_string(out, "\n\n");
}

const struct trace_view trace_text_view = { text_event, text_summary_start, text_summary_table };
