#include "machine/space.h"

#include "support/check.h"
#include "support/random.h"

enum {
	SEEN = 40,
	ADDRESSES = 1500 /* enough for a tree four deep */
};

/* What each address should map to. */
struct model {
	struct module *module[ADDRESSES];
	uint64_t offset[ADDRESSES];
};

struct visit {
	uint64_t reached, end, mapped;
};

static void mapping_count(const struct mapping *mapping, void *context)
{
	struct visit *visit = context;
	uint64_t start = MAX(mapping->start, visit->reached);

	visit->reached = MIN(mapping->end, visit->end);
	cr_assert_lt(start, visit->reached);
	visit->mapped += visit->reached - start;
}

static void space_check(struct space *space, const struct model *model, int iteration)
{
	uint64_t start = iteration % (ADDRESSES - SEEN), wrong = 0, mapped = 0;

	for (uint64_t address = 0; address < ADDRESSES; address++) {
		const struct mapping *found = space_find(space, address);
		wrong +=
			(found ? found->module : NULL) != model->module[address] ||
			(found && found->offset + address - found->start != model->offset[address]);
		mapped += found && address - start < SEEN;
	}

	struct visit visit = { start, start + SEEN };
	space_visit(space, visit.reached, visit.end, mapping_count, &visit);
	cr_assert(!wrong && visit.mapped == mapped, "iteration %d", iteration);
}

Test(space, matches_a_table_of_addresses_through_forks)
{
	struct module modules[3];
	struct space *spaces[2] = { 0 };
	struct model models[2] = { 0 };
	struct random random = { 0 };

	for (int iteration = 0; iteration < 3000; iteration++) {
		size_t which = random_below(&random, 2);
		uint64_t start = random_below(&random, ADDRESSES);
		struct mapping mapping = {
			start, start + random_below(&random, random_one_in(&random, 200) ? 600 : 4),
			random_below(&random, 1000), .module = &RANDOM_PICK(&random, modules)
		};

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

Test(space, keeps_rows_that_grow_either_way_and_are_mapped_again)
{
	struct module modules[2];
	struct space *space = NULL;
	struct model model = { 0 };

	for (int iteration = 0; iteration < 2 * ADDRESSES; iteration++) {
		int step = iteration % ADDRESSES;
		uint64_t start = ADDRESSES / 2 + (step % 2 ? -1 - step / 2 : step / 2);
		struct space *before = space_share(space);

		model.module[start] = &modules[iteration / ADDRESSES];
		space_map(&space,
			  (struct mapping){ start, start + 1, .module = model.module[start] });
		cr_assert_neq(space_find(before, start), space_find(space, start));
		space_release(before);
		if (iteration % 50 == 49)
			space_check(space, &model, iteration);
	}
	space_release(space);
}
