#include "capture/proc.h"

#include <dirent.h>
#include <errno.h>

#include "host/system.h"

static id_list numbers_list(const char *path)
{
	DIR *folder = opendir(path);
	id_list ids = { 0 };

	if (!folder)
		return ids;
	for (const struct dirent *entry; (entry = readdir(folder));) {
		uint32_t id = strtoul(entry->d_name, NULL, 10);
		if (id)
			*VECTOR_ADD(&ids) = id;
	}
	closedir(folder);
	return ids;
}

id_list proc_processes(void)
{
	return numbers_list("/proc");
}

id_list proc_threads(uint32_t pid)
{
	AUTO_FREE char *path = string_format("/proc/%u/task", pid);

	return numbers_list(path);
}

id_list proc_threads_twice(uint32_t pid)
{
	id_list tids = proc_threads(pid);
	AUTO(id_list) id_list again = proc_threads(pid);

	VECTOR_EACH(tid, &again)
		*VECTOR_ADD(&tids) = *tid;
	return tids;
}

char *proc_program(uint32_t pid)
{
	AUTO(id_list) id_list threads = proc_threads(pid);
	char *path = NULL;

	errno = ESRCH;
	for (size_t i = 0; i < threads.count && !path; i++) {
		AUTO_FREE char *link = string_format("/proc/%u/exe", threads.items[i]);
		path = realpath(link, NULL);
	}
	return path;
}

uint32_t proc_number(const char *status, const char *key)
{
	return strtoul(system_field(status, key), NULL, 10);
}
