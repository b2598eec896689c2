#include "events/tracepoint.h"

#include <inttypes.h>
#include <limits.h>

#include "abi/tracing_data.h"
#include "events/fields.h"
#include "events/printer.h"

struct format {
	char *name;
	char *text;
	field_list fields;
	struct manner *manners; /* or NULL, until they are wanted */
	size_t common_count;	/* of the first fields, which every tracepoint has */
	enum {
		UNTRIED,
		PRINTABLE,
		UNPRINTABLE
	} state;
};

struct tracepoints {
	struct map formats; /* by id */
	struct map strings; /* by address */
	kernel_namer *namer;
	void *context;
	struct printer *printer;
	struct buffer scratch;
};

/* It starts "name: sched_switch\nID: 316\n". */
static void format_add(struct tracepoints *tracepoints, const struct stored_format *stored)
{
	AUTO_FREE char *text = string_format("%.*s", (int)MIN(stored->text.size, INT_MAX),
					     (const char *)stored->text.data);
	const char *end = strchrnul(text, '\n');

	if (strncmp(text, "name: ", 6) != 0 || strncmp(end, "\nID: ", 5) != 0)
		return;
	uint64_t id = strtoull(end + 5, NULL, 10);
	if (map_get(&tracepoints->formats, id))
		return;

	struct format *format = NEW(struct format);
	format->name = string_format("%.*s:%.*s", NAME_MAX, stored->system, (int)(end - text - 6),
				     text + 6);
	format->fields = fields_read(text);
	format->text = TAKE(text);
	while (format->common_count < format->fields.count &&
	       !strncmp(format->fields.items[format->common_count].name, "common_", 7))
		format->common_count++;
	map_put(&tracepoints->formats, id, format);
}

/* Each line reads: 0xffffffff81e0a2c8 : "Start context switch" */
static void strings_add(struct tracepoints *tracepoints, struct bytes strings)
{
	AUTO_FREE char *text = string_format("%.*s", (int)MIN(strings.size, INT_MAX),
					     strings.size ? (const char *)strings.data : "");
	char *rest, *end;

	for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
		uint64_t address = strtoull(line, &end, 16);
		if (!strncmp(end, " : \"", 4) && end[4])
			free(map_put(&tracepoints->strings, address,
				     string_format("%.*s", (int)strlen(end + 4) - 1, end + 4)));
	}
}

struct error *tracepoints_read(struct bytes tracing_data, struct tracepoints **ret)
{
	AUTO(tracing_data) struct tracing_data data = { 0 };

	TRY(tracing_data_read(tracing_data, &data));
	*ret = NEW(struct tracepoints);
	strings_add(*ret, data.strings);
	(*ret)->printer = printer_new(data.long_size, &(*ret)->strings);
	VECTOR_EACH(stored, &data.formats)
		format_add(*ret, stored);
	return NULL;
}

void tracepoints_free(struct tracepoints *tracepoints)
{
	MAP_EACH(entry, &tracepoints->formats) {
		AUTO_FREE struct format *format = entry->value;
		free(format->name);
		free(format->text);
		manners_free(format->manners, format->fields.count);
		field_list_cleanup(&format->fields);
	}
	map_free_values(&tracepoints->strings);
	map_cleanup(&tracepoints->formats);
	printer_cleanup(&tracepoints->printer);
	buffer_cleanup(&tracepoints->scratch);
	free(tracepoints);
}

void tracepoints_name_with(struct tracepoints *tracepoints, kernel_namer *namer, void *context)
{
	tracepoints->namer = namer;
	tracepoints->context = context;
	printer_name_with(tracepoints->printer, namer, context);
}

const char *tracepoints_function(const struct tracepoints *tracepoints, uint64_t address,
				 uint64_t *ret_start)
{
	return tracepoints->namer ? tracepoints->namer(tracepoints->context, address, ret_start)
				  : NULL;
}

const char *tracepoints_string(const struct tracepoints *tracepoints, uint64_t address)
{
	return map_get(&tracepoints->strings, address);
}

bool tracepoint_layout(struct tracepoints *tracepoints, uint64_t id, struct tracepoint_layout *ret)
{
	struct format *format = map_get(&tracepoints->formats, id);

	if (!format)
		return false;
	format->manners = format->manners ?: manners_read(format->text, &format->fields);
	*ret = (struct tracepoint_layout){ format->name, &format->fields, format->manners };
	return true;
}

const char *tracepoint_name(const struct tracepoints *tracepoints, uint64_t id)
{
	const struct format *format = map_get(&tracepoints->formats, id);

	return format ? format->name : NULL;
}

bool tracepoint_field(struct tracepoints *tracepoints, uint64_t id, size_t index,
		      struct tracepoint_field *ret)
{
	const struct format *format = map_get(&tracepoints->formats, id);

	if (!format || index >= format->fields.count - format->common_count)
		return false;

	const struct payload_field *field = &format->fields.items[format->common_count + index];
	*ret = (struct tracepoint_field){ field->name, field->size, field->is_text };
	return true;
}

static const struct payload_field *field_named(const struct format *format, const char *name)
{
	return format ? field_list_find(&format->fields, name) : NULL;
}

static bool is_all_zero(struct bytes bytes)
{
	while (bytes.size && !bytes.data[bytes.size - 1])
		bytes.size--;
	return !bytes.size;
}

/* For a mask with no CPU in it, libtraceevent prints memory that it never wrote. */
static bool payload_fits(const struct format *format, struct bytes raw)
{
	struct bytes value;

	VECTOR_EACH(field, &format->fields)
		if (!field_locate(field, raw, &value) || (field->is_cpu_mask && is_all_zero(value)))
			return false;
	return true;
}

/* Returns false if the format string cannot be followed for this payload. */
static bool string_follow(struct tracepoints *tracepoints, struct format *format, uint64_t id,
			  struct bytes raw, struct buffer *out)
{
	if (format->state == UNTRIED)
		format->state = printer_add(tracepoints->printer, id, format->text) ? PRINTABLE
										    : UNPRINTABLE;
	return format->state == PRINTABLE && payload_fits(format, raw) &&
	       printer_print(tracepoints->printer, id, raw, out);
}

static void value_print(const struct payload_field *field, struct bytes raw, struct buffer *out)
{
	struct bytes value;

	if (field_locate(field, raw, &value))
		field_print(field, value, out);
	else
		buffer_add_string(out, "[damaged]");
}

void tracepoint_print(struct tracepoints *tracepoints, uint64_t id, struct bytes raw,
		      struct buffer *out)
{
	enum {
		LONGEST_TEXT = 1 << 20 /* which only fields that overlap can reach */
	};
	struct format *format = map_get(&tracepoints->formats, id);
	size_t start = out->size;

	if (!format) {
		buffer_printf(out, "[no format for tracepoint %" PRIu64 "]", id);
		return;
	}
	if (string_follow(tracepoints, format, id, raw, out))
		return;
	for (size_t i = format->common_count;
	     i < format->fields.count && out->size - start < LONGEST_TEXT; i++) {
		const struct payload_field *field = &format->fields.items[i];
		buffer_printf(out, "%s%s=", i > format->common_count ? " " : "", field->name);
		value_print(field, raw, out);
	}
}

/* What follows "name=" at the start of a word; or NULL. */
static const char *label_find(const char *text, const char *name)
{
	size_t length = strlen(name);

	for (const char *at = text; (at = strstr(at, name)); at += length)
		if ((at == text || at[-1] == ' ' || at[-1] == '"') && at[length] == '=')
			return at + length + 1;
	return NULL;
}

/* A number that the format string turns into something else, such as prev_state=S. */
static bool labelled_print(struct tracepoints *tracepoints, struct format *format, uint64_t id,
			   struct bytes raw, const char *name, struct buffer *out)
{
	const char *conversion = label_find(format->text, name);
	struct buffer *text = &tracepoints->scratch;

	text->size = 0;
	if (!conversion || !strncmp(conversion, "%d ", 3) || !strncmp(conversion, "%d\"", 3) ||
	    !string_follow(tracepoints, format, id, raw, text))
		return false;
	buffer_add_char(text, '\0');

	const char *value = label_find(text->data, name);
	if (value)
		buffer_add(out, value, strcspn(value, " "));
	return value;
}

bool tracepoint_field_print(struct tracepoints *tracepoints, uint64_t id, struct bytes raw,
			    const char *name, struct buffer *out)
{
	struct format *format = map_get(&tracepoints->formats, id);
	const struct payload_field *field = field_named(format, name);

	if (field && (field->is_text || !labelled_print(tracepoints, format, id, raw, name, out)))
		value_print(field, raw, out);
	return field;
}
