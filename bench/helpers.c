/*
 * The floor for a tracer that times calls: runs a command under helpers.bpf.c.
 * Usage: helpers OBJECT count|send COMMAND [ARGUMENT...]
 */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <err.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "helpers.h"

int main(int argc, char **argv)
{
	if (argc < 4)
		errx(2, "usage: helpers OBJECT count|send COMMAND [ARGUMENT...]");

	struct bpf_object *object = bpf_object__open(argv[1]);
	struct bpf_program *program;
	if (!object || bpf_object__load(object))
		err(1, "cannot load %s", argv[1]);
	bpf_object__for_each_program(program, object) if (!bpf_program__attach(program))
		err(1, "cannot attach %s", bpf_program__name(program));

	pid_t child = fork();
	if (child == 0) {
		const struct thread thread = { .sends = !strcmp(argv[2], "send") };
		int self = (int)syscall(SYS_pidfd_open, getpid(), 0);
		if (bpf_map_update_elem(bpf_object__find_map_fd_by_name(object, "threads"), &self,
					&thread, BPF_ANY))
			err(1, "cannot mark the command");
		execvp(argv[3], argv + 3);
		err(127, "%s", argv[3]);
	}
	int status;
	if (child < 0 || waitpid(child, &status, 0) < 0)
		err(1, "cannot run %s", argv[3]);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
