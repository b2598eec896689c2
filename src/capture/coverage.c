#include "capture/coverage.h"

#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#define CPUS "/sys/devices/system/cpu"

/*
 * A CPU's topology folder goes when it does, and comes back with a new inode. So even the briefest
 * absence shows, and nothing need be polled.
 */
static uint64_t stint_of(uint32_t cpu)
{
	AUTO_FREE char *path = string_format(CPUS "/cpu%u/topology", cpu);
	struct stat folder;

	return stat(path, &folder) ? 0 : folder.st_ino;
}

void coverage_watch_cpus(struct coverage *coverage, const struct target *target)
{
	struct statfs system;

	/* A container may be shown an imitation, whose inodes mean nothing. */
	if (statfs(CPUS, &system) || system.f_type != SYSFS_MAGIC)
		return;
	coverage->target = target;
	for (long cpu = 0, count = sysconf(_SC_NPROCESSORS_CONF); cpu < count; cpu++)
		*VECTOR_ADD(&coverage->stints) = stint_of(cpu);
}

void coverage_cleanup(struct coverage *coverage)
{
	free(coverage->stints.items);
	id_list_cleanup(&coverage->latecomers);
}

void coverage_acquit(struct coverage *coverage, uint32_t tid)
{
	id_list *tids = &coverage->latecomers;

	for (size_t i = tids->count; i--;)
		if (tids->items[i] == tid)
			tids->items[i] = tids->items[--tids->count];
}

void coverage_find_gaps(const struct coverage *coverage, id_list *departed, id_list *arrived)
{
	for (uint32_t cpu = 0; cpu < coverage->stints.count; cpu++) {
		const struct target *target = coverage->target;
		uint64_t first = coverage->stints.items[cpu];
		if ((target->cpus.count && !id_list_has(&target->cpus, cpu)) ||
		    (first && !target->everyone) || stint_of(cpu) == first)
			continue;
		*VECTOR_ADD(first ? departed : arrived) = cpu;
	}
}
