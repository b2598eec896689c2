#include "machine/space.h"

#include <search.h>
#include <string.h>

#define RECENT_BITS 4

struct space {
	void *tree;
	size_t owners;
	const struct mapping *recent[1 << RECENT_BITS]; /* by a hash of the address */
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

	memset(space->recent, 0, sizeof space->recent);
	while (mapping.start < mapping.end) {
		AUTO_FREE struct mapping *old = overlap_find(space, mapping.start, mapping.end);
		if (!old)
			break;
		tdelete(old, &space->tree, mapping_compare);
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

const struct mapping *space_find(struct space *space, uint64_t address)
{
	if (!space || address == UINT64_MAX)
		return NULL;

	uint64_t hash = (address >> 21) * UINT64_C(0x9e3779b97f4a7c15);
	const struct mapping **recent = &space->recent[hash >> (64 - RECENT_BITS)];
	if (*recent && address >= (*recent)->start && address < (*recent)->end)
		return *recent;

	const struct mapping *found = overlap_find(space, address, address + 1);
	return found ? *recent = found : NULL;
}
