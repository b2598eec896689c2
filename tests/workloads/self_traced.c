/*
 * Writes the Intel PT of calls to `visited`, for fake_pmu.c to deliver: as many as its argument.
 * With a second argument it then says so, and waits for a line.
 */
#include <linux/perf_event.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

void visited(void);
__asm__(".text\n.globl visited\n.type visited, @function\nvisited: nop\nret\n.size visited, 2");

/* By the kernel's own clock, which only shows in records: here, that of a change of name. */
static uint64_t now(void)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					.size = sizeof attr,
					.config = PERF_COUNT_SW_DUMMY,
					.sample_type = PERF_SAMPLE_TIME,
					.exclude_kernel = 1,
					.comm = 1,
					.sample_id_all = 1 };
	int fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
	size_t page = getpagesize();
	const char *ring = mmap(NULL, 2 * page, PROT_READ, MAP_SHARED, fd, 0);

	if (ring == MAP_FAILED || prctl(PR_SET_NAME, "app"))
		exit(1);

	const struct perf_event_header *record = (const void *)(ring + page);
	return ((const uint64_t *)record)[record->size / 8 - 1];
}

static void packet_put(FILE *file, int code, uint64_t value, size_t size)
{
	putc(code, file);
	fwrite(&value, 1, size, file);
}

static void visit_put(FILE *file, uint64_t time)
{
	for (int i = 0; i < 8; i++)
		packet_put(file, 0x02, 0x82, 1);       /* PSB */
	packet_put(file, 0x19, time, 7);	       /* TSC */
	packet_put(file, 0x02, 0x23, 1);	       /* PSBEND */
	packet_put(file, 0x99, 0x01, 1);	       /* MODE.Exec, of 64 bits */
	packet_put(file, 0x71, (uintptr_t)visited, 6); /* TIP.PGE */
	packet_put(file, 0x01, 0, 0);		       /* TIP.PGD */
}

int main(int argc, char **argv)
{
	int cpu = sched_getcpu();
	cpu_set_t only;
	char name[32];

	CPU_ZERO(&only);
	CPU_SET(cpu, &only);
	sched_setaffinity(0, sizeof only, &only);
	usleep(2000); /* the fake CPU sends no ITRACE_START, so a switch must say who runs */
	snprintf(name, sizeof name, "trace.%d", cpu);

	uint64_t time = now();
	FILE *file = fopen(name, "w");
	for (long count = strtol(argv[1], NULL, 10); count--;)
		visit_put(file, ++time);
	if (fclose(file) || link(name, "trace.-1"))
		return 1;
	if (argc > 2 && puts("traced") >= 0 && !fflush(stdout))
		getchar();
	return 0;
}
