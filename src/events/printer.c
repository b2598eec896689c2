/*
 * libtraceevent crashes on damaged formats, and takes lengths, indexes and divisors from a payload
 * as they come. So each format is first tried in a child process, each such number is bounded by
 * rewriting its expression, and the payload is copied to where no bounded number reaches the end.
 */
#include "events/printer.h"

#include <errno.h>
#include <event-parse.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

enum {
	LONGEST_FORMAT = 1 << 16, /* several times the kernel's longest */
	/* A field's offset, a dynamic array's, and 65,535 elements of 8 bytes after them. */
	ROOM = 11 << 16,
};

/* An expression that was rewritten. The library frees its tree, so that is first put back. */
struct guard {
	struct tep_print_arg *place;
	struct tep_print_arg original, test, constant, step;
};

struct printer {
	struct tep_handle *library;
	struct trace_seq text;
	VECTOR(struct guard *) guards;
	kernel_namer *namer;
	void *context;
	uint8_t payload[ROOM]; /* zero between calls */
};

static struct tep_print_arg operation(const char *op, struct tep_print_arg *left,
				      struct tep_print_arg *right)
{
	return (struct tep_print_arg){ .type = TEP_PRINT_OP,
				       .op = { .op = (char *)op, .left = left, .right = right } };
}

/* Its `test` is "x OP constant". */
static struct guard *guard_new(struct printer *printer, struct tep_print_arg *x, const char *op,
			       const char *constant)
{
	struct guard *guard = NEW(struct guard);

	*guard = (struct guard){ x, *x, operation(op, &guard->original, &guard->constant) };
	guard->constant.type = TEP_PRINT_ATOM;
	guard->constant.atom.atom = (char *)constant;
	*VECTOR_ADD(&printer->guards) = guard;
	return guard;
}

/* Makes x into x & mask; or, with no mask, into x + (x == 0). */
static void guard_add(struct printer *printer, struct tep_print_arg *x, const char *mask)
{
	struct guard *guard = guard_new(printer, x, mask ? "&" : "==", mask ?: "0");

	*x = mask ? guard->test : operation("+", &guard->original, &guard->test);
	x->next = guard->original.next;
}

/* The library widens a field with zeroes, whatever its sign. So x loses its top bit twice. */
static void sign_extend(struct printer *printer, struct tep_event *event, struct tep_print_arg *x)
{
	bool is_element = x->type == TEP_PRINT_OP && x->op.op && *x->op.op == '[' && x->op.left;
	const struct tep_print_arg *named = is_element ? x->op.left : x;
	const struct tep_format_field *field =
		named->type == TEP_PRINT_FIELD ? tep_find_any_field(event, named->field.name)
					       : NULL;

	if (!field || !(field->flags & TEP_FIELD_IS_SIGNED) ||
	    is_element != !!(field->flags & TEP_FIELD_IS_ARRAY))
		return;

	unsigned size = is_element ? field->elementsize : (unsigned)field->size;
	if (size != 1 && size != 2)
		return;

	struct guard *guard = guard_new(printer, x, "&", size == 1 ? "0x80" : "0x8000");
	guard->step = operation("-", &guard->original, &guard->test);
	*x = operation("-", &guard->step, &guard->test);
	x->next = guard->original.next;
}

static const char *field_named(const struct tep_print_arg *x)
{
	if (x->type == TEP_PRINT_FIELD)
		return x->field.name;
	if (x->type == TEP_PRINT_STRING)
		return x->string.string;
	return x->type == TEP_PRINT_BITMASK ? x->bitmask.bitmask : NULL;
}

/* Returns false for what the library would show as 0: a field that the event lacks, or a ^. */
static bool expression_guard(struct printer *printer, struct tep_event *event,
			     struct tep_print_arg *x)
{
	struct tep_print_arg *parts[3] = { 0 }, *count = NULL, *divisor = NULL;

	if (field_named(x))
		return tep_find_any_field(event, field_named(x));
	if (x->type == TEP_PRINT_FLAGS) {
		parts[0] = x->flags.field;
	} else if (x->type == TEP_PRINT_SYMBOL) {
		parts[0] = x->symbol.field;
	} else if (x->type == TEP_PRINT_TYPE) {
		parts[0] = x->typecast.item;
	} else if (x->type == TEP_PRINT_HEX || x->type == TEP_PRINT_HEX_STR) {
		parts[0] = x->hex.field;
		parts[1] = count = x->hex.size;
	} else if (x->type == TEP_PRINT_INT_ARRAY) {
		parts[0] = x->int_array.field;
		parts[1] = count = x->int_array.count;
		parts[2] = x->int_array.el_size;
	} else if (x->type == TEP_PRINT_OP && x->op.op) {
		if (*x->op.op == '^')
			return false;
		parts[0] = x->op.left;
		parts[1] = x->op.right;
		count = *x->op.op == '[' ? x->op.right : NULL;
		divisor = *x->op.op == '/' || *x->op.op == '%' ? x->op.right : NULL;
	}
	for (size_t i = 0; i < COUNT_OF(parts); i++)
		if (parts[i] && !expression_guard(printer, event, parts[i]))
			return false;
	if (count || divisor)
		guard_add(printer, count ?: divisor, count ? "0xffff" : NULL);
	return true;
}

/* Bounds each width that is a *. Returns false if one that is written out is absurd. */
static bool widths_guard(struct printer *printer, const char *format, struct tep_print_arg *x)
{
	while (x && (format = strchr(format, '%'))) {
		if (*++format == '%') {
			format++;
			continue;
		}
		for (; *format && strchr("#-+ .*0123456789hlLzZ", *format); format++) {
			if (strspn(format, "0123456789") > 3)
				return false;
			if (*format == '*' && x) {
				guard_add(printer, x, "0xffff");
				x = x->next;
			}
		}
		x = x ? x->next : NULL;
	}
	return true;
}

static bool fields_are_bounded(const struct tep_format_field *field)
{
	for (; field; field = field->next)
		if ((unsigned)field->offset > UINT16_MAX || (unsigned)field->size > UINT16_MAX)
			return false;
	return true;
}

/* The library reads a & (b | c) as (a & b) | c. It leaves parentheses alone after a cast. */
static struct buffer parentheses_protect(const char *format)
{
	const char *at = strstr(format, "\nprint fmt:") ?: format;
	struct buffer text = { 0 };
	char quote = 0, previous = 0;

	buffer_add(&text, format, at - format);
	for (; *at; at++) {
		if (quote && *at == '\\' && at[1]) {
			buffer_add_char(&text, *at++);
		} else if (*at == quote) {
			quote = '\0';
		} else if (!quote && (*at == '"' || *at == '\'')) {
			quote = *at;
		} else if (!quote && *at == '(' && previous && strchr("+-*/%&|^~!<>=", previous)) {
			buffer_add_string(&text, "(u64)");
		}
		buffer_add_char(&text, *at);
		if (*at != ' ')
			previous = *at;
	}
	return text;
}

static bool format_parse(struct printer *printer, uint64_t id, const char *format)
{
	AUTO(buffer) struct buffer text = parentheses_protect(format);
	struct tep_event *event = NULL;

	/* In the system "ftrace", some events have a format string in their payload. */
	if (tep_parse_format(printer->library, &event, text.data, text.size, "any") || !event)
		return false;

	const struct tep_format_field *type = event->format.common_fields;
	if ((uint64_t)event->id != id || !type || strcmp(type->name, "common_type") != 0 ||
	    type->offset || type->size != sizeof(uint16_t) || !event->print_fmt.format ||
	    !fields_are_bounded(type) || !fields_are_bounded(event->format.fields))
		return false;
	for (struct tep_print_arg *x = event->print_fmt.args; x; x = x->next) {
		if (!expression_guard(printer, event, x))
			return false;
		sign_extend(printer, event, x);
	}
	return widths_guard(printer, event->print_fmt.format, event->print_fmt.args);
}

static _Noreturn void format_try(struct printer *printer, uint64_t id, const char *format,
				 int verdict)
{
	AUTO(buffer) struct buffer text = { 0 };
	uint32_t raw[64];

	/* As the place of a dynamic array, this is 8 bytes at offset 8. */
	for (size_t i = 0; i < COUNT_OF(raw); i++)
		raw[i] = 8 << 16 | 8;
	prctl(PR_SET_DUMPABLE, 0);
	setrlimit(RLIMIT_CPU, &(struct rlimit){ 1, 1 });
	close(STDERR_FILENO);
	printer->namer = NULL;
	_exit(!(format_parse(printer, id, format) &&
		printer_print(printer, id, (struct bytes){ (uint8_t *)raw, sizeof raw }, &text) &&
		write(verdict, "", 1) == 1));
}

static bool format_is_safe(struct printer *printer, uint64_t id, const char *format)
{
	int ends[2];
	char byte;

	if (pipe2(ends, O_CLOEXEC | O_NONBLOCK))
		return false;

	AUTO_CLOSE int reading = ends[0];
	AUTO_CLOSE int writing = ends[1];
	pid_t child = fork();
	if (!child)
		format_try(printer, id, format, writing);
	/* Its status would be lost where SIGCHLD is ignored. */
	while (child > 0 && waitpid(child, NULL, 0) < 0 && errno == EINTR)
		;
	return read(reading, &byte, 1) == 1;
}

bool printer_add(struct printer *printer, uint64_t id, const char *format)
{
	return id <= UINT16_MAX && strlen(format) <= LONGEST_FORMAT &&
	       format_is_safe(printer, id, format) && format_parse(printer, id, format);
}

bool printer_print(struct printer *printer, uint64_t id, struct bytes raw, struct buffer *out)
{
	struct tep_event *event = tep_find_event(printer->library, (int)id);
	size_t size = MIN(raw.size, UINT16_MAX);
	struct tep_record record = { .data = printer->payload, .size = (int)size };

	if (size < sizeof(uint32_t))
		return false;
	memcpy(printer->payload, raw.data, size);
	/* The library picks the format by this. */
	memcpy(printer->payload, &(uint16_t){ id }, sizeof(uint16_t));
	trace_seq_reset(&printer->text);
	tep_print_event(printer->library, &printer->text, &record, "%s", TEP_PRINT_INFO);
	memset(printer->payload, 0, size);

	/* It would remember that, and make one payload's text depend on those before it. */
	bool failed = event->flags & TEP_EVENT_FL_FAILED;
	event->flags &= INT_MAX;
	if (!failed)
		buffer_add(out, printer->text.buffer, printer->text.len);
	return !failed;
}

static char *function_find(void *context, unsigned long long *address, char **module)
{
	struct printer *printer = context;
	uint64_t start = *address;
	const char *name = printer->namer ? printer->namer(printer->context, start, &start) : NULL;

	*address = start;
	return (char *)name;
}

void printer_name_with(struct printer *printer, kernel_namer *namer, void *context)
{
	printer->namer = namer;
	printer->context = context;
}

static void strings_add(struct printer *printer, const struct map *strings)
{
	MAP_EACH(entry, strings) {
		AUTO_FREE char *quoted = string_format("\"%s\"", (const char *)entry->value);
		/* The library looks at a string's last three characters, however few it has. */
		if (strlen(quoted) > 3)
			tep_register_print_string(printer->library, quoted, entry->key);
	}
}

struct printer *printer_new(unsigned long_size, const struct map *strings)
{
	struct printer *printer = NEW(struct printer);

	tep_set_loglevel(TEP_LOG_NONE);
	printer->library = tep_alloc();
	trace_seq_init(&printer->text);
	if (!printer->library || !printer->text.buffer ||
	    tep_set_function_resolver(printer->library, function_find, printer))
		memory_exhausted();
	tep_set_long_size(printer->library, (int)long_size);
	strings_add(printer, strings);
	return printer;
}

void printer_free(struct printer *printer)
{
	while (printer->guards.count) {
		AUTO_FREE struct guard *guard = printer->guards.items[--printer->guards.count];
		*guard->place = guard->original;
	}
	free(printer->guards.items);
	trace_seq_destroy(&printer->text);
	tep_free(printer->library);
	free(printer);
}
