/* Where a sampled access found its data, in perf's words. */
#pragma once

#include "base/buffer.h"

enum data_aspect {
	DATA_OPERATION,
	DATA_LEVEL,
	DATA_SNOOP,
	DATA_TLB,
	DATA_LOCK,
	DATA_BLOCK,
};

/* `source` is a sample's `data_source`. As in perf, each word of DATA_BLOCK follows a space. */
void data_source_describe(struct buffer *out, uint64_t source, enum data_aspect aspect);
