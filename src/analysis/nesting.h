/*
 * The calls of a hardware trace as spans, which nest and are balanced whatever the branches are.
 * A span lasts while its function is on the stack, so a tail call ends one and starts the next.
 */
#pragma once

#include "analysis/timeline.h"
#include "hwtrace/traced.h"

enum edge_kind {
	EDGE_ENTER, /* these two are of a frame of the timeline's */
	EDGE_LEAVE,
	EDGE_PAUSE, /* the thread is not traced between these two */
	EDGE_RESUME,
	EDGE_GAP, /* in the trace, after which no span is open */
};

struct edge {
	uint64_t time;
	uint32_t what; /* a frame, or an enum trace_gap_code */
	enum edge_kind kind;
};

struct open_span {
	uint32_t frame;
	uint32_t jumper; /* the frame that jumped to this one, or else the same */
	uint64_t call;	 /* the address of the instruction that made it, or 0 */
};

/* As for the timeline, an id that is used again, or runs another program, is another thread. */
struct span_thread {
	struct timeline_thread identity;
	VECTOR(struct edge) edges; /* in time order */

	/* The rest is for this folder alone. */
	VECTOR(struct open_span) open;
	bool is_paused;
	uint64_t interrupted; /* the address that it is to go on from, or 0 */
};

/* Set the timeline, whose places must not be coarse; the rest starts as zero. */
struct nesting {
	struct timeline *timeline;
	VECTOR(struct span_thread *) threads;
	struct map threads_by_track;
};

struct traced_branch {
	const struct perf_record *sample;
	const char *comm; /* interned */
	uint32_t flags;
	struct frame from, to;
};

void nesting_add(struct nesting *nesting, const struct traced_branch *branch);
void nesting_add_gap(struct nesting *nesting, const struct perf_record *record, const char *comm,
		     const struct trace_gap *gap);
/* To be shown the records that are no samples. */
void nesting_follow(struct nesting *nesting, const struct perf_record *record);
/* Ends what is still open, where its thread was last seen. */
void nesting_finish(struct nesting *nesting);
void nesting_cleanup(struct nesting *nesting);
