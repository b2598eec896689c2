/* Signals, limits, times, memory, and starting programs. */
#include <linux/sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>

#include "predict.h"

#define BIT(signal) (UINT64_C(1) << ((signal)-1))

/* The kernel's own, which is not the C library's. */
struct action {
	void (*handler)(int);
	unsigned long flags;
	void *restorer;
	uint64_t mask;
};

static void signals(void)
{
	struct action old, new = { SIG_IGN, SA_RESTART, NULL, BIT(SIGINT) | BIT(40) };
	uint64_t set = ~(BIT(SIGTERM) | BIT(SIGUSR1)), none = 0;

	MUST(signal(SIGUSR2, SIG_DFL));
	MUST(syscall(SYS_rt_sigaction, SIGUSR2, &(struct action){ 0 }, NULL, 8));
	CALL(rt_sigaction, SIGUSR2, &new, &old, 8);
	expect("rt_sigaction(sig: USR2, act: {sa_handler: SIG_IGN, sa_mask: [INT, 40], "
	       "sa_flags: RESTART}, oact: {sa_handler: SIG_DFL, sa_mask: [], sa_flags: 0}, "
	       "sigsetsize: 8) = 0");

	/* The same memory is an input and then an output. */
	MUST(syscall(SYS_rt_sigprocmask, SIG_SETMASK, &none, NULL, 8));
	CALL(rt_sigprocmask, SIG_BLOCK, &set, &set, 8);
	expect("rt_sigprocmask(how: BLOCK, nset: ~[USR1, TERM], oset: [], sigsetsize: 8) = 0");

	/* By the time that BPF can read such an input, it is gone. A ptracer brings it in. */
	uint64_t *untouched = cold(&none, sizeof none);
	CALL(rt_sigprocmask, SIG_BLOCK, untouched, untouched, 8);
	expect("rt_sigprocmask(how: BLOCK, nset: %s, oset: ~[KILL, USR1, TERM, STOP], sigsetsize: "
	       "8) = 0",
	       if_ptraced("[]", untouched).text);
	void *timeout = cold(&(struct timespec){ 0, 1000 }, sizeof(struct timespec));
	CALL(ppoll, NULL, 0, timeout);
	expect("ppoll(ufds: NULL, nfds: 0, tsp: %s, sigmask: NULL, sigsetsize: 0) = 0",
	       if_ptraced("{tv_sec: 0, tv_nsec: 1000}", timeout).text);

	siginfo_t info;
	set = BIT(SIGHUP);
	CALL(kill, getpid(), SIGHUP);
	expect("kill(pid: %d, sig: HUP) = 0", getpid());
	CALL(rt_sigtimedwait, &set, &info, NULL, 8);
	expect("rt_sigtimedwait(uthese: [HUP], uinfo: {si_signo: HUP, si_code: USER, si_pid: %d, "
	       "si_uid: %u}, uts: NULL, sigsetsize: 8) = 1 (HUP)",
	       getpid(), getuid());
}

static void attributes(void)
{
	struct rlimit64 old, new = { 0, 4096 };
	struct timespec now;
	char name[16];

	MUST(setrlimit64(RLIMIT_RTTIME, &(struct rlimit64){ 9000000000, RLIM64_INFINITY }));
	new.rlim_cur = 4000;
	CALL(prlimit64, 0, RLIMIT_RTTIME, &new, &old);
	expect("prlimit64(pid: 0, resource: RTTIME, new_rlim: {rlim_cur: 4000, rlim_max: 4096}, "
	       "old_rlim: {rlim_cur: 9000000000, rlim_max: INFINITY}) = 0");

	CALL(prctl, PR_SET_NAME, "renamed", 1, 2, 3);
	expect("prctl(option: SET_NAME, arg2: \"renamed\") = 0");
	CALL(prctl, PR_GET_NAME, name);
	expect("prctl(option: GET_NAME, arg2: \"renamed\") = 0");

	CALL(clock_gettime, CLOCK_BOOTTIME, &now);
	expect("clock_gettime(which_clock: BOOTTIME, tp: {tv_sec: %ld, tv_nsec: %ld}) = 0",
	       now.tv_sec, now.tv_nsec);
	CALL(nanosleep, (&(struct timespec){ -1, 2 }), &now);
	expect("nanosleep(rqtp: {tv_sec: -1, tv_nsec: 2}, rmtp: %p) = " EINVAL_TEXT, (void *)&now);
}

static void memory(void)
{
	const long flags = MAP_PRIVATE | MAP_ANONYMOUS;

#ifdef __i386__
	long page = CALL(mmap, ((long[]){ 0, 4096, PROT_READ | PROT_WRITE, flags, 0, 0 }));
	expect("mmap(arg: {addr: NULL, len: 4096, prot: READ|WRITE, flags: PRIVATE|ANONYMOUS, "
	       "fd: 0, off: 0}) = %#lx",
	       page);
#else
	long page = CALL(mmap, NULL, 4096, PROT_READ | PROT_WRITE, flags);
	expect("mmap(addr: NULL, len: 4096, prot: READ|WRITE, flags: PRIVATE|ANONYMOUS, fd: 0, "
	       "off: 0) = %#lx",
	       page);
#endif
	CALL(mprotect, page, 4096, PROT_NONE);
	expect("mprotect(start: %#lx, len: 4096, prot: NONE) = 0", page);
}

static void children(void)
{
	struct clone_args arguments = { .flags = CLONE_FS | CLONE_CLEAR_SIGHAND,
					.exit_signal = SIGCHLD };
	int status;

	long child = CALL(clone3, &arguments, CLONE_ARGS_SIZE_VER0);
	if (!child)
		_exit(3);
	expect("clone3(uargs: {flags: FS|CLEAR_SIGHAND, pidfd: NULL, child_tid: NULL, parent_tid: "
	       "NULL, exit_signal: CHLD, stack: NULL, stack_size: 0, tls: NULL}, size: 64) = %ld",
	       child);
	CALL(wait4, child, &status, __WALL);
	expect("wait4(upid: %ld, stat_addr: {exited: 3}, options: __WALL, ru: NULL) = %ld", child,
	       child);
}

/* Ends with an execve whose strings were not resident, and are gone by its return. */
static void programs(void)
{
	const char *long_word = "an argument is not cut at thirty-two bytes";

	CALL(execve, "none", ((const char *[]){ "zero", "", long_word, NULL }));
	expect("execve(filename: \"none\", argv: [\"zero\", \"\", \"%s\"], envp: NULL) "
	       "= " ENOENT_TEXT,
	       long_word);
	expect("execve(filename: \"/proc/self/exe\", argv: [\"again\", \"cold\"], envp: NULL) = 0");
	fflush(stdout);
	CALL(execve, COLD("/proc/self/exe"), ((const char *[]){ "again", COLD("cold"), NULL }));
	err(1, "execve");
}

int main(int argc, char **argv)
{
	if (argc > 1)
		return 0;
	signals();
	attributes();
	memory();
	children();
	programs();
}
