/* Short plays whose trace is known. Usage: scenes NAME [NUMBER] */
#include <errno.h>
#include <linux/bpf.h>
#include <linux/filter.h>
#include <linux/futex.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "predict.h"

#define THRONG 16

static long number = 1;

static void in_threads(int count, void *(*work)(void *))
{
	pthread_t threads[THRONG];

	for (int i = 0; i < count; i++)
		pthread_create(&threads[i], NULL, work, NULL);
	for (int i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
}

static void say(long value)
{
	char text[32];

	MUST(write(STDOUT_FILENO, text, snprintf(text, sizeof text, "%ld\n", value)));
}

/* Waits for a byte on standard input, and returns false at its end. */
static int cue(void)
{
	char byte;

	return read(STDIN_FILENO, &byte, 1) == 1;
}

static void *open_missing(void *unused)
{
	say(gettid());
	open("/missing/from-thread", O_RDONLY);
	return NULL;
}

static void *flood(void *unused)
{
	for (long i = 0; i < number; i++)
		syscall(SYS_getppid);
	return NULL;
}

static void thread(void)
{
	in_threads(1, open_missing);
}

static void storm(void)
{
	in_threads(2, flood);
}

/* Each nap ends with the preemption of another thread. */
static void *jostle(void *unused)
{
	for (long i = 0; i < number; i++) {
		syscall(SYS_getppid);
		if (i % 20 == 0)
			usleep(200);
	}
	for (int i = 0; i < 8; i++) {
		pid_t child = MUST(fork());
		if (!child)
			_exit(syscall(SYS_getppid) < 0);
		waitpid(child, NULL, 0);
	}
	return NULL;
}

static void throng(void)
{
	in_threads(THRONG, jostle);
}

/* Spends its time where the kernel runs no other BPF on its CPU. */
static void map_user(void)
{
	static char value[1 << 19];
	uint32_t key = 0;
	union bpf_attr map = { { BPF_MAP_TYPE_ARRAY, sizeof key, sizeof value, 1 } };
	int fd = MUST(syscall(SYS_bpf, BPF_MAP_CREATE, &map, sizeof map));
	union bpf_attr lookup = { .map_fd = fd, .key = (uintptr_t)&key, .value = (uintptr_t)value };

	for (say(0);;)
		MUST(syscall(SYS_bpf, BPF_MAP_LOOKUP_ELEM, &lookup, sizeof lookup));
}

static void cold_path(void)
{
	open(COLD("/missing/cold-page"), O_RDONLY);
}

static void reuse(void)
{
	char byte;

	for (long i = 0; i < number; i++) {
		int fd = MUST(open(i % 2 ? "/dev/null" : "/dev/zero", O_RDONLY));
		MUST(read(fd, &byte, 1));
		close(fd);
	}
}

static void escape(void)
{
	prctl(PR_SET_NAME, "a\n\033[2J\"\xff");
	open("/missing/a\nb\x1b[31m\"\xff", O_RDONLY);
}

static void new_calls(void)
{
	syscall(452, AT_FDCWD, "/missing/mode", 0644, 0);
	syscall(999, 1L, 2L, 3L, 0L, 0xabcL, 6L);
}

static void compat(void)
{
#ifdef __x86_64__
	long result;

	__asm__ volatile("int $0x80" : "=a"(result) : "a"(20) : "memory");
	say(result);
#endif
}

/* Numbers its calls, and swaps fd 20 for another file between bursts, each of which waits. */
static void bursts(void)
{
	for (long burst = 0, serial = 0; cue(); burst++) {
		MUST(dup2(open(burst % 2 ? "/dev/null" : "/dev/zero", O_RDONLY), 20));
		for (long i = 0; i < number; i++)
			lseek(20, serial++, SEEK_SET);
		say(serial);
	}
}

/* Each round makes 1 getppid, 2 failures with ENOENT, 1 with ENOTDIR and a sleep of 2 ms. */
static void *count_rounds(void *unused)
{
	say(gettid());
	for (long i = 0; i < number; i++) {
		syscall(SYS_getppid);
		for (int j = 0; j < 3; j++)
			syscall(SYS_chdir, j ? "/missing" : "/dev/null");
		syscall(SYS_nanosleep, &(struct timespec){ 0, 2000000 }, NULL);
	}
	return NULL;
}

static void counted(void)
{
	in_threads(2, count_rounds);
}

static void *answer_cues(void *pipe_end)
{
	char byte;

	say(gettid());
	while (read(*(int *)pipe_end, &byte, 1) == 1) {
		open("/missing/worker", O_RDONLY);
		say(0);
	}
	return NULL;
}

/* At each cue, the main thread, an old thread, a new one and a child each miss a file. */
static void service(void)
{
	static int ends[2];
	pthread_t worker;

	MUST(pipe(ends));
	pthread_create(&worker, NULL, answer_cues, ends);
	while (cue()) {
		open("/missing/main", O_RDONLY);
		in_threads(1, open_missing);
		if (!MUST(fork()))
			_exit(open("/missing/child", O_RDONLY) >= 0);
		MUST(wait(NULL));
		MUST(write(ends[1], "", 1));
	}
}

static void on_signal(int signal)
{
	say(signal);
}

/* Reads with a handler for SIGUSR1 whose flags are the number. */
static void interruptible(void)
{
	struct sigaction action = { .sa_handler = on_signal, .sa_flags = (int)number };

	sigaction(SIGUSR1, &action, NULL);
	say(getpid());
	while (!cue() && errno == EINTR)
		errno = 0;
}

static sigjmp_buf way_out;

static void jump_out(int signal)
{
	siglongjmp(way_out, 1);
}

/* The same, but the handler never returns, so the second read is the program's own doing. */
static void jumpy(void)
{
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = jump_out, .sa_flags = SA_RESTART },
		  NULL);
	say(getpid());
	sigsetjmp(way_out, 0);
	cue();
}

/* These two share a slot among a thread's tallies on x86-64. */
static void rivals(void)
{
	for (long i = 0; i < number; i++) {
		syscall(SYS_sched_yield);
		syscall(SYS_futex, &number, FUTEX_WAKE, 1, NULL, NULL, 0);
	}
}

static void nap(void)
{
	struct timespec time = { number, 0 };

	say(getpid());
	syscall(SYS_nanosleep, &time, &time);
}

static void crash(void)
{
	prctl(PR_SET_DUMPABLE, 0);
	*(volatile char *)number = 0; /* NOLINT(performance-no-int-to-ptr) */
}

static void *execute(void *unused)
{
	flood(NULL);
	execl("/bin/true", "true", NULL);
	return NULL;
}

static void thread_executes(void)
{
	say(getpid());
	in_threads(1, execute);
}

/* Makes `number` calls on each CPU that it may use, each with the CPU as its argument. */
static void tour(void)
{
	cpu_set_t allowed, one;

	sched_getaffinity(0, sizeof allowed, &allowed);
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		CPU_ZERO(&one);
		CPU_SET(cpu, &one);
		if (!CPU_ISSET(cpu, &allowed) || sched_setaffinity(0, sizeof one, &one))
			continue;
		for (long i = 0; i < number; i++)
			syscall(SYS_getpgid, cpu);
	}
}

/* Tries every number below `number`, under a filter that refuses whatever carries this mark. */
static void every_number(void)
{
	const long mark = 0x5eca1100;
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[4])),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, mark, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EDOM),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};

	MUST(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
	MUST(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){ 4, code }));
	for (long call = 0; call < number; call++)
		if (sizeof(long) == 4 || (call != 335 && call != 336)) /* these bypass seccomp */
			syscall(call, 0L, 0L, 0L, 0L, mark, 0L);
}

#define SHIFTING_FD 50

static _Atomic int is_settled;

/* The memory of each file that is let go of is next used for one that the fd never was. */
static void *fd_replace(void *unused)
{
	while (!is_settled) {
		int fd = MUST(open("/dev/zero", O_RDONLY));
		dup2(fd, SHIFTING_FD);
		close(fd);
		close(open("/dev/null", O_RDONLY));
	}
	return NULL;
}

static void *fd_rename(void *unused)
{
	mkdir("folder", 0700);
	dup2(MUST(creat("a", 0600)), SHIFTING_FD);
	while (!is_settled) {
		MUST(rename("a", "folder/longer"));
		MUST(rename("folder/longer", "a"));
	}
	return NULL;
}

/* tee() is there for its two fds, which no shortcut takes. */
static void fd_use_during(void *(*change)(void *))
{
	pthread_t thread;

	pthread_create(&thread, NULL, change, NULL);
	while (fcntl(SHIFTING_FD, F_GETFD) < 0)
		sched_yield();
	for (long i = 0; i < number; i++) {
		lseek(SHIFTING_FD, 0, SEEK_SET);
		tee(SHIFTING_FD, -1, 0, 0);
	}
	is_settled = 1;
	pthread_join(thread, NULL);
}

static void replaced(void)
{
	fd_use_during(fd_replace);
}

static void renamed(void)
{
	fd_use_during(fd_rename);
}

static const struct {
	const char *name;
	void (*play)(void);
} scenes[] = {
	{ "bursts", bursts },
	{ "cold", cold_path },
	{ "compat", compat },
	{ "counted", counted },
	{ "crash", crash },
	{ "escape", escape },
	{ "every-number", every_number },
	{ "interruptible", interruptible },
	{ "jumpy", jumpy },
	{ "map-user", map_user },
	{ "rivals", rivals },
	{ "nap", nap },
	{ "new", new_calls },
	{ "renamed", renamed },
	{ "replaced", replaced },
	{ "reuse", reuse },
	{ "service", service },
	{ "storm", storm },
	{ "thread", thread },
	{ "thread-executes", thread_executes },
	{ "throng", throng },
	{ "tour", tour },
};

int main(int argc, char **argv)
{
	if (argc > 2)
		number = strtol(argv[2], NULL, 0);
	for (size_t i = 0; argc > 1 && i < sizeof scenes / sizeof *scenes; i++) {
		if (!strcmp(argv[1], scenes[i].name)) {
			scenes[i].play();
			return 0;
		}
	}
	errx(2, "usage: scenes NAME [NUMBER]");
}
