/* A code object: a function's name, its file, and the line of each instruction. */
#pragma once

#include "base/common.h"
#include "capture/bpf/python_records.h"
#include "capture/sampling/virtual_names.h"

struct code_object {
	char *name, *file; /* in UTF-8, but for the bytes of a path that are not */
	uint64_t bytecode;
	uint32_t bytecode_size;
	uint32_t first_line;
	struct buffer lines;
	struct map frames; /* by instruction: the address of its virtual frame */
};

struct code_object *code_object_new(const struct python_code_record *record);
void code_object_free(struct code_object *code);

/* The address of the virtual frame for an instruction's line. */
uint64_t code_object_frame(struct code_object *code, uint64_t instruction,
			   struct virtual_names *names);
