/* An MMAP2 record between its header and its path, for those who write one. */
#pragma once

#include <linux/perf_event.h>

#include "base/build_id.h"

struct mapping_body {
	uint32_t pid, tid;
	uint64_t start, size, offset;
	union {
		struct {
			uint32_t major, minor;
			uint64_t inode, generation;
		} file;
		struct {
			uint32_t size;
			uint8_t bytes[BUILD_ID_MAX];
		} build;
	};
	uint32_t protection, flags;
};

static inline void mapping_body_identify(struct perf_event_header *header,
					 struct mapping_body *body, const struct build_id *id)
{
	header->misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
	body->build.size = id->size;
	memcpy(body->build.bytes, id->bytes, BUILD_ID_MAX);
}
