#include "view/value_json.h"

#include "base/escape.h"
#include "view/text.h"

static void number_add(struct buffer *out, const struct value *value)
{
	if (value->style == STYLE_SIGNED)
		buffer_add_signed(out, (int64_t)value->number);
	else
		buffer_add_unsigned(out, value->number);
}

static void address_add(struct buffer *out, uint64_t address)
{
	if (!address) {
		buffer_add_string(out, "null");
		return;
	}
	buffer_add_string(out, "{\"address\":\"");
	buffer_add_hex(out, address);
	buffer_add_string(out, "\"}");
}

static void buffer_value_add(struct buffer *out, struct bytes bytes, bool cut)
{
	buffer_add_string(out, "{\"text\":");
	if (!escape_json(out, bytes)) {
		buffer_add_string(out, ",\"hex\":\"");
		text_add_bytes(out, bytes, "");
		buffer_add_char(out, '"');
	}
	buffer_add_string(out, cut ? ",\"cut\":true}" : ",\"cut\":false}");
}

/* A plain string only if that says it all. */
static void string_add(struct buffer *out, struct bytes bytes, bool cut)
{
	size_t start = out->size;

	if (!cut && escape_json(out, bytes))
		return;
	out->size = start;
	buffer_value_add(out, bytes, cut);
}

static void label_add(struct buffer *out, const struct label *label)
{
	buffer_add_char(out, '"');
	buffer_add(out, label->text, label->length);
	buffer_add_char(out, '"');
}

static void names_add(struct buffer *out, const struct value *value)
{
	buffer_add_char(out, '[');
	for (size_t i = 0; i < value->name_count; i++) {
		if (i)
			buffer_add_char(out, ',');
		label_add(out, value->names[i]);
	}
	buffer_add_char(out, ']');
}

static void optional_string_add(struct buffer *out, struct bytes bytes)
{
	if (bytes.size)
		string_add(out, bytes, false);
	else
		buffer_add_string(out, "null");
}

static void named_number_add(struct buffer *out, const struct value *value)
{
	buffer_add_string(out, value->kind == VALUE_FD ? "{\"fd\":" : "{\"value\":");
	number_add(out, value);
	if (value->kind == VALUE_FLAGS) {
		buffer_add_string(out, ",\"names\":");
		names_add(out, value);
	} else {
		buffer_add_string(out, value->kind == VALUE_FD ? ",\"path\":" : ",\"name\":");
		optional_string_add(out, value->bytes);
	}
	if (value->kind == VALUE_FD && value->name_count) {
		buffer_add_string(out, ",\"name\":");
		label_add(out, value->names[0]);
	}
	buffer_add_char(out, '}');
}

static void body_add(struct value_json *json, const struct value *value)
{
	struct buffer *out = json->out;

	switch (value->kind) {
	case VALUE_NUMBER:
		if (value->style == STYLE_ADDRESS)
			address_add(out, value->number);
		else
			number_add(out, value);
		break;
	case VALUE_ENUM:
	case VALUE_FLAGS:
	case VALUE_FD:
		named_number_add(out, value);
		break;
	case VALUE_STRING:
	case VALUE_WORD:
		string_add(out, value->bytes, value->cut);
		break;
	case VALUE_BUFFER:
		buffer_value_add(out, value->bytes, value->cut);
		break;
	default:
		if (value->kind != VALUE_BOX)
			buffer_add_char(out, value->kind == VALUE_STRUCT ? '{' : '[');
		json->first = true;
	}
}

static void end_add(struct value_json *json, const struct value *value)
{
	if (value->cut)
		buffer_add_string(json->out, json->first ? "{\"cut\":true}" : ",{\"cut\":true}");
	if (value->number != VALUE_BOX)
		buffer_add_char(json->out, value->number == VALUE_STRUCT ? '}' : ']');
	json->first = false;
}

static void result_add(struct value_json *json, const struct value *value)
{
	json->as_result = false;
	number_add(json->out, value);
	if (value->kind != VALUE_NUMBER) {
		buffer_add_string(json->out, ",\"meaning\":");
		body_add(json, value);
	}
}

static void json_put(struct value_sink *sink, const struct value *value)
{
	struct value_json *json = (struct value_json *)sink;

	if (json->as_result) {
		result_add(json, value);
		return;
	}
	if (value->kind == VALUE_END) {
		end_add(json, value);
		return;
	}
	if (!json->first)
		buffer_add_char(json->out, ',');
	json->first = false;
	if (value->name.length) {
		label_add(json->out, &value->name);
		buffer_add_char(json->out, ':');
	}
	body_add(json, value);
}

void value_json_init(struct value_json *json, struct buffer *out)
{
	*json = (struct value_json){ .sink.put = json_put, .out = out };
}
