/*
 * Puts a source's perf records in time order.
 *
 * Each CPU's records are in order already, and a FINISHED_ROUND promises that nothing older than
 * the round before it is still to come. So two rounds are held, and no more. A record without a
 * time is not held at all.
 */
#pragma once

#include "abi/perf_record.h"

#define ORDER_ROUND_MOST (256 << 20) /* bytes */

struct order;

/* The source must outlive the order. */
struct order *order_new(struct perf_source *source);
void order_free(struct order *order);
DEFINE_CLEANUP(order, struct order, order_free)

/*
 * Sets *ret to NULL if the source has no more. For a source that is `live` that means none yet,
 * and what is held stays held; call once more without it at the end. If the source fails, what is
 * held comes out before its error. A record stays valid until the next call.
 */
struct error *order_next(struct order *order, bool live,
			 const struct perf_event_header **ret) MUST_CHECK;

/* Whether a round was longer than the most, and was ended there. The order may then be wrong. */
bool order_overflowed(const struct order *order);
