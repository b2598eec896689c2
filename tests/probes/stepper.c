/*
 * Usage: stepper COMMAND... Runs a program an instruction at a time, from the loader's first,
 * and keeps the true stack by watching its calls. The first time that it meets each instruction, it
 * unwinds, and prints "right", "cut" or "wrong", the place, and its function.
 */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/utsname.h>
#include <sys/wait.h>

#include "base/map.h"
#include "capture/ptrace/registers.h"
#include "stack/walk.h"

#define COPY_SIZE 65536

struct call {
	uint64_t return_address, slot;
};

struct stepper {
	pid_t pid;
	int memory;
	struct user_registers registers;
	VECTOR(struct call) calls;
	struct map seen;
	struct machine *machine;
	struct places *places;
	struct walker *walker;
};

static const struct perf_event_header mapping_header = { PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER },
				      sample_header = { PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER };

#ifdef __x86_64__

static unsigned word_size(const struct stepper *stepper)
{
	return stepper->registers.abi == PERF_SAMPLE_REGS_ABI_32 ? 4 : 8;
}

static uint64_t top_word(const struct stepper *stepper)
{
	uint64_t word = 0;

	return pread(stepper->memory, &word, word_size(stepper), (off_t)stepper->registers.sp) > 0
		       ? word
		       : 0;
}

/* A call pushes the address after it, and goes elsewhere. A signal is two calls. */
static void calls_follow(struct stepper *stepper, const struct user_registers *old, bool signalled)
{
	const struct user_registers *now = &stepper->registers;
	bool pushed = now->sp == old->sp - word_size(stepper);
	uint64_t top = pushed || signalled ? top_word(stepper) : 0;

	while (stepper->calls.count &&
	       stepper->calls.items[stepper->calls.count - 1].slot < now->sp)
		stepper->calls.count--;
	if (signalled)
		*VECTOR_ADD(&stepper->calls) = (struct call){ old->pc, old->sp - 1 };
	if (signalled || (pushed && top - old->pc - 2 < 8 && top != now->pc))
		*VECTOR_ADD(&stepper->calls) = (struct call){ top, now->sp };
}

#else

static bool call_is_open(const struct stepper *stepper, uint64_t address)
{
	return stepper->calls.count &&
	       stepper->calls.items[stepper->calls.count - 1].return_address == address;
}

/* A store-exclusive fails whenever it is stepped, so it becomes a plain one that is not retried. */
static void exclusive_disarm(const struct stepper *stepper)
{
	off_t pc = (off_t)stepper->registers.pc;
	uint32_t words[2] = { 0 };

	if (pread(stepper->memory, words, sizeof words, pc) < 0 ||
	    (words[0] & 0x3fe00000) != 0x08000000 || words[1] >> 24 != 0x35) /* stxr, cbnz */
		return;
	words[0] |= 0x009f8000; /* stlr */
	words[1] = 0xd503201f;	/* nop */
	if (pwrite(stepper->memory, words, sizeof words, pc) < 0)
		abort();
}

/* A call leaves the address after it in the link register. A signal is two calls. */
static void calls_follow(struct stepper *stepper, const struct user_registers *old, bool signalled)
{
	const struct user_registers *now = &stepper->registers;
	uint64_t link = now->values[30];
	uint32_t word = 0;

	if (pread(stepper->memory, &word, sizeof word, (off_t)old->pc) < 0)
		abort();
	exclusive_disarm(stepper);

	bool called = word >> 26 == 0x25 || (word & 0xfffffc1f) == 0xd63f0000; /* bl, blr */
	if (signalled)
		*VECTOR_ADD(&stepper->calls) = (struct call){ old->pc };
	if (signalled || called)
		*VECTOR_ADD(&stepper->calls) = (struct call){ link };
	else if (now->pc != old->pc + 4 || word == 0xd65f03c0) /* ret */
		stepper->calls.count -= call_is_open(stepper, now->pc);
}

#endif

/* A 32-bit vDSO is not this process's own, so it becomes a file. */
static char *vdso_save(const struct stepper *stepper, const struct mapping_record *mapping)
{
	AUTO_FREE void *bytes = memory_new(mapping->size, 1);
	AUTO_CLOSE int fd = open("vdso", O_WRONLY | O_CREAT, 0600);

	if (pread(stepper->memory, bytes, mapping->size, (off_t)mapping->start) < 0 ||
	    write(fd, bytes, mapping->size) < 0)
		abort();
	return realpath("vdso", NULL);
}

static void mappings_read(struct stepper *stepper)
{
	AUTO_FREE char *name = string_format("/proc/%d/maps", stepper->pid);
	FILE *maps = fopen(name, "r");

	for (char line[5000], *at; fgets(line, sizeof line, maps);) {
		struct perf_record record = { &mapping_header, .pid = stepper->pid };
		struct mapping_record *mapping = &record.mapping;

		mapping->start = strtoul(line, &at, 16);
		mapping->size = strtoul(at + 1, &at, 16) - mapping->start;
		if (at[3] != 'x' ||
		    machine_mapping(stepper->machine, stepper->pid, false, mapping->start))
			continue;
		mapping->offset = strtoul(at + 5, &at, 16);
		at[strcspn(at, "\n")] = 0;
		AUTO_FREE char *vdso = strstr(at, "[vdso]") ? vdso_save(stepper, mapping) : NULL;
		mapping->path = vdso ?: strchr(at, '/') ?: "";
		machine_apply(stepper->machine, &record);
	}
	fclose(maps);
}

static void stack_check(struct stepper *stepper)
{
	const struct user_registers *r = &stepper->registers;
	uint8_t copy[COPY_SIZE];
	struct perf_record record = { &sample_header, .pid = stepper->pid };

	record.sample.user_registers =
		(struct sample_registers){ r->abi, UINT64_MAX, { r->values, COUNT_OF(r->values) } };
	ssize_t size = pread(stepper->memory, copy, sizeof copy, (off_t)r->sp);
	record.sample.stack = (struct bytes){ copy, MAX(size, 0) };
	record.sample.stack_asked = sizeof copy;
	if (!machine_mapping(stepper->machine, stepper->pid, false, r->pc))
		mappings_read(stepper);

	struct stack stack = walker_stack(stepper->walker, &record);
	size_t depth = stepper->calls.count;
	bool is_true = stack.cut ? stack.count <= depth + 1 : stack.count == depth + 1;
	for (size_t i = 1; is_true && i < stack.count; i++)
		is_true = stack.frames[i].address == stepper->calls.items[depth - i].return_address;

	const struct place *place = stack.frames->place;
	struct function *function = place_function(stepper->places, place);
	printf("%s %s+%#lx %s\n",
	       !is_true	   ? "wrong"
	       : stack.cut ? "cut"
			   : "right",
	       place->module->name, place->offset, function ? function->symbol->name : "?");
}

static int steps_run(struct stepper *stepper)
{
	int status, signal = 0;

	registers_read(stepper->pid, false, &stepper->registers);
	for (;;) {
		struct user_registers old = stepper->registers;

		if (!map_put(&stepper->seen, old.pc, stepper))
			stack_check(stepper);
		ptrace(PTRACE_SINGLESTEP, stepper->pid, 0, signal);
		if (waitpid(stepper->pid, &status, 0) < 0 || !WIFSTOPPED(status))
			return status != 0;
		registers_read(stepper->pid, false, &stepper->registers);
		calls_follow(stepper, &old, signal);
		signal = WSTOPSIG(status) == SIGTRAP ? 0 : WSTOPSIG(status);
	}
}

int main(int argc, char **argv)
{
	struct stepper stepper = { fork() };

	if (!stepper.pid) {
		ptrace(PTRACE_TRACEME, 0, 0, 0);
		execv(argv[1], argv + 1);
		_exit(127);
	}
	waitpid(stepper.pid, NULL, 0);
	ptrace(PTRACE_SETOPTIONS, stepper.pid, 0, PTRACE_O_EXITKILL);

	struct utsname system;
	uname(&system);

	const struct module_search search = { .live = true };
	const struct facts facts = { 0 };
	AUTO_FREE char *name = string_format("/proc/%d/mem", stepper.pid);
	AUTO(machine) struct machine *machine = stepper.machine = machine_new(&search, &facts);
	AUTO(places) struct places *places = stepper.places = places_new();
	AUTO(walker)
	struct walker *walker = stepper.walker = walker_new(machine, places, system.machine);
	AUTO_CLOSE int memory = stepper.memory = open(name, O_RDWR);
	int status = steps_run(&stepper);

	map_cleanup(&stepper.seen);
	free(stepper.calls.items);
	return status;
}
