#include "binary/source_lines.h"

#include <dwarf.h>

#include "base/cursor.h"
#include "binary/source_spans.h"

struct row {
	uint64_t address;
	uint32_t file, line;
};

struct entry {
	const char *name; /* or NULL */
	uint64_t folder;
	char *path; /* NULL until it is asked for */
};

typedef VECTOR(struct entry) entry_list;

struct lines {
	entry_list folders, files; /* folder 0 is the compiler's own */
	VECTOR(struct row) rows;
	id_list ends;	     /* of each sequence, in the rows; the next one starts there */
	span_list sequences; /* numbered as their ends are */
};

struct header {
	const struct line_sections *sections;
	unsigned version, offset_size;
	uint8_t instruction_size, line_range, opcode_base;
	int8_t line_base;
	struct bytes operand_counts;
};

static uint8_t byte_read(struct cursor *cursor)
{
	return CURSOR_READ(cursor, uint8_t);
}

static uint64_t fixed_read(struct cursor *cursor, uint64_t size)
{
	struct bytes bytes = cursor_bytes(cursor, size);
	uint64_t number = 0;

	if (bytes.size)
		memcpy(&number, bytes.data, MIN(bytes.size, sizeof number));
	return number;
}

static uint64_t leb_read(struct cursor *cursor, bool is_signed)
{
	uint64_t number = 0, weight = 1;
	uint8_t byte;

	do {
		byte = byte_read(cursor);
		number += (byte & 0x7f) * weight;
		weight <<= 7;
	} while (byte & 0x80);
	return is_signed && byte & 0x40 ? number - weight : number;
}

static const char *string_at(struct bytes section, uint64_t offset)
{
	struct cursor cursor = { section };

	cursor_bytes(&cursor, offset);
	const char *text = cursor_string(&cursor);
	return cursor.overrun ? NULL : text;
}

/* Returns a number, or sets *ret_text. An unknown form has no size, and so ends the cursor. */
static uint64_t form_read(struct cursor *cursor, const struct header *header, uint64_t form,
			  const char **ret_text)
{
	static const uint8_t sizes[] = { [DW_FORM_data1] = 1,
					 [DW_FORM_data2] = 2,
					 [DW_FORM_data4] = 4,
					 [DW_FORM_data8] = 8,
					 [DW_FORM_data16] = 16 };
	const struct line_sections *sections = header->sections;

	if (form == DW_FORM_string)
		*ret_text = cursor_string(cursor);
	else if (form == DW_FORM_strp || form == DW_FORM_line_strp)
		*ret_text = string_at(form == DW_FORM_strp ? sections->str : sections->line_str,
				      fixed_read(cursor, header->offset_size));
	else if (form == DW_FORM_udata)
		return leb_read(cursor, false);
	else if (form == DW_FORM_block)
		cursor_bytes(cursor, leb_read(cursor, false));
	else
		return fixed_read(cursor,
				  form < COUNT_OF(sizes) && sizes[form] ? sizes[form] : UINT64_MAX);
	return 0;
}

static void entries_read(struct cursor *cursor, const struct header *header, entry_list *entries)
{
	unsigned field_count = byte_read(cursor);
	const struct cursor format = *cursor;

	for (unsigned i = 0; i < 2 * field_count; i++)
		leb_read(cursor, false);
	for (uint64_t count = leb_read(cursor, false); count && field_count && !cursor->overrun;
	     count--) {
		struct entry *entry = VECTOR_ADD(entries);
		struct cursor fields = format;

		*entry = (struct entry){ 0 };
		for (unsigned i = 0; i < field_count; i++) {
			const char *text = NULL;
			uint64_t content = leb_read(&fields, false);
			uint64_t number =
				form_read(cursor, header, leb_read(&fields, false), &text);
			if (content == DW_LNCT_path)
				entry->name = text;
			else if (content == DW_LNCT_directory_index)
				entry->folder = number;
		}
	}
}

/* Before version 5 both lists count from 1. */
static void old_entries_read(struct cursor *cursor, struct lines *lines, const char *folder)
{
	*VECTOR_ADD(&lines->folders) = (struct entry){ folder };
	for (const char *name; *(name = cursor_string(cursor));)
		*VECTOR_ADD(&lines->folders) = (struct entry){ name };

	*VECTOR_ADD(&lines->files) = (struct entry){ 0 };
	for (const char *name; *(name = cursor_string(cursor));) {
		*VECTOR_ADD(&lines->files) = (struct entry){ name, leb_read(cursor, false) };
		leb_read(cursor, false); /* its time */
		leb_read(cursor, false); /* its size */
	}
}

/* Narrows the cursor from the rest of the section to the table's program. */
static bool header_read(struct cursor *cursor, struct header *header, struct lines *lines,
			const char *folder)
{
	uint64_t size = cursor_u32(cursor);

	header->offset_size = size == UINT32_MAX ? 8 : 4;
	if (size == UINT32_MAX)
		size = cursor_u64(cursor);
	cursor->rest = cursor_bytes(cursor, size);
	header->version = fixed_read(cursor, 2);
	cursor_bytes(cursor,
		     header->version >= 5 ? 2 : 0); /* the sizes of addresses and segments */

	struct cursor fields = { cursor_bytes(cursor, fixed_read(cursor, header->offset_size)) };
	header->instruction_size = byte_read(&fields);
	cursor_bytes(&fields, header->version >= 4 ? 2 : 1); /* VLIW's bundles, and is_stmt */
	header->line_base = CURSOR_READ(&fields, int8_t);
	header->line_range = byte_read(&fields);
	header->opcode_base = byte_read(&fields);
	header->operand_counts = cursor_bytes(&fields, header->opcode_base - UINT64_C(1));
	if (fields.overrun || !header->line_range || header->version < 2 || header->version > 5)
		return false;

	if (header->version == 5) {
		entries_read(&fields, header, &lines->folders);
		entries_read(&fields, header, &lines->files);
	} else {
		old_entries_read(&fields, lines, folder);
	}
	return true;
}

static size_t sequence_start(const struct lines *lines, size_t number)
{
	return number ? lines->ends.items[number - 1] : 0;
}

/* Of the rows at one address, the last one counts. */
static void row_add(struct lines *lines, struct row row)
{
	if (lines->rows.count > sequence_start(lines, lines->ends.count) &&
	    lines->rows.items[lines->rows.count - 1].address == row.address)
		lines->rows.count--;
	*VECTOR_ADD(&lines->rows) = row;
}

static void sequence_end(struct lines *lines, const struct header *header, uint64_t end)
{
	size_t first = sequence_start(lines, lines->ends.count);

	if (first == lines->rows.count ||
	    lines->rows.items[first].address < header->sections->code_start) {
		lines->rows.count = first;
		return;
	}
	spans_add(&lines->sequences, lines->rows.items[first].address, end, lines->ends.count);
	*VECTOR_ADD(&lines->ends) = lines->rows.count;
}

static void extended_run(struct cursor *program, const struct header *header, struct lines *lines,
			 struct row *row)
{
	struct cursor operation = { cursor_bytes(program, leb_read(program, false)) };
	uint8_t opcode = byte_read(&operation);

	if (opcode == DW_LNE_set_address) {
		row->address = fixed_read(&operation, operation.rest.size);
	} else if (opcode == DW_LNE_end_sequence) {
		sequence_end(lines, header, row->address);
		*row = (struct row){ .file = 1, .line = 1 };
	}
}

static void program_run(struct cursor program, const struct header *header, struct lines *lines)
{
	struct row row = { .file = 1, .line = 1 };
	uint64_t unit = header->instruction_size;

	while (program.rest.size) {
		unsigned opcode = byte_read(&program), special = opcode - header->opcode_base;

		if (opcode >= header->opcode_base) {
			row.address += special / header->line_range * unit;
			row.line += header->line_base + special % header->line_range;
			row_add(lines, row);
		} else if (opcode == 0) {
			extended_run(&program, header, lines, &row);
		} else if (opcode == DW_LNS_copy) {
			row_add(lines, row);
		} else if (opcode == DW_LNS_advance_pc) {
			row.address += leb_read(&program, false) * unit;
		} else if (opcode == DW_LNS_advance_line) {
			row.line += leb_read(&program, true);
		} else if (opcode == DW_LNS_set_file) {
			row.file = leb_read(&program, false);
		} else if (opcode == DW_LNS_const_add_pc) {
			row.address += (255 - header->opcode_base) / header->line_range * unit;
		} else if (opcode == DW_LNS_fixed_advance_pc) {
			row.address += fixed_read(&program, 2);
		} else {
			for (unsigned i = 0; i < header->operand_counts.data[opcode - 1]; i++)
				leb_read(&program, false);
		}
	}
}

struct lines *lines_read(const struct line_sections *sections, uint64_t offset, const char *folder)
{
	struct lines *lines = NEW(struct lines);
	struct cursor cursor = { sections->line };
	struct header header = { sections };

	cursor_bytes(&cursor, offset);
	if (header_read(&cursor, &header, lines, folder))
		program_run(cursor, &header, lines);
	spans_sort(&lines->sequences);
	return lines;
}

void lines_free(struct lines *lines)
{
	if (!lines)
		return;
	VECTOR_EACH(file, &lines->files)
		free(file->path);
	free(lines->files.items);
	free(lines->folders.items);
	free(lines->rows.items);
	free(lines->ends.items);
	free(lines->sequences.items);
	free(lines);
}

static char *path_under(const struct lines *lines, uint64_t folder, const char *path)
{
	const char *name = folder < lines->folders.count ? lines->folders.items[folder].name : NULL;

	return name && *name && *path != '/' ? string_format("%s/%s", name, path)
					     : string_format("%s", path);
}

const char *lines_file(struct lines *lines, uint64_t number)
{
	struct entry *file = number < lines->files.count ? &lines->files.items[number] : NULL;

	if (!file || !file->name)
		return NULL;
	if (!file->path) {
		AUTO_FREE char *partial = path_under(lines, file->folder, file->name);
		file->path = file->folder ? path_under(lines, 0, partial) : TAKE(partial);
	}
	return file->path;
}

struct source_frame lines_find(struct lines *lines, uint64_t address)
{
	uint32_t sequence = spans_find(&lines->sequences, address).first;
	if (sequence == NO_SPAN)
		return (struct source_frame){ 0 };

	const struct row *row = &lines->rows.items[sequence_start(lines, sequence)];
	for (const struct row *end = &lines->rows.items[lines->ends.items[sequence]];
	     end - row > 1;) {
		const struct row *middle = row + (end - row) / 2;
		*(middle->address <= address ? &row : &end) = middle;
	}
	return (struct source_frame){ NULL, lines_file(lines, row->file), row->line };
}
