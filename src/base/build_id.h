/* What tells one build of a binary from another. */
#pragma once

#include <string.h>

#include "base/common.h"

enum {
	BUILD_ID_MAX = 20 /* all that a recording can hold */
};

struct build_id {
	uint8_t bytes[BUILD_ID_MAX]; /* zero past its size */
	uint8_t size;		     /* 0 if there is none */
};

struct build_id_text {
	char text[2 * BUILD_ID_MAX + 1];
};

/* Old recordings pad a short id with zeroes, and do not say so. */
static inline bool build_id_equal(const struct build_id *a, const struct build_id *b)
{
	return !memcmp(a->bytes, b->bytes, BUILD_ID_MAX);
}

static inline struct build_id_text build_id_text(const struct build_id *id)
{
	struct build_id_text hex = { "" };

	for (size_t i = 0; i < id->size * 2U; i++)
		hex.text[i] = "0123456789abcdef"[id->bytes[i / 2] >> (i % 2 ? 0 : 4) & 15];
	return hex;
}
