#include <inttypes.h>

#include "base/escape.h"
#include "cli/report.h"
#include "stack/registers.h"
#include "view/record_dump.h"
#include "view/script_parts.h"
#include "view/text.h"

field_set script_fields(struct script_view *view, const struct perf_event *event)
{
	if (event != view->last_event)
		view->last_fields = fields_of(&view->style.fields, &event->attr, view->style.json);
	view->last_event = event;
	return view->last_fields;
}

struct error *script_view_start(struct script_view *view)
{
	VECTOR_EACH(event, view->events) {
		view->event_width = MAX(view->event_width, strlen((*event)->name));
		view->shown |= script_fields(view, *event);
	}
	TRY(fields_check(&view->style.fields, view->events));
	if (fields_asked(&view->style.fields) & NAME_FIELDS && !(view->shown & ADDRESS_FIELDS))
		report_note("-F: sym, symoff, dso and srcline describe an address; add ip");
	return view->shown & FIELD(DISASM) ? disassembler_open(&view->disassembler) : NULL;
}

void script_view_cleanup(struct script_view *view)
{
	disassembler_cleanup(&view->disassembler);
	buffer_cleanup(&view->scratch);
}

static void number_add(struct buffer *out, int64_t number, size_t width, char fill)
{
	size_t start = out->size;

	buffer_add_signed(out, number);
	text_align_right(out, start, width, fill);
}

static void text_add(struct buffer *out, const char *text, size_t width)
{
	size_t start = out->size;

	escape_message(out, bytes_of(text));
	text_align_right(out, start, width, ' ');
}

void script_address_add(struct buffer *out, uint64_t address)
{
	char *text = memset(buffer_reserve(out, 16), ' ', 16);
	int at = 16;

	do
		text[--at] = "0123456789abcdef"[address & 15];
	while (address >>= 4);
	out->size += 16;
}

static void head_add(struct script_view *view, field_set fields, const struct perf_record *record,
		     const char *comm, size_t comm_width)
{
	struct buffer *out = view->out;

	if (fields & FIELD(COMM)) {
		text_add(out, comm, comm_width);
		buffer_add_char(out, ' ');
	}
	if (fields & FIELD(PID) && fields & FIELD(TID)) {
		buffer_printf(out, "%5d/%-5d ", (int)record->pid, (int)record->tid);
	} else if (fields & (FIELD(PID) | FIELD(TID))) {
		number_add(out, (int)(fields & FIELD(PID) ? record->pid : record->tid), 5, ' ');
		buffer_add_char(out, ' ');
	}
	if (fields & FIELD(CPU))
		buffer_printf(out, "[%03d] ", (int)record->cpu);
	if (fields & FIELD(TIME)) {
		int64_t fraction = (int64_t)(record->time % (1000 * MILLISECOND));
		bool fine = view->style.nanoseconds;
		number_add(out, (int64_t)(record->time / (1000 * MILLISECOND)), 5, ' ');
		buffer_add_char(out, '.');
		number_add(out, fine ? fraction : fraction / 1000, fine ? 9 : 6, '0');
		buffer_add_string(out, ": ");
	}
}

struct levels script_levels(const struct script_view *view, field_set fields, struct stack stack)
{
	enum level_detail detail = fields & LINE_FIELDS ? LEVELS_WITH_LINES : LEVELS_BARE;

	return (struct levels){ view->places, stack,
				view->style.inlines ? LEVELS_WITH_INLINES : detail };
}

/* perf shows a frame that it unwound at the call, and not after it. */
static bool level_steps_back(const struct level *level)
{
	return level->frame.unwound && level->frame.place->is_return;
}

void script_symbol_add(struct script_view *view, struct level level, bool with_offset)
{
	const struct place *place = level.frame.place;

	text_add(view->out, level_name(view->places, &level) ?: "[unknown]", 0);
	if (with_offset && place_function(view->places, place)) {
		uint64_t displacement = place_displacement(place) - level_steps_back(&level);
		buffer_add_char(view->out, '+');
		text_add_hex(view->out, displacement);
	}
}

void script_module_add(struct buffer *out, const struct place *place)
{
	buffer_add_char(out, '(');
	text_add(out, place->module ? place->module->path : "[unknown]", 0);
	buffer_add_char(out, ')');
}

static void level_add(struct script_view *view, field_set fields, struct level level)
{
	struct buffer *out = view->out;
	const struct place *place = level.frame.place;
	const struct module *module = place->module;

	if (fields & FIELD(SYM)) {
		buffer_add_char(out, ' ');
		script_symbol_add(view, level, fields & FIELD(SYMOFF));
	}
	if (fields & FIELD(DSO) && !level.is_inlined) {
		buffer_add_char(out, ' ');
		script_module_add(out, place);
	}
	if (fields & FIELD(SRCLINE) && module) {
		bool known = level.source && level.source->file;
		buffer_add_string(out, "\n  ");
		text_add(out, known ? basename(level.source->file) : module->name, 0);
		if (known)
			buffer_printf(out, ":%u", level.source->line);
		else
			buffer_printf(out, "[%" PRIx64 "]",
				      place->offset - level_steps_back(&level));
	}
	if (level.is_inlined)
		buffer_add_string(out, " (inlined)");
}

static void code_add(struct script_view *view, const struct place *place,
		     const struct inlined *source)
{
	const char *text = source_text(view->texts, place, source);

	if (!text)
		return;
	buffer_printf(view->out, "|%-8u ", source->line);
	text_add_source(view->out, bytes_of(text));
	buffer_add_char(view->out, '\n');
}

/* The mark of a cut has the form of a frame, so that it becomes the root of a flame graph. */
static void stack_add(struct script_view *view, field_set fields, struct stack stack)
{
	struct levels levels = script_levels(view, fields, stack);

	buffer_add_char(view->out, '\n');
	for (struct level level; levels_next(&levels, &level);) {
		buffer_add_char(view->out, '\t');
		script_address_add(view->out, level.frame.place->offset - level_steps_back(&level));
		level_add(view, fields, level);
		buffer_add_char(view->out, '\n');
		if (fields & FIELD(SRCCODE))
			code_add(view, level.frame.place, level.source);
	}
	if (!stack.cut)
		return;
	buffer_add_char(view->out, '\t');
	script_address_add(view->out, CUT_MARK + stack.cut);
	buffer_printf(view->out, "%s%s\n", fields & FIELD(SYM) ? " [cut]" : "",
		      fields & FIELD(DSO) ? " ([unknown])" : "");
}

static struct level leaf_level(struct script_view *view, field_set fields, struct frame leaf)
{
	struct level level = { leaf };

	if (fields & FIELD(SRCLINE) && !place_source(view->places, leaf.place, &level.source))
		level.source = NULL;
	return level;
}

static void leaf_add(struct script_view *view, field_set fields, struct frame leaf)
{
	buffer_add_char(view->out, ' ');
	script_address_add(view->out, leaf.address);
	level_add(view, fields, leaf_level(view, fields, leaf));
}

static void registers_add(struct script_view *view, const struct sample_registers *registers)
{
	uint64_t mask = registers->mask;
	char space[8];

	if (registers->abi)
		buffer_printf(view->out, " ABI:%" PRIu64 " ", registers->abi);
	for (size_t i = 0; i < registers->values.count; i++, mask &= mask - 1)
		buffer_printf(view->out, "%5s:0x%" PRIx64 " ",
			      register_name(view->arch, __builtin_ctzll(mask), space),
			      registers->values.items[i]);
}

bool script_payload(struct script_view *view, const struct perf_record *record)
{
	if (!view->tracepoints || record->event->attr.type != PERF_TYPE_TRACEPOINT)
		return false;
	view->scratch.size = 0;
	tracepoint_print(view->tracepoints, record->event->attr.config, record->sample.raw,
			 &view->scratch);
	return true;
}

static void place_add(struct script_view *view, field_set fields,
		      const struct script_sample *sample)
{
	if (fields & FIELD(IP) && sample->stack.count)
		stack_add(view, fields, sample->stack);
	else if (fields & FIELD(IP))
		leaf_add(view, fields, sample->leaf);
}

/* The source line comes last, since it breaks the line. */
static void branch_add(struct script_view *view, field_set fields,
		       const struct script_sample *sample)
{
	const struct perf_record *record = sample->record;
	field_set unbroken = fields & ~FIELD(SRCLINE);

	if (fields & FIELD(CALLINDENT))
		script_call_text(view, fields, sample);
	place_add(view, sample->stack.count ? fields : unbroken, sample);
	if (fields & FIELD(ADDR)) {
		buffer_add_string(view->out, " =>");
		leaf_add(view, unbroken, script_frame(view, record, record->sample.address));
	}
	if (fields & FIELD(IP) && fields & FIELD(SRCLINE) && !sample->stack.count)
		level_add(view, FIELD(SRCLINE), leaf_level(view, fields, sample->leaf));
}

static void event_add(struct script_view *view, field_set fields,
		      const struct script_sample *sample)
{
	const struct perf_record *record = sample->record;

	if (fields & FIELD(TRACE) && script_payload(view, record))
		escape_message(view->out, buffer_bytes(&view->scratch));
	if (fields & FIELD(ADDR))
		script_address_add(view->out, record->sample.address);
	script_access_text(view, fields, record);
	place_add(view, fields, sample);
	if (fields & FIELD(IREGS))
		registers_add(view, &record->sample.interrupt_registers);
	if (fields & FIELD(UREGS))
		registers_add(view, &record->sample.user_registers);
}

void script_sample(struct script_view *view, const struct script_sample *sample)
{
	const struct perf_record *record = sample->record;
	field_set fields = script_fields(view, record->event);
	bool shows_stack = sample->stack.count && fields & FIELD(IP);
	struct buffer *out = view->out;

	head_add(view, fields, record, sample->comm, shows_stack ? 0 : 16);
	if (fields & FIELD(PERIOD)) {
		size_t start = out->size;
		buffer_add_unsigned(out, record->sample.period);
		text_align_right(out, start, 10, ' ');
		buffer_add_char(out, ' ');
	}
	if (fields & FIELD(EVENT)) {
		text_add(out, record->event->name, view->event_width);
		buffer_add_string(out, ": ");
	}
	if (fields & FIELD(FLAGS))
		script_flags_text(out, sample->traced);
	(attr_is_each_branch(&record->event->attr) ? branch_add : event_add)(view, fields, sample);
	if (fields & BRANCH_FIELDS)
		script_branches_text(view, fields, record);
	if (fields & INSTRUCTION_FIELDS)
		script_instruction_text(view, fields, sample);
	script_pages_text(out, fields, &record->sample);
	buffer_add_char(out, '\n');

	const struct inlined *source;
	if (fields & FIELD(SRCCODE) && !shows_stack &&
	    place_source(view->places, sample->leaf.place, &source))
		code_add(view, sample->leaf.place, source);
}

void script_record(struct script_view *view, const struct perf_record *record, const char *comm)
{
	const struct perf_event_attr *attr = record->event ? &record->event->attr : NULL;
	struct perf_record head = *record;

	if (attr && attr->sample_id_all) {
		head.pid = record->running.pid;
		head.tid = record->running.tid;
	}
	if (attr)
		head_add(view, script_fields(view, record->event), &head, comm,
			 attr->sample_type & PERF_SAMPLE_CALLCHAIN ? 0 : 16);
	record_text(view->out, record);
	buffer_add_char(view->out, '\n');
}
