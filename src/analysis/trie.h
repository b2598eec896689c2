/*
 * Numbers the nodes of a tree whose root is 0. All zeroes has the root alone.
 *
 * A new path adds a run of nodes, each the child of the one before. Such a child is found beside
 * its parent, so only the first of a run costs a place in the hash table, and a cache miss.
 */
#pragma once

#include "base/vector.h"

struct trie {
	/* By node but the last: 1 + the next node's label if that is its child, or 0. */
	id_list heirs;
	struct trie_fork {
		uint32_t parent, label, child;
	} * slots;
	size_t slot_count, fork_count;
};

uint32_t trie_fork(struct trie *trie, uint32_t parent, uint32_t label);
void trie_cleanup(struct trie *trie);

/* A child that is new gets the next number. */
static inline uint32_t trie_child(struct trie *trie, uint32_t parent, uint32_t label)
{
	if (parent == trie->heirs.count)
		*VECTOR_ADD(&trie->heirs) = label + 1;
	return trie->heirs.items[parent] == label + 1 ? parent + 1 : trie_fork(trie, parent, label);
}
