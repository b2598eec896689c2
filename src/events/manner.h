/*
 * The manner in which a tracepoint's format string shows each field: its base, or its names.
 *
 * The string is C, and untrusted. Only what holds for every payload is taken from it: names that
 * depend on another field, or whose values the kernel left as identifiers, are passed over.
 */
#pragma once

#include "events/fields.h"

enum conversion {
	CONVERSION_NONE, /* the string does not print the field as it is */
	CONVERSION_DECIMAL,
	CONVERSION_HEX,
	CONVERSION_OCTAL,
	CONVERSION_ADDRESS,
	CONVERSION_FUNCTION,
	CONVERSION_STRING,
	CONVERSION_IP_ADDRESS,
	CONVERSION_SOCKET_ADDRESS,
};

/* It applies to a number if (number & mask) == value. It needs no escapes, in text or in JSON. */
struct field_symbol {
	char *name;
	uint64_t value, mask;
};

struct manner {
	enum conversion conversion;
	bool is_flags; /* several symbols may apply at once */
	VECTOR(struct field_symbol) symbols;
};

/* One for each field. */
struct manner *manners_read(const char *format, const field_list *fields);
void manners_free(struct manner *manners, size_t count);
