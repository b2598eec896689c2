/*
 * Closing the last counter of a tracepoint waits for two grace periods, some 50 ms, and the kernel
 * closes one at a time. An heir is a process that holds those counters, so that it waits in place
 * of the user. It holds nothing else, and ends by itself.
 */
#pragma once

#include "base/vector.h"

/* Takes their fds. Returns one to be closed after them, or -1 if there is no heir. */
int heir_spawn(const id_list *counters);
