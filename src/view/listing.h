/* What `sonde list` prints, in perf's layouts. */
#pragma once

#include "base/buffer.h"
#include "events/listing.h"

struct listing_style {
	bool descriptions, long_descriptions, details;
};

void listing_text(struct buffer *out, const listing *events, struct listing_style style);
void listing_json(struct buffer *out, const listing *events);
/* Only what -e takes as it is, on one line. */
void listing_names(struct buffer *out, const listing *events);
