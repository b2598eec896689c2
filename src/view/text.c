#include "view/text.h"

void text_add_ids(struct buffer *out, const char *opening, const id_list *ids)
{
	VECTOR_EACH(id, ids)
		buffer_printf(out, "%s%u", id == ids->items ? opening : ",", *id);
}

void text_add_amount(struct buffer *out, uint64_t amount, bool is_time)
{
	if (is_time) {
		buffer_add_milliseconds(out, amount, 0);
		buffer_add_string(out, " ms");
	} else {
		buffer_add_unsigned(out, amount);
	}
}

void text_add_source(struct buffer *out, struct bytes line)
{
	while (line.size) {
		size_t before = line.size;
		struct bytes part = text_split(&line, '\t');

		escape_message(out, part);
		if (part.size < before)
			buffer_add_char(out, '\t');
	}
}

struct bytes text_split(struct bytes *rest, char mark)
{
	const uint8_t *found = memchr(rest->data, mark, rest->size);
	struct bytes part = { rest->data, found ? (size_t)(found - rest->data) : rest->size };

	rest->data += part.size + !!found;
	rest->size -= part.size + !!found;
	return part;
}

struct bytes text_next_note(struct bytes *notes)
{
	const struct bytes name = bytes_of("sonde: ");
	struct bytes line = text_split(notes, '\n');

	if (line.size < name.size || memcmp(line.data, name.data, name.size) != 0)
		return line;
	return (struct bytes){ line.data + name.size, line.size - name.size };
}
