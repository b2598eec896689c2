/* Decoded values: what a decoder hands to a view, one at a time, in the order of reading. */
#pragma once

#include "syscalls/types.h"

enum value_kind {
	VALUE_NUMBER,
	VALUE_ENUM,   /* `bytes` is its name, if it has one */
	VALUE_FLAGS,  /* names, unnamed */
	VALUE_FD,     /* `bytes` is what it referred to, if that is known; `names` may hold one */
	VALUE_STRING, /* bytes, cut */
	VALUE_BUFFER, /* bytes, cut */
	VALUE_WORD,   /* `bytes` is text of our own making, such as an IP address */
	VALUE_STRUCT, /* these four open, and VALUE_END closes */
	VALUE_ARRAY,
	VALUE_COMPLEMENT, /* a set, by the members that it lacks */
	VALUE_BOX,	  /* one number, behind a pointer */
	VALUE_END,	  /* `number` is the kind that it closes; cut */
};

struct value {
	enum value_kind kind;
	enum number_style style;
	bool cut;
	bool is_path; /* a string that names a file, or an fd that the next such name starts from */
	struct label name; /* empty in an array */
	uint64_t number;   /* sign-extended for STYLE_SIGNED */
	struct bytes bytes;
	const struct label *const *names;
	size_t name_count;
	uint64_t unnamed;
};

struct value_sink {
	/* The value and all it points to are borrowed for the call. */
	void (*put)(struct value_sink *sink, const struct value *value);
	bool takes_complements;
};
