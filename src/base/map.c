#include "base/map.h"

static size_t home_of(const struct map *map, uint64_t key)
{
	return (key * UINT64_C(0x9e3779b97f4a7c15) >> 32) & (map->capacity - 1);
}

/* The key's entry, or the free one where it would go. */
static struct map_entry *entry_find(const struct map *map, uint64_t key)
{
	size_t at = home_of(map, key);

	while (map->entries[at].value && map->entries[at].key != key)
		at = (at + 1) & (map->capacity - 1);
	return &map->entries[at];
}

static void map_grow(struct map *map)
{
	AUTO(map) struct map old = *map;

	map->capacity = MAX(old.capacity * 2, 16);
	map->entries = memory_new(map->capacity, sizeof *map->entries);
	MAP_EACH(entry, &old)
		*entry_find(map, entry->key) = *entry;
}

void *map_get(const struct map *map, uint64_t key)
{
	return map->count ? entry_find(map, key)->value : NULL;
}

void map_expect(const struct map *map, uint64_t key)
{
	if (map->count)
		PREFETCH(&map->entries[home_of(map, key)]);
}

void *map_put(struct map *map, uint64_t key, void *value)
{
	if (map->count * 2 >= map->capacity)
		map_grow(map);

	struct map_entry *entry = entry_find(map, key);
	void *old = entry->value;
	*entry = (struct map_entry){ key, value };
	map->count += !old;
	return old;
}

void *map_remove(struct map *map, uint64_t key)
{
	struct map_entry *entry = map->count ? entry_find(map, key) : NULL;
	if (!entry || !entry->value)
		return NULL;

	/* Close the gap, so that searches need no tombstones. */
	void *value = entry->value;
	size_t mask = map->capacity - 1;
	size_t gap = entry - map->entries;
	for (size_t at = (gap + 1) & mask; map->entries[at].value; at = (at + 1) & mask) {
		if (((at - home_of(map, map->entries[at].key)) & mask) >= ((at - gap) & mask)) {
			map->entries[gap] = map->entries[at];
			gap = at;
		}
	}
	map->entries[gap].value = NULL;
	map->count--;
	return value;
}

struct map_entry *map_next(const struct map *map, const struct map_entry *after)
{
	for (size_t at = after ? after - map->entries + 1 : 0; at < map->capacity; at++)
		if (map->entries[at].value)
			return &map->entries[at];
	return NULL;
}

size_t map_number(struct map *map, uint64_t key)
{
	uintptr_t number = (uintptr_t)map_get(map, key) ?: map->count + 1;

	map_put(map, key, (void *)number); /* NOLINT(performance-no-int-to-ptr) */
	return number;
}

void map_cleanup(struct map *map)
{
	free(map->entries);
}

void map_free_values(struct map *map)
{
	MAP_EACH(entry, map)
		free(entry->value);
	map_cleanup(map);
}
