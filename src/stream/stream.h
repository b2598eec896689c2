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
	/* Its size has been checked. A RECORD_INPUTS comes only for the sake of its stack. */
	const struct record *record;
	struct snapshot snapshot; /* for RECORD_CALL and RECORD_BLOCKED */
	bool continued;		  /* the call has already appeared as blocked */
};

/* Whether its kind and its ABI exist, and it is long enough for that kind. */
bool record_fits_its_kind(const struct record *record);

struct stream;

/* The source must outlive the stream. */
struct stream *stream_new(struct source *source);
void stream_free(struct stream *stream);
DEFINE_CLEANUP(stream, struct stream, stream_free)

/* Sets *ret to NULL if the source has nothing ready. */
struct error *stream_next(struct stream *stream, const struct event **ret) MUST_CHECK;
