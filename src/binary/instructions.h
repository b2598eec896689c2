/*
 * Machine code as text, as near to objdump's as the libraries allow: Zydis for x86 and i386, and
 * Capstone for arm64. Each is loaded when it is first needed.
 */
#pragma once

#include "base/buffer.h"
#include "base/intern.h"
#include "base/vector.h"
#include "binary/object.h"

#define INSTRUCTION_MOST 15 /* bytes */

/* Of x86. */
enum syntax {
	SYNTAX_ATT,
	SYNTAX_INTEL,
};

enum flow {
	FLOW_ONWARD,
	FLOW_JUMP, /* with a condition or without */
	FLOW_CALL,
	FLOW_RETURN,
};

enum reference {
	REFERS_TO_NOTHING,
	REFERS_DIRECTLY,  /* the text ends with the address */
	REFERS_TO_MEMORY, /* by a distance from the instruction */
};

struct instruction {
	uint64_t address;
	uint64_t target; /* the address that it refers to */
	const char *text;
	enum flow flow;
	enum reference reference;
	bool is_unknown; /* to the library, so the text only gives its bytes */
	uint8_t size;
	uint8_t bytes[INSTRUCTION_MOST];
};

/* All zeroes is an empty list. */
struct instructions {
	VECTOR(struct instruction) all;
	struct strings texts;
};

/* They cover the range with no gap, but stop where the file's code does. */
struct error *instructions_read(struct object *object, uint64_t start, uint64_t size,
				enum syntax syntax, struct instructions *ret) MUST_CHECK;
void instructions_cleanup(struct instructions *instructions);
