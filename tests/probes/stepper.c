/*
 * Usage: stepper COMMAND... Runs an x86 program an instruction at a time, from the loader's first,
 * and keeps the true stack by watching its calls. The first time that it meets each instruction, it
 * unwinds, and prints "right", "cut" or "wrong", the place, and its function.
 */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>

#include "base/map.h"
#include "stack/walk.h"

#define COPY_SIZE 65536

struct call {
	uint64_t return_address, slot;
};

struct stepper {
	pid_t pid;
	int memory;
	struct user_regs_struct registers;
	VECTOR(struct call) calls;
	struct map seen;
	struct machine *machine;
	struct places *places;
	struct walker *walker;
};

static const struct perf_event_header mapping_header = { PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER },
				      sample_header = { PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER };

static unsigned word_size(const struct stepper *stepper)
{
	return stepper->registers.cs == 0x23 ? 4 : 8;
}

static uint64_t top_word(const struct stepper *stepper)
{
	uint64_t word = 0;

	return pread(stepper->memory, &word, word_size(stepper), (off_t)stepper->registers.rsp) > 0
		       ? word
		       : 0;
}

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
	const struct user_regs_struct *r = &stepper->registers;
	const uint64_t values[] = { r->rax, r->rbx, r->rcx, r->rdx, r->rsi, r->rdi,
				    r->rbp, r->rsp, r->rip, r->r8,  r->r9,  r->r10,
				    r->r11, r->r12, r->r13, r->r14, r->r15 };
	uint8_t copy[COPY_SIZE];
	struct perf_record record = { &sample_header, .pid = stepper->pid };

	record.sample.user_registers =
		(struct sample_registers){ word_size(stepper) == 4 ? PERF_SAMPLE_REGS_ABI_32
								   : PERF_SAMPLE_REGS_ABI_64,
					   0xff01ff,
					   { values, COUNT_OF(values) } };
	ssize_t size = pread(stepper->memory, copy, sizeof copy, (off_t)r->rsp);
	record.sample.stack = (struct bytes){ copy, MAX(size, 0) };
	record.sample.stack_asked = sizeof copy;
	if (!machine_mapping(stepper->machine, stepper->pid, false, r->rip))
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

/* A call pushes the address after it, and goes elsewhere. A signal is two calls. */
static void calls_follow(struct stepper *stepper, const struct user_regs_struct *old,
			 bool signalled)
{
	const struct user_regs_struct *now = &stepper->registers;
	bool pushed = now->rsp == old->rsp - word_size(stepper);
	uint64_t top = pushed || signalled ? top_word(stepper) : 0;

	while (stepper->calls.count &&
	       stepper->calls.items[stepper->calls.count - 1].slot < now->rsp)
		stepper->calls.count--;
	if (signalled)
		*VECTOR_ADD(&stepper->calls) = (struct call){ old->rip, old->rsp - 1 };
	if (signalled || (pushed && top - old->rip - 2 < 8 && top != now->rip))
		*VECTOR_ADD(&stepper->calls) = (struct call){ top, now->rsp };
}

static int steps_run(struct stepper *stepper)
{
	int status, signal = 0;

	ptrace(PTRACE_GETREGS, stepper->pid, 0, &stepper->registers);
	for (;;) {
		struct user_regs_struct old = stepper->registers;

		if (!map_put(&stepper->seen, old.rip, stepper))
			stack_check(stepper);
		ptrace(PTRACE_SINGLESTEP, stepper->pid, 0, signal);
		if (waitpid(stepper->pid, &status, 0) < 0 || !WIFSTOPPED(status))
			return status != 0;
		ptrace(PTRACE_GETREGS, stepper->pid, 0, &stepper->registers);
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

	const struct module_search search = { .live = true };
	const struct facts facts = { 0 };
	AUTO_FREE char *name = string_format("/proc/%d/mem", stepper.pid);
	AUTO(machine) struct machine *machine = stepper.machine = machine_new(&search, &facts);
	AUTO(places) struct places *places = stepper.places = places_new();
	AUTO(walker) struct walker *walker = stepper.walker = walker_new(machine, places, "x86_64");
	AUTO_CLOSE int memory = stepper.memory = open(name, O_RDONLY);
	int status = steps_run(&stepper);

	map_cleanup(&stepper.seen);
	free(stepper.calls.items);
	return status;
}
