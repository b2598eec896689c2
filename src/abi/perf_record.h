/* The records of perf_event_open(2) and of perf.data, decoded. Their contents are not trusted. */
#pragma once

#include "abi/perf_event.h"
#include "abi/virtual_frame.h"
#include "base/build_id.h"
#include "base/error.h"

/* Those that tools make, and the kernel's that are newer than the oldest supported headers. */
enum {
	PERF_TYPE_CALLCHAIN_DEFERRED = 22,
	PERF_TYPE_ATTR = 64,
	PERF_TYPE_EVENT_TYPE,
	PERF_TYPE_TRACING_DATA,
	PERF_TYPE_BUILD_ID,
	PERF_TYPE_FINISHED_ROUND,
	PERF_TYPE_ID_INDEX,
	PERF_TYPE_AUXTRACE_INFO,
	PERF_TYPE_AUXTRACE,
	PERF_TYPE_AUXTRACE_ERROR,
	PERF_TYPE_EVENT_UPDATE = 78,
	PERF_TYPE_TIME_CONV,
	PERF_TYPE_FEATURE,
	PERF_TYPE_COMPRESSED,
	PERF_TYPE_FINISHED_INIT,
	PERF_TYPE_COMPRESSED2,
};

/* In a callchain: the user's part comes later, in the record that has the cookie after this. */
#define PERF_CONTEXT_DEFERRED ((uint64_t)-640)

/* Anything that yields such records, whole and aligned to 8 bytes. */
struct perf_source {
	/* Sets *ret to NULL if there is none. A record stays valid until the next call. */
	struct error *(*next)(struct perf_source *source, const struct perf_event_header **ret);
	/* A pipe's grow as it is read, but never after a record that needs them. */
	const struct perf_events *events;
	bool keeps_round; /* the records of the round before this one are still valid too */
};

struct words {
	const uint64_t *items;
	size_t count;
};

struct sample_registers {
	uint64_t abi; /* PERF_SAMPLE_REGS_ABI_NONE if there are none */
	uint64_t mask;
	struct words values; /* one for each bit of the mask */
};

/* What the event did not ask for is zero, but for the period, which is then the event's own. */
struct sample {
	uint64_t ip, address, period;
	uint64_t weight, data_source, physical_address, cgroup;
	uint64_t data_page_size, code_page_size;
	struct words read; /* as read(2) gives it */
	struct words callchain;
	struct bytes raw;
	struct words branches; /* three words each: see sample_branches() */
	struct sample_registers user_registers, interrupt_registers;
	struct bytes stack;   /* as much as the kernel could copy */
	uint64_t stack_asked; /* and how much it tried to */
};

struct mapping_record {
	uint64_t start, size, offset;
	uint32_t major, minor;
	uint64_t inode, generation;
	struct build_id build_id;
	uint32_t protection, flags;
	const char *path;
};

#define NO_ID UINT32_MAX

/* Borrows from the raw record. */
struct perf_record {
	const struct perf_event_header *header;
	const struct perf_event *event; /* NULL for a tool's record, or an unknown id */
	uint64_t time;			/* 0 if it has none */
	uint32_t pid, tid, cpu;		/* each NO_ID if it has none */
	struct {
		uint32_t pid, tid;
	} running; /* but for a sample: the thread that was, which a FORK is not about */
	union {
		struct sample sample;
		struct mapping_record mapping; /* MMAP and MMAP2 */
		const char *comm;
		struct {
			uint32_t pid, tid;
		} parent;      /* FORK and EXIT */
		uint64_t lost; /* LOST and LOST_SAMPLES */
		struct {
			uint32_t pid, tid;
		} other; /* SWITCH_CPU_WIDE */
		struct {
			uint64_t cookie;
			struct words callchain;
		} deferred;
		struct {
			uint64_t offset, size, flags;
		} aux;
		struct {
			uint64_t id;
			const char *path;
		} cgroup;
		struct {
			uint64_t start;
			uint32_t size;
			uint16_t type, flags;
			const char *name;
			struct virtual_frame frame; /* if its address is a virtual one */
		} ksymbol;
	};
};

struct error *perf_record_decode(const struct perf_events *events,
				 const struct perf_event_header *header,
				 struct perf_record *ret) MUST_CHECK;

/* The time alone, which is quicker. 0 if the record has none, or is damaged. */
uint64_t perf_record_time(const struct perf_events *events, const struct perf_event_header *header);

/* As perf has it, without PERF_RECORD_. NULL for an unknown type. */
const char *perf_record_name(uint32_t type);

static inline unsigned perf_record_mode(const struct perf_record *record)
{
	return record->header->misc & PERF_RECORD_MISC_CPUMODE_MASK;
}

/* The newest first. */
struct branches {
	const struct perf_branch_entry *items;
	size_t count;
};

static inline struct branches sample_branches(const struct sample *sample)
{
	return (struct branches){ (const void *)sample->branches.items,
				  sample->branches.count / 3 };
}

/* Whether its branches are the calls that have not returned, and not the last that were taken. */
static inline bool attr_has_call_branches(const struct perf_event_attr *attr)
{
	return attr->sample_type & PERF_SAMPLE_BRANCH_STACK &&
	       attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK;
}

/* Whether each of its samples is one branch, from its `ip` to its `address`. */
static inline bool attr_is_each_branch(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_HARDWARE &&
	       attr->config == PERF_COUNT_HW_BRANCH_INSTRUCTIONS && !attr->freq &&
	       attr->sample_period == 1;
}

#define NO_BRANCH_INDEX UINT64_MAX

/* Which of the hardware's registers held the newest branch, or NO_BRANCH_INDEX. */
static inline uint64_t sample_branch_index(const struct perf_record *record)
{
	return record->sample.branches.count &&
			       record->event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX
		       ? record->sample.branches.items[-1]
		       : NO_BRANCH_INDEX;
}

/* The parts of a weight. One that is not a PERF_SAMPLE_WEIGHT_STRUCT has only the first. */
struct latencies {
	uint64_t access;
	uint16_t instruction, retirement; /* on POWER, the last is a pipeline stage's */
};

static inline struct latencies sample_latencies(const struct perf_record *record)
{
	union perf_sample_weight weight = { record->sample.weight };

	if (record->event->attr.sample_type & PERF_SAMPLE_WEIGHT_STRUCT)
		return (struct latencies){ weight.var1_dw, weight.var2_w, weight.var3_w };
	return (struct latencies){ weight.full };
}

static inline bool perf_record_is_exec(const struct perf_record *record)
{
	return record->header->type == PERF_RECORD_COMM &&
	       record->header->misc & PERF_RECORD_MISC_COMM_EXEC;
}

static inline bool perf_record_is_switch(const struct perf_record *record)
{
	return record->header->type == PERF_RECORD_SWITCH ||
	       record->header->type == PERF_RECORD_SWITCH_CPU_WIDE;
}
