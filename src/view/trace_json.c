#include <sys/wait.h>

#include "syscalls/decode.h"
#include "syscalls/names.h"
#include "view/json.h"
#include "view/level_json.h"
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
	json_optional(out, "cpu", record->cpu, NO_ID);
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

static void function_add(struct value_json *json, const struct trace_style *style,
			 const struct function_call *call)
{
	static const char *const ends[] = {
		[END_RETURNED] = "returned",   [END_UNWATCHED] = "unwatched",
		[END_NO_RETURN] = "no_return", [END_LEFT] = "left",
		[END_TOO_DEEP] = "too_deep",   [END_LOST] = "lost",
		[END_RUNNING] = "running",
	};
	const struct probed_function *function = call->function;
	struct buffer *out = json->out;

	json_text(out, "name", function->name);
	json_text(out, "probe", function->event);
	if (call->head.flags & CALL_UNTIMED) {
		json_literal(out, "args", "null");
	} else {
		json_literal(out, "args", "{");
		json->first = true;
		probed_parameters_decode(function, call->entry, style->probe_string_limit,
					 &json->sink);
		buffer_add_char(out, '}');
	}
	json_word(out, "end", ends[call->end]);
	if (function_call_is_timed(call))
		json_number(out, "duration_ns", call->duration);
	else
		json_literal(out, "duration_ns", "null");
	if (call->end == END_RETURNED && function->result.field) {
		json_key(out, "result");
		json->first = true;
		probed_result_decode(function, call->exit, style->probe_string_limit, &json->sink);
	}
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
	} else if (exit->head.flags & RECORD_PARTIAL && !status) {
		json_literal(out, "status", "null");
	} else if (WIFEXITED(status)) {
		json_number(out, "status", WEXITSTATUS(status));
	} else {
		json_word(out, "signal", signal_name(exit->head.abi, WTERMSIG(status), &space));
		json_literal(out, "core",
			     exit->head.flags & RECORD_PARTIAL ? "null"
			     : WCOREDUMP(status)	       ? "true"
							       : "false");
	}
}

static void fields_add(struct value_json *json, const struct trace_style *style,
		       const struct perf_record *sample)
{
	if (!trace_has_fields(style, sample)) {
		json_literal(json->out, "args", "null");
		return;
	}
	json_literal(json->out, "args", "{");
	json->first = true;
	payload_decode(style->payloads, sample, &json->sink);
	buffer_add_char(json->out, '}');
	if (style->kernel_formats) {
		AUTO(buffer) struct buffer text = trace_kernel_text(style, sample);
		json_key(json->out, "text");
		escape_json(json->out, buffer_bytes(&text));
	}
}

static void sample_add(struct value_json *json, const struct trace_style *style,
		       const struct sighting *sighting)
{
	static const struct level_members all_members = { true, true, true, true };
	const struct perf_record *sample = sighting->sample;
	const struct perf_event_attr *attr = &sample->event->attr;

	json_text(json->out, "name", sample->event->name);
	if (attr->type == PERF_TYPE_TRACEPOINT) {
		fields_add(json, style, sample);
		return;
	}
	json_literal(json->out, "args", "{}");
	json_number(json->out, "period", sample->sample.period);
	if (attr->sample_type & PERF_SAMPLE_IP) {
		json_key(json->out, "code");
		level_json(json->out, style->places, &(struct level){ sighting->leaf },
			   all_members);
	}
	if (sample->sample.address || attr->type == PERF_TYPE_BREAKPOINT)
		json_address(json->out, "address", sample->sample.address ?: attr->bp_addr);
}

void trace_json(struct output *output, const struct trace_style *style,
		const struct sighting *sighting)
{
	const struct event *event = &sighting->event;
	const struct record *record = event->record;
	struct buffer *out = &output->buffer;
	struct value_json json;
	struct decoder decoder = { .sink = &json.sink,
				   .string_limit = style->string_limit,
				   .kernel_structs = style->kernel_structs };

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
	} else if (record->kind == RECORD_FUNCTION) {
		head_add(out, style, "call", record);
		function_add(&json, style, record_function_call(record));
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
