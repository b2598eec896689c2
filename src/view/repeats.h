/*
 * The text of recent calls. The programs that make calls the fastest are in a loop, where they make
 * the same few again and again, so most of a storm need not be decoded.
 */
#pragma once

#include "abi/trace_record.h"
#include "base/buffer.h"

struct repeat;

/* All zeroes is none. */
struct repeats {
	struct repeat *slots;
};

void repeats_cleanup(struct repeats *repeats);

/* Where this call's text is, or would be kept. NULL if the call is too long for that. */
struct repeat *repeat_of(struct repeats *repeats, const struct call_record *call);

/* Adds the text, if it was kept for a call that differs only in its times and its thread. */
bool repeat_recall(const struct repeat *repeat, const struct call_record *call, struct buffer *out);
void repeat_keep(struct repeat *repeat, const struct call_record *call, struct bytes text);
