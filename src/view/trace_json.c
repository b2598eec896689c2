#include <sys/wait.h>

#include "syscalls/decode.h"
#include "syscalls/names.h"
#include "view/json.h"
#include "view/trace_places.h"
#include "view/trace_view.h"
#include "view/value_json.h"

static void head_add(struct buffer *out, const struct trace_style *style, const char *type,
		     const struct record *record)
{
	json_open(out, type);
	if (record->flags & CALL_UNTIMED)
		json_literal(out, "time_ns", "null");
	else
		json_number(out, "time_ns", trace_time(style, record));
	json_number(out, "pid", record->pid);
	json_number(out, "tid", record->tid);
	if (style->comm) {
		json_key(out, "comm");
		escape_json(out, trace_comm(record));
	}
	if (record->cpu == NO_ID)
		json_literal(out, "cpu", "null");
	else
		json_number(out, "cpu", record->cpu);
}

static void outcome_add(struct value_json *json, struct decoder *decoder,
			const struct call_record *call)
{
	struct buffer *out = json->out;
	bool failed = decoder->returned && result_is_error(call->result);
	struct name_space space;

	if (decoder->returned && !(call->head.flags & (CALL_UNTIMED | CALL_UNMEASURED)))
		json_number(out, "duration_ns", call->duration);
	else
		json_literal(out, "duration_ns", "null");

	json_key(out, "result");
	json->as_result = decoder->returned && !failed;
	if (json->as_result)
		decode_result(decoder);
	else
		buffer_add_string(out, failed && !result_is_restart(call->result) ? "-1" : "null");
	if (failed) {
		json_word(out, "error", errno_name((int)-call->result, &space));
		json_number(out, "errno", -call->result);
	}
}

static void call_add(struct value_json *json, struct decoder *decoder, const struct event *event)
{
	const struct call_record *call = event->snapshot.call;
	struct buffer *out = json->out;
	struct name_space space;

	decoder_start(decoder, &event->snapshot);
	json_word(out, "abi", decoder->table->abi);
	json_number(out, "number", (uint32_t)call->number);
	json_word(out, "name", syscall_name(call->head.abi, call->number, &space).text);
	json_literal(out, "args", "{");
	json->first = true;
	for (size_t i = 0; i < decoder->argument_count; i++)
		decode_argument(decoder, i);
	buffer_add_char(out, '}');
	if (call->head.kind == RECORD_CALL)
		outcome_add(json, decoder, call);
	if (call->head.flags & CALL_RESTARTED)
		json_word(out, "restarts",
			  syscall_name(call->head.abi, call->resumes, &space).text);
	if (event->continued)
		json_literal(out, "continued", "true");
}

static void signal_add(struct value_json *json, struct decoder *decoder,
		       const struct signal_record *signal)
{
	struct name_space space;

	json_word(json->out, "signal", signal_name(signal->head.abi, signal->info[0], &space));
	json_key(json->out, "info");
	json->first = true;
	decode_signal(decoder, signal);
}

static void exit_add(struct buffer *out, const struct exit_record *exit)
{
	int status = (int)exit->status;
	struct name_space space;

	if (exit->head.flags & EXIT_SUPERSEDED) {
		json_literal(out, "superseded", "true");
	} else if (WIFEXITED(status)) {
		json_number(out, "status", WEXITSTATUS(status));
	} else {
		json_word(out, "signal", signal_name(exit->head.abi, WTERMSIG(status), &space));
		json_literal(out, "core", WCOREDUMP(status) ? "true" : "false");
	}
}

static void sample_add(struct value_json *json, const struct trace_style *style,
		       const struct sighting *sighting)
{
	json_text(json->out, "name", sighting->sample->event->name);
	json_number(json->out, "period", sighting->sample->sample.period);
}

void trace_json(struct output *output, const struct trace_style *style,
		const struct sighting *sighting)
{
	const struct event *event = &sighting->event;
	const struct record *record = event->record;
	struct buffer *out = &output->buffer;
	struct value_json json;
	struct decoder decoder = { .sink = &json.sink, .string_limit = style->string_limit };

	value_json_init(&json, out);
	if (event->snapshot.call) {
		head_add(out, style, record->kind == RECORD_CALL ? "syscall" : "blocked", record);
		call_add(&json, &decoder, event);
	} else if (sighting->sample && perf_event_fault(sighting->sample->event)) {
		head_add(out, style, "fault", record);
		fault_json(out, style, sighting);
	} else if (sighting->sample) {
		head_add(out, style, "event", record);
		sample_add(&json, style, sighting);
	} else if (record->kind == RECORD_SIGNAL) {
		head_add(out, style, "signal", record);
		signal_add(&json, &decoder, (const struct signal_record *)record);
	} else if (record->kind == RECORD_EXIT) {
		head_add(out, style, "exit", record);
		exit_add(out, (const struct exit_record *)record);
	} else if (record->kind == RECORD_LOSS) {
		json_open(out, "lost");
		json_number(out, "calls", ((const struct loss_record *)record)->calls);
		json_number(out, "others", ((const struct loss_record *)record)->others);
		json_number(out, "samples", ((const struct loss_record *)record)->samples);
	} else {
		return;
	}
	if (sighting->stack.count || sighting->stack.cut)
		stack_json(out, style, sighting);
	buffer_add_string(out, "}\n");
}
