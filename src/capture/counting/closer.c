#include "capture/counting/closer.h"

#include <fcntl.h>

#include "host/thread.h"

static void *closer_run(void *argument)
{
	const struct closer *closer = argument;

	for (int fd; read(closer->queue[0], &fd, sizeof fd) == sizeof fd;)
		close(fd);
	return NULL;
}

static bool closer_start(struct closer *closer)
{
	if (pipe2(closer->queue, O_CLOEXEC))
		return false;
	if (thread_start(&closer->thread, closer_run, closer))
		return true;
	close(closer->queue[0]);
	close(closer->queue[1]);
	return false;
}

void closer_take(struct closer *closer, int fd)
{
	closer->is_running = closer->is_running || closer_start(closer);
	if (!closer->is_running || write(closer->queue[1], &fd, sizeof fd) != sizeof fd)
		close(fd);
}

void closer_cleanup(struct closer *closer)
{
	if (!closer->is_running)
		return;
	close(closer->queue[1]);
	pthread_join(closer->thread, NULL);
	close(closer->queue[0]);
	closer->is_running = false;
}
