#include "host/folder.h"

#include <dirent.h>
#include <fnmatch.h>

void name_list_cleanup(name_list *names)
{
	VECTOR_EACH(name, names)
		free(*name);
	free(names->items);
}

name_list folder_list(const char *pattern, const char *path_format, ...)
{
	va_list arguments;

	va_start(arguments, path_format);
	AUTO_FREE char *path = string_vformat(path_format, arguments);
	va_end(arguments);

	AUTO_FREE struct dirent **entries = NULL;
	int count = scandir(path, &entries, NULL, versionsort);
	name_list names = { 0 };

	for (int i = 0; i < count; i++) {
		if (entries[i]->d_name[0] != '.' && !fnmatch(pattern, entries[i]->d_name, 0))
			*VECTOR_ADD(&names) = string_format("%s", entries[i]->d_name);
		free(entries[i]);
	}
	return names;
}
