/* The least that counting a command can cost: it opens stat's default events, and reads them. */
#include <linux/perf_event.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static const struct {
	uint32_t type, config;
} events[] = {
	{ PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK },
	{ PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES },
	{ PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS },
	{ PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS },
	{ PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES },
	{ PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS },
	{ PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS },
	{ PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES },
};

enum {
	EVENTS = sizeof events / sizeof *events
};

int main(int argc, char **argv)
{
	int fds[EVENTS], gate[2];

	if (argc < 2 || pipe(gate))
		return 1;

	pid_t child = fork();
	if (!child) {
		if (read(gate[0], &(char){ 0 }, 1) == 1)
			execvp(argv[1], argv + 1);
		_exit(127);
	}
	for (int i = 0; i < EVENTS; i++) {
		struct perf_event_attr attr = { events[i].type,
						sizeof attr,
						events[i].config,
						.disabled = 1,
						.inherit = 1,
						.enable_on_exec = 1,
						.exclude_kernel = geteuid() != 0 };
		fds[i] = (int)syscall(SYS_perf_event_open, &attr, child, -1, -1, 0);
	}
	if (write(gate[1], "", 1) != 1 || waitpid(child, NULL, 0) < 0)
		return 1;
	for (int i = 0; i < EVENTS; i++) {
		unsigned long long count;
		if (read(fds[i], &count, sizeof count) == sizeof count)
			printf("%llu\n", count);
	}
	return fds[0] < 0;
}
