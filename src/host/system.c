#include "host/system.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pwd.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <time.h>

#include "base/parse.h"

bool system_kernel_is_at_least(unsigned major, unsigned minor)
{
	AUTO_FREE char *wanted = string_format("%u.%u", major, minor);
	struct utsname system;

	return !uname(&system) && strverscmp(system.release, wanted) >= 0;
}

/* Only debugfs knows for certain, since most kernels now ignore a request not to. */
bool system_kernel_preempts(const char *root)
{
	AUTO_FREE char *modes = system_read("%s/sys/kernel/debug/sched/preempt", root);
	AUTO_FREE char *build = system_read("%s/proc/sys/kernel/version", root);
	AUTO_FREE char *boot = system_read("%s/proc/cmdline", root);

	if (modes)
		return !strstr(modes, "(none)") && !strstr(modes, "(voluntary)");
	return build && strstr(build, "PREEMPT") &&
	       !(boot && (strstr(boot, "preempt=none") || strstr(boot, "preempt=voluntary")));
}

struct error *system_allow_files(size_t least)
{
	struct rlimit limit = { 0 };

	getrlimit(RLIMIT_NOFILE, &limit);
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
	if (limit.rlim_max >= least)
		return NULL;

	struct error *error = error_new("this needs %zu open files, and only %zu are allowed",
					least, (size_t)limit.rlim_max);
	error->cause = EMFILE;
	return error_hint(error, "raise the hard limit: ulimit -Hn %zu", least);
}

struct error *system_parse_cpus(const char *text, id_list *cpus)
{
	long count = sysconf(_SC_NPROCESSORS_CONF);
	struct error *error = parse_id_list(text, 0, count - 1, true, cpus);

	if (error)
		return error_hint(error,
				  "give a list such as 0,2-3; this machine's last CPU is %ld",
				  count - 1);
	return NULL;
}

struct error *system_parse_user(const char *text, uid_t *ret)
{
	uint64_t number;
	AUTO(error) struct error *not_a_number = parse_integer(text, 0, (uid_t)-2, &number);
	const struct passwd *user = not_a_number ? getpwnam(text) : NULL;

	if (not_a_number && !user)
		return error_new("there is no user '%s'", text);
	*ret = user ? user->pw_uid : number;
	return NULL;
}

char *system_read(const char *format, ...)
{
	enum {
		USUAL = 8192,
		MOST = 1 << 20,
	};
	char path[PATH_MAX];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(path, sizeof path, format, arguments);
	va_end(arguments);

	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	AUTO_FREE char *text = NULL;
	if (fd < 0)
		return NULL;

	/* A status is long if its process has many groups, and what matters comes after them. */
	for (size_t size = 0, room = USUAL;; room *= 2) {
		text = memory_resize(text, room + 1, 1);
		ssize_t count = read(fd, text + size, room - size);
		if (count < 0)
			return NULL;
		text[size += count] = '\0';
		if (size < room || room >= MOST)
			return TAKE(text);
	}
}

const char *system_field(const char *text, const char *key)
{
	size_t length = strlen(key);

	for (const char *line = text; line; line = strchr(line, '\n')) {
		line += *line == '\n';
		if (!strncmp(line, key, length) && line[length] == ':')
			return line + length + 1;
	}
	return "";
}

bool system_stat_field(const char *line, int number, uint64_t *ret)
{
	const char *at = line ? strrchr(line, ')') : NULL; /* the name may hold anything */

	for (int field = 2; at && field < number; field++)
		at = strchr(at + 1, ' ');
	if (at)
		*ret = strtoull(at, NULL, 10);
	return at;
}

bool system_process_runs(uint32_t pid)
{
	AUTO_FREE char *status = system_read("/proc/%u/status", pid);

	return status && (strncmp(system_field(status, "State"), "\tZ", 2) != 0 ||
			  strtoul(system_field(status, "Threads"), NULL, 10) > 1);
}

uint32_t system_process_own_pid(uint32_t pid)
{
	AUTO_FREE char *status = system_read("/proc/%u/status", pid);

	for (char *at = (char *)system_field(status, "NSpid"); *at == '\t';)
		pid = strtoul(at + 1, &at, 10);
	return pid;
}

bool system_thread_is_awake(uint32_t tid)
{
	AUTO_FREE char *line = system_read("/proc/%u/task/%u/stat", tid, tid);
	const char *name_end = line ? strrchr(line, ')') : NULL;

	return name_end && strncmp(name_end, ") S", 3) != 0;
}

void system_process_age(uint32_t pid, uint64_t *ret)
{
	enum {
		STAT_START_TIME = 22
	};
	AUTO_FREE char *line = system_read("/proc/%u/stat", pid);
	struct timespec now;
	uint64_t ticks;

	if (system_stat_field(line, STAT_START_TIME, &ticks) &&
	    !clock_gettime(CLOCK_BOOTTIME, &now))
		*ret = now.tv_sec * 1000 * MILLISECOND + now.tv_nsec -
		       ticks * (1000 * MILLISECOND / sysconf(_SC_CLK_TCK));
}

int64_t system_clock_offset(void)
{
	AUTO_FREE char *offsets = system_read("/proc/self/timens_offsets");
	char *rest = offsets ? strstr(offsets, "monotonic") : NULL;

	if (!rest)
		return 0;
	int64_t seconds = strtoll(rest + strlen("monotonic"), &rest, 10);
	return seconds * 1000000000 + strtoll(rest, NULL, 10);
}
