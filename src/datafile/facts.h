/* What a recording says of itself and of its machine: perf's feature sections. */
#pragma once

#include "base/buffer.h"
#include "base/build_id.h"
#include "base/vector.h"
#include "datafile/format.h"

struct recorded_build {
	struct build_id id;
	char *path;
	bool is_kernel;
};

struct recorded_pmu {
	uint32_t type;
	char *name;
};

/* Owns what it points to. Whatever the recording lacks is zero. */
struct facts {
	char *hostname, *os_release, *tool_version;
	char *arch; /* as uname(2) has it */
	char *cpu_description, *cpu_id;
	uint32_t cpus_online, cpus_available;
	uint64_t memory_kilobytes;
	uint32_t branch_depth; /* how many branches the CPU remembers */
	bool has_branches;     /* of -b or -j, so a report is of branches by default */
	VECTOR(char *) command_line;
	VECTOR(struct recorded_build) builds;
	uint64_t first_sample_time, last_sample_time;
	struct buffer tracing_data;
	struct buffer numa_topology, memory_topology; /* for datafile/numa.h */
	struct buffer jit_logs;			      /* as abi/jit_code.h has them */
	/* Of binaries without a build-id, as machine/modules.h has them. */
	struct buffer content_hashes;
	struct buffer totals; /* as datafile/totals.h has them */
	struct buffer packed; /* a pack, encoded */
	struct buffer damage; /* the words for that of the recording which this was made from */
	struct buffer doubts; /* the recorder's notes on what the records cannot show is missing */
	struct buffer later_parts; /* of sonde's own section, whole, whose tags are not known */

	/* A writer finds these out for itself, and the times of the samples too. */
	struct {
		uint64_t resolution;
		uint32_t id;
		uint64_t wall_time, time; /* one moment, by the calendar and by this clock */
	} clock;
	struct compression {
		uint32_t version, method, level, ratio;
		uint32_t chunk_size; /* the most that one record unpacks to */
	} compression;
	uint32_t own_version;	  /* of sonde's additions to the format */
	struct bytes trace_index; /* borrowed: a file_section for each AUXTRACE record */

	/* Only a reader has these. */
	struct pack *pack; /* or NULL */
	VECTOR(struct recorded_pmu) pmus;
	struct feature_set features;
	struct {
		bool is_pipe;
		unsigned version;
		uint64_t data_offset, data_size;
		int64_t modified; /* seconds since 1970 */
	} file;
};

static inline bool facts_are_sondes(const struct facts *facts)
{
	return facts->tool_version && !strncmp(facts->tool_version, "sonde", strlen("sonde"));
}

static inline bool facts_were_read(const struct facts *facts)
{
	return facts->file.is_pipe || facts->file.data_offset;
}

void facts_cleanup(struct facts *facts);
