/* What a trace says of the path: its packets, with whole addresses, and each FUP's meaning. */
#pragma once

#include "hwtrace/clock.h"
#include "hwtrace/feed.h"
#include "hwtrace/traced.h"

enum cue_kind {
	CUE_NONE,
	CUE_BITS,    /* for conditional branches and returns */
	CUE_TARGET,  /* of the next branch that the code does not decide */
	CUE_DISABLE, /* the same, or 0, and the trace stops there */
	CUE_ENABLE,
	/* These happen when the path comes to their address. */
	CUE_SYNC,	 /* nothing: it is a place to start from */
	CUE_WAYPOINT,	 /* nothing that is decoded */
	CUE_INTERRUPT,	 /* the next cue says where to */
	CUE_ABORT,	 /* likewise */
	CUE_TRANSACTION, /* one begins or is committed */
	/* And these wherever it is. */
	CUE_GAP,
	CUE_END,
};

struct cue {
	enum cue_kind kind;
	unsigned count; /* of bits; or a gap's code */
	uint64_t value; /* the address, or the bits */
};

/* Set `feed` and the clock's rates, and the rest to zero. */
struct cues {
	struct feed feed;
	struct trace_clock clock;
	unsigned width; /* of the code at the last address */
	bool in_transaction;

	uint64_t last_ip;
	bool in_psb;
	enum cue_kind fup_meaning; /* of the next, if a packet has announced one */
};

struct cue cues_next(struct cues *cues);
