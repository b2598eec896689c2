/* The text of single x86 instructions, as a trace gives them. Each is worked out once. */
#pragma once

#include "binary/object.h"

struct disassembler;

struct error *disassembler_open(struct disassembler **ret) MUST_CHECK;
void disassembler_free(struct disassembler *disassembler);
DEFINE_CLEANUP(disassembler, struct disassembler, disassembler_free)

/* Valid until the next call. The code is taken to be 64-bit, unless its object is not. */
const char *disassembler_text(struct disassembler *disassembler, struct object *object,
			      uint64_t address, struct bytes code);
