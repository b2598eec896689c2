#include "base/intern.h"

#include <string.h>

static uint64_t hash_mix(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
	return hash ^ hash >> 32;
}

static uint64_t text_hash(const char *text, size_t length)
{
	uint64_t hash = length, word = 0;

	for (; length >= sizeof word; text += sizeof word, length -= sizeof word) {
		memcpy(&word, text, sizeof word);
		hash = hash_mix(hash, word);
	}
	while (length--)
		word = word << 8 | (uint8_t)text[length];
	return hash_mix(hash, word);
}

const char *strings_intern(struct strings *strings, const char *text, size_t length)
{
	uint64_t key = text_hash(text, length);
	char *copy;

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
