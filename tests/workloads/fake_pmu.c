/*
 * Preloaded into sonde or perf, it stands in for a CPU with LBR and Intel PT.
 *
 * The PMUs are those under $SYSFS_PATH, and their events are opened as idle software ones. When a
 * trace is disabled, the file that self_traced.c left for its buffer is moved into that buffer.
 */
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define REAL(function) ((typeof(&(function)))dlsym(RTLD_NEXT, #function))
#define PT_TYPE 42
#define FDS 4096

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved. */

static struct trace {
	bool is_open, overwrites;
	int cpu;
	struct perf_event_mmap_page *control;
	char *area;
} traces[FDS];

static const char *redirect(const char *path, char room[PATH_MAX])
{
	if (strncmp(path, "/sys/bus/event_source/", strlen("/sys/bus/event_source/")) != 0)
		return path;
	snprintf(room, PATH_MAX, "%s%s", getenv("SYSFS_PATH"), path + strlen("/sys"));
	return room;
}

int open(const char *path, int flags, ...)
{
	va_list rest;

	va_start(rest, flags);
	int mode = va_arg(rest, int);
	va_end(rest);
	return openat(AT_FDCWD, redirect(path, (char[PATH_MAX]){ 0 }), flags, mode);
}

int scandir(const char *path, struct dirent ***ret, int (*keep)(const struct dirent *),
	    int (*compare)(const struct dirent **, const struct dirent **))
{
	return scandirat(AT_FDCWD, redirect(path, (char[PATH_MAX]){ 0 }), ret, keep, compare);
}

static long event_open(struct perf_event_attr attr, const long *rest)
{
	bool is_trace = attr.type == PT_TYPE;

	if (getenv("FAKE_OLD_KERNEL") && (attr.branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX ||
					  attr.sample_type & PERF_SAMPLE_WEIGHT_STRUCT)) {
		errno = EINVAL;
		return -1;
	}
	if (is_trace || attr.type == PERF_TYPE_HARDWARE) {
		attr.type = PERF_TYPE_SOFTWARE;
		attr.config = PERF_COUNT_SW_DUMMY;
		attr.sample_type &= ~(PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_PHYS_ADDR);
		attr.branch_sample_type = attr.precise_ip = 0;
		attr.exclude_kernel = true;
	}

	long fd = REAL(syscall)(SYS_perf_event_open, &attr, rest[0], rest[1], rest[2], rest[3]);
	if (fd >= 0 && fd < FDS)
		traces[fd] = (struct trace){ is_trace, .cpu = (int)rest[1] };
	return fd;
}

long syscall(long number, ...)
{
	long words[5];
	va_list rest;

	va_start(rest, number);
	const struct perf_event_attr *first = va_arg(rest, void *);
	for (int i = 0; i < 5; i++)
		words[i] = va_arg(rest, long);
	va_end(rest);
	if (number == SYS_perf_event_open && first)
		return event_open(*first, words);
	return REAL(syscall)(number, first, words[0], words[1], words[2], words[3], words[4]);
}

/* By its id, since the fd may be a copy. */
static struct trace *trace_of(int fd)
{
	__u64 id, other;

	if (fd < 0 || REAL(ioctl)(fd, PERF_EVENT_IOC_ID, &id))
		return NULL;
	for (int i = 0; i < FDS; i++)
		if (traces[i].is_open && !REAL(ioctl)(i, PERF_EVENT_IOC_ID, &other) && id == other)
			return &traces[i];
	return NULL;
}

/* A virtual machine may have no conversion, so this CPU's TSC is the kernel's clock itself. */
static void control_take(struct trace *trace, struct perf_event_mmap_page *control)
{
	trace->control = control;
	control->cap_user_time_zero = control->time_mult = 1;
	control->time_shift = control->time_zero = 0;
}

void *mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
	struct trace *trace = trace_of(fd);

	if (!trace || !offset) {
		void *memory = REAL(mmap64)(address, size, protection, flags, fd, offset);
		if (trace && memory != MAP_FAILED)
			control_take(trace, memory);
		return memory;
	}

	const char *limit = getenv("FAKE_AUX_LIMIT");
	bool is_laid_out =
		trace->control->aux_offset == (__u64)offset && trace->control->aux_size == size;
	if (!is_laid_out || (limit && size > strtoul(limit, NULL, 10))) {
		errno = is_laid_out ? EPERM : EINVAL;
		return MAP_FAILED;
	}
	trace->overwrites = !(protection & PROT_WRITE);
	trace->area = REAL(mmap64)(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
				   -1, 0);
	return trace->area;
}

static void trace_deliver(struct trace *trace)
{
	struct perf_event_mmap_page *control = trace->control;
	__u64 head = control->aux_head, size = control->aux_size;
	char name[32];

	snprintf(name, sizeof name, "trace.%d", trace->cpu);

	FILE *file = fopen(name, "r");
	if (!file)
		return;
	for (int byte;
	     (trace->overwrites || head - control->aux_tail < size) && (byte = getc(file)) != EOF;)
		trace->area[head++ % size] = (char)byte;
	__atomic_store_n(&control->aux_head, trace->overwrites ? head % size : head,
			 __ATOMIC_RELEASE);
	fclose(file);
	unlink(name);
}

int ioctl(int fd, unsigned long request, ...)
{
	va_list rest;

	va_start(rest, request);
	void *argument = va_arg(rest, void *);
	va_end(rest);

	struct trace *trace = _IOC_TYPE(request) == '$' ? trace_of(fd) : NULL;
	if (trace && request == PERF_EVENT_IOC_SET_FILTER)
		return fprintf(stderr, "the kernel got: %s\n", (char *)argument) < 0;
	if (trace && trace->area && request == PERF_EVENT_IOC_DISABLE)
		trace_deliver(trace);
	return REAL(ioctl)(fd, request, argument);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
