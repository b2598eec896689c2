/* Where a CPU lies in its machine. `root` is "" for /. */
#pragma once

#include "base/common.h"

/* What the kernel does not tell is 0. */
struct topology {
	uint32_t socket, die, core, node;
};

struct topology topology_of(const char *root, uint32_t cpu);
