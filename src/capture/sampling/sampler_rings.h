/* The rings of a sampler: as large as its events need, or as the locked-memory limit allows. */
#pragma once

#include "capture/sampling/drain.h"
#include "capture/sampling/sampler.h"

/* What each CPU has, where nothing calls for more and the limit allows it. */
enum {
	RING_USUAL = 512 << 10,
	TRACKING_RING = 256 << 10,
};

/*
 * Gives the drain its rings, in the order of `online`; only `sampled` CPUs, if any are listed, get
 * one for samples. Then fits the events' copies of the stack to them. Returns their size.
 */
struct error *rings_open(struct drain *drain, const struct sampler_options *options,
			 const id_list *online, const id_list *sampled,
			 struct concessions *concessions, uint64_t *ret) MUST_CHECK;
void rings_cleanup(struct drain *drain);
