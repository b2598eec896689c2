/* -g: finds the processes that run CPython, and adds its frames to their stacks. */
#pragma once

#include "abi/wait_note.h"
#include "capture/sampling/sampler.h"
#include "python/weave.h"

/* All zeroes does nothing, and may be cleaned up. It must not move. */
struct python_feed {
	struct machine *machine;
	struct walker *walker;
	struct sampler *sampler;
	bool is_wanted;		    /* some event has whole stacks */
	id_list late_events;	    /* the indexes of those that have, but run no BPF */
	struct python_probe *probe; /* or NULL */
	struct python_remote *remote;
	int64_t clock_offset;
	struct map processes; /* by pid, those that run Python */
	struct weaver weaver;
	struct error *obstacle; /* the first */
};

/* First set the members before `probe`, and the weaver's names. `programs` may be NULL. */
void python_feed_open(struct python_feed *feed, const struct bpf_object *programs);
void python_feed_cleanup(struct python_feed *feed);

/* Each record is shown twice: as it arrives, and in its turn. */
struct error *python_feed_hear(struct python_feed *feed,
			       const struct perf_event_header *header) MUST_CHECK;
void python_feed_take(struct python_feed *feed, const struct perf_record *record);

/* For wait_notes, whose context is a feed: reads the frames of a thread that was found asleep. */
void python_feed_complete(void *context, struct wait_note *note);

/* The walker's stack for the sample, with its Python frames. Valid until the next call. */
struct stack python_feed_stack(struct python_feed *feed, const struct perf_record *sample);
/* The same, where the frames were read with the stack, as they are for the note of a wait. */
struct stack python_feed_exact_stack(struct python_feed *feed, const struct perf_record *sample);

/* The closing notes. */
void python_feed_tell(const struct python_feed *feed);
