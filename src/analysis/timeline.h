/*
 * One event's samples in time order, over tables of threads, frames and stacks: what the exports,
 * the page, a diff and profile's summary are made from. Its strings are the replay's.
 */
#pragma once

#include "analysis/site.h"
#include "analysis/trie.h"
#include "analysis/weigher.h"
#include "base/intern.h"

enum frame_kind {
	FRAME_NATIVE,
	FRAME_KERNEL,
	FRAME_JIT,
	FRAME_PYTHON,
	FRAME_WAIT, /* how the time was spent, where no code was sampled */
	FRAME_CUT,  /* the root of a stack that was cut */
};

/* A function, inlined or not; or if the timeline keeps lines, one line of it. */
struct timeline_frame {
	const char *name;	   /* never NULL */
	const char *module, *path; /* its binary's short name, and its path; or "" */
	const char *file;	   /* of its source, or NULL */
	unsigned line; /* or 0; unless lines are kept apart, the first that was sampled */
	enum frame_kind kind;
	bool is_inlined;
	const char *label; /* its name; or if that is unknown, its binary's in brackets */
};

/* Stack 0 is the empty one. Any other comes after its parent, and adds one frame to it. */
struct timeline_stack {
	uint32_t parent, frame;
};

/* An id that is used again, or that runs another program, is another thread. */
struct timeline_thread {
	uint32_t pid, tid;
	const char *name;    /* the last that it had */
	uint64_t start, end; /* of its samples */
	uint32_t track;	     /* its tid, but every CPU's idle thread has a number of its own */
};

/* If the weights are times, it stands for the `weight` nanoseconds that end at `time`. */
struct timeline_sample {
	uint64_t time, weight;
	uint32_t stack, thread;
	uint32_t waker; /* its index plus one, or 0 */
	enum activity activity;
	const char *comm; /* the name that the thread had then; interned */
};

struct timeline_waker {
	uint32_t stack, thread;
};

/* As the kernel reports it: some time after the samples were lost. */
struct timeline_loss {
	uint64_t time, count;
};

/* From one stack to another, by way of a place and whatever is inlined there. */
struct tread {
	const struct place *place;
	uint32_t from, to;
};

/* The weight so far of one leaf, under one stack and one name. */
struct subtotal {
	const struct place *leaf;
	const char *comm;
	uint64_t weight;
	uint32_t callers, stack;
};

struct timeline {
	const struct perf_event *event;
	bool is_time; /* weights are nanoseconds, and not counts of the event */
	bool is_wall; /* and there are samples that are not ACTIVITY_RUNNING */
	uint64_t start, end;
	VECTOR(struct timeline_frame) frames;
	VECTOR(struct timeline_stack) stacks;
	VECTOR(struct timeline_thread) threads;
	VECTOR(struct timeline_sample) samples;
	VECTOR(struct timeline_waker) wakers;
	VECTOR(struct timeline_loss) losses;

	/* The rest is for this folder alone. */
	struct sites sites;
	struct tuples frame_identities;
	struct trie stack_identities;
	id_list frame_of_site, frame_of_place, steps;
	VECTOR(struct tread) trail; /* by depth: the last that was taken there */
	struct subtotal *subtotals; /* a cache, with one way; or NULL */
	struct subtotal pending;
	struct map threads_by_track;
	struct strings labels;
	uint32_t next_waker;
};

/* `places` is borrowed, and is made as coarse as the frames are. */
void timeline_open(struct timeline *timeline, const struct perf_event *event, struct places *places,
		   bool inlines, bool keeps_lines);
void timeline_cleanup(struct timeline *timeline);

/* A sample of its event. `comm` is interned. */
void timeline_add(struct timeline *timeline, const struct perf_record *sample, const char *comm,
		  struct stack stack, enum activity activity);
/*
 * In place of that, where only the sums by stack and `comm` are wanted, which is quicker. The
 * samples then have nothing else, and are not all there until it is finished.
 */
void timeline_sum(struct timeline *timeline, uint64_t weight, const char *comm, struct stack stack);
void timeline_finish(struct timeline *timeline);
/* To be shown the other records. */
void timeline_follow(struct timeline *timeline, const struct perf_record *record);

uint32_t timeline_track(const struct perf_record *record);
/* Whether the record's tid is another thread from now on. */
bool timeline_renews_thread(const struct perf_record *record);
/* The frame of the whole function that holds a place. */
uint32_t timeline_function_at(struct timeline *timeline, const struct place *place);

/* Replaces `frames` with those of a stack, from its leaf to its root. */
void timeline_frames_of(const struct timeline *timeline, uint32_t stack, id_list *frames);
