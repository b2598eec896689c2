/*
 * Puts Python's frames in a native stack. Each call of the interpreter's loop gives way to the
 * frames that it was executing, or to one that says that they are not known.
 */
#pragma once

#include "python/interpreters.h"
#include "python/readings.h"
#include "stack/walk.h"

#define UNKNOWN_PYTHON_FRAMES "[unknown Python frames]"

/* Why a stack has that frame. */
enum gap {
	GAP_NONE,
	GAP_UNREAD,
	GAP_TOO_DEEP,
	GAP_IN_FLUX,
	GAP_UNMATCHED,
	GAP_COUNT,
};

/* To follow "because". */
const char *gap_reason(enum gap gap);

/* Set the first member; the rest starts as zero. */
struct weaver {
	struct virtual_names *names;
	struct interpreters interpreters;
	struct readings readings;
	bool keeps_readings; /* for late samples, after their own have been woven */

	uint64_t stacks[GAP_COUNT]; /* those that were woven */
	uint64_t late_stacks;

	VECTOR(struct frame) frames;
	enum gap gap;
	struct map spills;
};

void weaver_cleanup(struct weaver *weaver);

/*
 * `native` is the sample's stack, from a walker that keeps registers. The result is valid until the
 * next call, and its virtual frames have no places. A thread's samples come in time order.
 *
 * The first takes the reading that was made at the sample's instant. The second is for a sample
 * that has none, and takes what agrees with it from those around.
 */
struct stack weave_exact(struct weaver *weaver, const struct perf_record *sample,
			 struct stack native);
struct stack weave_late(struct weaver *weaver, const struct perf_record *sample,
			struct stack native);
