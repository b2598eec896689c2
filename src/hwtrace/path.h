/*
 * The path that one ring's trace took through the code, a step at a time.
 *
 * The code is looked up as late as can be: the caller brings the machine up to the time of one
 * step before it asks for the next. Whatever the trace holds, the steps come to an end.
 */
#pragma once

#include "hwtrace/blocks.h"
#include "hwtrace/cues.h"

#define RETURNS_KEPT 64 /* by the CPU */

/* Some instructions, and then perhaps a branch; or a gap; or only the passing of time. */
struct path_step {
	uint64_t tsc;
	uint64_t ip;
	const struct block *block; /* at `ip`; NULL if the code was not needed */
	unsigned count;		   /* of instructions that ran from `ip` on */
	uint32_t flags;		   /* traced ones */
	uint64_t from, to;	   /* with TRACED_BRANCH */
	uint64_t onward;	   /* where a call returns to */
	bool is_transaction;	   /* one began, was committed or was aborted at `from` */
	enum trace_gap_code gap;   /* at `ip`; or 0 */
};

/* Set the first four, and the rest to zero. */
struct path {
	struct cues cues;
	struct blocks *blocks; /* borrowed; NULL if quick */
	unsigned quickness;    /* 1: only the addresses that the trace spells out; 2: only PSBs' */
	bool compresses_returns;

	uint64_t ip; /* 0 while it is not known */
	uint64_t tsc;
	unsigned width;
	uint32_t state;		 /* TRACED_IN_TRANSACTION, or 0 */
	enum trace_gap_code gap; /* that no instruction has followed yet; or 0 */
	struct cue next;
	uint64_t bits; /* of which the lowest `bit_count` are yet to be used */
	unsigned bit_count;

	uint64_t returns[RETURNS_KEPT];
	unsigned returns_top, returns_count;
	enum trace_gap_code returns_gap; /* that hid calls whose returns may yet come; or 0 */
	uint64_t unguided, landmark;	 /* blocks since the last cue, and one of them */
};

/* `pid` is the process that was running at the last step. False at the end. */
bool path_next(struct path *path, uint32_t pid, struct path_step *ret);

/*
 * For a caller with no use for conditional branches: passes over the steps that end in one, as far
 * as is quick and takes no time. Returns how many instructions ran, which is at most `most`.
 */
uint64_t path_skim(struct path *path, uint32_t pid, uint64_t most);
