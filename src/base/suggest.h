/* Finds the known word that someone most likely meant. */
#pragma once

#include "base/common.h"

struct suggestion {
	const char *typed;
	const char *best; /* NULL while nothing is close enough */
	size_t distance;
};

/* `word` must outlive the suggestion. Of equally close words, the first stays. */
void suggestion_consider(struct suggestion *suggestion, const char *word);
