#include <sys/wait.h>

#include "syscalls/decode.h"
#include "syscalls/names.h"
#include "view/trace_view.h"
#include "view/value_json.h"

static inline void key_add(struct buffer *out, const char *key)
{
	buffer_add_string(out, ",\"");
	buffer_add_string(out, key);
	buffer_add_string(out, "\":");
}

static inline void number_add(struct buffer *out, const char *key, uint64_t number)
{
	key_add(out, key);
	buffer_add_unsigned(out, number);
}

static inline void literal_add(struct buffer *out, const char *key, const char *literal)
{
	key_add(out, key);
	buffer_add_string(out, literal);
}

/* For names of our own, which need no escapes. */
static inline void word_add(struct buffer *out, const char *key, const char *word)
{
	literal_add(out, key, "\"");
	buffer_add_string(out, word);
	buffer_add_char(out, '"');
}

static inline void object_open(struct buffer *out, const char *type)
{
	buffer_add_string(out, "{\"type\":\"");
	buffer_add_string(out, type);
	buffer_add_char(out, '"');
}

static void head_add(struct buffer *out, const struct trace_style *style, const char *type,
		     const struct record *record)
{
	object_open(out, type);
	if (record->flags & CALL_UNTIMED)
		literal_add(out, "time_ns", "null");
	else
		number_add(out, "time_ns", trace_time(style, record));
	number_add(out, "pid", record->pid);
	number_add(out, "tid", record->tid);
	if (style->comm) {
		key_add(out, "comm");
		escape_json(out, trace_comm(record));
	}
	number_add(out, "cpu", record->cpu);
}

static void outcome_add(struct value_json *json, struct decoder *decoder,
			const struct call_record *call)
{
	struct buffer *out = json->out;
	bool failed = decoder->returned && result_is_error(call->result);
	struct name_space space;

	if (decoder->returned && !(call->head.flags & (CALL_UNTIMED | CALL_UNMEASURED)))
		number_add(out, "duration_ns", call->duration);
	else
		literal_add(out, "duration_ns", "null");

	key_add(out, "result");
	json->as_result = decoder->returned && !failed;
	if (json->as_result)
		decode_result(decoder);
	else
		buffer_add_string(out, failed && !result_is_restart(call->result) ? "-1" : "null");
	if (failed) {
		word_add(out, "error", errno_name((int)-call->result, &space));
		number_add(out, "errno", -call->result);
	}
}

static void call_add(struct value_json *json, struct decoder *decoder, const struct event *event)
{
	const struct call_record *call = event->snapshot.call;
	struct buffer *out = json->out;
	struct name_space space;

	decoder_start(decoder, &event->snapshot);
	word_add(out, "abi", decoder->table->abi);
	number_add(out, "number", (uint32_t)call->number);
	word_add(out, "name", syscall_name(call->head.abi, call->number, &space).text);
	literal_add(out, "args", "{");
	json->first = true;
	for (size_t i = 0; i < decoder->argument_count; i++)
		decode_argument(decoder, i);
	buffer_add_char(out, '}');
	if (call->head.kind == RECORD_CALL)
		outcome_add(json, decoder, call);
	if (call->head.flags & CALL_RESTARTED)
		word_add(out, "restarts", syscall_name(call->head.abi, call->resumes, &space).text);
	if (event->continued)
		literal_add(out, "continued", "true");
}

static void signal_add(struct value_json *json, struct decoder *decoder,
		       const struct signal_record *signal)
{
	struct name_space space;

	word_add(json->out, "signal", signal_name(signal->head.abi, signal->info[0], &space));
	key_add(json->out, "info");
	json->first = true;
	decode_signal(decoder, signal);
}

static void exit_add(struct buffer *out, const struct exit_record *exit)
{
	int status = (int)exit->status;
	struct name_space space;

	if (exit->head.flags & EXIT_SUPERSEDED) {
		literal_add(out, "superseded", "true");
	} else if (WIFEXITED(status)) {
		number_add(out, "status", WEXITSTATUS(status));
	} else {
		word_add(out, "signal", signal_name(exit->head.abi, WTERMSIG(status), &space));
		literal_add(out, "core", WCOREDUMP(status) ? "true" : "false");
	}
}

static void json_event(struct output *output, const struct trace_style *style,
		       const struct event *event)
{
	const struct record *record = event->record;
	struct buffer *out = &output->buffer;
	struct value_json json;
	struct decoder decoder = { .sink = &json.sink, .string_limit = style->string_limit };

	value_json_init(&json, out);
	if (event->snapshot.call) {
		head_add(out, style, record->kind == RECORD_CALL ? "syscall" : "blocked", record);
		call_add(&json, &decoder, event);
	} else if (record->kind == RECORD_SIGNAL) {
		head_add(out, style, "signal", record);
		signal_add(&json, &decoder, (const struct signal_record *)record);
	} else if (record->kind == RECORD_EXIT) {
		head_add(out, style, "exit", record);
		exit_add(out, (const struct exit_record *)record);
	} else if (record->kind == RECORD_LOSS) {
		object_open(out, "lost");
		number_add(out, "calls", ((const struct loss_record *)record)->calls);
		number_add(out, "others", ((const struct loss_record *)record)->others);
	} else {
		return;
	}
	buffer_add_string(out, "}\n");
}

static void json_summary_start(struct output *output, struct summary_totals totals)
{
	object_open(&output->buffer, "summary");
	number_add(&output->buffer, "calls", totals.calls);
	number_add(&output->buffer, "lost_calls", totals.lost_calls);
	buffer_add_string(&output->buffer, "}\n");
}

static void row_add(struct buffer *out, const struct summary_row *row, bool error_counts)
{
	struct name_space space;

	buffer_printf(out, "{\"name\":\"%s\"", row->name);
	number_add(out, "calls", row->calls);
	number_add(out, "errors", row->errors);
	number_add(out, "total_ns", row->total);
	number_add(out, "min_ns", row->least);
	number_add(out, "avg_ns", row->total / row->calls);
	number_add(out, "max_ns", row->most);
	buffer_printf(out, ",\"stddev_percent\":%.2f", row->deviation * 100);
	if (error_counts) {
		literal_add(out, "errnos", "{");
		for (size_t i = 0; i < row->error_kinds; i++) {
			buffer_printf(out, "%s\"%s\":", i ? "," : "",
				      errno_name(row->error_counts[i].error, &space));
			buffer_add_unsigned(out, row->error_counts[i].count);
		}
		buffer_add_char(out, '}');
	}
	buffer_add_char(out, '}');
}

static void json_summary_table(struct output *output, const struct trace_style *style,
			       const struct summary_table *table, struct summary_totals totals)
{
	struct buffer *out = &output->buffer;

	object_open(out, "summary_table");
	if (table->tid) {
		number_add(out, "pid", table->pid);
		number_add(out, "tid", table->tid);
	}
	key_add(out, "comm");
	escape_json(out, bytes_of(table->comm));
	number_add(out, "threads", table->threads);
	number_add(out, "calls", table->calls);
	buffer_printf(out, ",\"percent\":%.2f",
		      100.0 * (double)table->calls / (double)totals.calls);
	literal_add(out, "syscalls", "[");
	for (size_t i = 0; i < table->row_count; i++) {
		if (i)
			buffer_add_char(out, ',');
		row_add(out, &table->rows[i], style->error_counts);
	}
	buffer_add_string(out, "]}\n");
}

const struct trace_view trace_json_view = { json_event, json_summary_start, json_summary_table };
