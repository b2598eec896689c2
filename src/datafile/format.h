/*
 * The layout of perf.data.
 *
 * A file is a header, each event's ids and attr, the records, a table with a section for each
 * feature in the header's set, and those sections. A pipe is the first two words of the header and
 * then only records, some of which stand in for the attrs and the features.
 *
 * That table comes last, so it is the first thing that a file loses. sonde therefore puts an
 * "opening" between the attrs and the records, where other readers never look: a magic word, a set
 * of features, their table and their sections, as they were known at the start.
 */
#pragma once

#include "base/common.h"

#define MAGIC_VERSION_1 UINT64_C(0x454c494646524550) /* PERFFILE */
#define MAGIC_VERSION_2 UINT64_C(0x32454c4946524550) /* PERFILE2 */
#define MAGIC_OPENING UINT64_C(0x4e504f45444e4f53)   /* SONDEOPN */

enum {
	OWN_FORMAT_VERSION = 1,
	PIPE_HEADER_SIZE = 16,
	RECORD_SIZE_MAX = UINT16_MAX,
	EVENT_UPDATE_NAME = 2,	  /* the kind of EVENT_UPDATE that names an event */
	SIMPLEPERF_TYPES = 32768, /* where those of its own records begin */

	/* What a reader takes on. */
	EVENTS_MAX = 1 << 14,
	EVENT_NAME_MAX = 4096,
	IDS_MAX = 1 << 22,
	SECTION_SIZE_MAX = 64 << 20,
	OWN_SECTION_SIZE_MAX = 512 << 20,
	LIST_ITEMS_MAX = 1 << 20,
	FOLDER_FILES_MAX = 8192,
};

enum feature {
	FEATURE_TRACING_DATA = 1,
	FEATURE_BUILD_ID,
	FEATURE_HOSTNAME,
	FEATURE_OS_RELEASE,
	FEATURE_VERSION,
	FEATURE_ARCH,
	FEATURE_CPU_COUNTS,
	FEATURE_CPU_DESCRIPTION,
	FEATURE_CPU_ID,
	FEATURE_MEMORY,
	FEATURE_COMMAND_LINE,
	FEATURE_EVENTS,
	FEATURE_NUMA = 14,
	FEATURE_BRANCH_STACK = 15,
	FEATURE_PMUS,
	FEATURE_GROUPS,
	FEATURE_AUXTRACE,
	FEATURE_SAMPLE_TIME = 21,
	FEATURE_MEMORY_NODES,
	FEATURE_CLOCK_RESOLUTION = 23,
	FEATURE_FOLDER,
	FEATURE_COMPRESSION = 27,
	FEATURE_CPU_PMU_CAPS,
	FEATURE_CLOCK,
	FEATURE_PMU_CAPS = 31,
	FEATURE_SIMPLEPERF = 129,
	FEATURE_OWN = 240, /* far from perf's, which count from 1, and simpleperf's, from 128 */
	FEATURE_COUNT = 256,

	/* sonde writes it only at the end, in a file and in a pipe. */
	FEATURE_OF_FINISHED = FEATURE_SAMPLE_TIME,
};

struct feature_set {
	uint64_t bits[FEATURE_COUNT / 64];
};

static inline bool feature_set_has(const struct feature_set *set, unsigned feature)
{
	return set->bits[feature / 64] >> feature % 64 & 1;
}

static inline void feature_set_add(struct feature_set *set, unsigned feature)
{
	set->bits[feature / 64] |= UINT64_C(1) << feature % 64;
}

static inline unsigned feature_set_count(const struct feature_set *set)
{
	unsigned count = 0;

	for (size_t i = 0; i < COUNT_OF(set->bits); i++)
		count += __builtin_popcountll(set->bits[i]);
	return count;
}

struct file_section {
	uint64_t offset, size;
};

struct file_header {
	uint64_t magic;
	uint64_t size;
	uint64_t attr_size; /* with the section of its ids, which follows each */
	struct file_section attrs, data;
	struct file_section event_types; /* names, until Linux 3.11 */
	struct feature_set features;
};

struct file_opening {
	uint64_t magic;
	struct feature_set features;
};
