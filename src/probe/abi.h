/* For this folder alone: each architecture's registers, and where its calls put their values. */
#pragma once

#include "probe/types.h"

struct abi {
	unsigned machine; /* of ELF */
	unsigned word;	  /* in bytes */
	/* As tracefs names them, by their DWARF numbers. It can fetch no others. */
	const char *registers[32];
	unsigned stack_pointer, return_address_size;
	uint8_t arguments[8], results[2];
	unsigned argument_count, float_count;
	bool has_result_pointer; /* a register of its own, for where a large result goes */
	bool passes_copies;	 /* a large argument is passed as a pointer to a copy */
};

/* NULL for a machine that is not known. */
const struct abi *abi_find(unsigned machine);

enum passing_kind {
	PASSING_UNKNOWN,
	PASSING_REGISTERS,
	PASSING_STACK,
};

enum {
	FLOAT_REGISTER = UINT8_MAX
};

struct passing {
	enum passing_kind kind;
	bool is_indirect;     /* what is passed is the value's address */
	uint8_t registers[2]; /* for each word; FLOAT_REGISTER for any of those */
	uint64_t offset;      /* from the stack pointer */
};

/* A call at its function's first instruction, whose arguments are laid out one by one. */
struct call_layout {
	const struct abi *abi;
	unsigned integers, floats;
	uint64_t stack;
	bool is_lost; /* after a type whose rules are not known */
};

struct call_layout call_layout_begin(const struct abi *abi, struct type *result);
struct passing call_layout_next(struct call_layout *layout, struct type *type);

/* Where a result is once its function has returned. */
struct passing abi_result(const struct abi *abi, struct type *type);
