#include "syscalls/decode.h"

#include <errno.h>

#include "syscalls/names.h"
#include "syscalls/plan.h"
#include "syscalls/scalar.h"

/* The struct, or the list of arguments, that a value lies in. */
struct scope {
	struct bytes bytes;
	struct bytes given; /* the same memory at entry, if `bytes` is from the return */
	bool returned;
	bool written; /* only by the kernel */
};

static const struct label unnamed;

static void value_decode(struct decoder *decoder, const struct type *type, struct label name,
			 const struct scope *scope, size_t offset);

static uint64_t slot_read(struct bytes bytes, struct slot slot)
{
	return bytes_number(bytes_slice(bytes, slot.offset, slot.size));
}

static struct scope scope_slice(const struct scope *scope, size_t offset, size_t size)
{
	struct scope inner = *scope;

	inner.bytes = bytes_slice(scope->bytes, offset, size);
	inner.given = bytes_slice(scope->given, offset, size);
	return inner;
}

static bool type_is_container(const struct type *type)
{
	return type->kind == TYPE_STRUCT || type->kind == TYPE_ARRAY || type->kind == TYPE_SET ||
	       type->kind == TYPE_WAIT_STATUS;
}

static void put(struct decoder *decoder, struct value value)
{
	decoder->sink->put(decoder->sink, &value);
}

static void address_put(struct decoder *decoder, struct label name, uint64_t address)
{
	put(decoder, (struct value){ .style = STYLE_ADDRESS, .name = name, .number = address });
}

static struct bytes memory_read(struct decoder *decoder, uint64_t address, bool returned)
{
	struct memory memory = snapshot_memory(&decoder->snapshot, address, returned);

	decoder->late |= memory.late;
	return memory.bytes;
}

static void fd_decode(struct decoder *decoder, const struct type *type, struct label name,
		      int32_t fd, bool written)
{
	char file[FILE_NAME_MAX];
	size_t length = fd >= 0 ? snapshot_file_name(&decoder->snapshot, fd, written, file) : 0;

	fd_put(decoder->sink, type, name, fd, (struct bytes){ (const uint8_t *)file, length });
}

/* `text` ends with a NUL, unless it was cut. */
static void string_put(struct decoder *decoder, struct label name, struct bytes text, bool is_path)
{
	size_t length = strnlen((const char *)text.data, MIN(text.size, PATH_BYTES));

	put(decoder, (struct value){ .kind = VALUE_STRING,
				     .name = name,
				     .is_path = is_path,
				     .bytes = { text.data, length },
				     .cut = length == text.size || length == PATH_BYTES });
}

static void string_decode(struct decoder *decoder, const struct type *type, struct label name,
			  uint64_t address)
{
	struct bytes text = memory_read(decoder, address, false);

	if (!text.data && type->kind == TYPE_PATH) {
		text = snapshot_exec_path(&decoder->snapshot);
		decoder->late |= !!text.data;
	}
	if (text.data)
		string_put(decoder, name, text, type->kind == TYPE_PATH);
	else
		address_put(decoder, name, address);
}

static void argv_decode(struct decoder *decoder, struct label name, uint64_t address)
{
	struct bytes vector = memory_read(decoder, address, false);
	size_t word = decoder->table->word;
	bool full = decoder->snapshot.call->head.flags & CALL_FULL;
	bool ended = false;

	if (!address || (!vector.data && !snapshot_exec_argument(&decoder->snapshot, 0).data)) {
		address_put(decoder, name, address);
		return;
	}
	sink_open(decoder->sink, VALUE_ARRAY, name);
	for (size_t i = 0; i <= ARGV_LIMIT; i++) {
		struct bytes entry = bytes_slice(vector, i * word, word);
		uint64_t pointer = bytes_number(entry);
		ended = entry.size == word && !pointer;
		if (ended || i == ARGV_LIMIT)
			break;
		struct bytes text = memory_read(decoder, pointer, false);
		if (!text.data) {
			text = snapshot_exec_argument(&decoder->snapshot, i);
			decoder->late |= !!text.data;
		}
		if (text.data) {
			string_put(decoder, unnamed, text, false);
		} else if (entry.size == word && !full) {
			address_put(decoder, unnamed, pointer);
		} else {
			ended = !vector.data && snapshot_exec_is_whole(&decoder->snapshot);
			break;
		}
	}
	sink_close(decoder->sink, VALUE_ARRAY, !ended);
}

static void fields_decode(struct decoder *decoder, const struct type *type,
			  const struct scope *scope)
{
	if (type->role == ROLE_TRANSFERRED)
		decoder->filled = slot_read(scope->bytes, type->slot);
	for (const struct field *field = type->fields; field < type->fields + type->count;
	     field++) {
		const struct type *chosen = type_choose(field->type, scope->bytes);
		if (field->returned && !scope->returned)
			continue;
		if (field->name.length)
			value_decode(decoder, chosen, field->name, scope, field->offset);
		else if (chosen->kind == TYPE_STRUCT)
			fields_decode(decoder, chosen, scope);
	}
}

/* The kernel has no type for any socket address, but has one for each family's. */
static bool struct_decode_as_kernel(struct decoder *decoder, const struct type *type,
				    struct label name, struct bytes bytes)
{
	if (kernel_struct_decode(decoder->kernel_structs, decoder->sink, type, name, bytes))
		return true;

	const struct field *last = type->count ? &type->fields[type->count - 1] : NULL;
	return last && !last->name.length &&
	       kernel_struct_decode(decoder->kernel_structs, decoder->sink,
				    type_choose(last->type, bytes), name, bytes);
}

/* All of `memory`, as elements. `cut` tells that there was more. */
static void elements_decode(struct decoder *decoder, const struct type *element, struct label name,
			    const struct scope *memory, bool cut)
{
	struct value text = {
		.kind = VALUE_BUFFER, .name = name, .bytes = memory->bytes, .cut = cut
	};

	if (element->kind == TYPE_CHAR) {
		text.kind = VALUE_STRING;
		text.bytes.size = text.bytes.size
					  ? strnlen((const char *)text.bytes.data, text.bytes.size)
					  : 0;
	}
	if (element->kind == TYPE_BYTE || element->kind == TYPE_CHAR) {
		put(decoder, text);
		return;
	}

	size_t word = decoder->table->word;
	sink_open(decoder->sink, VALUE_ARRAY, name);
	for (size_t at = 0; at + element->size <= memory->bytes.size;) {
		struct scope one = scope_slice(memory, at, SIZE_MAX);
		size_t size = element->size;
		if (element->kind == TYPE_STRUCT && element->role == ROLE_LENGTH) {
			size = MAX(size, MIN(slot_read(one.bytes, element->slot), one.bytes.size));
			at += -size & (word - 1);
		}
		one = scope_slice(&one, 0, size);
		value_decode(decoder, element, unnamed, &one, 0);
		at += size;
	}
	sink_close(decoder->sink, VALUE_ARRAY, cut);
}

/* Whether the kernel has written through the pointer. */
static bool pointer_is_written(const struct decoder *decoder, const struct type *type)
{
	int64_t result = decoder->snapshot.call->result;

	if (!decoder->returned || !direction_writes(type->direction))
		return false;
	if (type->direction == DIRECTION_LEFT)
		return result == -EINTR || result == -ERESTART_RESTARTBLOCK;
	return !result_is_error(result);
}

static bool type_points_on(const struct type *type)
{
	for (size_t i = 0; type->kind == TYPE_STRUCT && i < type->count; i++)
		if (type->fields[i].type->kind == TYPE_POINTER)
			return true;
	return false;
}

/* An input that could only be read after the call may have been written over by then. */
static bool input_is_intact(const struct decoder *decoder, const struct type *type,
			    uint64_t address)
{
	const struct snapshot *snapshot = &decoder->snapshot;

	if (!direction_reads(type->direction))
		return false;
	if (!decoder->returned || !(snapshot->call->head.flags & CALL_FAULTED) ||
	    !snapshot_memory(snapshot, address, false).late)
		return true;
	/* One that points on is copied at the return only to find the outputs. */
	return type->direction != DIRECTION_SPENT &&
	       (!snapshot_memory(snapshot, address, true).bytes.data ||
		type_points_on(type->target));
}

/* The kernel reports the length that it had to give, which may be more than there was room for. */
static uint64_t pointer_count(struct decoder *decoder, const struct type *type,
			      const struct scope *scope, bool written)
{
	if (type->extent == EXTENT_ONE || type->extent == EXTENT_FIXED)
		return type->extent == EXTENT_ONE ? 1 : type->count;

	uint64_t count = slot_read(scope->bytes, type->slot);
	struct bytes room = bytes_slice(scope->given, type->slot.offset, type->slot.size);
	if (type->indirect) {
		room = bytes_slice(memory_read(decoder, count, false), 0, 4);
		count = bytes_number(written ? bytes_slice(memory_read(decoder, count, true), 0, 4)
					     : room);
	}
	return room.size ? MIN(count, bytes_number(room)) : count;
}

/* One target of `size` bytes, of which `memory` has some or all. */
static void target_decode(struct decoder *decoder, const struct type *target, struct label name,
			  const struct scope *memory, size_t size)
{
	bool cut = memory->bytes.size < size;

	if (target->kind == TYPE_ARRAY) {
		elements_decode(decoder, target->target, name, memory, cut);
	} else if (type_is_container(target) && (target->kind == TYPE_STRUCT || !cut)) {
		value_decode(decoder, target, name, memory, 0);
	} else if (size == target->size && !cut) {
		sink_open(decoder->sink, VALUE_BOX, name);
		value_decode(decoder, target, unnamed, memory, 0);
		sink_close(decoder->sink, VALUE_BOX, false);
	} else {
		struct bytes shown = bytes_slice(memory->bytes, 0, decoder->string_limit);
		put(decoder, (struct value){ .kind = VALUE_BUFFER,
					     .name = name,
					     .bytes = shown,
					     .cut = shown.size < size });
	}
}

static void pointer_decode(struct decoder *decoder, const struct type *type, struct label name,
			   const struct scope *scope, uint64_t address)
{
	bool written = pointer_is_written(decoder, type);
	if (!address || !(written || input_is_intact(decoder, type, address))) {
		address_put(decoder, name, address);
		return;
	}

	const struct type *target = type_choose(type->target, scope->bytes);
	uint64_t count = pointer_count(decoder, type, scope, written);
	if (written && direction_follows_result(type->direction)) {
		count = MIN(count, decoder->filled);
		decoder->filled -= target->kind == TYPE_BYTE ? count : 0;
	}

	bool counts_bits = target->kind == TYPE_BIT && type->extent == EXTENT_ELEMENTS;
	uint64_t units = counts_bits ? count / 8 + !!(count % 8) : count;
	size_t unit = pointer_unit(type);
	size_t size = MIN(units, pointer_limit(type, decoder->string_limit)) * unit;
	struct scope memory = { .returned = written, .written = !direction_reads(type->direction) };
	if (size)
		memory.bytes = bytes_slice(memory_read(decoder, address, written), 0, size);
	if (size && written && !memory.written)
		memory.given = snapshot_memory(&decoder->snapshot, address, false).bytes;

	bool single = type->extent == EXTENT_ONE || type->extent == EXTENT_BYTES;
	bool cut = memory.bytes.size / unit < units;
	if (size ? !memory.bytes.data : single && target->kind != TYPE_ARRAY)
		address_put(decoder, name, address);
	else if (target->kind == TYPE_BIT)
		set_decode(decoder->sink, NULL, name, memory.bytes, counts_bits ? count : SIZE_MAX,
			   cut);
	else if (single)
		target_decode(decoder, target, name, &memory, units * unit);
	else
		elements_decode(decoder, target, name, &memory, cut);
}

static void value_decode(struct decoder *decoder, const struct type *type, struct label name,
			 const struct scope *scope, size_t offset)
{
	/* Callers give a struct the length that they like. What lies past it does not exist. */
	bool stretches = type->kind == TYPE_STRUCT && type->role == ROLE_LENGTH;
	bool shrinks = type->kind == TYPE_STRUCT || type->kind == TYPE_ARRAY ||
		       type->kind == TYPE_SOCKET_PATH;
	size_t size = type->size && !stretches ? type->size : SIZE_MAX;
	struct bytes bytes = bytes_slice(scope->bytes, offset, size);
	struct scope inner;

	if (!bytes.size || (bytes.size < size && !shrinks))
		return;
	switch (type->kind) {
	case TYPE_NONE:
		break;
	case TYPE_FD:
		fd_decode(decoder, type, name, (int32_t)bytes_number(bytes), scope->written);
		break;
	case TYPE_PATH:
	case TYPE_TEXT:
		string_decode(decoder, type, name, bytes_number(bytes));
		break;
	case TYPE_ARGV:
		argv_decode(decoder, name, bytes_number(bytes));
		break;
	case TYPE_POINTER:
		pointer_decode(decoder, type, name, scope, bytes_number(bytes));
		break;
	case TYPE_ARRAY:
		inner = scope_slice(scope, offset, size);
		elements_decode(decoder, type->target, name, &inner, false);
		break;
	case TYPE_STRUCT:
		inner = scope_slice(scope, offset, size);
		if (decoder->kernel_structs &&
		    struct_decode_as_kernel(decoder, type, name, inner.bytes))
			break;
		sink_open(decoder->sink, VALUE_STRUCT, name);
		fields_decode(decoder, type, &inner);
		sink_close(decoder->sink, VALUE_STRUCT, false);
		break;
	default:
		scalar_decode(decoder->sink, decoder->table, type, name, bytes);
	}
}

void decoder_start(struct decoder *decoder, const struct snapshot *snapshot)
{
	const struct call_record *call = snapshot->call;

	decoder->snapshot = *snapshot;
	decoder->table = &syscall_tables[call->head.abi];
	decoder->syscall = syscall_find(call->head.abi, call->number);
	decoder->argument_count = decoder->syscall ? decoder->syscall->arguments->count : 6;
	if (call->head.flags & RECORD_PARTIAL)
		decoder->argument_count = 0;
	decoder->returned = call->head.kind == RECORD_CALL && !(call->head.flags & CALL_NO_RETURN);
	decoder->filled = call->result;
}

static struct scope arguments_scope(const struct decoder *decoder)
{
	const struct call_record *call = decoder->snapshot.call;

	return (struct scope){ .bytes = { call->arguments.bytes, sizeof call->arguments } };
}

bool decode_argument(struct decoder *decoder, size_t index)
{
	static const char raw_names[][5] = { "arg0", "arg1", "arg2", "arg3", "arg4", "arg5" };
	struct scope scope = arguments_scope(decoder);
	size_t word = decoder->table->word;

	decoder->late = false;
	if (decoder->syscall) {
		const struct field *field = &decoder->syscall->arguments->fields[index];
		value_decode(decoder, type_choose(field->type, scope.bytes), field->name, &scope,
			     field->offset);
	} else {
		uint64_t raw = bytes_number(bytes_slice(scope.bytes, index * word, word));
		put(decoder, (struct value){ .style = STYLE_HEX,
					     .name = { raw_names[index], 4 },
					     .number = raw });
	}
	return decoder->late;
}

void decode_result(struct decoder *decoder)
{
	static const struct type plain = { .kind = TYPE_NUMBER, .style = STYLE_SIGNED, .size = 8 };
	struct scope scope = arguments_scope(decoder);
	const struct type *type =
		decoder->syscall ? type_choose(decoder->syscall->result, scope.bytes) : &plain;

	scalar_decode(
		decoder->sink, decoder->table, type, unnamed,
		(struct bytes){ (const uint8_t *)&decoder->snapshot.call->result, type->size });
}

void decode_signal(struct decoder *decoder, const struct signal_record *signal)
{
	size_t size = signal->head.flags & RECORD_PARTIAL ? 3 * sizeof(int) : sizeof signal->info;
	struct scope scope = { .bytes = { signal->info, size } };

	decoder->table = &syscall_tables[signal->head.abi];
	if (decoder->table->siginfo)
		value_decode(decoder, decoder->table->siginfo, unnamed, &scope, 0);
	else
		address_put(decoder, unnamed, 0);
}

void decode_memory(struct value_sink *sink, const struct syscall_table *table,
		   const struct type *type, struct label name, struct bytes bytes)
{
	static const struct call_record no_pieces = { .head.size = sizeof no_pieces };
	struct decoder decoder = { sink, .snapshot.call = &no_pieces, .table = table };

	value_decode(&decoder, type, name, &(struct scope){ bytes }, 0);
}
