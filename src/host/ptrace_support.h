/* Why ptrace cannot be used here, and what to do about it. `root` is put before /proc. */
#pragma once

#include "base/error.h"

/* For what would go wrong only after the attach. */
struct error *ptrace_support_check(const char *root) MUST_CHECK;

/* `cause` is the errno that attaching to the thread failed with. */
struct error *ptrace_support_explain(const char *root, uint32_t tid, int cause) MAKES_ERROR;
