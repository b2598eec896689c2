#include "python/code.h"

#include "base/cursor.h"

/* How an entry of the table of locations gives its line. Those below have the line before. */
enum form {
	FORM_ONE_LINE = 10, /* to 12: it is 0, 1 or 2 further on */
	FORM_NO_COLUMNS = 13,
	FORM_LONG,
	FORM_NONE,
};

#define ENTRY_START 0x80

static void character_add(struct buffer *out, uint32_t character)
{
	/* This is how Python holds a byte of a path that it could not decode. */
	if (character - 0xdc80 < 0x80) {
		buffer_add_char(out, (char)character);
		return;
	}
	if (!character || character > 0x10ffff)
		character = 0xfffd;

	unsigned more = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
	buffer_add_char(out, (char)((more ? 0xff80 >> more : 0) | character >> 6 * more));
	while (more--)
		buffer_add_char(out, (char)(0x80 | (character >> 6 * more & 0x3f)));
}

static char *text_decode(struct python_text text, const uint8_t *bytes)
{
	struct buffer out = { 0 };
	size_t width = MIN(MAX(text.width, 1), sizeof(uint32_t));

	for (size_t at = 0; at + width <= text.size; at += width) {
		uint32_t character = 0;
		memcpy(&character, bytes + at, width);
		character_add(&out, character);
	}
	buffer_add_string(&out, text.is_cut ? "..." : "");
	buffer_add_char(&out, '\0');
	return out.data;
}

struct code_object *code_object_new(const struct python_code_record *record)
{
	struct code_object *code = NEW(struct code_object);
	const uint8_t *file = record->bytes + record->name.size;

	*code = (struct code_object){ text_decode(record->name, record->bytes),
				      text_decode(record->file, file), record->bytecode,
				      record->bytecode_size, record->first_line };
	buffer_add(&code->lines, file + record->file.size, record->lines_size);
	return code;
}

void code_object_free(struct code_object *code)
{
	free(code->name);
	free(code->file);
	buffer_cleanup(&code->lines);
	map_free_values(&code->frames);
	free(code);
}

/* Six bits a byte, lowest first, and the sign in the lowest of all. */
static uint32_t delta_read(struct cursor *cursor)
{
	uint32_t value = 0;
	uint8_t byte = 0x40;

	for (unsigned shift = 0; byte & 0x40 && shift < 32; shift += 6) {
		byte = CURSOR_READ(cursor, uint8_t);
		value |= (uint32_t)(byte & 0x3f) << shift;
	}
	return value & 1 ? -(value >> 1) : value >> 1;
}

/* 0 for an instruction that has no line, as some that the compiler adds do not. */
static uint32_t code_object_line(const struct code_object *code, uint64_t instruction)
{
	struct cursor cursor = { buffer_bytes(&code->lines) };
	uint32_t line = code->first_line;

	if (instruction < code->bytecode)
		return line;
	for (uint64_t end = code->bytecode; cursor.rest.size;) {
		uint8_t byte = CURSOR_READ(&cursor, uint8_t);
		if (!(byte & ENTRY_START)) /* columns */
			continue;

		enum form form = byte >> 3 & 0xf;
		if (form == FORM_NO_COLUMNS || form == FORM_LONG)
			line += delta_read(&cursor);
		else if (form >= FORM_ONE_LINE && form != FORM_NONE)
			line += form - FORM_ONE_LINE;
		end += ((byte & 7) + 1) * PYTHON_UNIT_BYTES;
		if (instruction < end)
			return form == FORM_NONE || cursor.overrun ? 0 : line;
	}
	return 0;
}

uint64_t code_object_frame(struct code_object *code, uint64_t instruction,
			   struct virtual_names *names)
{
	uint64_t *address = map_get(&code->frames, instruction);

	if (!address) {
		struct virtual_frame frame = { VIRTUAL_PYTHON, code->name, code->file,
					       code_object_line(code, instruction) };
		map_put(&code->frames, instruction, address = NEW(uint64_t));
		*address = virtual_names_address(names, &frame);
	}
	return *address;
}
