/* What each of a thread's stops means, and how it goes on from there as it would have untraced. */
#pragma once

#include "capture/ptrace/tracee.h"

/* `status` is as from wait(). Only the watcher may call it. */
void stop_handle(struct tracing *tracing, uint32_t tid, int status);
