/* Makes calls from stacks that it knows. Usage: callers CASE [NUMBER]. Most call getppid(). */
#include <alloca.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define KEEP static __attribute__((noinline, used))
#define INLINE static inline __attribute__((always_inline))

/* Calls its argument, and keeps a frame pointer. */
#ifdef __aarch64__
static const uint32_t relay[] = { 0xa9bf7bfd, 0x910003fd, 0xd63f0000, 0xa8c17bfd, 0xd65f03c0 };
#else
static const uint8_t relay[] = { 0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3 };
#endif

static volatile long sink;
static long number;
static uintptr_t level;

KEEP void ask(void)
{
	sink += getppid();
}

INLINE void inner(void)
{
	ask();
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

KEEP void recurse(long depth)
{
	if (depth > 1)
		recurse(depth - 1);
	else
		ask();
	sink++;
}

KEEP void deep(void)
{
	recurse(number);
}

KEEP void *worker(void *job)
{
	((void (*)(void))job)();
	return NULL;
}

KEEP void in_thread(void (*job)(void))
{
	pthread_t thread;

	pthread_create(&thread, NULL, worker, job);
	pthread_join(thread, NULL);
}

KEEP void on_signal(int signal)
{
	ask(); /* NOLINT(bugprone-signal-handler,cert-sig30-c) */
	sink += signal;
}

KEEP void raiser(void)
{
	signal(SIGUSR1, on_signal);
	raise(SIGUSR1);
}

/* Nothing touches the pages between its ends. */
KEEP void sparse(void)
{
	volatile char *local = alloca(number);

	local[0] = 1;
	ask();
	sink += local[0];
}

KEEP void all(void)
{
	holder();
	in_thread(ask);
	raiser();
	sparse();
	in_thread(sparse);
}

/* Drops the page that holds its callers' frames, so it can never return. */
KEEP void amnesiac(void)
{
	uintptr_t page = getpagesize();
	char *frame = __builtin_frame_address(0);
	volatile char *local = alloca(3 * page);

	local[0] = 1;
	frame += sizeof frame;
	madvise(frame - (uintptr_t)frame % page, page, MADV_DONTNEED);
	ask();
	_exit(0);
}

KEEP void padded(void)
{
	volatile char *local = alloca(2L * getpagesize());

	local[0] = 1;
	amnesiac();
}

KEEP void jit(void)
{
	char *code = mmap(NULL, sizeof relay, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char path[64];

	snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
	FILE *map = fopen(path, "w");
	fprintf(map, "%lx %zx generated\n", (unsigned long)code, sizeof relay);
	fclose(map);
	puts(path);
	memcpy(code, relay, sizeof relay);
	__builtin___clear_cache(code, code + sizeof relay);
	((void (*)(void (*)(void)))code)(ask);
}

KEEP void listener(void)
{
	char cue;

	dprintf(STDOUT_FILENO, "%d\n", getpid());
	sink += read(STDIN_FILENO, &cue, 1);
}

KEEP void successor(void)
{
	execl("/missing", "missing", NULL);
	execl("/proc/self/exe", "callers", "leaver", NULL);
}

KEEP void leaver(void)
{
	_exit(0);
}

KEEP void storm(void)
{
	for (long i = 0; i < number; i++)
		ask();
}

/* It calls from the same stack pointer, whoever calls it, and leaves old frames lying between. */
KEEP void levelled(void)
{
	volatile char *local = alloca((uintptr_t)__builtin_frame_address(0) - level);

	local[0] = 1;
	ask();
	sink += local[0];
}

KEEP void left(void)
{
	volatile char room[512];

	room[0] = 1;
	levelled();
	sink += room[0];
}

KEEP void right(void)
{
	volatile char room[512];

	room[0] = 2;
	levelled();
	sink += room[0];
}

KEEP void twins(void)
{
	static void (*const volatile turns[])(void) = { left, left, right, levelled, levelled };

	level = (uintptr_t)__builtin_frame_address(0) - 2048;
	for (long i = 0; i < number; i++)
		turns[i % 5]();
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} cases[] = {
		{ "all", all },
		{ "deep", deep },
		{ "sparse", sparse },
		{ "padded", padded },
		{ "jit", jit },
		{ "listener", listener },
		{ "successor", successor },
		{ "leaver", leaver },
		{ "storm", storm },
		{ "twins", twins },
	};

	number = argc > 2 ? strtol(argv[2], NULL, 10) : 60000;
	for (size_t i = 0; argc > 1 && i < sizeof cases / sizeof *cases; i++)
		if (!strcmp(argv[1], cases[i].name))
			cases[i].run();
	return 0;
}
