#include "analysis/payload.h"

#include "base/escape.h"
#include "syscalls/decode.h"
#include "syscalls/names.h"
#include "syscalls/scalar.h"

enum {
	MOST_BYTES = 1 << 18, /* of all fields together, which only those that overlap can reach */
	DEVICE_MINOR_BITS = 20,
};

struct reading {
	struct value_sink *sink;
	struct tracepoints *tracepoints;
	const struct syscall_table *table;
	const struct sample *sample;
};

static void put(const struct reading *reading, const struct part *part, struct value value)
{
	value.name = part->name;
	reading->sink->put(reading->sink, &value);
}

static void word_put(const struct reading *reading, const struct part *part, struct bytes word)
{
	put(reading, part, (struct value){ VALUE_WORD, .bytes = word });
}

/* Nothing that an argument refers to was copied, so a pointer is an address and an fd a number. */
static void scalar_put(const struct reading *reading, const struct part *part, struct bytes bytes)
{
	const struct type *type =
		type_choose(part->type, bytes_slice(reading->sample->raw, part->scope, SIZE_MAX));

	if (type->kind == TYPE_NONE)
		return;
	if (type->kind >= TYPE_PATH)
		put(reading, part,
		    (struct value){ .style = STYLE_ADDRESS, .number = bytes_number(bytes) });
	else if (type->kind == TYPE_FD)
		fd_put(reading->sink, type, part->name, (int32_t)bytes_number(bytes),
		       (struct bytes){ 0 });
	else
		scalar_decode(reading->sink, reading->table, type, part->name,
			      bytes_slice(bytes, 0, type->size));
}

static void result_put(const struct reading *reading, const struct part *part, struct bytes bytes)
{
	struct value value = { VALUE_ENUM, STYLE_SIGNED, .number = bytes_signed(bytes) };
	char name[1 + sizeof(struct name_space)] = "-";
	struct name_space space;

	if (result_is_error((int64_t)value.number)) {
		strncat(name, errno_name((int)-value.number, &space), sizeof space - 1);
		value.bytes = bytes_of(name);
	} else if (part->type->kind != TYPE_NUMBER || part->type->style > STYLE_SIGNED) {
		scalar_put(reading, part, bytes);
		return;
	}
	put(reading, part, value);
}

/* The payload does not say which ABI the number is of, so it has no sure name. */
static void syscall_put(const struct reading *reading, const struct part *part, struct bytes bytes)
{
	put(reading, part, (struct value){ .style = STYLE_SIGNED, .number = bytes_signed(bytes) });
}

static void device_put(const struct reading *reading, const struct part *part, struct bytes bytes)
{
	AUTO(buffer) struct buffer text = { 0 };
	uint64_t device = bytes_number(bytes);

	buffer_add_unsigned(&text, device >> DEVICE_MINOR_BITS);
	buffer_add_char(&text, ':');
	buffer_add_unsigned(&text, device & ((1 << DEVICE_MINOR_BITS) - 1));
	word_put(reading, part, buffer_bytes(&text));
}

static void function_put(const struct reading *reading, const struct part *part, struct bytes bytes)
{
	AUTO(buffer) struct buffer text = { 0 };
	uint64_t address = bytes_number(bytes), start;
	const char *name = tracepoints_function(reading->tracepoints, address, &start);

	if (!name || !*name) {
		scalar_put(reading, part, bytes);
		return;
	}
	escape_c(&text, bytes_of(name), 0);
	if (address != start) {
		buffer_add_char(&text, '+');
		buffer_add_hex(&text, address - start);
	}
	word_put(reading, part, buffer_bytes(&text));
}

static void text_put(const struct reading *reading, const struct part *part, struct bytes bytes)
{
	bytes.size = bytes.size ? strnlen((const char *)bytes.data, bytes.size) : 0;
	put(reading, part, (struct value){ VALUE_STRING, .bytes = bytes });
}

static void constant_string_put(const struct reading *reading, const struct part *part,
				struct bytes bytes)
{
	const char *text = tracepoints_string(reading->tracepoints, bytes_number(bytes));

	if (text)
		text_put(reading, part, bytes_of(text));
	else
		scalar_put(reading, part, bytes);
}

static void bytes_put(const struct reading *reading, const struct part *part, struct bytes bytes)
{
	put(reading, part, (struct value){ VALUE_BUFFER, .bytes = bytes });
}

static void array_put(const struct reading *reading, const struct part *part, struct bytes bytes)
{
	size_t size = part->type->size;

	sink_open(reading->sink, VALUE_ARRAY, part->name);
	for (size_t at = 0; at + size <= bytes.size; at += size)
		scalar_decode(reading->sink, reading->table, part->type, (struct label){ 0 },
			      bytes_slice(bytes, at, size));
	sink_close(reading->sink, VALUE_ARRAY, bytes.size % size);
}

static void cpus_put(const struct reading *reading, const struct part *part, struct bytes bytes)
{
	set_decode(reading->sink, NULL, part->name, bytes, SIZE_MAX, false);
}

static void socket_address_put(const struct reading *reading, const struct part *part,
			       struct bytes bytes)
{
	if (part->type->kind == TYPE_STRUCT)
		decode_memory(reading->sink, reading->table, part->type, part->name, bytes);
	else
		bytes_put(reading, part, bytes);
}

static void (*const putters[])(const struct reading *, const struct part *, struct bytes) = {
	[PART_SCALAR] = scalar_put,
	[PART_RESULT] = result_put,
	[PART_SYSCALL] = syscall_put,
	[PART_DEVICE] = device_put,
	[PART_FUNCTION] = function_put,
	[PART_CONSTANT_STRING] = constant_string_put,
	[PART_TEXT] = text_put,
	[PART_BYTES] = bytes_put,
	[PART_ARRAY] = array_put,
	[PART_CPUS] = cpus_put,
	[PART_SOCKET_ADDRESS] = socket_address_put,
};

void payload_decode(struct payload_plans *plans, const struct perf_record *sample,
		    struct value_sink *sink)
{
	const struct payload_plan *plan = payload_plan(plans, sample->event->attr.config);
	const struct reading reading = { sink, plans->tracepoints, plan->table, &sample->sample };
	size_t total = 0;

	for (const struct part *part = plan->parts; part < plan->parts + plan->count; part++) {
		struct bytes bytes;
		if (part->kind == PART_HIDDEN)
			continue;
		if (field_locate(part->field, sample->sample.raw, &bytes) &&
		    (total += bytes.size) <= MOST_BYTES)
			putters[part->kind](&reading, part, bytes);
		else
			word_put(&reading, part, bytes_of("[damaged]"));
	}
}
