/*
 * A tracepoint's format, compiled once: where each field lies, and the type that gives it meaning.
 * Types come from the syscall spec where it knows the field, and else from the format itself.
 */
#pragma once

#include "events/tracepoint.h"
#include "syscalls/types.h"

enum part_kind {
	PART_HIDDEN, /* a filter may still name it */
	PART_SCALAR,
	PART_RESULT,  /* a scalar, or minus an errno */
	PART_SYSCALL, /* the number of one */
	PART_DEVICE,
	PART_FUNCTION,
	PART_CONSTANT_STRING,
	PART_TEXT,
	PART_BYTES,
	PART_ARRAY, /* of `type` */
	PART_CPUS,
	PART_SOCKET_ADDRESS,
};

struct part {
	enum part_kind kind;
	struct label name;
	const struct payload_field *field;
	const struct type *type; /* the spec's, or `own` */
	uint16_t scope;		 /* the offset that the slots of a switch count from */
	struct type own;
};

struct payload_plan {
	const char *name;
	const struct syscall_table *table; /* without calls, for an unknown architecture */
	size_t count;
	struct part parts[];
};

/* All zeroes, but for the first two, is a new one. */
struct payload_plans {
	struct tracepoints *tracepoints; /* borrowed; or NULL */
	const char *arch;		 /* as uname(2) has it; or NULL */
	struct map by_id;
};

/* NULL if there is no such format. It lives as long as the plans and their tracepoints. */
const struct payload_plan *payload_plan(struct payload_plans *plans, uint64_t id);
void payload_plans_cleanup(struct payload_plans *plans);
