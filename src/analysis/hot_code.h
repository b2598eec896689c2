/* The annotations of the functions that have the most samples of one event. */
#pragma once

#include "analysis/annotation.h"

/* Set the event and the annotator's settings, and add samples to the heat. */
struct hot_code {
	size_t event; /* its index */
	struct heat heat;
	struct annotator annotator;
	VECTOR(struct annotation *) annotations; /* the heaviest first */
};

void hot_code_annotate(struct hot_code *code, struct places *places, size_t most);
void hot_code_cleanup(struct hot_code *code);
