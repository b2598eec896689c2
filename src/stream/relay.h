/*
 * Reads a recording and puts it in order on a thread of its own, a little ahead of the caller.
 * Until the relay is freed, that thread alone uses the reader and the order.
 */
#pragma once

#include "datafile/reader.h"
#include "stream/order.h"

struct relay;

/* NULL if the caller is to read for itself: the reader is not settled, or no CPU is to spare. */
struct relay *relay_start(struct reader *reader, struct order *order);
void relay_free(struct relay *relay);
DEFINE_CLEANUP(relay, struct relay, relay_free)

/* As order_next() and reader_progress(). */
struct error *relay_next(struct relay *relay, const struct perf_event_header **ret) MUST_CHECK;
double relay_progress(const struct relay *relay);
