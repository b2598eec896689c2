/* What only a hardware trace gives: kinds of branch, the depth of calls, instructions and gaps. */
#include <inttypes.h>

#include "view/json.h"
#include "view/script_parts.h"
#include "view/text.h"

#define EDGES (TRACED_BEGIN | TRACED_END)
#define FLAGS_WIDTH 21
#define MODULE_WIDTH 50
#define INDENT 4
#define DEPTH_MOST 1024 /* that is indented */

/* NULL for a mixture that has no name. */
static const char *branch_name(uint32_t flags)
{
	static const struct {
		uint32_t flags;
		const char *name;
	} kinds[] = {
		{ TRACED_CONDITIONAL, "jcc" },
		{ TRACED_CALL, "call" },
		{ TRACED_RETURN, "return" },
		{ 0, "jmp" },
		{ TRACED_CALL | TRACED_INTERRUPT, "int" },
		{ TRACED_RETURN | TRACED_INTERRUPT, "iret" },
		{ TRACED_CALL | TRACED_SYSTEM, "syscall" },
		{ TRACED_RETURN | TRACED_SYSTEM, "sysret" },
		{ TRACED_ASYNCHRONOUS, "async" },
		{ TRACED_CALL | TRACED_ASYNCHRONOUS | TRACED_INTERRUPT, "hw int" },
		{ TRACED_ABORT, "tx abrt" },
		{ TRACED_BEGIN, "tr strt" },
		{ TRACED_END, "tr end" },
	};

	for (size_t i = 0; i < COUNT_OF(kinds); i++)
		if ((flags & ~TRACED_IN_TRANSACTION) == (kinds[i].flags | TRACED_BRANCH))
			return kinds[i].name;
	return NULL;
}

void script_flags_text(struct buffer *out, const struct traced *traced)
{
	static const char letters[] = "bcrosyiABEx";
	uint32_t flags = traced ? traced->flags : 0;
	const char *name = branch_name(flags);

	buffer_add_string(out, "  ");

	size_t start = out->size;
	if (!name && (flags & EDGES) != EDGES && (name = branch_name(flags & ~EDGES)))
		buffer_add_string(out, flags & TRACED_BEGIN ? "tr strt " : "tr end  ");
	buffer_add_string(out, name ?: "");
	if (name && flags & TRACED_IN_TRANSACTION) {
		text_align_left(out, start, FLAGS_WIDTH - strlen("(x)"));
		buffer_add_string(out, "(x)");
	}
	for (size_t i = 0; !name && letters[i]; i++)
		if (flags >> i & 1)
			buffer_add_char(out, letters[i]);
	text_align_left(out, start, FLAGS_WIDTH + 1);
}

/* That of the function which a call enters, or a return leaves. */
static uint32_t branch_depth(const struct traced *traced)
{
	if (traced->flags & TRACED_CALL)
		return traced->depth + 1;
	return traced->flags & TRACED_RETURN ? MAX(traced->depth, 1) : traced->depth;
}

static void callee_add(struct script_view *view, const struct script_sample *sample)
{
	const struct perf_record *record = sample->record;
	uint32_t flags = sample->traced->flags;
	struct level level = { sample->leaf };

	if (flags & (TRACED_CALL | TRACED_BEGIN))
		level.frame = script_frame(view, record, record->sample.address);
	else if (!(flags & (TRACED_RETURN | TRACED_END)))
		return;

	const char *name = level_name(view->places, &level);
	if (!name && !level.frame.address)
		return;
	buffer_add_spaces(view->out,
			  (size_t)MIN(branch_depth(sample->traced), DEPTH_MOST) * INDENT);
	if (name)
		escape_message(view->out, bytes_of(name));
	else
		script_address_add(view->out, level.frame.address);
}

void script_call_text(struct script_view *view, field_set fields,
		      const struct script_sample *sample)
{
	struct buffer *out = view->out;
	size_t start = out->size;

	if (fields & FIELD(DSO) && !(fields & (FIELD(IP) | FIELD(ADDR)))) {
		script_module_add(out, sample->leaf.place);
		out->size--;
		text_align_left(out, start + 1, view->style.aligns_modules ? MODULE_WIDTH : 0);
		buffer_add_string(out, ")\t");
		start = out->size;
	}
	if (sample->traced)
		callee_add(view, sample);

	/* The column's width moves in perf's large steps, so that what follows stays in line. */
	size_t length = out->size - start;
	if (length > view->call_width || (length && length + 52 < view->call_width))
		view->call_width = (length + INDENT + 31) / 32 * 32;
	text_align_left(out, start, view->call_width);
}

static const char *sample_disassemble(struct script_view *view, const struct script_sample *sample)
{
	struct module *module = sample->leaf.place->module;

	return disassembler_text(view->disassembler, module ? module_object(module) : NULL,
				 sample->leaf.address, sample->traced->instruction);
}

void script_instruction_text(struct script_view *view, field_set fields,
			     const struct script_sample *sample)
{
	struct bytes code = sample->traced ? sample->traced->instruction : (struct bytes){ 0 };

	if (fields & FIELD(INSNLEN)) {
		buffer_add_string(view->out, " ilen: ");
		buffer_add_unsigned(view->out, code.size);
	}
	if (fields & FIELD(INSN) && code.size) {
		buffer_add_string(view->out, " insn:");
		text_add_bytes(view->out, code, " ");
	}
	if (fields & FIELD(DISASM) && code.size) {
		buffer_add_string(view->out, "\t\t");
		buffer_add_string(view->out, sample_disassemble(view, sample));
	}
}

static void flags_json(struct buffer *out, uint32_t flags)
{
	static const char *const names[] = { "branch",	    "call",	     "return",
					     "conditional", "system",	     "asynchronous",
					     "interrupt",   "abort",	     "trace_begin",
					     "trace_end",   "in_transaction" };
	const char *before = "\"";

	json_literal(out, "flags", "[");
	for (size_t i = 0; i < COUNT_OF(names); i++) {
		if (!(flags >> i & 1))
			continue;
		buffer_add_string(out, before);
		buffer_add_string(out, names[i]);
		buffer_add_char(out, '"');
		before = ",\"";
	}
	buffer_add_char(out, ']');
}

void script_traced_json(struct script_view *view, field_set fields,
			const struct script_sample *sample)
{
	struct bytes code = sample->traced->instruction;
	struct buffer *out = view->out;

	if (fields & FIELD(FLAGS))
		flags_json(out, sample->traced->flags);
	if (fields & FIELD(CALLINDENT))
		json_number(out, "depth", branch_depth(sample->traced));
	if (fields & FIELD(INSNLEN) && code.size)
		json_number(out, "insnlen", code.size);
	if (fields & FIELD(INSN) && code.size) {
		json_literal(out, "insn", "\"");
		text_add_bytes(out, code, "");
		buffer_add_char(out, '"');
	}
	if (fields & FIELD(DISASM) && code.size)
		json_text(out, "disasm", sample_disassemble(view, sample));
}

void script_gap(struct script_view *view, const struct perf_record *record,
		const struct trace_gap *gap)
{
	const uint64_t second = 1000 * MILLISECOND;

	buffer_printf(view->out, " instruction trace error type 1 time %" PRIu64,
		      record->time / second);
	if (record->time)
		buffer_printf(view->out, ".%09" PRIu64, record->time % second);
	buffer_printf(view->out,
		      " cpu %d pid %d tid %d ip %#" PRIx64 " code %u: ", (int)record->cpu,
		      (int)record->pid, (int)record->tid, gap->ip, gap->code);
	escape_message(view->out, bytes_of(gap->reason));
	buffer_add_char(view->out, '\n');
}
