/*
 * pathfinder PROGRAM [ARGUMENT...] single-steps the stretches that an x86-64 program marks. Before
 * each it prints the program's mappings, and before each instruction a line of hexadecimal:
 *
 *     > ADDRESS STACK-POINTER TOP-OF-STACK CODE
 */
#include "pathfinder.h"

#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/personality.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#define SYSCALL_STOP (SIGTRAP | 0x80)

struct tracee {
	pid_t pid;
	int memory;
	int status;
	struct user_regs_struct registers;
};

/* False once it has ended. */
static bool tracee_resume(struct tracee *tracee, int request)
{
	if (ptrace(request, tracee->pid, 0, 0) || waitpid(tracee->pid, &tracee->status, 0) < 0)
		err(1, "cannot resume the program");
	if (!WIFSTOPPED(tracee->status))
		return false;
	if ((WSTOPSIG(tracee->status) | 0x80) != SYSCALL_STOP)
		errx(1, "the program got signal %d", WSTOPSIG(tracee->status));
	ptrace(PTRACE_GETREGS, tracee->pid, 0, &tracee->registers);
	return true;
}

static int proc_open(const struct tracee *tracee, const char *name)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/%s", tracee->pid, name);
	int fd = open(path, O_RDONLY);
	if (fd < 0)
		err(1, "cannot open %s", path);
	return fd;
}

static void mappings_print(const struct tracee *tracee)
{
	int fd = proc_open(tracee, "maps");
	char text[4096];

	for (ssize_t size; (size = read(fd, text, sizeof(text))) > 0;)
		fwrite(text, 1, size, stdout);
	close(fd);
}

static void stretch_follow(struct tracee *tracee)
{
	const struct user_regs_struct *registers = &tracee->registers;

	mappings_print(tracee);
	do {
		unsigned long top = 0, code[2] = { 0 };
		if (pread(tracee->memory, &top, sizeof(top), (off_t)registers->rsp) < 0 ||
		    pread(tracee->memory, code, sizeof(code), (off_t)registers->rip) < 0)
			err(1, "cannot read the program");
		printf("> %llx %llx %lx %016lx%016lx\n", registers->rip, registers->rsp, top,
		       __builtin_bswap64(code[0]), __builtin_bswap64(code[1]));
		if (!tracee_resume(tracee, PTRACE_SINGLESTEP))
			errx(1, "the program ended within a stretch");
	} while (registers->orig_rax != FOLLOW_CALL);
}

int main(int argc, char **argv)
{
	if (argc < 2)
		errx(2, "which program?");

	struct tracee tracee = { .pid = fork() };
	if (!tracee.pid) {
		personality(ADDR_NO_RANDOMIZE);
		ptrace(PTRACE_TRACEME, 0, 0, 0);
		execv(argv[1], argv + 1);
		err(1, "cannot run %s", argv[1]);
	}
	waitpid(tracee.pid, &tracee.status, 0);
	ptrace(PTRACE_SETOPTIONS, tracee.pid, 0, PTRACE_O_TRACESYSGOOD | PTRACE_O_EXITKILL);
	tracee.memory = proc_open(&tracee, "mem");
	while (tracee_resume(&tracee, PTRACE_SYSCALL))
		if (tracee.registers.orig_rax == FOLLOW_CALL &&
		    tracee_resume(&tracee, PTRACE_SYSCALL))
			stretch_follow(&tracee);
	return tracee.status != 0;
}
