#include "analysis/trie.h"

/* The fork's slot, or the free one where it would go. */
static struct trie_fork *slot_find(const struct trie *trie, uint32_t parent, uint32_t label)
{
	uint64_t hash = ((uint64_t)parent << 32 | label) * UINT64_C(0x9e3779b97f4a7c15);
	size_t at = (hash >> 32) * trie->slot_count >> 32;

	while (trie->slots[at].child &&
	       (trie->slots[at].parent != parent || trie->slots[at].label != label))
		at = at + 1 < trie->slot_count ? at + 1 : 0;
	return &trie->slots[at];
}

static void slots_grow(struct trie *trie)
{
	AUTO_FREE struct trie_fork *old = trie->slots;
	size_t old_count = trie->slot_count;

	if (old_count > UINT32_MAX / 2)
		memory_exhausted();
	trie->slot_count = MAX(old_count * 2, 64);
	trie->slots = memory_new(trie->slot_count, sizeof *trie->slots);
	for (size_t i = 0; i < old_count; i++)
		if (old[i].child)
			*slot_find(trie, old[i].parent, old[i].label) = old[i];
}

uint32_t trie_fork(struct trie *trie, uint32_t parent, uint32_t label)
{
	if (trie->fork_count * 8 >= trie->slot_count * 5)
		slots_grow(trie);

	struct trie_fork *fork = slot_find(trie, parent, label);
	if (!fork->child) {
		*VECTOR_ADD(&trie->heirs) = 0;
		*fork = (struct trie_fork){ parent, label, trie->heirs.count };
		trie->fork_count++;
	}
	return fork->child;
}

void trie_cleanup(struct trie *trie)
{
	id_list_cleanup(&trie->heirs);
	free(trie->slots);
}
