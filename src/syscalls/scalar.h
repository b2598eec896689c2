/* Decodes the types that need nothing but their own bytes. */
#pragma once

#include <string.h>

#include "syscalls/value.h"

static inline struct bytes bytes_slice(struct bytes bytes, size_t offset, size_t size)
{
	if (!bytes.data || offset >= bytes.size)
		return (struct bytes){ bytes.data, 0 };
	return (struct bytes){ bytes.data + offset, MIN(size, bytes.size - offset) };
}

/* A little-endian number of up to 8 bytes, as every ABI here has them. */
static inline uint64_t bytes_number(struct bytes bytes)
{
	uint64_t number = 0;

	if (bytes.size >= 8)
		memcpy(&number, bytes.data, 8);
	else if (bytes.size == 4)
		memcpy(&number, bytes.data, 4);
	else
		for (size_t i = bytes.size; i--;)
			number = number << 8 | bytes.data[i];
	return number;
}

/* The same, with its sign. */
static inline int64_t bytes_signed(struct bytes bytes)
{
	unsigned spare = bytes.size && bytes.size < 8 ? 64 - bytes.size * 8 : 0;

	return (int64_t)(bytes_number(bytes) << spare) >> spare;
}

/* The type itself, or what a switch comes to in the struct or the arguments that are `scope`. */
static inline const struct type *type_choose(const struct type *type, struct bytes scope)
{
	while (type->kind == TYPE_SWITCH) {
		uint32_t selector =
			bytes_number(bytes_slice(scope, type->slot.offset, type->slot.size)) &
			type->mask;
		const struct type *chosen = type->target;
		for (size_t i = 0; i < type->count; i++)
			if (type->choices[i].value == selector)
				chosen = type->choices[i].type;
		type = chosen;
	}
	return type;
}

static inline void sink_open(struct value_sink *sink, enum value_kind kind, struct label name)
{
	sink->put(sink, &(struct value){ .kind = kind, .name = name });
}

static inline void sink_close(struct value_sink *sink, enum value_kind kind, bool cut)
{
	sink->put(sink, &(struct value){ .kind = VALUE_END, .number = kind, .cut = cut });
}

void scalar_decode(struct value_sink *sink, const struct syscall_table *table,
		   const struct type *type, struct label name, struct bytes bytes);

/* `file` is empty if what the fd referred to is not known. */
void fd_put(struct value_sink *sink, const struct type *type, struct label name, int32_t fd,
	    struct bytes file);

/* Bits as their numbers: from 0, or from 1 as members of the enum `member`. */
void set_decode(struct value_sink *sink, const struct type *member, struct label name,
		struct bytes bits, size_t count, bool cut);
