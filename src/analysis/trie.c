#include "analysis/trie.h"

uint32_t trie_fork(struct trie *trie, uint32_t parent, uint32_t label)
{
	trie->forks.width = 1;

	uint32_t fork = tuples_intern(&trie->forks, &(uint64_t){ (uint64_t)parent << 32 | label });
	if (fork == trie->fork_nodes.count) {
		*VECTOR_ADD(&trie->heirs) = 0;
		*VECTOR_ADD(&trie->fork_nodes) = trie->heirs.count;
	}
	return trie->fork_nodes.items[fork];
}

void trie_cleanup(struct trie *trie)
{
	id_list_cleanup(&trie->heirs);
	tuples_cleanup(&trie->forks);
	id_list_cleanup(&trie->fork_nodes);
}
