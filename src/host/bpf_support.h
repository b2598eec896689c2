/* Why BPF cannot be used here, and what to do about it. */
#pragma once

#include "base/error.h"

/* `cause` is the errno that loading failed with. `root` is put before /proc and /sys. */
struct error *bpf_support_explain(const char *root, int cause) MAKES_ERROR;
