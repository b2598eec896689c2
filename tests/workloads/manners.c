/* Programs that would notice a clumsy ptracer. Each prints what it saw. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>

#include "predict.h"

static void change_tell(pid_t child)
{
	int status;

	MUST(waitpid(child, &status, WUNTRACED | WCONTINUED));
	printf("status %#x\n", status);
}

static void jobs(void)
{
	atomic_long *turns = MUST(mmap(NULL, sizeof *turns, PROT_READ | PROT_WRITE,
				       MAP_SHARED | MAP_ANONYMOUS, -1, 0));
	const int stops[] = { SIGSTOP, SIGTSTP, SIGTTIN };
	pid_t child = MUST(fork());

	if (!child)
		for (;; usleep(100))
			++*turns;
	MUST(setpgid(child, child)); /* an orphaned group would ignore the last two */
	for (size_t i = 0; i < sizeof stops / sizeof *stops; i++) {
		kill(child, stops[i]);
		change_tell(child);
		long before = *turns;
		usleep(10000);
		printf("%ld turns while stopped\n", *turns - before);
		kill(child, SIGCONT);
		change_tell(child);
		while (*turns == before)
			usleep(100);
	}
	kill(child, SIGTERM);
	change_tell(child);
}

static void spawns(void)
{
	char *argv[] = { "sh", "-c", "exit 3", NULL };
	pid_t child;

	printf("%d\n", posix_spawn(&child, "/missing/program", NULL, NULL, argv, environ));
	printf("%d\n", posix_spawn(&child, "/bin/sh", NULL, NULL, argv, environ));
	change_tell(child);
}

/* Waits while signals that it ignores rain on it. */
static void patient(void)
{
	pid_t parent = getpid(), child = MUST(fork());
	struct epoll_event event;

	while (!child && !kill(parent, SIGWINCH))
		usleep(2000);
	if (!child)
		_exit(0);
	printf("%d\n", epoll_pwait(MUST(epoll_create1(0)), &event, 1, 30, NULL));
	printf("%ld\n", syscall(SYS_nanosleep, &(struct timespec){ 0, 30000000 }, NULL));
	kill(child, SIGKILL);
}

static void poller(void)
{
	struct epoll_event event = { EPOLLIN };
	int fd = MUST(epoll_create1(0));

	MUST(epoll_ctl(fd, EPOLL_CTL_ADD, STDIN_FILENO, &event));
	printf("%d\n", getpid());
	printf("%d\n", epoll_pwait(fd, &event, 1, -1, NULL));
}

static atomic_bool is_time;

static void *ask_when_it_is_time(void *unused)
{
	while (!is_time)
		usleep(100);
	printf("%d\n", syscall(SYS_getppid) < 0 ? errno : 0);
	return NULL;
}

/* A filter for all its threads and children, which refuses one call and wants a tracer for getsid.
 */
static void confine_by(int refused, unsigned action)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, refused, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, action),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_getsid, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRACE),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};

	MUST(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
	MUST(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC,
		     &(struct sock_fprog){ sizeof code / sizeof *code, code }));
}

static void confine(int refused)
{
	confine_by(refused, SECCOMP_RET_ERRNO | EPERM);
}

static int call_named(const char *name)
{
	if (!strcmp(name, "perf_event_open"))
		return SYS_perf_event_open;
	if (!strcmp(name, "bpf"))
		return SYS_bpf;
	return !strcmp(name, "ptrace") ? SYS_ptrace : SYS_getpgid;
}

static void sandbox(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, ask_when_it_is_time, NULL);
	usleep(2000);
	confine(SYS_getppid);
	is_time = true;
	pthread_join(thread, NULL);
	printf("%d\n", syscall(SYS_getsid, 0) < 0 ? errno : 0);
	if (MUST(fork()))
		wait(NULL);
	ask_when_it_is_time(NULL);
}

#define RELAYS 4

static pthread_barrier_t finish_line;

static void *relay(void *unused)
{
	pthread_t next;

	pthread_detach(pthread_self());
	if (!is_time && !pthread_create(&next, NULL, relay, NULL))
		return NULL;
	open("/missing/relay", O_RDONLY);
	pthread_barrier_wait(&finish_line);
	return NULL;
}

/* Each thread starts the next and ends, until standard input does. Then the last ones miss a file.
 */
static void relays(void)
{
	pthread_t first;

	pthread_barrier_init(&finish_line, NULL, RELAYS + 1);
	for (int i = 0; i < RELAYS; i++)
		pthread_create(&first, NULL, relay, NULL);
	printf("%d\n", getpid());
	getchar();
	is_time = true;
	pthread_barrier_wait(&finish_line);
}

static atomic_long heard;

static void on_signal(int signal)
{
	heard++;
}

/* Signals itself until standard input ends, and says how many signals went astray. */
static void echoes(void)
{
	long sent = 0;

	signal(SIGUSR1, on_signal);
	fcntl(STDIN_FILENO, F_SETFL, O_NONBLOCK);
	printf("%d\n", getpid());
	for (char byte; read(STDIN_FILENO, &byte, 1); sent++)
		raise(SIGUSR1);
	printf("%ld\n", sent - heard);
}

static void secretive(void)
{
	prctl(PR_SET_DUMPABLE, 0);
	open("/missing/secret", O_RDONLY);
	printf("%d\n", getpid());
	getchar();
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*play)(void);
	} scenes[] = {
		{ "echoes", echoes },	    { "jobs", jobs },	  { "patient", patient },
		{ "poller", poller },	    { "relays", relays }, { "sandbox", sandbox },
		{ "secretive", secretive }, { "spawns", spawns },
	};

	if (argc > 3 && !strcmp(argv[1], "without")) { /* as a container would run the command */
		confine(call_named(argv[2]));
		MUST(execv(argv[3], argv + 3));
	}
	if (argc > 3 && !strcmp(argv[1], "dying-of")) { /* as systemd would */
		confine_by(call_named(argv[2]), SECCOMP_RET_KILL_PROCESS);
		MUST(execv(argv[3], argv + 3));
	}
	setlinebuf(stdout);
	for (size_t i = 0; argc > 1 && i < sizeof scenes / sizeof *scenes; i++) {
		if (!strcmp(argv[1], scenes[i].name)) {
			scenes[i].play();
			return 0;
		}
	}
	errx(2, "usage: manners NAME, or manners without|dying-of CALL COMMAND...");
}
