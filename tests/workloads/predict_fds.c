/* One fd number, standing for one thing after another. Only read() is predicted. */
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "predict.h"

#define SLOT 20

static void slot_check(void)
{
	const char *result = EBADF_TEXT;
	struct name name = { "20" };

	if (fcntl(SLOT, F_GETFD) >= 0)
		name = name_of(SLOT);
	if (!CALL(read, SLOT, NULL, 0))
		result = "0";
	else if (fcntl(SLOT, F_GETFD) >= 0)
		result = EINVAL_TEXT;
	expect("read(fd: %s, buf: NULL, count: 0) = %s", name.text, result);
	fflush(stdout);
}

static void slot_fill(int fd)
{
	MUST(dup2(fd, SLOT));
	close(fd);
	slot_check();
}

static void kinds(void)
{
	int ends[2];

	slot_fill(open("/dev/zero", O_RDONLY));
	slot_fill(open("/proc/self/status", O_RDONLY));
	MUST(pipe(ends));
	slot_fill(ends[0]);
	slot_fill(socket(AF_UNIX, SOCK_DGRAM, 0));
	slot_fill(eventfd(0, 0));
	slot_fill(memfd_create("in memory", 0));
	slot_fill(open("/proc/self/ns/uts", O_RDONLY));
	slot_fill((int)syscall(SYS_pidfd_open, getpid(), 0));
}

static void names(void)
{
	for (int i = 0; i < 40; i++) {
		const char *folder =
			i % 2 ? "d" : "a-name-that-is-too-long-to-be-kept-in-the-dentry";
		MUST(mkdir(folder, 0700));
		MUST(chdir(folder));
	}
	slot_fill(open("first", O_RDWR | O_CREAT, 0600));
	MUST(rename("first", "../second"));
	slot_check();
	MUST(unlink("../second"));
	slot_check();
	slot_fill(open(".", O_RDWR | O_TMPFILE, 0600));
}

static void *replace(void *path)
{
	MUST(dup2(open(path, O_RDONLY), SLOT));
	return NULL;
}

static void others(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, replace, "/dev/null");
	pthread_join(thread, NULL);
	slot_check();

	if (!MUST(fork())) {
		slot_check();
		slot_fill(open("/dev/full", O_RDONLY));
		_exit(0);
	}
	MUST(wait(NULL));
	slot_check();
}

/* The slot is closed, and then filled by a message: neither by a call that names it. */
static void passing(void)
{
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))] = "";
	struct msghdr message = { .msg_control = control, .msg_controllen = sizeof control };
	struct cmsghdr *header = CMSG_FIRSTHDR(&message);
	int ends[2], passed = MUST(open("/dev/urandom", O_RDONLY));

	MUST(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends));
	*header = (struct cmsghdr){ CMSG_LEN(sizeof passed), SOL_SOCKET, SCM_RIGHTS };
	memcpy(CMSG_DATA(header), &passed, sizeof passed);
	MUST(sendmsg(ends[0], &message, 0));
	while (MUST(dup(ends[0])) < SLOT)
		continue;
	MUST(close_range(SLOT, ~0U, 0));
	slot_check();
	MUST(recvmsg(ends[1], &message, 0));
	if (fcntl(SLOT, F_GETFD) < 0)
		errx(1, "the passed fd has another number");
	slot_check();
}

int main(int argc, char **argv)
{
	if (argc == 1) {
		kinds();
		names();
		others();
		passing();
		execl("/proc/self/exe", "kept", "1", NULL);
	}
	slot_check();
	if (argc == 2) {
		MUST(fcntl(SLOT, F_SETFD, FD_CLOEXEC));
		execl("/proc/self/exe", "closed", "1", "2", NULL);
	}
	return argc != 3;
}
