/*
 * For programs that predict their own trace. Each CALL() is followed by an expect(), which prints
 * the line that a tracer should show for it. A getsid() marks the call as one to check.
 */
#pragma once

#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define ENOENT_TEXT "-1 ENOENT (No such file or directory)"
#define EBADF_TEXT "-1 EBADF (Bad file descriptor)"
#define EFAULT_TEXT "-1 EFAULT (Bad address)"
#define EINVAL_TEXT "-1 EINVAL (Invalid argument)"

#define expect(format, ...) printf(format "\n", ##__VA_ARGS__)

#define WORDS(unused, a, b, c, d, e, f, ...) \
	(long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f)
#define CALL(name, ...) marked_call(SYS_##name, WORDS(0, ##__VA_ARGS__, 0, 0, 0, 0, 0, 0))

static inline long marked_call(long number, long a, long b, long c, long d, long e, long f)
{
	syscall(SYS_getsid, 0);
	return syscall(number, a, b, c, d, e, f);
}

/* For the calls that only set the scene. */
#define MUST(call)                            \
	({                                    \
		__auto_type result_ = (call); \
		if ((long)result_ == -1)      \
			err(1, "%s", #call);  \
		result_;                      \
	})

struct name {
	char text[PATH_MAX + 32];
};

/* An fd as it should be shown now, going by /proc. */
static inline struct name name_of(int fd)
{
	char link[32], target[PATH_MAX];
	struct name name;

	snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
	int length = (int)MUST(readlink(link, target, sizeof target));
	snprintf(name.text, sizeof name.text, "%d<%.*s>", fd, length, target);
	return name;
}

#define FD(fd) name_of(fd).text

/* A copy in pages that this process has never touched. */
static inline void *cold(const void *data, size_t size)
{
	int fd = MUST(memfd_create("cold", MFD_CLOEXEC));

	MUST(write(fd, data, size));
	void *copy = MUST(mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0));
	close(fd);
	return copy;
}

#define COLD(text) cold(text, sizeof(text))

/* For an input that only a ptracer can read in time. Other tracers show its address. */
static inline struct name if_ptraced(const char *value, const void *address)
{
	int fd = MUST(open("/proc/self/status", O_RDONLY));
	char status[512] = "";
	struct name name;

	MUST(read(fd, status, sizeof status - 1));
	close(fd);
	if (strstr(status, "TracerPid:\t0\n"))
		snprintf(name.text, sizeof name.text, "%p", address);
	else
		snprintf(name.text, sizeof name.text, "%s", value);
	return name;
}
