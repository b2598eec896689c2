/* A folder of prepared files, to stand in for /. */
#pragma once

#include "base/common.h"

char *tree_new(void);
/* Removes it, and frees its path. */
void tree_free(char *root);
DEFINE_CLEANUP(tree, char, tree_free)

/* Makes the folders on the way. */
void tree_write(const char *root, const char *name, const char *text);
