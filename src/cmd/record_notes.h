/* All that record tells the user, errors aside. Under -q it is nothing. */
#pragma once

#include "cmd/recorder.h"

/* What is sampled, and what had to be given up. */
void notes_of_start(const struct record_settings *settings, const struct sampler *sampler);

/* `uncached` is why the build-id cache could not be filled, or NULL. */
void notes_of_file(const struct record_settings *settings, const char *path, uint64_t samples,
		   uint64_t traced, uint64_t size, const struct error *uncached);

/* Adds to the facts those of the notes below that a reader could not work out, even under -q. */
struct error *notes_store(struct recorder *recorder, bool has_ended) MUST_CHECK;

/* Losses, throttling, cut stacks, and binaries that got away. */
void notes_of_end(const struct recorder *recorder);
