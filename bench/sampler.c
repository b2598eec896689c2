/* The floor for any reader of tracepoints: runs a command while the kernel writes each hit to a
 * ring that nobody reads. Usage: sampler ID[,ID...] COMMAND [ARGUMENT...] */
#include <err.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	RING_BYTES = 4 << 20
};

/* A ring that is mapped read-only is overwritten, and so never fills. */
static void tracepoints_open(const char *ids, int cpu)
{
	int ring = -1;

	for (char *rest = (char *)ids; *rest; rest += *rest == ',') {
		struct perf_event_attr attr = {
			.type = PERF_TYPE_TRACEPOINT,
			.size = sizeof attr,
			.config = strtoull(rest, &rest, 10),
			.sample_period = 1,
			.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_RAW,
			.disabled = 1,
			.inherit = 1,
			.enable_on_exec = 1,
		};
		int fd = (int)syscall(SYS_perf_event_open, &attr, 0, cpu, -1, PERF_FLAG_FD_CLOEXEC);
		if (fd < 0)
			err(1, "cannot open tracepoint %llu", attr.config);
		if (ring >= 0 ? ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring)
			      : mmap(NULL, getpagesize() + RING_BYTES, PROT_READ, MAP_SHARED,
				     ring = fd, 0) == MAP_FAILED)
			err(1, "cannot give tracepoint %llu a ring", attr.config);
	}
}

int main(int argc, char **argv)
{
	if (argc < 3)
		errx(2, "usage: sampler ID[,ID...] COMMAND [ARGUMENT...]");
	for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_ONLN); cpu++)
		tracepoints_open(argv[1], cpu);

	pid_t child = fork();
	if (child == 0) {
		execvp(argv[2], argv + 2);
		err(127, "%s", argv[2]);
	}
	int status;
	if (child < 0 || waitpid(child, &status, 0) < 0)
		err(1, "cannot run %s", argv[2]);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
