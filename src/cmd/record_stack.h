/* -g: a sample's copy of the stack is unwound, and the sample is stored with a plain callchain. */
#pragma once

#include "base/buffer.h"
#include "capture/sampling/stack_copier.h"
#include "cmd/record.h"
#include "cmd/record_python.h"

struct copying {
	const struct record_settings *settings;
	const struct bpf_object *peer; /* for stack_copier_open() */
	bool is_native;		       /* nobody will ask for Python's frames */
	struct stack_copier *copier;   /* or NULL */
	id_list events;		       /* the indexes of those that it is set on */
	bool was_tried;
};

/* Has the sampler of these settings make a copier, if it needs and may have one. */
void copying_arrange(struct copying *copying, struct record_settings *settings);
void copying_cleanup(struct copying *copying);

/* The attr of the samples as they are stored. Of the user's registers, `kept` stay. */
struct perf_event_attr stored_attr(struct perf_event_attr attr, uint64_t kept);

/* Leaf first. The chain goes on in the user's context. */
void callchain_add_virtual(struct buffer *out, struct words addresses);

/*
 * Adds at most `room` words, and 2 to mark a cut. A context comes before each address that is not
 * a return address, such as the one that a signal interrupted, so that it is named by itself.
 */
enum cut callchain_add_unwound(struct buffer *out, struct stack stack, size_t room);

/* Replaces `out` with the record to store, and returns any cut. `copier` may be NULL. */
enum cut sample_unwind(struct python_feed *python, struct stack_copier *copier,
		       struct perf_record *record, uint64_t kept, struct buffer *out);

/* Whether a stack that came from frame pointers has user frames, and stops or strays after one. */
bool stack_looks_broken(struct stack stack);
