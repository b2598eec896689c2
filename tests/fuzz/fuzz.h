/*
 * The entry points that libFuzzer drives, and that the unit tests replay over inputs/.
 *
 * Each takes any bytes, and aborts if a promise is broken. `scratch` is from scratch_prepare().
 */
#pragma once

#undef NDEBUG
#include <assert.h>

#include "base/buffer.h"
#include "base/cursor.h"

typedef void fuzz_target(const char *scratch, struct bytes input);

fuzz_target fuzz_cfi, fuzz_events, fuzz_names, fuzz_probes, fuzz_recording, fuzz_syscalls;

/* The first byte of a recording, modulo this, chooses the command that reads it. */
extern const size_t recording_command_count;

/* A tree that stands for /, with a /sys and a program called /code. It becomes HOME too. */
char *scratch_prepare(void);

/* Each returns the descriptor of a new file in memory. */
int memory_file(struct bytes contents);
/* An ELF file without sections, which loads `code` at CODE_ADDRESS, from CODE_OFFSET. */
int program_file(uint16_t machine, uint64_t entry, struct bytes code);

enum {
	CODE_OFFSET = 0x100,
	CODE_ADDRESS = 0x400100,
};

/* Up to a NUL or the end, in an allocation that ends where the text does. */
char *text_cut(struct cursor *input);
/* Aborts if the text could act on a terminal. */
void text_check(struct bytes text);
/* The same, unless it is valid JSON. Empties the buffer. */
void json_check(struct buffer *text);
