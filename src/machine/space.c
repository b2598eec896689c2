/*
 * A B-tree whose nodes are shared between spaces, and are each a space themselves. A change copies
 * only the path to it, so that a child which maps one page does not pay for all of its parent's.
 * Nodes are never joined, only dropped once empty: the height is bound by how many were ever added.
 */
#include "machine/space.h"

#include <string.h>

#define WIDTH 8
#define UNUSED UINT64_MAX

enum {
	EDGE_LOW = 1,
	EDGE_HIGH = 2
};

struct space {
	uint32_t owners;
	uint32_t count; /* of children. A leaf has none, and ends with its mapping */
	union {
		struct mapping mapping;
		struct {
			uint64_t starts[WIDTH]; /* the lowest in each child, and then UNUSED */
			struct space *children[WIDTH];
		};
	};
};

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
	for (size_t i = 0; i < space->count; i++)
		space_release(space->children[i]);
	free(space);
}

static struct space *leaf_new(struct mapping mapping)
{
	struct space *leaf = memory_new(1, offsetof(struct space, mapping) + sizeof mapping);

	leaf->owners = 1;
	leaf->mapping = mapping;
	return leaf;
}

static struct space *branch_new(void)
{
	struct space *branch = NEW(struct space);

	branch->owners = 1;
	for (size_t i = 0; i < WIDTH; i++)
		branch->starts[i] = UNUSED;
	return branch;
}

/* Trades a share in a branch for one that may be changed. */
static struct space *branch_own(struct space *shared)
{
	if (shared->owners == 1)
		return shared;

	struct space *branch =
		memcpy(memory_resize(NULL, 1, sizeof *branch), shared, sizeof *branch);
	branch->owners = 1;
	shared->owners--;
	for (size_t i = 0; i < branch->count; i++)
		space_share(branch->children[i]);
	return branch;
}

static uint64_t space_start(const struct space *space)
{
	return space->count ? space->starts[0] : space->mapping.start;
}

/* The last that starts by `address`, or else the first. It has no branch to mispredict. */
static size_t child_toward(const struct space *branch, uint64_t address)
{
	size_t at = 0;

	for (size_t half = WIDTH / 2; half; half /= 2)
		at += branch->starts[at + half] <= address ? half : 0;
	return at;
}

/* Likewise. */
static const struct mapping *mapping_toward(const struct space *space, uint64_t address)
{
	while (space->count) {
		PREFETCH(&space->starts[WIDTH - 1]); /* it spans three cache lines */
		PREFETCH(&space->children[WIDTH - 1]);
		space = space->children[child_toward(space, address)];
	}
	return &space->mapping;
}

static void child_insert(struct space *branch, size_t at, struct space *child)
{
	for (size_t i = branch->count++; i > at; i--) {
		branch->starts[i] = branch->starts[i - 1];
		branch->children[i] = branch->children[i - 1];
	}
	branch->starts[at] = space_start(child);
	branch->children[at] = child;
}

static void child_drop(struct space *branch, size_t at)
{
	for (branch->count--; at < branch->count; at++) {
		branch->starts[at] = branch->starts[at + 1];
		branch->children[at] = branch->children[at + 1];
	}
	branch->starts[at] = UNUSED;
}

/*
 * Returns the upper part, if the branch had to be split to make room; or NULL. Mappings mostly come
 * in a row, up or down, so at an edge of the tree the part that is left behind stays full.
 */
static struct space *child_add(struct space *branch, size_t at, struct space *child, unsigned edges)
{
	struct space *upper = branch->count == WIDTH ? branch_new() : NULL;
	size_t kept = edges & EDGE_HIGH ? WIDTH : edges & EDGE_LOW ? 1 : WIDTH / 2;

	while (upper && branch->count > kept) {
		child_insert(upper, 0, branch->children[branch->count - 1]);
		child_drop(branch, branch->count - 1);
	}
	if (at > branch->count || at == WIDTH)
		child_insert(upper, at - branch->count, child);
	else
		child_insert(branch, at, child);
	return upper;
}

/* Returns what is to stand just above `*place`, for want of room in it; or NULL. */
static struct space *leaf_insert(struct space **place, struct space *leaf, unsigned edges)
{
	struct space *node = *place;

	if (!node->count && node->mapping.start < leaf->mapping.start)
		return leaf;
	if (!node->count) {
		*place = leaf;
		if (node->mapping.start == leaf->mapping.start)
			space_release(TAKE(node));
		return node;
	}
	node = *place = branch_own(node);

	size_t at = child_toward(node, leaf->mapping.start);
	edges &= (at == 0 ? EDGE_LOW : 0) | (at == node->count - 1 ? EDGE_HIGH : 0);

	struct space *sibling = leaf_insert(&node->children[at], leaf, edges);
	node->starts[at] = MIN(node->starts[at], leaf->mapping.start);
	return sibling ? child_add(node, at + 1, sibling, edges) : NULL;
}

/* It must overlap none, but for one that it starts with and covers, whose place it takes. */
static void mapping_insert(struct space **root, struct mapping mapping)
{
	if (mapping.start >= mapping.end)
		return;
	if (!*root) {
		*root = leaf_new(mapping);
		return;
	}

	struct space *sibling = leaf_insert(root, leaf_new(mapping), EDGE_LOW | EDGE_HIGH);
	if (!sibling)
		return;

	struct space *branch = branch_new();
	child_insert(branch, 0, *root);
	child_insert(branch, 1, sibling);
	*root = branch;
}

static void mapping_remove(struct space **place, uint64_t start)
{
	if (!(*place)->count) {
		space_release(TAKE(*place));
		return;
	}

	struct space *branch = *place = branch_own(*place);
	size_t at = child_toward(branch, start);
	mapping_remove(&branch->children[at], start);
	if (!branch->children[at])
		child_drop(branch, at);
	else if (branch->starts[at] == start)
		branch->starts[at] = space_start(branch->children[at]);
	if (!branch->count)
		free(TAKE(*place));
}

static bool mapping_overlaps(const struct mapping *mapping, uint64_t start, uint64_t end)
{
	return start < mapping->end && end > mapping->start;
}

void space_map(struct space **place, struct mapping mapping)
{
	while (*place && mapping.start < mapping.end) {
		struct mapping below = *mapping_toward(*place, mapping.end - 1), above = below;
		if (!mapping_overlaps(&below, mapping.start, mapping.end) ||
		    (below.start == mapping.start && below.end <= mapping.end))
			break;
		mapping_remove(place, below.start);
		below.end = mapping.start;
		above.start = mapping.end;
		above.offset += mapping.end - below.start;
		mapping_insert(place, below);
		mapping_insert(place, above);
	}
	mapping_insert(place, mapping);
}

void space_visit(const struct space *space, uint64_t start, uint64_t end,
		 void (*visit)(const struct mapping *mapping, void *context), void *context)
{
	if (!space || start >= end)
		return;
	if (space->count)
		for (size_t i = child_toward(space, start); i < WIDTH && space->starts[i] < end;
		     i++)
			space_visit(space->children[i], start, end, visit, context);
	else if (mapping_overlaps(&space->mapping, start, end))
		visit(&space->mapping, context);
}

const struct mapping *space_find(const struct space *space, uint64_t address)
{
	const struct mapping *found =
		space && address != UNUSED ? mapping_toward(space, address) : NULL;

	return found && mapping_has(found, address) ? found : NULL;
}
