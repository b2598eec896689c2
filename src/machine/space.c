#include "machine/space.h"

#include "base/vector.h"

/*
 * A treap whose nodes are shared between spaces. A change copies only the path to it, so that a
 * child which maps one page does not pay for all of its parent's.
 */
struct node {
	struct node *below, *above;
	uint32_t owners;
	uint32_t rank; /* no less than its children's */
	struct mapping mapping;
};

struct space {
	struct node *root;
	size_t owners;
	size_t count;
	/* The mappings are listed once they have stood still for as many searches as they are. */
	size_t searches;
	VECTOR(struct mapping) listed;
};

static struct node *node_new(struct mapping mapping)
{
	struct node *node = NEW(struct node);
	/* With our own address in it, no recording can choose ranks that make the tree deep. */
	uint64_t rank = (uintptr_t)node ^ mapping.start;

	for (int i = 0; i < 2; i++)
		rank = (rank ^ rank >> 32) * UINT64_C(0x9e3779b97f4a7c15);
	*node = (struct node){ .owners = 1, .rank = rank >> 32, .mapping = mapping };
	return node;
}

static struct node *node_share(struct node *node)
{
	if (node)
		node->owners++;
	return node;
}

static void node_release(struct node *node)
{
	if (!node || --node->owners)
		return;
	node_release(node->below);
	node_release(node->above);
	free(node);
}

/* Trades a share in a node for one that may be changed. */
static struct node *node_own(struct node *shared)
{
	if (shared->owners == 1)
		return shared;

	struct node *node = NEW(struct node);
	*node = (struct node){ node_share(shared->below), node_share(shared->above), 1,
			       shared->rank, shared->mapping };
	shared->owners--;
	return node;
}

static struct node **link_toward(struct node **link, uint64_t start)
{
	struct node *node = *link = node_own(*link);

	return start < node->mapping.start ? &node->below : &node->above;
}

static bool node_overlaps(const struct node *node, uint64_t start, uint64_t end)
{
	return start < node->mapping.end && end > node->mapping.start;
}

static const struct mapping *node_find(const struct node *node, uint64_t address)
{
	while (node && !node_overlaps(node, address, address + 1))
		node = address < node->mapping.start ? node->below : node->above;
	return node ? &node->mapping : NULL;
}

/* It must overlap none. */
static void mapping_insert(struct space *space, struct mapping mapping)
{
	if (mapping.start >= mapping.end)
		return;

	struct node *node = node_new(mapping), **link = &space->root;
	while (*link && (*link)->rank > node->rank)
		link = link_toward(link, mapping.start);

	/* What hung there is dealt out to the two sides of the new node. */
	struct node **below = &node->below, **above = &node->above;
	for (struct node *rest = *link; rest;) {
		struct node ***side = rest->mapping.start < mapping.start ? &below : &above;
		**side = rest;
		*side = link_toward(*side, mapping.start);
		rest = TAKE(**side);
	}
	*link = node;
	space->count++;
}

/* Removes one of the mappings that the range touches, unless there is none. */
static bool overlap_take(struct space *space, uint64_t start, uint64_t end, struct mapping *ret)
{
	struct node **link = &space->root;

	while (*link && !node_overlaps(*link, start, end))
		link = link_toward(link, start);
	if (!*link)
		return false;

	AUTO_FREE struct node *node = node_own(*link);
	while (node->below && node->above) {
		struct node **side =
			node->below->rank > node->above->rank ? &node->below : &node->above;
		*link = *side;
		link = link_toward(link, node->mapping.start);
		*side = *link;
	}
	*link = node->below ?: node->above;
	space->count--;
	*ret = node->mapping;
	return true;
}

static struct space *space_own(struct space *shared)
{
	if (shared && shared->owners == 1)
		return shared;

	struct space *space = NEW(struct space);
	space->owners = 1;
	if (shared) {
		space->root = node_share(shared->root);
		space->count = shared->count;
		shared->owners--;
	}
	return space;
}

void space_map(struct space **place, struct mapping mapping)
{
	struct space *space = *place = space_own(*place);

	space->searches = space->listed.count = 0;
	if (mapping.start >= mapping.end)
		return;
	for (struct mapping old; overlap_take(space, mapping.start, mapping.end, &old);) {
		struct mapping below = old, above = old;
		below.end = mapping.start;
		above.start = mapping.end;
		above.offset += mapping.end - old.start;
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
	node_release(space->root);
	free(space->listed.items);
	free(space);
}

static void node_visit(const struct node *node, uint64_t start, uint64_t end,
		       void (*visit)(const struct mapping *mapping, void *context), void *context)
{
	if (!node)
		return;
	if (start < node->mapping.start)
		node_visit(node->below, start, end, visit, context);
	if (node_overlaps(node, start, end))
		visit(&node->mapping, context);
	if (end > node->mapping.end)
		node_visit(node->above, start, end, visit, context);
}

void space_visit(const struct space *space, uint64_t start, uint64_t end,
		 void (*visit)(const struct mapping *mapping, void *context), void *context)
{
	if (space && start < end)
		node_visit(space->root, start, end, visit, context);
}

static void mapping_list(const struct mapping *mapping, void *space)
{
	*VECTOR_ADD(&((struct space *)space)->listed) = *mapping;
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
		space_visit(space, 0, UINT64_MAX, mapping_list, space);
	return space->listed.count ? listed_find(space, address) : node_find(space->root, address);
}
