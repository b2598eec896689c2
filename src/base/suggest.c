#include "base/suggest.h"

#include <ctype.h>
#include <string.h>

enum {
	LONGEST_WORD = 48
};

/* Insertions, deletions, replacements and swaps of neighbours, without regard to case. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
	uint8_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1];

	for (size_t i = 0; i <= a_length; i++) {
		for (size_t j = 0; j <= b_length; j++) {
			if (!i || !j) {
				cost[i][j] = i + j;
				continue;
			}
			bool same = tolower((uint8_t)a[i - 1]) == tolower((uint8_t)b[j - 1]);
			int best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
			best = MIN(best, cost[i - 1][j - 1] + !same);
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				best = MIN(best, cost[i - 2][j - 2] + 1);
			cost[i][j] = best;
		}
	}
	return cost[a_length][b_length];
}

void suggestion_consider(struct suggestion *suggestion, const char *word)
{
	size_t typed_length = strlen(suggestion->typed);
	size_t word_length = strlen(word);

	if (typed_length > LONGEST_WORD || word_length > LONGEST_WORD)
		return;

	size_t distance = edit_distance(suggestion->typed, typed_length, word, word_length);
	if (distance <= (typed_length + 2) / 3 && distance < word_length &&
	    (!suggestion->best || distance < suggestion->distance)) {
		suggestion->best = word;
		suggestion->distance = distance;
	}
}
