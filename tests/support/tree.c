#include "support/tree.h"

#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>

#include "support/check.h"

char *tree_new(void)
{
	char *root = string_format("%s/sonde-XXXXXX", getenv("TMPDIR") ?: P_tmpdir);

	cr_assert(mkdtemp(root));
	return root;
}

static int entry_remove(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
	return remove(path);
}

void tree_free(char *root)
{
	cr_assert(!nftw(root, entry_remove, 8, FTW_DEPTH | FTW_PHYS));
	free(root);
}

void tree_write(const char *root, const char *name, const char *text)
{
	AUTO_FREE char *path = string_format("%s/%s", root, name);

	for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		mkdir(path, 0700);
	}
	FILE *file = fopen(path, "we");
	cr_assert(file && fputs(text, file) >= 0 && !fclose(file), "cannot write %s", path);
}
