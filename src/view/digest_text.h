/* The summary that `sonde profile` prints. */
#pragma once

#include "analysis/digest.h"
#include "base/buffer.h"

/* `elapsed` is how long the recording ran. */
void digest_print(struct buffer *out, const struct digest *digest, uint64_t elapsed);
