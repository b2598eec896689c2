/*
 * What a JIT says of its code, in a perf map or a jitdump, brought to one form: a list of codes,
 * as bytes that a recording can store. Neither the files nor a stored list is trusted.
 */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "base/intern.h"

#define JIT_FILE_LIMIT (UINT64_C(1) << 30)

/* The name was given at some moment from `earliest` to `latest`. */
struct jit_moment {
	uint64_t earliest, latest;
};

#define JIT_ANY_MOMENT ((struct jit_moment){ 0, UINT64_MAX })

struct jit_code {
	uint64_t start, size;
	struct jit_moment moment;
	struct bytes name;
};

void jit_code_add(struct buffer *codes, const struct jit_code *code);
/* Returns false at the end, or at damage. The name is borrowed. */
bool jit_code_take(struct cursor *codes, struct jit_code *ret);

/* Lines of "START SIZE NAME". Returns how many lines were something else. */
size_t jit_map_parse(struct bytes text, struct jit_moment moment, struct buffer *codes);

/* Its times are kept if the samples are `monotonic`, as they are. It may end in mid-record. */
struct error *jit_dump_parse(struct bytes dump, bool monotonic, struct buffer *codes) MUST_CHECK;

/* The same, for a dump that is still growing. All zeroes is one that is yet to be read. */
struct jit_dump {
	uint64_t taken; /* its header and whole records */
	bool is_timed;
	struct map names; /* of each loaded code, by its index, since a move does not repeat it */
	struct strings strings;
};

/* `rest` is what follows the bytes that have been taken. */
struct error *jit_dump_continue(struct jit_dump *dump, struct bytes rest, bool monotonic,
				struct buffer *codes) MUST_CHECK;
void jit_dump_cleanup(struct jit_dump *dump);

/* A JIT tells of its dump by mapping a file named jit-PID.dump. */
bool jit_dump_is_path(const char *path);

/* A recording's logs: the codes of each of its processes. */
void jit_logs_add(struct buffer *logs, uint32_t pid, struct bytes codes);

struct jit_log {
	uint64_t pid;
	struct bytes codes;
};

struct jit_log jit_logs_take(struct cursor *logs);
/* Its `data` is NULL if the process was not watched. */
struct bytes jit_logs_find(struct bytes logs, uint32_t pid);
