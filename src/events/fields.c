#include "events/fields.h"

#include <ctype.h>
#include <limits.h>

#include "base/cursor.h"

static unsigned long number_after(const char *line, const char *key)
{
	const char *found = strstr(line, key);

	return found ? strtoul(found + strlen(key), NULL, 10) : ULONG_MAX;
}

/* `count` is what stood between the brackets, and `type` what stood before the name. */
static uint8_t element_size(const struct payload_field *field, const char *type,
			    unsigned long count)
{
	static const struct {
		const char *word;
		uint8_t size;
	} words[] = { { "u64", 8 },   { "s64", 8 }, { "long long", 8 }, { "u32", 4 },  { "s32", 4 },
		      { " int[", 4 }, { "u16", 2 }, { "s16", 2 },	{ "short", 2 } };
	unsigned long size = count && !field->is_dynamic ? field->size / count : 0;

	if (size)
		return size * count == field->size && size <= 8 ? size : 1;
	for (size_t i = 0; i < COUNT_OF(words); i++)
		if (strstr(type, words[i].word))
			return words[i].size;
	return 1;
}

/* The line reads "field:char comm[16]; offset:8; size:16; signed:0;". */
static void field_add(field_list *fields, char *line)
{
	unsigned long offset = number_after(line, "offset:"), size = number_after(line, "size:");
	bool is_signed = number_after(line, "signed:") == 1;
	char *type = strchr(line, ':') + 1, *end = strchrnul(type, ';');
	bool is_array = memchr(type, '[', end - type);

	if (end[-1] == ']' && is_array)
		end = memrchr(type, '[', end - type);
	char *name = end;
	while (isalnum((uint8_t)name[-1]) || name[-1] == '_')
		name--;
	if (name == end || offset > UINT16_MAX || size > UINT16_MAX)
		return;

	struct payload_field *field = VECTOR_ADD(fields);
	*field = (struct payload_field){ string_format("%.*s", (int)(end - name), name), offset,
					 size, is_signed };
	unsigned long count = *end == '[' ? strtoul(end + 1, NULL, 10) : 0;
	*name = '\0';
	field->is_relative = strstr(type, "__rel_loc");
	field->is_dynamic = field->is_relative || strstr(type, "__data_loc");
	field->is_array = is_array || field->is_dynamic || !size || size > 8;
	field->is_text = field->is_array && strstr(type, "char") && !strchr(type, '*') &&
			 !strstr(type, "unsigned");
	field->is_cpu_mask = strstr(type, "cpumask_t");
	field->is_pointer = strchr(type, '*');
	field->is_address = field->is_pointer || (strstr(type, "long") && !is_signed);
	field->is_device = !strcmp(type, "dev_t ");
	field->element_size = element_size(field, type, count);
}

field_list fields_read(const char *format)
{
	field_list fields = { 0 };

	for (const char *next = format; (next = strstr(next, "\n\tfield"));) {
		const char *start = next + 1;
		next = strchrnul(start, '\n');
		AUTO_FREE char *line = string_format("%.*s", (int)(next - start), start);
		if (strchr(line, ':'))
			field_add(&fields, line);
	}
	return fields;
}

const struct payload_field *field_list_find(const field_list *fields, const char *name)
{
	VECTOR_EACH(field, fields)
		if (!strcmp(field->name, name))
			return field;
	return NULL;
}

void field_list_cleanup(field_list *fields)
{
	VECTOR_EACH(field, fields)
		free(field->name);
	free(fields->items);
}

bool field_locate(const struct payload_field *field, struct bytes raw, struct bytes *ret)
{
	struct cursor cursor = { raw };

	cursor_bytes(&cursor, field->offset);
	if (!field->is_dynamic) {
		*ret = cursor_bytes(&cursor, field->size ?: cursor.rest.size);
		return !cursor.overrun;
	}

	uint32_t place = cursor_u32(&cursor);
	if (!field->is_relative)
		cursor.rest = raw;
	cursor_bytes(&cursor, place & UINT16_MAX);
	*ret = cursor_bytes(&cursor, place >> 16);
	return !cursor.overrun;
}

void field_print(const struct payload_field *field, struct bytes value, struct buffer *out)
{
	uint64_t number = 0;

	if (field->is_text) {
		if (value.size)
			buffer_add(out, value.data, strnlen((const char *)value.data, value.size));
		return;
	}
	if (field->is_array) {
		buffer_add_string(out, "ARRAY[");
		for (size_t i = 0; i < value.size; i++)
			buffer_printf(out, "%s%02x", i ? ", " : "", value.data[i]);
		buffer_add_char(out, ']');
		return;
	}

	unsigned spare_bits = 64 - 8 * value.size;
	memcpy(&number, value.data, value.size);
	if (field->is_address)
		buffer_printf(out, "0x%llx", (unsigned long long)number);
	else if (field->is_signed)
		buffer_add_signed(out, (int64_t)(number << spare_bits) >> spare_bits);
	else
		buffer_add_unsigned(out, number);
}
