/*
 * Nearly every syscall is made from the C library, whose debug file takes long enough to read that
 * a busy target fills the ring meanwhile. So sonde's own is read on another CPU while the tracer is
 * set up, and serves for any module of the same build.
 */
#pragma once

#include "binary/object.h"

struct early_libc;

/* NULL if no CPU is to spare. */
struct early_libc *early_libc_start(void);
void early_libc_free(struct early_libc *libc);
DEFINE_CLEANUP(early_libc, struct early_libc, early_libc_free)

void early_libc_await(struct early_libc *libc);
/* Gives it away, once it is read. NULL if it is another build, has no DWARF, or has been taken. */
struct object *early_libc_take(struct early_libc *libc, const struct build_id *wanted);
