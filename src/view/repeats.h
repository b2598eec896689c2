/*
 * The text of recent calls. The programs that make calls the fastest are in a loop, where they make
 * the same few again and again, so most of a storm need not be decoded.
 */
#pragma once

#include "abi/trace_record.h"
#include "base/buffer.h"

/* All zeroes is none. */
struct repeats {
	struct repeat *slots;
	struct repeat *missed; /* the slot for the call that was last asked for, or NULL */
};

void repeats_cleanup(struct repeats *repeats);

/* Adds the text of a call that differed only in its times, its thread and its stack, if one did. */
bool repeats_recall(struct repeats *repeats, const struct call_record *call, struct buffer *out);
/* For the call that could just not be recalled. A long one is not kept. */
void repeats_keep(struct repeats *repeats, struct bytes text);
