/* The running kernel as a binary. */
#pragma once

#include "base/build_id.h"

/* Of size 0 if it does not say. */
struct build_id kernel_build_id(void);

/* A file that holds this process's vDSO, or -1. */
int kernel_vdso_open(void);
/* Likewise for that of a 32-bit process. On x86, it need not be running still. */
int kernel_narrow_vdso_open(uint32_t pid);
