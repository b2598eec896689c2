#include "machine/space.h"

#include <search.h>

#include "base/vector.h"

struct space {
	void *tree;
	size_t owners;
	size_t count;
	/* Once the space has stood still for as many searches as it has mappings, they are listed.
	 */
	size_t searches;
	VECTOR(struct mapping) listed;
};

/* Mappings that overlap are equal. */
static int mapping_compare(const void *left, const void *right)
{
	const struct mapping *a = left, *b = right;

	return (a->start >= b->end) - (a->end <= b->start);
}

static struct mapping *overlap_find(const struct space *space, uint64_t start, uint64_t end)
{
	struct mapping **found =
		tfind(&(struct mapping){ start, end }, &space->tree, mapping_compare);

	return found ? *found : NULL;
}

static void mapping_insert(struct space *space, struct mapping mapping)
{
	if (mapping.start >= mapping.end)
		return;

	struct mapping *copy = NEW(struct mapping);
	*copy = mapping;
	if (!tsearch(copy, &space->tree, mapping_compare))
		memory_exhausted();
	space->count++;
}

static void node_copy(const void *node, VISIT visit, void *space)
{
	if (visit == postorder || visit == leaf)
		mapping_insert(space, **(struct mapping *const *)node);
}

static struct space *space_own(struct space *shared)
{
	if (shared && shared->owners == 1)
		return shared;

	struct space *space = NEW(struct space);
	space->owners = 1;
	if (shared)
		twalk_r(shared->tree, node_copy, space);
	space_release(shared);
	return space;
}

void space_map(struct space **place, struct mapping mapping)
{
	struct space *space = *place = space_own(*place);

	space->searches = space->listed.count = 0;
	while (mapping.start < mapping.end) {
		AUTO_FREE struct mapping *old = overlap_find(space, mapping.start, mapping.end);
		if (!old)
			break;
		tdelete(old, &space->tree, mapping_compare);
		space->count--;
		struct mapping below = *old, above = *old;
		below.end = mapping.start;
		above.start = mapping.end;
		above.offset += mapping.end - old->start;
		mapping_insert(space, below);
		mapping_insert(space, above);
	}
	mapping_insert(space, mapping);
}

struct space *space_share(struct space *space)
{
	if (space)
		space->owners++;
	return space;
}

void space_release(struct space *space)
{
	if (!space || --space->owners)
		return;
	tdestroy(space->tree, free);
	free(space->listed.items);
	free(space);
}

/* The highest in the tree is found first, so this goes no deeper than the tree does. */
void space_visit(const struct space *space, uint64_t start, uint64_t end,
		 void (*visit)(const struct mapping *mapping, void *context), void *context)
{
	const struct mapping *found = space && start < end ? overlap_find(space, start, end) : NULL;

	if (!found)
		return;
	visit(found, context);
	space_visit(space, start, found->start, visit, context);
	space_visit(space, found->end, end, visit, context);
}

static void node_list(const void *node, VISIT visit, void *space)
{
	if (visit == postorder || visit == leaf)
		*VECTOR_ADD(&((struct space *)space)->listed) = **(struct mapping *const *)node;
}

/* It has no branch to mispredict, which is most of what a search of the tree costs. */
static const struct mapping *listed_find(const struct space *space, uint64_t address)
{
	const struct mapping *at = space->listed.items;

	for (size_t count = space->listed.count; count > 1; count -= count / 2)
		at += at[count / 2].start <= address ? count / 2 : 0;
	return address - at->start < at->end - at->start ? at : NULL;
}

const struct mapping *space_find(struct space *space, uint64_t address)
{
	if (!space || address == UINT64_MAX)
		return NULL;
	if (!space->listed.count && space->searches++ == space->count)
		twalk_r(space->tree, node_list, space);
	return space->listed.count ? listed_find(space, address)
				   : overlap_find(space, address, address + 1);
}
