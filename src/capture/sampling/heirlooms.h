/* Which of a sampler's counters are left to an heir (capture/heir.h). */
#pragma once

#include "capture/sampling/counters.h"

/*
 * The fds of its tracepoints, but for probes: one cannot be removed while it is open, and that may
 * be what the user does next.
 */
id_list heirlooms_choose(const struct counters *counters);
