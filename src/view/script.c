#include "view/script.h"

#include <inttypes.h>

#include "base/escape.h"
#include "stack/registers.h"
#include "view/record_dump.h"

#define BIT(field) (1U << FIELD_##field)
#define LINE_FIELDS (BIT(SRCLINE) | BIT(SRCCODE))
#define PLACE_FIELDS (BIT(IP) | BIT(SYM) | BIT(SYMOFF) | BIT(DSO))

const char *const script_field_names[FIELD_COUNT] = {
	"comm", "pid", "tid",	 "cpu", "time",	   "period", "event", "trace",	 "addr",
	"ip",	"sym", "symoff", "dso", "srcline", "iregs",  "uregs", "srccode",
};

static const struct {
	unsigned fields;
	uint64_t sample_type;
	const char *option; /* of record's, that gives it */
} sources[] = {
	{ BIT(CPU), PERF_SAMPLE_CPU, "--sample-cpu" },
	{ BIT(TIME), PERF_SAMPLE_TIME, "-T" },
	{ BIT(ADDR), PERF_SAMPLE_ADDR, "-d" },
	{ BIT(IREGS), PERF_SAMPLE_REGS_INTR, "--intr-regs" },
	{ BIT(UREGS), PERF_SAMPLE_REGS_USER, "--user-regs" },
};

static struct field_choice choice_of(const struct script_view *view,
				     const struct perf_event_attr *attr)
{
	return view->style.fields[attr->type < PERF_TYPE_MAX ? attr->type : PERF_TYPE_RAW];
}

unsigned script_fields(const struct script_view *view, const struct perf_event_attr *attr)
{
	unsigned fields = BIT(COMM) | BIT(TID) | BIT(CPU) | BIT(TIME) | BIT(EVENT);

	if (attr->type != PERF_TYPE_TRACEPOINT)
		fields |= BIT(PERIOD) | PLACE_FIELDS;
	else
		fields |=
			BIT(TRACE) | (attr->sample_type & PERF_SAMPLE_CALLCHAIN ? PLACE_FIELDS : 0);
	if (view->style.json)
		fields |= BIT(PID) | BIT(PERIOD) | PLACE_FIELDS | BIT(ADDR);
	fields = (fields & ~choice_of(view, attr).removed) | choice_of(view, attr).added;
	for (size_t i = 0; i < COUNT_OF(sources); i++)
		if (!(attr->sample_type & sources[i].sample_type))
			fields &= ~sources[i].fields;
	return fields;
}

struct error *script_view_start(struct script_view *view)
{
	unsigned had = 0, asked = 0;

	VECTOR_EACH(event, view->events) {
		view->event_width = MAX(view->event_width, strlen((*event)->name));
		asked |= choice_of(view, &(*event)->attr).added;
		had |= script_fields(view, &(*event)->attr);
	}
	for (size_t i = 0; i < COUNT_OF(sources); i++)
		if (asked & ~had & sources[i].fields)
			return error_hint(
				error_new("the samples have no %s field",
					  script_field_names[__builtin_ctz(sources[i].fields)]),
				"record with %s", sources[i].option);
	return NULL;
}

void script_view_cleanup(struct script_view *view)
{
	buffer_cleanup(&view->scratch);
}

/* Moves what was added since `start` to the right, to fill `width`. */
static void right_align(struct buffer *out, size_t start, size_t width, char fill)
{
	size_t length = out->size - start;

	if (length >= width)
		return;
	buffer_reserve(out, width - length);
	memmove(out->data + start + width - length, out->data + start, length);
	memset(out->data + start, fill, width - length);
	out->size = start + width;
}

static void number_add(struct buffer *out, int64_t number, size_t width, char fill)
{
	size_t start = out->size;

	buffer_add_signed(out, number);
	right_align(out, start, width, fill);
}

static void text_add(struct buffer *out, const char *text, size_t width)
{
	size_t start = out->size;

	escape_message(out, bytes_of(text));
	right_align(out, start, width, ' ');
}

static void address_add(struct buffer *out, uint64_t address)
{
	char *text = memset(buffer_reserve(out, 16), ' ', 16);
	int at = 16;

	do
		text[--at] = "0123456789abcdef"[address & 15];
	while (address >>= 4);
	out->size += 16;
}

static void head_add(struct script_view *view, unsigned fields, const struct perf_record *record,
		     const char *comm, size_t comm_width)
{
	struct buffer *out = view->out;

	if (fields & BIT(COMM)) {
		text_add(out, comm, comm_width);
		buffer_add_char(out, ' ');
	}
	if (fields & BIT(PID) && fields & BIT(TID)) {
		buffer_printf(out, "%5d/%-5d ", (int)record->pid, (int)record->tid);
	} else if (fields & (BIT(PID) | BIT(TID))) {
		number_add(out, (int)(fields & BIT(PID) ? record->pid : record->tid), 5, ' ');
		buffer_add_char(out, ' ');
	}
	if (fields & BIT(CPU))
		buffer_printf(out, "[%03d] ", (int)record->cpu);
	if (fields & BIT(TIME)) {
		int64_t fraction = (int64_t)(record->time % (1000 * MILLISECOND));
		bool fine = view->style.nanoseconds;
		number_add(out, (int64_t)(record->time / (1000 * MILLISECOND)), 5, ' ');
		buffer_add_char(out, '.');
		number_add(out, fine ? fraction : fraction / 1000, fine ? 9 : 6, '0');
		buffer_add_string(out, ": ");
	}
}

struct levels script_levels(const struct script_view *view, unsigned fields, struct stack stack)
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

static void level_add(struct script_view *view, unsigned fields, struct level level)
{
	struct buffer *out = view->out;
	const struct place *place = level.frame.place;
	const struct module *module = place->module;

	if (fields & BIT(SYM)) {
		buffer_add_char(out, ' ');
		text_add(out, level_name(view->places, &level) ?: "[unknown]", 0);
		if (fields & BIT(SYMOFF) && place_function(view->places, place)) {
			uint64_t displacement =
				place_displacement(place) - level_steps_back(&level);
			buffer_add_string(out, displacement ? "+" : "+0x");
			buffer_add_hex(out, displacement);
		}
	}
	if (fields & BIT(DSO) && !level.is_inlined) {
		buffer_add_string(out, " (");
		text_add(out, module ? module->path : "[unknown]", 0);
		buffer_add_char(out, ')');
	}
	if (fields & BIT(SRCLINE) && module) {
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
	for (size_t length; *text; text += length) {
		length = strcspn(text, "\t");
		escape_message(view->out, (struct bytes){ (const uint8_t *)text, length });
		if (text[length])
			buffer_add_char(view->out, text[length++]);
	}
	buffer_add_char(view->out, '\n');
}

/* The mark of a cut has the form of a frame, so that it becomes the root of a flame graph. */
static void stack_add(struct script_view *view, unsigned fields, struct stack stack)
{
	struct levels levels = script_levels(view, fields, stack);

	buffer_add_char(view->out, '\n');
	for (struct level level; levels_next(&levels, &level);) {
		buffer_add_char(view->out, '\t');
		address_add(view->out, level.frame.place->offset - level_steps_back(&level));
		level_add(view, fields, level);
		buffer_add_char(view->out, '\n');
		if (fields & BIT(SRCCODE))
			code_add(view, level.frame.place, level.source);
	}
	if (!stack.cut)
		return;
	buffer_add_char(view->out, '\t');
	address_add(view->out, CUT_MARK + stack.cut);
	buffer_printf(view->out, "%s%s\n", fields & BIT(SYM) ? " [cut]" : "",
		      fields & BIT(DSO) ? " ([unknown])" : "");
}

static void leaf_add(struct script_view *view, unsigned fields, struct frame leaf)
{
	struct level level = { leaf };

	if (fields & BIT(SRCLINE) && !place_source(view->places, leaf.place, &level.source))
		level.source = NULL;
	buffer_add_char(view->out, ' ');
	address_add(view->out, leaf.address);
	level_add(view, fields, level);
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

void script_sample(struct script_view *view, const struct perf_record *record, const char *comm,
		   struct frame leaf, struct stack stack)
{
	unsigned fields = script_fields(view, &record->event->attr);
	struct buffer *out = view->out;

	head_add(view, fields, record, comm, stack.count && fields & BIT(IP) ? 0 : 16);
	if (fields & BIT(PERIOD)) {
		size_t start = out->size;
		buffer_add_unsigned(out, record->sample.period);
		right_align(out, start, 10, ' ');
		buffer_add_char(out, ' ');
	}
	if (fields & BIT(EVENT)) {
		text_add(out, record->event->name, view->event_width);
		buffer_add_string(out, ": ");
	}
	if (fields & BIT(TRACE) && script_payload(view, record))
		escape_message(out, buffer_bytes(&view->scratch));
	if (fields & BIT(ADDR))
		address_add(out, record->sample.address);
	if (fields & BIT(IP) && stack.count)
		stack_add(view, fields, stack);
	else if (fields & BIT(IP))
		leaf_add(view, fields, leaf);
	if (fields & BIT(IREGS))
		registers_add(view, &record->sample.interrupt_registers);
	if (fields & BIT(UREGS))
		registers_add(view, &record->sample.user_registers);
	buffer_add_char(out, '\n');

	const struct inlined *source;
	if (fields & BIT(SRCCODE) && !(fields & BIT(IP) && stack.count) &&
	    place_source(view->places, leaf.place, &source))
		code_add(view, leaf.place, source);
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
		head_add(view, script_fields(view, attr), &head, comm,
			 attr->sample_type & PERF_SAMPLE_CALLCHAIN ? 0 : 16);
	record_text(view->out, record);
	buffer_add_char(view->out, '\n');
}
