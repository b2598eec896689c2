/* What a recording says of itself and of its machine: perf's feature sections. */
#pragma once

#include "base/buffer.h"
#include "base/build_id.h"
#include "base/vector.h"

struct recorded_build {
	struct build_id id;
	char *path;
	bool is_kernel;
};

/* Owns what it points to. Whatever the recording lacks is zero. */
struct facts {
	char *hostname, *os_release, *tool_version;
	char *arch; /* as uname(2) has it */
	char *cpu_description, *cpu_id;
	uint32_t cpus_online, cpus_available;
	uint64_t memory_kilobytes;
	VECTOR(char *) command_line;
	VECTOR(struct recorded_build) builds;
	uint64_t first_sample_time, last_sample_time;
	struct buffer tracing_data;
	struct buffer jit_logs; /* as abi/jit_code.h has them */
};

void facts_cleanup(struct facts *facts);
