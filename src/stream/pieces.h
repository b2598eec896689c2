/* Adds to the call record that a buffer holds, alone. */
#pragma once

#include "abi/perf_record.h"
#include "abi/trace_record.h"
#include "base/buffer.h"

void piece_add(struct buffer *call, enum piece_kind kind, uint64_t key, struct bytes bytes);

/* The sample's stack, if it has one. Without `kernel`, the user's part of it. */
void pieces_add_stack(struct buffer *call, const struct sample *sample, bool kernel);

/* Replaces `out` with the call and its other pieces. */
void pieces_copy_but_stack(struct buffer *out, const struct call_record *call);
