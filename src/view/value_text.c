#include "view/value_text.h"

#include "base/escape.h"

void value_text_switch_colour(struct value_text *text, enum colour colour)
{
	static const char *const sequences[] = {
		[COLOUR_NONE] = "\033[0m",    [COLOUR_FAINT] = "\033[2m",
		[COLOUR_NAME] = "\033[1m",    [COLOUR_STRING] = "\033[32m",
		[COLOUR_FILE] = "\033[36m",   [COLOUR_ERROR] = "\033[31m",
		[COLOUR_NOTICE] = "\033[33m",
	};

	buffer_add_string(text->out, sequences[colour]);
	text->invisible += strlen(sequences[colour]);
}

static void number_add(struct buffer *out, enum number_style style, uint64_t number)
{
	if (style == STYLE_UNSIGNED)
		buffer_add_unsigned(out, number);
	else if (style == STYLE_SIGNED)
		buffer_add_signed(out, (int64_t)number);
	else if (style == STYLE_OCTAL)
		buffer_add_octal(out, number);
	else if (style == STYLE_ADDRESS && !number)
		buffer_add_string(out, "NULL");
	else
		buffer_add_hex(out, number);
}

static void flags_add(struct buffer *out, const struct value *value)
{
	for (size_t i = 0; i < value->name_count; i++) {
		if (i)
			buffer_add_char(out, '|');
		buffer_add(out, value->names[i]->text, value->names[i]->length);
	}
	if (value->unnamed && value->name_count)
		buffer_add_char(out, '|');
	if (value->unnamed || !value->name_count)
		number_add(out, value->style == STYLE_OCTAL ? STYLE_OCTAL : STYLE_HEX,
			   value->unnamed);
}

static void delimited_add(struct value_text *text, enum colour colour, const char ends[2],
			  struct bytes bytes)
{
	value_text_paint(text, colour);
	buffer_add_char(text->out, ends[0]);
	escape_c(text->out, bytes, ends[1]);
	buffer_add_char(text->out, ends[1]);
	value_text_paint(text, COLOUR_NONE);
}

static void end_add(struct value_text *text, const struct value *value)
{
	if (value->cut)
		buffer_add_string(text->out, text->first ? "..." : ", ...");
	buffer_add_char(text->out, value->number == VALUE_STRUCT ? '}' : ']');
	text->first = false;
}

static void body_add(struct value_text *text, const struct value *value)
{
	struct buffer *out = text->out;

	switch (value->kind) {
	case VALUE_NUMBER:
	case VALUE_ENUM:
	case VALUE_WORD:
		if (value->bytes.size)
			buffer_add(out, value->bytes.data, value->bytes.size);
		else
			number_add(out, value->style, value->number);
		break;
	case VALUE_FLAGS:
		flags_add(out, value);
		break;
	case VALUE_FD:
		if (value->name_count)
			flags_add(out, value);
		else
			buffer_add_signed(out, (int64_t)value->number);
		if (value->bytes.size)
			delimited_add(text, COLOUR_FILE, "<>", value->bytes);
		break;
	case VALUE_STRING:
	case VALUE_BUFFER:
		delimited_add(text, COLOUR_STRING, "\"\"", value->bytes);
		if (value->cut)
			buffer_add_string(out, "...");
		break;
	default:
		if (value->kind == VALUE_COMPLEMENT)
			buffer_add_char(out, '~');
		buffer_add_char(out, value->kind == VALUE_STRUCT ? '{' : '[');
		text->first = true;
	}
}

static void result_add(struct value_text *text, const struct value *value)
{
	bool is_bits = value->kind == VALUE_FLAGS || value->style == STYLE_ADDRESS;

	text->as_result = false;
	number_add(text->out, is_bits ? STYLE_HEX : value->style, value->number);
	if (value->bytes.size || value->name_count) {
		buffer_add_string(text->out, " (");
		body_add(text, value);
		buffer_add_char(text->out, ')');
	}
}

static void text_put(struct value_sink *sink, const struct value *value)
{
	struct value_text *text = (struct value_text *)sink;

	if (text->as_result) {
		result_add(text, value);
		return;
	}
	if (value->kind == VALUE_END) {
		end_add(text, value);
		return;
	}
	if (!text->first)
		buffer_add_string(text->out, ", ");
	text->first = false;
	if (value->name.length) {
		buffer_add(text->out, value->name.text, value->name.length);
		buffer_add_string(text->out, ": ");
	}
	body_add(text, value);
}

void value_text_init(struct value_text *text, struct buffer *out, bool colour)
{
	*text = (struct value_text){ .sink = { .put = text_put, .takes_complements = true },
				     .out = out,
				     .colour = colour };
}
