#include "capture/sampling/heir.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "host/tracefs.h"

#define FIRST_PID_NAMESPACE 0xeffffffc

/* A container's first process may never reap an orphan. */
static bool orphans_are_reaped(void)
{
	struct stat namespace;

	return !stat("/proc/self/ns/pid", &namespace) && namespace.st_ino == FIRST_PID_NAMESPACE;
}

static struct error *dynamic_events_list(struct buffer *out)
{
	AUTO_FREE char *tracefs = NULL;

	TRY(tracefs_find("", &tracefs));
	TRY(tracefs_read(tracefs, "dynamic_events", out));
	buffer_add_char(out, '\0');
	return NULL;
}

static bool tracepoint_is_listed(const char *name, const char *dynamic_events)
{
	AUTO_FREE char *listed = string_format(":%s", name);

	*strrchr(listed, ':') = '/';
	return strstr(dynamic_events, listed);
}

static int fd_compare(const void *a, const void *b)
{
	return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

/* No probes: one cannot be removed while it is open, and that may be what the user does next. */
static id_list heirlooms_choose(const struct counters *counters)
{
	AUTO(buffer) struct buffer probes = { 0 };
	AUTO(error) struct error *error = NULL;
	id_list fds = { 0 };

	VECTOR_EACH(counter, &counters->all) {
		const char *name = counter->event->terms.tracepoint;
		if (name && !probes.size && (error = dynamic_events_list(&probes)))
			break;
		if (name && !tracepoint_is_listed(name, probes.data))
			*VECTOR_ADD(&fds) = counter->fd;
	}
	return fds;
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

int heir_spawn(const struct counters *counters)
{
	AUTO(id_list) id_list kept = heirlooms_choose(counters);
	int cue[2];

	if (!kept.count || !orphans_are_reaped() || pipe2(cue, O_CLOEXEC))
		return -1;
	*VECTOR_ADD(&kept) = cue[0];
	VECTOR_SORT(&kept, fd_compare);
	if (!fork())
		heir_run(&kept, cue[0]);
	close(cue[0]);
	return cue[1];
}
