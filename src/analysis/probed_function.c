#include "analysis/probed_function.h"

#include "base/escape.h"
#include "probe/call_events.h"
#include "syscalls/scalar.h"

void probed_function_cleanup(struct probed_function *function)
{
	payload_filter_cleanup(&function->filter);
	probe_exits_cleanup(&function->exits);
	free(function->parameters.items);
	free(function->own_name);
}

static struct probed_value value_bind(const field_list *fields,
				      const struct probe_argument *argument, size_t index)
{
	AUTO_FREE char *address = string_format(FIELD_ADDRESS, index);

	return (struct probed_value){ argument,
				      argument->fetch ? field_list_find(fields, argument->field)
						      : NULL,
				      field_list_find(fields, address) };
}

static struct error *fields_find(struct tracepoints *tracepoints, const struct perf_event *event,
				 const field_list **ret)
{
	struct tracepoint_layout layout;

	if (!tracepoint_layout(tracepoints, event->attr.config, &layout))
		return error_new("the kernel gives no format for %s", event->name);
	*ret = layout.fields;
	return NULL;
}

struct error *probed_function_bind(struct probed_function *function,
				   struct tracepoints *tracepoints, const struct perf_event *entry,
				   const struct perf_event *exit)
{
	const struct probe_site *site = function->site;
	const field_list *fields;

	if (site->is_return)
		function->own_name = string_format("%s%%return", site->function);
	function->name = function->own_name ?: site->function;
	function->event = entry->name;
	TRY(fields_find(tracepoints, entry, &fields));
	for (size_t i = 0; i < site->arguments.count; i++) {
		struct probed_value value = value_bind(fields, &site->arguments.items[i], i);
		if (value.field)
			*VECTOR_ADD(&function->parameters) = value;
	}
	function->entry_sp = field_list_find(fields, FIELD_SP);
	function->caller = field_list_find(fields, FIELD_CALLER);
	if (!exit)
		return NULL;
	TRY(fields_find(tracepoints, exit, &fields));
	function->result = value_bind(fields, &site->result, 0);
	function->exit_sp = field_list_find(fields, FIELD_SP);
	return NULL;
}

uint64_t probed_word(const struct payload_field *field, struct bytes raw)
{
	struct bytes bytes;

	return field && field_locate(field, raw, &bytes) ? bytes_number(bytes) : 0;
}

/* `bytes` has the NUL of a string that was read, and so is empty only for one that was not. */
static struct value string_value(const struct probed_value *probed, struct bytes raw,
				 struct bytes bytes, size_t limit)
{
	if (bytes.size) {
		size_t length = strnlen((const char *)bytes.data, bytes.size);
		return (struct value){ VALUE_STRING, .cut = length > limit,
				       .bytes = { bytes.data, MIN(length, limit) } };
	}
	if (!probed->address)
		return (struct value){ VALUE_WORD, .bytes = bytes_of("[unreadable]") };
	return (struct value){ .style = STYLE_ADDRESS,
			       .number = probed_word(probed->address, raw) };
}

/* The views take a name as it is, so one that would need escapes is not given to them. */
static bool name_is_plain(const char *name)
{
	for (const char *at = name; *at; at++)
		if (*at < ' ' || *at > '~' || *at == '"' || *at == '\\')
			return false;
	return *name;
}

/* A constant is compared in the field's own width, whichever sign its type has. */
static struct value enum_value(const struct probe_argument *argument, struct bytes bytes)
{
	struct value value = { VALUE_ENUM, STYLE_SIGNED, .number = bytes_signed(bytes) };

	VECTOR_EACH(constant, &argument->constants) {
		uint64_t number = constant->value;
		if (number != value.number && number != bytes_number(bytes))
			continue;
		value.number = number;
		if (name_is_plain(constant->name))
			value.bytes = bytes_of(constant->name);
		break;
	}
	return value;
}

static struct value scalar_value(const struct probe_argument *argument, struct bytes bytes)
{
	uint64_t number = bytes_number(bytes);

	switch (argument->style) {
	case PROBE_SIGNED:
		return (struct value){ .style = STYLE_SIGNED, .number = bytes_signed(bytes) };
	case PROBE_HEX:
		return (struct value){ .style = STYLE_HEX, .number = number };
	case PROBE_POINTER:
		return (struct value){ .style = STYLE_ADDRESS, .number = number };
	case PROBE_BOOLEAN:
		return (struct value){ VALUE_ENUM, .number = number,
				       .bytes = bytes_of(number > 1 ? ""
							 : number   ? "true"
								    : "false") };
	case PROBE_ENUM:
		return enum_value(argument, bytes);
	default:
		return (struct value){ .number = number };
	}
}

static void value_put(const struct probed_value *probed, struct label name, struct bytes raw,
		      size_t string_limit, struct value_sink *sink)
{
	const struct payload_field *field = probed->field;
	struct value value;
	struct bytes bytes;

	if (!field_locate(field, raw, &bytes)) {
		value = (struct value){ VALUE_WORD, .bytes = bytes_of("[damaged]") };
	} else if (field->is_text) {
		value = string_value(probed, raw, bytes, string_limit);
	} else if (field->is_array) {
		size_t size = field->element_size;
		sink_open(sink, VALUE_ARRAY, name);
		for (size_t at = 0; at + size <= bytes.size; at += size) {
			value = scalar_value(probed->argument, bytes_slice(bytes, at, size));
			sink->put(sink, &value);
		}
		sink_close(sink, VALUE_ARRAY, false);
		return;
	} else {
		value = scalar_value(probed->argument, bytes);
	}
	value.name = name;
	sink->put(sink, &value);
}

void probed_parameters_decode(const struct probed_function *function, struct bytes raw,
			      size_t string_limit, struct value_sink *sink)
{
	VECTOR_EACH(parameter, &function->parameters) {
		const struct probe_argument *argument = parameter->argument;
		const char *name = name_is_plain(argument->text) ? argument->text : argument->field;
		value_put(parameter, (struct label){ name, strlen(name) }, raw, string_limit, sink);
	}
}

void probed_result_decode(const struct probed_function *function, struct bytes raw,
			  size_t string_limit, struct value_sink *sink)
{
	value_put(&function->result, (struct label){ 0 }, raw, string_limit, sink);
}
