/* What `sonde doctor` prints: the machine, and then each ability. */
#pragma once

#include "base/buffer.h"
#include "capture/abilities.h"

struct doctor_view {
	/* `root` ("" for /) is put before /proc and /sys. */
	void (*system)(struct buffer *out, const char *root);
	/* `obstacle` is NULL if it works. */
	void (*ability)(struct buffer *out, const struct ability *ability,
			const struct error *obstacle);
};

extern const struct doctor_view doctor_text, doctor_json;
