/*
 * The syscall spec, compiled: for each ABI, every call and the types of its arguments.
 *
 * The tables are constant, and come from the files in spec/ by way of tools/specgen. A type already
 * has the size and layout that it has in its ABI, so their readers never ask which ABI that is.
 */
#pragma once

#include "abi/trace_record.h"
#include "base/common.h"

struct label {
	const char *text;
	size_t length;
};

enum type_kind {
	TYPE_NONE, /* an argument that the kernel does not read */
	TYPE_NUMBER,
	TYPE_ID, /* unsigned, but all ones is -1 */
	TYPE_BIG_ENDIAN,
	TYPE_ENUM,  /* constants */
	TYPE_FLAGS, /* constants */
	TYPE_FD,    /* constants, perhaps */
	TYPE_ERRNO,
	TYPE_WAIT_STATUS,
	TYPE_IP_ADDRESS,
	TYPE_SOCKET_PATH,
	TYPE_SET,  /* of `target`, whose first member is 1 */
	TYPE_BYTE, /* many make a buffer */
	TYPE_CHAR, /* many make a string */
	TYPE_BIT,  /* many make a set, whose first member is 0 */
	TYPE_PATH, /* from here on, none is a scalar */
	TYPE_TEXT,
	TYPE_ARGV,
	TYPE_POINTER, /* direction, extent, target */
	TYPE_ARRAY,   /* of `target`, in place; with size 0, it takes all that is left */
	TYPE_STRUCT,  /* fields, role */
	TYPE_SWITCH,  /* the choice that (slot & mask) selects, or else `target` */
};

enum number_style {
	STYLE_UNSIGNED,
	STYLE_SIGNED,
	STYLE_HEX,
	STYLE_OCTAL,
	STYLE_ADDRESS,
};

/* What the kernel does with the memory behind a pointer. */
enum direction {
	DIRECTION_IN,
	DIRECTION_SPENT, /* in, and then written over with what is of no interest */
	DIRECTION_INOUT,
	DIRECTION_REFILL, /* inout, and the result tells how many elements it wrote */
	DIRECTION_OUT,
	DIRECTION_FILL, /* out, likewise */
	DIRECTION_LEFT, /* out, if a signal interrupts the call */
};

/* How much a pointer points to. */
enum extent {
	EXTENT_ONE,
	EXTENT_FIXED,	 /* `count` elements */
	EXTENT_ELEMENTS, /* as many as `slot` says */
	EXTENT_BYTES,	 /* one target, of as many bytes as `slot` says */
};

/* What `slot` holds in a struct. */
enum role {
	ROLE_NONE,
	ROLE_LENGTH,	  /* its own size, which varies */
	ROLE_TRANSFERRED, /* the bytes moved through its buffers, in place of the call's result */
};

/* Where a number lies in the enclosing struct, or among the call's arguments. */
struct slot {
	uint16_t offset;
	uint16_t size;
};

/* It applies to a number if (number & mask) == value. */
struct constant {
	struct label name;
	uint64_t value;
	uint64_t mask;
	const char *symbol; /* as C has it, with its prefix */
};

struct field {
	struct label name; /* empty for a struct whose fields count as its parent's */
	const struct type *type;
	uint16_t offset;
	bool returned; /* holds nothing until the kernel has written it */
};

struct alternative {
	uint32_t value;
	const struct type *type;
};

struct type {
	uint8_t kind;
	uint8_t style;
	uint8_t direction;
	uint8_t extent;
	uint8_t role;
	bool indirect; /* `slot` holds the address of the count */
	uint16_t size;
	struct slot slot;
	uint32_t mask;
	uint32_t count; /* of the list below, or for EXTENT_FIXED */
	const struct type *target;
	const char *tag; /* of a struct: its name in the kernel, or NULL */
	union {
		const struct constant *constants;
		const struct field *fields;
		const struct alternative *choices;
	};
};

enum syscall_class {
	CLASS_FILE = 1 << 0,
	CLASS_DESC = 1 << 1,
	CLASS_NET = 1 << 2,
	CLASS_PROCESS = 1 << 3,
	CLASS_MEMORY = 1 << 4,
	CLASS_SIGNAL = 1 << 5,
};

struct syscall {
	struct label name; /* empty where a number has no call */
	const struct type *arguments;
	const struct type *result;
	unsigned classes;
};

struct syscall_table {
	const char *abi;
	size_t word;
	const struct syscall *calls;
	size_t count;
	const struct type *siginfo;
	const struct type *signal;
};

extern const struct syscall_table syscall_tables[ABI_COUNT];

/* NULL if the spec has no such call. */
static inline const struct syscall *syscall_find(enum syscall_abi abi, int32_t number)
{
	const struct syscall_table *table = &syscall_tables[abi];

	if ((size_t)number >= table->count || !table->calls[number].name.length)
		return NULL;
	return &table->calls[number];
}

static inline bool direction_reads(enum direction direction)
{
	return direction <= DIRECTION_REFILL;
}

static inline bool direction_writes(enum direction direction)
{
	return direction >= DIRECTION_INOUT;
}

static inline bool direction_follows_result(enum direction direction)
{
	return direction == DIRECTION_FILL || direction == DIRECTION_REFILL;
}
