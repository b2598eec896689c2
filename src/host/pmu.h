/* The sources of events that the kernel describes in /sys. `root` is "" for /. */
#pragma once

#include "host/folder.h"

struct pmu_fixed_format {
	const char *name;
	uint64_t bits; /* of config */
};

struct pmu {
	char *name;
	char *path;
	uint32_t type;	/* for an attr */
	bool is_core;	/* a CPU's own counters. A hybrid CPU has one for each kind of core */
	bool is_uncore; /* it counts for whole CPUs, never for a task */
	id_list cpus;	/* the only ones that it counts on; empty for all */
	const struct pmu_fixed_format *formats; /* of one that /sys lacks; they end with zeroes */
};

struct pmus {
	struct pmu *items;
	size_t count, capacity;
	size_t cores;
};

/* In the order of their names. Without /sys there are none. */
struct pmus pmus_read(const char *root);
void pmus_cleanup(struct pmus *pmus);

/* Whether `cycles` can work. In most virtual machines it cannot. */
bool pmu_has_core(const char *root);

/* How many branches the CPU remembers, on its best kind of core. 0 if /sys does not say. */
uint32_t pmu_branch_depth(const char *root);

/* The number in one of its files, such as "caps/mtc"; 0 if there is none. */
uint64_t pmu_number(const struct pmu *pmu, const char *file, int base);

/* The names of its events, and of the terms that it packs into a config. */
name_list pmu_events(const struct pmu *pmu);
name_list pmu_formats(const struct pmu *pmu);

/* An event that the kernel has a name for. */
struct pmu_event {
	char *terms;  /* such as "event=0x3c,umask=0x1" */
	double scale; /* or 0 */
	char *unit;   /* or NULL */
};

/* The name may be in any case. */
bool pmu_event_find(const struct pmu *pmu, const char *name, struct pmu_event *ret);
/* For a name just as pmu_events() gave it. */
bool pmu_event_read(const struct pmu *pmu, const char *name, struct pmu_event *ret);
void pmu_event_cleanup(struct pmu_event *event);

/* Where a term's value goes: its lowest bit to the lowest of `bits`, and so on. */
struct pmu_format {
	unsigned word; /* 0 for config, 1 for config1... */
	uint64_t bits;
};

bool pmu_format_find(const struct pmu *pmu, const char *name, struct pmu_format *ret);
