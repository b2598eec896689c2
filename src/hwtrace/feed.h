/*
 * The packets of one ring's trace, read from the file a window at a time. Pieces are joined, and
 * what a snapshot repeats of the one before is left out. At the start, and after PACKET_BAD or
 * PACKET_LOST, the next packet is a PSB.
 */
#pragma once

#include "base/buffer.h"
#include "datafile/traces.h"
#include "hwtrace/ipt.h"

struct feed {
	/* Set these, and the rest to zero. The pieces are borrowed, and are trimmed in place. */
	int fd;
	struct trace_piece *piece, *end;
	bool has_snapshots;
	struct ipt *ipt; /* owned */

	bool is_entered, is_continued; /* the piece has been trimmed; the next goes on from it */
	uint64_t taken;		       /* of the piece */
	uint64_t repeated;	       /* by the next */
	uint64_t reference;	       /* of the piece that was read last */
	struct buffer window;
	size_t used;
	bool is_synced;
	bool is_excused; /* what comes before the next PSB need not be reported */
};

void feed_cleanup(struct feed *feed);

void feed_next_slowly(struct feed *feed, struct packet *ret);

/* Gives PACKET_END for ever at the end. */
static inline void feed_next(struct feed *feed, struct packet *ret)
{
	if (feed->is_synced && ipt_next(feed->ipt, ret) && ret->kind != PACKET_BAD)
		feed->used += ret->size;
	else
		feed_next_slowly(feed, ret);
}

static inline void feed_skip_to_psb(struct feed *feed)
{
	feed->is_synced = false;
	feed->is_excused = true;
}
