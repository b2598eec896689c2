/* Each architecture's registers, as perf numbers them and as DWARF does. */
#pragma once

#include "abi/perf_record.h"
#include "binary/cfi.h"

struct register_file {
	uint64_t sampled; /* those that the kernel can give of a user's */
	uint8_t pc;	  /* perf's number */
	uint8_t sp, fp;	  /* DWARF's */
	uint8_t word;
	int8_t dwarf[REGISTER_LIMIT]; /* by perf's number; -1 if it has none */
};

/* `arch` is as uname(2) has it, or NULL. Returns NULL if that cannot be unwound. */
const struct register_file *register_file_find(const char *arch, uint64_t abi);

/* Returns false if the sample lacks the program counter or the stack pointer. */
bool registers_load(const struct register_file *file, const struct sample_registers *sampled,
		    struct registers *ret);

/* perf's name for its register `number`, in `space` if need be. */
const char *register_name(const char *arch, unsigned number, char space[static 8]);
