/* Gives each distinct virtual frame an address, and makes the record that announces it. */
#pragma once

#include "abi/perf_event.h"
#include "abi/virtual_frame.h"
#include "base/buffer.h"
#include "base/intern.h"

/* Set the first member; the rest starts as zero. */
struct virtual_names {
	struct perf_event_attr tracker; /* says how records end */
	struct buffer records;		/* to be written, and emptied, before the next sample */
	struct strings keys;
	struct map numbers; /* by key */
};

/* The strings are not kept. Past 4,096 bytes, each ends in "...". */
uint64_t virtual_names_address(struct virtual_names *names, const struct virtual_frame *frame);
void virtual_names_cleanup(struct virtual_names *names);
