/* A hash map from integers to pointers that are never NULL. All zeroes is an empty map. */
#pragma once

#include "base/common.h"

struct map_entry {
	uint64_t key;
	void *value; /* NULL in a free entry */
};

struct map {
	struct map_entry *entries;
	size_t capacity; /* zero or a power of two */
	size_t count;
};

void *map_get(const struct map *map, uint64_t key);
/* Has the key's entry fetched, for a lookup that is soon to come. */
void map_expect(const struct map *map, uint64_t key);
/* Each returns the value that the key had, which is now the caller's, or NULL. */
void *map_put(struct map *map, uint64_t key, void *value);
void *map_remove(struct map *map, uint64_t key);
/* For a map that holds nothing else: numbers its keys from 1, in the order that they first come. */
size_t map_number(struct map *map, uint64_t key);

/* Leaves the values alone. */
void map_cleanup(struct map *map);
/* The same, and calls free() on each value. */
void map_free_values(struct map *map);

/* Visits every entry, in no useful order. The map must not change meanwhile. */
#define MAP_EACH(entry, map) \
	for (struct map_entry *entry = map_next(map, NULL); entry; entry = map_next(map, entry))

struct map_entry *map_next(const struct map *map, const struct map_entry *after);
