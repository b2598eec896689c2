/* What /sys holds on some kinds of machine. */
#pragma once

#include "support/tree.h"

enum machine_kind {
	VIRTUAL, /* no PMU and no tracefs */
	INTEL_SERVER,
	INTEL_HYBRID,
	AMD,
	ARM_BIG_LITTLE,
	MACHINE_KINDS,
};

/* The root of a new tree. */
char *machine_prepare(enum machine_kind kind);

/* Adds a tracepoint, given as "system/event". `rest` follows its common fields. */
void machine_add_tracepoint(const char *root, const char *path, unsigned id, const char *rest);
