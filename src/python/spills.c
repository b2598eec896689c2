#include "python/spills.h"

#include "binary/object.h"

#define BYTES_SEARCHED 160
#define LOAD_BYTES_MOST 8

/* The displacement of `mov N(%rsp), %r64` if these bytes are one; or else -1. */
static int32_t load_displacement(const uint8_t *code)
{
	int32_t wide;

	if ((code[0] & ~4) != 0x48 || code[1] != 0x8b || (code[2] & 7) != 4 || code[3] != 0x24)
		return -1;
	memcpy(&wide, code + 4, sizeof wide);
	return (const int32_t[]){ 0, (int8_t)code[4], wide, -1 }[code[2] >> 6];
}

/* The code for each instruction ends with `jmp *%r64`, to that for the next. */
static bool code_dispatches(const uint8_t *code)
{
	return code[0] == 0xff && (code[1] & ~7) == 0xe0;
}

/* Nothing is decoded, so a word may be named that is not loaded. That only widens the search. */
static uint64_t spills_find(const struct place *place)
{
	uint8_t code[BYTES_SEARCHED + LOAD_BYTES_MOST];
	uint64_t words = 0;

	if (pread(object_fd(module_object(place->module)), code, sizeof code,
		  (off_t)place->offset) != sizeof code)
		return 0;
	for (size_t at = 0; at < BYTES_SEARCHED && !code_dispatches(code + at); at++) {
		uint32_t displacement = load_displacement(code + at);
		if (displacement % 8 == 0 && displacement / 8 < 64)
			words |= UINT64_C(1) << displacement / 8;
	}
	return words;
}

uint64_t spills_at(struct map *cache, const struct place *place)
{
	if (!place->is_return)
		return 0;

	uint64_t *words = map_get(cache, (uintptr_t)place);
	if (!words) {
		map_put(cache, (uintptr_t)place, words = NEW(uint64_t));
		*words = spills_find(place);
	}
	return *words;
}
