#include "capture/heir.h"

#include <fcntl.h>
#include <sys/stat.h>

#define FIRST_PID_NAMESPACE 0xeffffffc

/* A container's first process may never reap an orphan. */
static bool orphans_are_reaped(void)
{
	struct stat namespace;

	return !stat("/proc/self/ns/pid", &namespace) && namespace.st_ino == FIRST_PID_NAMESPACE;
}

static int fd_compare(const void *a, const void *b)
{
	return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

static _Noreturn void heir_run(const id_list *kept, int cue)
{
	uint32_t first = 0;

	VECTOR_EACH(fd, kept) {
		if (*fd > first)
			close_range(first, *fd - 1, 0);
		first = *fd + 1;
	}
	close_range(first, UINT32_MAX, 0);
	_exit(chdir("/") || read(cue, &(char){ 0 }, 1));
}

int heir_spawn(const id_list *counters)
{
	AUTO(id_list) id_list kept = { 0 };
	int cue[2];

	if (!counters->count || !orphans_are_reaped() || pipe2(cue, O_CLOEXEC))
		return -1;
	VECTOR_EACH(fd, counters)
		*VECTOR_ADD(&kept) = *fd;
	*VECTOR_ADD(&kept) = cue[0];
	VECTOR_SORT(&kept, fd_compare);
	if (!fork())
		heir_run(&kept, cue[0]);
	close(cue[0]);
	return cue[1];
}
