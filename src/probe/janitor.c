#include "probe/janitor.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "host/alias.h"
#include "host/tracefs.h"
#include "probe/tracefs.h"

#define PREFIX "sonde_run_" /* then a pid, for people; '_'; and the token */
#define JANITOR_NAME "probe-janitor"

enum {
	TOKEN_DIGITS = 12,
	LONGEST_NAP = 1000, /* milliseconds */
};

/* Every mount of tracefs has the same files, so a lock on one is seen from any container. */
static struct error *lock_file_open(int *ret)
{
	AUTO_FREE char *tracefs = NULL;

	TRY(tracefs_find("", &tracefs));

	AUTO_FREE char *path = string_format("%s/README", tracefs);
	*ret = open(path, O_RDONLY | O_CLOEXEC);
	return *ret < 0 ? error_errno("cannot open %s", path) : NULL;
}

static struct flock token_range(uint64_t token, short type)
{
	return (struct flock){ .l_type = type, .l_start = (off_t)token, .l_len = 1 };
}

static bool group_is_orphaned(const char *name, int file)
{
	if (strncmp(name, PREFIX, strlen(PREFIX)) != 0)
		return false;

	const char *pid = name + strlen(PREFIX), *gap = pid + strspn(pid, "0123456789");
	if (*gap != '_' || strspn(gap + 1, "0123456789abcdef") != TOKEN_DIGITS ||
	    gap[1 + TOKEN_DIGITS])
		return false;

	struct flock range = token_range(strtoull(gap + 1, NULL, 16), F_WRLCK);
	return !fcntl(file, F_OFD_GETLK, &range) && range.l_type == F_UNLCK;
}

/* What cannot be removed now is left for the next run. */
static void orphans_remove(int file)
{
	AUTO(dynamic_events) dynamic_events events = { 0 };

	error_free(dynamic_events_read(&events));
	VECTOR_EACH(event, &events)
		if (group_is_orphaned(event->group, file))
			error_free(
				dynamic_event_remove(event->group, event->name, event->in_kernel));
}

/* An event may be gone already: it is listed once for each site, and others sweep too. */
static struct error *group_empty(const char *name)
{
	AUTO(dynamic_events) dynamic_events events = { 0 };
	struct error *first = dynamic_events_read(&events);

	VECTOR_EACH(event, &events) {
		if (strcmp(event->group, name) != 0)
			continue;
		AUTO(error)
		struct error *error = dynamic_event_remove(name, event->name, event->in_kernel);
		if (error && error->cause != ENOENT && !first)
			first = TAKE(error);
	}
	return first;
}

/* It keeps no other fd, lest a reader of sonde's output wait for it. */
static _Noreturn void janitor_run(const char *name, int leash)
{
	sigset_t all;
	char word = 0;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	setsid();
	alias_take(JANITOR_NAME);
	dup2(leash, STDIN_FILENO);
	closefrom(STDIN_FILENO + 1);
	if (chdir("/") || write(STDIN_FILENO, &word, 1) != 1)
		_exit(STATUS_FAILURE);
	while (read(STDIN_FILENO, &word, 1) > 0)
		continue;

	/* The kernel closes a dead process's perf events in its own time. */
	for (int nap = 5;; nap = MIN(2 * nap, LONGEST_NAP)) {
		AUTO(error) struct error *error = group_empty(name);
		if (!error || error->cause != EBUSY)
			_exit(error ? STATUS_FAILURE : 0);
		poll(NULL, 0, nap);
	}
}

/* Returns once the janitor is out of reach of a signal to this process's group. */
static struct error *janitor_start(struct probe_group *group)
{
	int ends[2];
	char word;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return error_errno("cannot start the process that removes the probes");

	AUTO_CLOSE int leash = ends[0];
	pid_t pid = fork();
	if (!pid)
		janitor_run(group->name, ends[1]);
	close(ends[1]);
	if (pid < 0)
		return error_errno("cannot start the process that removes the probes");
	if (TEMP_FAILURE_RETRY(read(leash, &word, 1)) != 1) {
		TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
		return error_new("the process that removes the probes ended as it began");
	}
	group->janitor = pid;
	group->leash = leash;
	leash = -1;
	return NULL;
}

struct error *probe_group_open(struct probe_group *group)
{
	AUTO_CLOSE int lock = -1;
	uint64_t token = 0;

	TRY(lock_file_open(&lock));
	orphans_remove(lock);
	if (getrandom(&token, TOKEN_DIGITS / 2, GRND_INSECURE) < 0)
		return error_errno("cannot choose a name for the probes");

	struct flock range = token_range(token, F_RDLCK);
	if (fcntl(lock, F_OFD_SETLK, &range))
		return error_errno("cannot mark the probes as this run's");
	snprintf(group->name, sizeof group->name, PREFIX "%d_%0*" PRIx64, getpid(), TOKEN_DIGITS,
		 token);
	TRY(janitor_start(group));
	group->lock = lock;
	lock = -1;
	return NULL;
}

struct error *probe_group_close(struct probe_group *group)
{
	if (!group->janitor)
		return NULL;

	struct error *error = group_empty(group->name);
	if (!error) {
		kill(group->janitor, SIGKILL);
		TEMP_FAILURE_RETRY(waitpid(group->janitor, NULL, 0));
	}
	close(group->leash);
	close(group->lock);
	*group = (struct probe_group){ 0 };
	return error && error->cause == EBUSY
		       ? error_hint(error, "it will be removed as soon as nothing has it open")
		       : error;
}
