/*
 * Writes the Intel PT of calls to `visited`, for fake_pmu.c to deliver: as many as its argument.
 * With a second argument it then says so, and waits for a line.
 */
#define _GNU_SOURCE
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

void visited(void);
__asm__(".text\n.globl visited\n.type visited, @function\nvisited: nop\nret\n.size visited, 2");

static void packet_put(FILE *file, int code, uint64_t value, size_t size)
{
	putc(code, file);
	fwrite(&value, 1, size, file);
}

static void visit_put(FILE *file)
{
	for (int i = 0; i < 8; i++)
		packet_put(file, 0x02, 0x82, 1);	   /* PSB */
	packet_put(file, 0x19, __builtin_ia32_rdtsc(), 7); /* TSC */
	packet_put(file, 0x02, 0x23, 1);		   /* PSBEND */
	packet_put(file, 0x99, 0x01, 1);		   /* MODE.Exec, of 64 bits */
	packet_put(file, 0x71, (uintptr_t)visited, 6);	   /* TIP.PGE */
	packet_put(file, 0x01, 0, 0);			   /* TIP.PGD */
}

int main(int argc, char **argv)
{
	int cpu = sched_getcpu();
	cpu_set_t only;
	char name[32];

	CPU_ZERO(&only);
	CPU_SET(cpu, &only);
	sched_setaffinity(0, sizeof only, &only);
	snprintf(name, sizeof name, "trace.%d", cpu);

	FILE *file = fopen(name, "w");
	for (long count = strtol(argv[1], NULL, 10); count--;)
		visit_put(file);
	if (fclose(file) || link(name, "trace.-1"))
		return 1;
	if (argc > 2 && puts("traced") >= 0 && !fflush(stdout))
		getchar();
	return 0;
}
