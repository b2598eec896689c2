#include "base/map.h"

#include "support/check.h"
#include "support/random.h"

enum {
	KEYS = 200,
	VALUES = 1000,
};

/* The naive map: values[i] belongs to keys[i]. */
struct model {
	uint64_t keys[KEYS];
	void *values[KEYS];
};

static void contents_check(const struct map *map, const struct model *model, int iteration)
{
	size_t count = 0, visits = 0;

	for (size_t i = 0; i < KEYS; i++) {
		cr_assert_eq(map_get(map, model->keys[i]), model->values[i], "iteration %d",
			     iteration);
		count += !!model->values[i];
	}
	MAP_EACH(entry, map) {
		cr_assert_eq(map_get(map, entry->key), entry->value, "iteration %d", iteration);
		visits++;
	}
	cr_assert(map->count == count && visits == count, "iteration %d", iteration);
}

Test(map, follows_a_naive_model)
{
	AUTO(map) struct map map = { 0 };
	struct random random = { 0 };
	struct model model = { .keys = { 0, UINT64_MAX } };
	char values[VALUES];

	for (size_t i = 2; i < KEYS; i++)
		model.keys[i] = i % 2 ? i : random_next(&random);
	cr_assert_null(map_remove(&map, 0));
	contents_check(&map, &model, -1);

	/* Keys come into play slowly, so that runs wrap around the end of small tables too. */
	for (int i = 0; i < 40000; i++) {
		size_t index = random_below(&random, 1 + i / KEYS);
		void *value = random_one_in(&random, 3) ? NULL : &values[i % VALUES];
		uint64_t key = model.keys[index];
		void *old = value ? map_put(&map, key, value) : map_remove(&map, key);

		cr_assert_eq(old, model.values[index], "iteration %d", i);
		model.values[index] = value;
		if (i % 64 == 0)
			contents_check(&map, &model, i);
	}
}
