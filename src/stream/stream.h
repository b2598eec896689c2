/*
 * A source's records as whole events, in the order in which they happened.
 *
 * A call is placed where it ended. One that blocks also appears before that, and lost data
 * arrives at the place where it was lost. An event is borrowed: it stays valid until the next
 * call. One thread uses a stream.
 */
#pragma once

#include "abi/source.h"
#include "syscalls/snapshot.h"

struct event {
	const struct record *record; /* of any kind but RECORD_INPUTS; its size has been checked */
	struct snapshot snapshot;    /* for RECORD_CALL and RECORD_BLOCKED */
	bool continued;		     /* the call has already appeared as blocked */
};

struct stream;

/* The source must outlive the stream. */
struct stream *stream_new(struct source *source);
void stream_free(struct stream *stream);
DEFINE_CLEANUP(stream, struct stream, stream_free)

/* Sets *ret to NULL if the source has nothing ready. */
struct error *stream_next(struct stream *stream, const struct event **ret) MUST_CHECK;
