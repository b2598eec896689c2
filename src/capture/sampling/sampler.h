/*
 * Perf events on a live target, as a source of records.
 *
 * The source starts with what was already there: threads, mappings and the kernel's code. Then
 * come the kernel's records, in rounds, for an order to sort. One thread uses a sampler.
 */
#pragma once

#include <poll.h>

#include "abi/perf_record.h"
#include "capture/counter.h"
#include "capture/coverage.h"
#include "capture/sampling/aux_buffers.h"
#include "capture/sampling/drain.h"
#include "capture/sampling/sampling.h"

struct sampler_options {
	struct sampling sampling;
	uint64_t ring_size;    /* for each CPU: a power of two, or 0 for what the events need */
	bool paused;	       /* no samples are taken until sampler_enable() */
	uint64_t map_patience; /* how long a running process's maps may take to read, or 0 */
	int tick; /* the most milliseconds that a record lies in a ring, or 0 for the usual */
	bool takes_trace; /* the reader knows that bytes follow an AUXTRACE record */
	struct aux_options aux;

	/* If set, it is called for each counter that samples, before that is enabled. */
	struct error *(*opened)(void *context, const struct counter *counter);
	void *context;
	struct stack_gauge gauge;
};

struct sampler;

/*
 * All three are borrowed. The events get their final attrs, names and ids. A command is sampled
 * from when it executes its program, and any other target from sampler_begin().
 */
struct error *sampler_open(const struct target *target, struct perf_events *events,
			   const struct sampler_options *options, struct sampler **ret) MUST_CHECK;
void sampler_free(struct sampler *sampler);
DEFINE_CLEANUP(sampler, struct sampler, sampler_free)

const struct concessions *sampler_concessions(const struct sampler *sampler);
/* It is true as far as the source has been read. */
const struct coverage *sampler_coverage(const struct sampler *sampler);
/* Those that were attached to. */
const id_list *sampler_processes(const struct sampler *sampler);
/* The processes whose maps took too long, and so are known only in part. */
const id_list *sampler_given_up(const struct sampler *sampler);
/* The bytes in each CPU's ring of samples. */
uint64_t sampler_ring_size(const struct sampler *sampler);

/* The buffers of its hardware trace, or NULL. Their tallies may be read once it has ended. */
const struct aux_buffers *sampler_aux(const struct sampler *sampler);
void sampler_index_aux(const struct sampler *sampler, struct buffer *out);
/* Fetches what a trace that overwrites itself holds now. It may have ended. */
void sampler_snapshot(struct sampler *sampler);

void sampler_begin(struct sampler *sampler);
/* Starts or stops one event, or with NULL all. Threads and mappings are followed regardless. */
void sampler_enable(struct sampler *sampler, const struct perf_event *only, bool on);

/* From now on, no record waits for the caller for more milliseconds than these. */
void sampler_hurry(struct sampler *sampler, int tick);

/* Never waits. It runs dry after each batch; each of the next three calls brings another. */
struct perf_source *sampler_source(struct sampler *sampler);

/* Until records come, a signal does, one of `others` is ready, or the deadline; at most 100 ms. */
void sampler_wait(struct sampler *sampler, struct pollfd *others, size_t count, uint64_t deadline);
/* Fetches all that the rings hold, even those that overwrite, with the rounds to release it. */
void sampler_sync(struct sampler *sampler);
/* Stops for good. Losses that the kernel had no chance to tell of come last. */
void sampler_end(struct sampler *sampler);

/* Whether every thread of the target has ended, with all that they started. */
bool sampler_is_deserted(struct sampler *sampler);

struct sampler_losses {
	uint64_t samples;
	uint64_t tracking; /* records of threads and mappings */
};

/* What an event that is in no group has counted; or 0 if a thread may have counted it twice. */
uint64_t sampler_count(const struct sampler *sampler, const struct perf_event *event);

/* Known once it has ended. */
struct sampler_losses sampler_losses(const struct sampler *sampler);
