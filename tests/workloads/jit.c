/*
 * A JIT that reuses one address for two functions, and runs each for the same CPU time.
 * Usage: jit map|dump|silent. It prints the path of the file that it wrote.
 */
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#ifdef __x86_64__
static const uint8_t count_down[] = { 0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3 };
#else
static const uint32_t count_down[] = { 0xf1000400, 0x54ffffe1, 0xd65f03c0 };
#endif

static uint64_t now(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * UINT64_C(1000000000) + time.tv_nsec;
}

static void dump_start(FILE *file)
{
	uint32_t header[10] = { 0x4a695444, 1, sizeof header, [5] = getpid() };

	fwrite(header, sizeof header, 1, file);
	fflush(file);
	if (mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(file), 0) == MAP_FAILED)
		_exit(1);
}

static void dump_load(FILE *file, const void *code, const char *name, int index)
{
	struct {
		uint32_t kind, size;
		uint64_t time;
		uint32_t pid, tid;
		uint64_t addresses[2], code_size, index;
	} load = { 0,
		   sizeof load + strlen(name) + 1 + sizeof count_down,
		   now(CLOCK_MONOTONIC),
		   getpid(),
		   getpid(),
		   { (uintptr_t)code, (uintptr_t)code },
		   sizeof count_down,
		   index };

	fwrite(&load, sizeof load, 1, file);
	fwrite(name, strlen(name) + 1, 1, file);
	fwrite(code, sizeof count_down, 1, file);
}

int main(int argc, char **argv)
{
	static const char *const names[] = { "first", "second" };
	int dumps = argc > 1 && !strcmp(argv[1], "dump");
	int silent = argc > 1 && !strcmp(argv[1], "silent");
	char *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char path[64];

	snprintf(path, sizeof path, dumps ? "jit-%d.dump" : "/tmp/perf-%d.map", getpid());
	FILE *file = fopen(silent ? "/dev/null" : path, "w+");
	if (!file || code == MAP_FAILED)
		return 1;
	puts(path);
	if (dumps)
		dump_start(file);
	for (int i = 0; i < 2; i++) {
		memcpy(code, count_down, sizeof count_down);
		__builtin___clear_cache(code, code + sizeof count_down);
		if (dumps)
			dump_load(file, code, names[i], i);
		else if (!silent)
			fprintf(file, "%lx %zx %s\n", (unsigned long)code, sizeof count_down,
				names[i]);
		fflush(file);
		uint64_t end = now(CLOCK_THREAD_CPUTIME_ID) + 300000000;
		while (now(CLOCK_THREAD_CPUTIME_ID) < end)
			((void (*)(long))code)(1000000);
	}
	return fclose(file);
}
