#include "python/layouts.h"

#include <stddef.h>

#include "base/common.h"

#define FIRST_MINOR 11
#define FINAL_RELEASE 0xf

/* tests/python/layout_check.c compares each row with that version's headers. */
/* clang-format off */
static const struct python_layout layouts[] = {
	/*         runtime, interpreter  thread               cframe  frame           code                          string */
	/* 3.11 */ {  40,    0,   16,    8, 16, 160, 56,  0,  8, 16,  32, 48, 56, 69, 72, 112, 128, 136, 168, 184,  48, 72 },
	/* 3.12 */ {  40,    0,   72,    8, 16, 144, 56,  0,  0,  8,   0,  8, 56, 70, 68, 112, 128, 136, 176, 192,  40, 56 },
	/* 3.13 */ { 632, 7264, 7344,    8, 16, 160, 72,  0,  0,  0,   0,  8, 56, 70, 68, 112, 128, 136, 184, 200,  40, 56 },
	/* 3.14 */ { 808, 7272, 7344,    8, 16, 160, 72,  0,  0,  0,   0,  8, 56, 74, 68, 112, 128, 136, 192, 208,  40, 56 },
	/* 3.15 */ { 936, 7264, 7336,    8, 16, 184, 72, 80,  0,  0,   0,  8, 56, 74, 68, 112, 128, 136, 192, 208,  40, 56 },
};
/* clang-format on */

const struct python_layout *python_layout_find(uint32_t version)
{
	uint32_t row = (version >> 16) - (3 << 8 | FIRST_MINOR);

	/* Structures still change between the alphas and betas of a version. */
	if (row >= COUNT_OF(layouts) || (version >> 4 & 0xf) != FINAL_RELEASE)
		return NULL;
	return &layouts[row];
}
