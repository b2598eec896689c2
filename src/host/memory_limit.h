/* How much memory this process may take before it is refused or killed. */
#pragma once

#include <stdint.h>

/* The least of its resource limits and its cgroups'; or UINT64_MAX. `root` is "" but in tests. */
uint64_t memory_limit(const char *root);
