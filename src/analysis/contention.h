/*
 * The cache lines that CPUs took from one another, and who touched which of their bytes.
 *
 * Add every sample, and then finish. Until then a sample is only noted down, so that rows are made
 * and names are sought for the few lines that are shown. The machine must outlive the result.
 */
#pragma once

#include "analysis/accesses.h"
#include "analysis/tuples.h"
#include "datafile/numa.h"
#include "machine/machine.h"
#include "stack/walk.h"

#define LINE_SIZE_MOST 128

/* What tells one row of a line from another, besides the offset. */
enum row_key {
	KEY_PID,
	KEY_TID,
	KEY_CODE,
	KEY_MODULE,
	ROW_KEYS
};

static inline const char *row_key_name(enum row_key key)
{
	return (const char *[ROW_KEYS]){ "pid", "tid", "iaddr", "dso" }[key];
}

struct row_keys {
	enum row_key items[ROW_KEYS];
	size_t count;
};

static inline bool row_keys_have(const struct row_keys *keys, enum row_key key)
{
	for (size_t i = 0; i < keys->count; i++)
		if (keys->items[i] == key)
			return true;
	return false;
}

struct contention_wish {
	access_set ranked; /* the loads by which lines are chosen and sorted */
	struct row_keys keys;
	unsigned line_size;
	bool shows_all; /* and not only the lines with a thousandth of those loads */
};

/* One sample. */
struct touch {
	uint64_t physical_address, latency;
	uint64_t code_address;
	const struct place *place;
	const char *comm;
	uint32_t pid, tid, cpu;
	access_set classes;
	uint32_t next; /* of the same line; 0 after the last */
	uint8_t offset;
};

/* What a line and its rows both have. */
struct line_tally {
	struct accesses accesses;
	id_list memory_nodes;	   /* in order */
	uint64_t physical_changes; /* from one sample to the next */
	uint64_t last_physical;
};

struct cpu_share {
	uint32_t cpu;
	uint64_t ranked, stores;
};

/* A load counts towards the first of these that it is. */
enum {
	MEAN_REMOTE_HITM,
	MEAN_LOCAL_HITM,
	MEAN_REMOTE_PEER,
	MEAN_LOCAL_PEER,
	MEAN_LOAD,
	MEANS
};

struct line_row {
	const struct touch *first;
	struct line_tally tally;
	struct {
		uint64_t count;
		double cycles;
	} means[MEANS];
	VECTOR(struct cpu_share) cpus; /* in order */
};

/* An offset of a line that was loaded or stored. */
struct line_spot {
	unsigned offset;
	char *variable; /* demangled; or NULL */
	char *member;	/* what follows that, such as ".slots[3]"; or NULL */
	uint64_t rest;	/* how far it is into what those name */
	uint64_t loads, writes, contended;
	uint32_t threads, writers;
};

/* It takes so many contended loads to tell how a line is shared. */
#define FEWEST_TO_TELL 5

enum sharing {
	SHARING_UNKNOWN,
	SHARING_FALSE,
	SHARING_TRUE,
	SHARING_BOTH
};

struct shared_line {
	uint64_t address;
	struct line_tally tally;
	VECTOR(struct line_row) rows;	/* those with stores or ranked loads */
	VECTOR(struct line_spot) spots; /* by offset */
	enum sharing sharing;
	uint64_t true_loads;  /* contended, of a value that another thread wrote */
	uint64_t false_loads; /* contended, where other threads wrote only other values */
};

struct seen_line {
	uint64_t address;
	struct linked_address linked; /* of its first byte, if it holds a variable */
	uint32_t first, last;	      /* touches */
	bool is_contended;
};

/* Set the first three. The nodes, and which loads are ranked, need only be known at the finish. */
struct contention {
	struct contention_wish wish;
	struct machine *machine;
	const struct numa *numa;

	struct accesses all, contended; /* of every line, and of those with a contended load */
	uint64_t contended_lines;
	VECTOR(struct shared_line) lines; /* the worst first */

	/* The rest is for this folder alone. */
	struct tuples identities;
	VECTOR(struct seen_line) seen;
	VECTOR(struct touch) touches;
	struct map globals; /* by module */
};

void contention_add(struct contention *contention, const struct perf_record *record,
		    const char *comm, struct frame leaf);
void contention_finish(struct contention *contention);
void contention_cleanup(struct contention *contention);

/* For this folder alone: a line's first touch if `before` is NULL, and NULL after its last. */
static inline const struct touch *touch_next(const struct contention *contention,
					     const struct seen_line *seen,
					     const struct touch *before)
{
	if (before && !before->next)
		return NULL;
	return &contention->touches.items[before ? before->next : seen->first];
}

/* Gives a line its spots and its verdict. */
void sharing_judge(struct contention *contention, const struct seen_line *seen,
		   struct shared_line *line);
