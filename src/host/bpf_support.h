/* Why BPF cannot be used here, and what to do about it. */
#pragma once

#include "base/error.h"

/* A quick look, which spares a user without privilege the time that loading takes to fail. */
bool bpf_support_is_denied(const char *root);

/* `cause` is the errno that loading failed with. `root` is put before /proc and /sys. */
struct error *bpf_support_explain(const char *root, int cause) MAKES_ERROR;
