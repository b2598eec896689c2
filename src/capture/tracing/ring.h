/*
 * The reading end of the BPF tracer's ring: many writers, one reader, and no lock.
 *
 * Positions count bytes for ever, and an entry lies at its position modulo the size; one that
 * starts near the end runs on into spare room. A writer seals an entry last, with its position
 * mixed with a secret, so that nothing left from an earlier lap can pass for a seal, even if the
 * traced program chose those bytes. The reader works in batches, to leave shared cache lines alone.
 */
#pragma once

#include "base/error.h"
#include "capture/bpf/shared.h"

struct ring {
	volatile struct ring_positions *positions;
	const uint8_t *data;
	uint64_t size, secret;
	uint64_t position, published, batch_end, mapped;
};

/* Bytes that writers have ever claimed. Any thread may ask. */
uint64_t ring_claimed(const struct ring *ring);
/* Bytes that writers have claimed and that have not been read. */
uint64_t ring_level(const struct ring *ring);

/* Makes all that the ring now holds the batch. */
void ring_start_batch(struct ring *ring);

/* The batch's next record, valid until the next call; NULL if it has none that is complete. */
const struct record *ring_next(struct ring *ring);
