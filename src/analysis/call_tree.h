/* The call graph of one row. Only the branches that reach the threshold are ever followed. */
#pragma once

#include "analysis/histogram.h"

struct branch {
	uint32_t site;
	uint32_t parent;
	uint32_t first_child, child_count; /* the heaviest first */
	struct weight weight;
	struct weight own; /* of the stacks that end here */
};

/* All zeroes is ready to be built, and may be built again for other rows of the same profile. */
struct call_tree {
	/* The first is the row itself, and has no site. A branch comes after its parent. */
	VECTOR(struct branch) branches;
	VECTOR(struct branch_tally) tallies; /* by branch, if the profile keeps notes */

	/* The rest is room to work in. */
	VECTOR(struct span) spans;
	VECTOR(struct pending) pending;
	VECTOR(struct piece) pieces;
	VECTOR(struct candidate) candidates;
	id_list labels; /* by site: its label plus one, or 0 */
	id_list seats;	/* by label: its candidate plus one, or 0 */
};

void call_tree_build(struct call_tree *tree, const struct histogram *histogram,
		     const struct row *row);
void call_tree_cleanup(struct call_tree *tree);

/* NULL unless the profile keeps notes. */
static inline const struct branch_tally *call_tree_tally(const struct call_tree *tree,
							 const struct branch *branch)
{
	return tree->tallies.count ? &tree->tallies.items[branch - tree->branches.items] : NULL;
}

/*
 * Sets `list` to the branches at which stacks end, with the heaviest first. Those whose own weight
 * is below the threshold are left out.
 */
void call_tree_endings(const struct call_tree *tree, const struct histogram *histogram,
		       id_list *list);
