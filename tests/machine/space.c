#include "machine/space.h"

#include "support/check.h"
#include "support/random.h"

enum {
	ADDRESSES = 64
};

/* What each address should map to. */
struct model {
	struct module *module[ADDRESSES];
	uint64_t offset[ADDRESSES];
};

static void space_check(struct space *space, const struct model *model, int iteration)
{
	for (uint64_t address = 0; address < ADDRESSES; address++) {
		const struct mapping *found = space_find(space, address);
		cr_assert_eq(found ? found->module : NULL, model->module[address], "iteration %d",
			     iteration);
		if (found)
			cr_assert_eq(found->offset + address - found->start, model->offset[address],
				     "iteration %d", iteration);
	}
}

Test(space, matches_a_table_of_addresses_through_forks)
{
	struct module modules[3];
	struct space *spaces[2] = { 0 };
	struct model models[2] = { 0 };
	struct random random = { 0 };

	for (int iteration = 0; iteration < 300; iteration++) {
		size_t which = random_below(&random, 2);
		uint64_t start = random_below(&random, ADDRESSES);
		struct mapping mapping = { start, start + random_below(&random, 12),
					   random_below(&random, 1000),
					   .module = &RANDOM_PICK(&random, modules) };

		if (random_one_in(&random, 10)) {
			space_release(spaces[which]);
			spaces[which] = space_share(spaces[!which]);
			models[which] = models[!which];
		}
		space_map(&spaces[which], mapping);
		for (uint64_t address = start; address < MIN(mapping.end, ADDRESSES); address++) {
			models[which].module[address] = mapping.module;
			models[which].offset[address] = mapping.offset + address - start;
		}
		space_check(spaces[0], &models[0], iteration);
		space_check(spaces[1], &models[1], iteration);
	}
	space_release(spaces[0]);
	space_release(spaces[1]);
}
