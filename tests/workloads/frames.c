/* Unusual frames. Usage: frames CASE. The tests build it with each toolchain. */
#include <alloca.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <ucontext.h>

#define KEEP static __attribute__((noinline, used))
#define INLINE static inline __attribute__((always_inline))

static volatile unsigned long sink;
static volatile long rounds = 30000000;
static char spare_stack[1 << 16];

KEEP void spin(void)
{
	for (long i = rounds; i; i--)
		sink += i;
}

KEEP void on_signal(int signal)
{
	spin(); /* NOLINT(bugprone-signal-handler,cert-sig30-c) */
	sink += signal;
}

KEEP void raiser(int flags)
{
	sigaltstack(&(stack_t){ .ss_sp = spare_stack, .ss_size = sizeof spare_stack }, NULL);
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = on_signal, .sa_flags = flags }, NULL);
	raise(SIGUSR1);
	sink++;
}

KEEP void *worker(void *unused)
{
	spin();
	return unused;
}

KEEP void threaded(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, worker, NULL);
	pthread_join(thread, NULL);
}

KEEP void coroutine(void)
{
	spin();
	sink++;
}

KEEP void switcher(void)
{
#ifdef __GLIBC__ /* musl has no makecontext() */
	ucontext_t back, context;

	getcontext(&context);
	context.uc_stack = (stack_t){ .ss_sp = spare_stack, .ss_size = sizeof spare_stack };
	context.uc_link = &back;
	makecontext(&context, coroutine, 0);
	swapcontext(&back, &context);
#endif
}

KEEP void clock_reader(void)
{
	struct timespec now;

	for (long i = rounds / 30; i >= 0; i--)
		clock_gettime(CLOCK_MONOTONIC, &now);
}

INLINE void inner(void)
{
	spin();
	sink++;
}

INLINE void outer(void)
{
	inner();
	sink++;
}

KEEP void holder(void)
{
	outer();
}

KEEP int compare(const void *a, const void *b)
{
	spin();
	return *(const char *)a - *(const char *)b;
}

/* These two need a register other than the stack pointer to find their callers. */
KEEP void realigned(void)
{
	_Alignas(64) char local[64] = "cab";

	qsort(local, 3, 1, compare);
	sink += local[0];
}

KEEP void growing(size_t size)
{
	volatile char *local = alloca(size);

	local[0] = 1;
	realigned();
	sink += local[0];
}

int main(int argc, char **argv)
{
	const char *name = argc > 1 ? argv[1] : "";

	if (!strcmp(name, "tour")) { /* short enough to be run an instruction at a time */
		rounds = 1;
		growing(sink % 64 + 1);
		raiser(0);
		raiser(SA_SIGINFO);
		clock_reader();
		threaded();
		return atexit(holder);
	}
	if (!strcmp(name, "own-stack"))
		raiser(SA_ONSTACK);
	if (!strcmp(name, "all")) {
		growing(sink % 64 + 1);
		raiser(0);
		clock_reader();
		threaded();
		switcher();
		holder();
	}
	return 0;
}
