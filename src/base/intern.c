#include "base/intern.h"

#include <string.h>

const char *strings_intern(struct strings *strings, const char *text, size_t length)
{
	uint64_t key = UINT64_C(0xcbf29ce484222325);
	char *copy;

	for (size_t i = 0; i < length; i++)
		key = (key ^ (uint8_t)text[i]) * UINT64_C(0x100000001b3);
	for (; (copy = map_get(&strings->by_hash, key)); key++)
		if (!strncmp(copy, text, length) && !copy[length])
			return copy;

	copy = memcpy(memory_new(length + 1, 1), text, length);
	map_put(&strings->by_hash, key, copy);
	return copy;
}

void strings_sweep(struct strings *strings, const struct map *kept)
{
	AUTO(map) struct map old = strings->by_hash;

	strings->by_hash = (struct map){ 0 };
	MAP_EACH(entry, &old)
		if (map_get(kept, (uintptr_t)entry->value))
			map_put(&strings->by_hash, entry->key, entry->value);
		else
			free(entry->value);
}

void strings_cleanup(struct strings *strings)
{
	map_free_values(&strings->by_hash);
}
