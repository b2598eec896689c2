/*
 * Divides each thread's life into spans: running, blocked, and waiting for a CPU. Switch records
 * give the times, so the parts add up to the whole even where notes, which give the rest, are
 * missing.
 */
#pragma once

#include "abi/wait_note.h"
#include "capture/sampling/virtual_names.h"
#include "cmd/record_python.h"
#include "cmd/record_spans.h"

/* Set the members before `spans`, which are borrowed, and open that. The rest starts as zero. */
struct lives {
	const struct perf_event *clock; /* the live event whose samples stand for time on a CPU */
	struct machine *machine;
	struct python_feed *python; /* which walks every stack */
	struct virtual_names *virtuals;
	uint64_t *stacks; /* a count for each enum cut */
	bool inherits;	  /* what a thread starts is sampled too */
	bool has_kernel;
	struct spans spans;

	struct map threads; /* by tid */
	struct buffer text, waker_chain, bare_chain;
	uint64_t now;
	uint64_t blocked, unseen; /* nanoseconds; the second are those of the first with no note */
};

void lives_cleanup(struct lives *lives);

/* For a thread that was there at the start. */
void lives_adopt(struct lives *lives, uint32_t pid, uint32_t tid, uint64_t since);

/* Notes and records come in one time order, and each before the machine has it. */
void lives_take_note(struct lives *lives, const struct wait_note *note);
void lives_take_record(struct lives *lives, const struct perf_record *record);

/* Accounts for every thread up to then, as at the end of a file. */
void lives_settle(struct lives *lives, uint64_t time);
