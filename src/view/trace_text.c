#include <inttypes.h>
#include <sys/wait.h>

#include "syscalls/decode.h"
#include "syscalls/names.h"
#include "syscalls/scalar.h"
#include "view/trace_places.h"
#include "view/trace_view.h"
#include "view/value_text.h"

#define RESULT_COLUMN 70 /* counted from the call's name */

struct line {
	struct buffer *out;
	const struct trace_style *style;
	struct value_text text;
	struct decoder decoder;
};

ALWAYS_INLINE void duration_add(struct buffer *out, uint64_t duration)
{
	buffer_add_char(out, '(');
	buffer_add_milliseconds(out, duration, 6);
	buffer_add_string(out, " ms): ");
}

/* `duration` is the column for that, or NULL for the call's own. */
static void head_add(struct line *line, const struct record *record, const char *duration)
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
	if (duration) {
		buffer_add_string(out, duration);
	} else if (timed && record->kind == RECORD_CALL &&
		   !(record->flags & (CALL_NO_RETURN | CALL_UNMEASURED))) {
		duration_add(out, ((const struct call_record *)record)->duration);
	} else if (record->kind == RECORD_FUNCTION &&
		   function_call_is_timed(record_function_call(record))) {
		duration_add(out, record_function_call(record)->duration);
	} else {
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

/* `start` is where the call's name began, not counting what is invisible. */
ALWAYS_INLINE void equals_add(struct line *line, size_t start)
{
	size_t width = line->out->size - line->text.invisible - start;

	buffer_add_spaces(line->out, width < RESULT_COLUMN ? RESULT_COLUMN - width : 1);
	buffer_add_string(line->out, "= ");
}

static void call_describe(struct line *line, const struct event *event)
{
	const struct call_record *call = event->snapshot.call;
	struct buffer *out = line->out;

	decoder_start(&line->decoder, &event->snapshot);

	size_t start = out->size - line->text.invisible;
	if (event->continued)
		buffer_add_string(out, " ... [continued]: ");
	name_add(line, call->head.abi, call->number);
	buffer_add_string(out, event->continued ? "()" : "(");
	if (call->head.flags & RECORD_PARTIAL)
		buffer_add_string(out, "...");
	line->text.first = true;
	for (size_t i = 0; !event->continued && i < line->decoder.argument_count; i++)
		decode_argument(&line->decoder, i);
	buffer_add_char(out, ')');
	if (call->head.kind == RECORD_BLOCKED) {
		buffer_add_string(out, " ...");
		return;
	}

	equals_add(line, start);
	result_add(line, call);
	if (call->head.flags & CALL_RESTARTED)
		restart_add(line, call);
	if (event->continued)
		news_add(line);
}

static void call_add(struct line *line, const struct event *event)
{
	const struct call_record *call = event->snapshot.call;
	bool stands_alone = !event->continued && !event->snapshot.inputs.size;
	struct repeats *repeats = stands_alone ? line->style->repeats : NULL;

	head_add(line, &call->head, NULL);
	if (repeats && repeats_recall(repeats, call, line->out))
		return;

	size_t start = line->out->size;
	call_describe(line, event);
	if (repeats)
		repeats_keep(repeats, bytes_slice(buffer_bytes(line->out), start, SIZE_MAX));
}

static void function_result_add(struct line *line, const struct function_call *call)
{
	static const char *const ends[] = {
		[END_NO_RETURN] = "? [never returned]",
		[END_LEFT] = "? [tail call, or never returned]",
		[END_TOO_DEEP] = "? [nested too deep to follow]",
		[END_LOST] = "? [lost track]",
		[END_RUNNING] = "? [still running]",
	};
	const struct probed_function *function = call->function;

	line->text.first = true;
	if (call->end != END_RETURNED)
		buffer_add_string(line->out, ends[call->end]);
	else if (function->result.field)
		probed_result_decode(function, call->exit, line->style->probe_string_limit,
				     &line->text.sink);
	else
		buffer_add_string(line->out, function->site->result.fault ? "[left out]" : "void");
}

static void function_add(struct line *line, const struct function_call *call)
{
	struct buffer *out = line->out;

	head_add(line, &call->head, NULL);

	size_t start = out->size - line->text.invisible;
	value_text_paint(&line->text, COLOUR_NAME);
	escape_message(out, bytes_of(call->function->name));
	value_text_paint(&line->text, COLOUR_NONE);
	buffer_add_char(out, '(');
	line->text.first = true;
	if (call->head.flags & CALL_UNTIMED)
		buffer_add_string(out, "...");
	else
		probed_parameters_decode(call->function, call->entry,
					 line->style->probe_string_limit, &line->text.sink);
	buffer_add_char(out, ')');
	if (call->end == END_UNWATCHED)
		return;
	equals_add(line, start);
	function_result_add(line, call);
}

static void signal_add(struct line *line, const struct signal_record *signal)
{
	struct name_space space;

	head_add(line, &signal->head, "");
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

	head_add(line, &exit->head, "");
	value_text_paint(&line->text, status ? COLOUR_ERROR : COLOUR_NOTICE);
	if (exit->head.flags & EXIT_SUPERSEDED)
		buffer_add_string(line->out, "+++ superseded by another thread's execve +++");
	else if (exit->head.flags & RECORD_PARTIAL && !status)
		buffer_add_string(line->out, "+++ ended +++");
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
	uint64_t events = loss->calls + loss->samples;

	value_text_paint(&line->text, COLOUR_ERROR);
	if (events)
		buffer_printf(line->out, "LOST %" PRIu64 " events!", events);
	if (events && loss->others)
		buffer_add_char(line->out, '\n');
	if (loss->others)
		buffer_printf(line->out, "LOST signals or exits: %" PRIu64 "!", loss->others);
	value_text_paint(&line->text, COLOUR_NONE);
}

static void fault_add(struct line *line, const struct sighting *fault)
{
	bool is_major = perf_event_fault(fault->sample->event) == FAULT_MAJOR;

	head_add(line, fault->event.record, "( 0.000 ms): ");
	value_text_paint(&line->text, COLOUR_NAME);
	buffer_add_string(line->out, is_major ? "majfault" : "minfault");
	value_text_paint(&line->text, COLOUR_NONE);
	fault_text(line->out, line->style, fault);
}

static void fields_add(struct line *line, const struct perf_record *sample)
{
	line->text.first = true;
	if (!trace_has_fields(line->style, sample)) {
		buffer_add_string(line->out, "[fields not recorded]");
	} else if (line->style->kernel_formats) {
		AUTO(buffer) struct buffer text = trace_kernel_text(line->style, sample);
		escape_message(line->out, buffer_bytes(&text));
	} else {
		payload_decode(line->style->payloads, sample, &line->text.sink);
	}
}

/* Of the sample that perf would have taken at this moment of the call. */
static void raw_sample_add(struct line *line, const struct call_record *call, bool is_exit)
{
	struct buffer *out = line->out;
	const struct record *head = &call->head;

	buffer_printf(out, "%22s ", is_exit ? "raw_syscalls:sys_exit" : "raw_syscalls:sys_enter");
	buffer_add_milliseconds(out, is_exit ? record_place(head) : head->time, 10);
	buffer_add_char(out, ' ');
	escape_c(out, trace_comm(head), 0);
	buffer_printf(out, " %d/%d [%d]\n", (int)head->pid, (int)head->tid, (int)head->cpu);
}

static void raw_samples_add(struct line *line, const struct event *event)
{
	const struct call_record *call = event->snapshot.call;

	if (!event->continued && !(call->head.flags & (CALL_UNTIMED | CALL_UNMEASURED)))
		raw_sample_add(line, call, false);
	if (call->head.kind == RECORD_CALL && !(call->head.flags & CALL_NO_RETURN))
		raw_sample_add(line, call, true);
}

static void sample_add(struct line *line, const struct sighting *sighting)
{
	head_add(line, sighting->event.record, "");
	value_text_paint(&line->text, COLOUR_NAME);
	escape_message(line->out, bytes_of(sighting->sample->event->name));
	value_text_paint(&line->text, COLOUR_NONE);
	buffer_add_char(line->out, '(');
	if (sighting->sample->event->attr.type == PERF_TYPE_TRACEPOINT)
		fields_add(line, sighting->sample);
	buffer_add_char(line->out, ')');
}

void trace_text(struct output *output, const struct trace_style *style,
		const struct sighting *sighting)
{
	const struct event *event = &sighting->event;
	const struct record *record = event->record;
	struct line line;

	line.out = &output->buffer;
	line.style = style;
	line.decoder.sink = &line.text.sink;
	line.decoder.string_limit = style->string_limit;
	line.decoder.kernel_structs = style->kernel_structs;
	value_text_init(&line.text, line.out, output->colour);

	if (event->snapshot.call && style->raw_samples)
		raw_samples_add(&line, event);
	if (event->snapshot.call)
		call_add(&line, event);
	else if (sighting->sample && perf_event_fault(sighting->sample->event))
		fault_add(&line, sighting);
	else if (sighting->sample)
		sample_add(&line, sighting);
	else if (record->kind == RECORD_FUNCTION)
		function_add(&line, record_function_call(record));
	else if (record->kind == RECORD_SIGNAL)
		signal_add(&line, (const struct signal_record *)record);
	else if (record->kind == RECORD_EXIT)
		exit_add(&line, (const struct exit_record *)record);
	else if (record->kind == RECORD_LOSS)
		loss_add(&line, (const struct loss_record *)record);
	else
		return;
	buffer_add_char(line.out, '\n');
	if (sighting->stack.count || sighting->stack.cut)
		stack_text(line.out, style, sighting);
}
