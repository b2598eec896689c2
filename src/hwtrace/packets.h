/* Intel PT's packets as they are, for a dump. */
#pragma once

#include "base/buffer.h"

/*
 * Describes the packet at the start of `trace`, by perf's names, and returns its size. Bytes that
 * are no packet are said to be so, one at a time. `trace` must not be empty.
 */
size_t packet_describe(struct bytes trace, struct buffer *out);
