/*
 * Follows the perf maps and jitdumps of running processes.
 *
 * A map has no times, so each line is dated by when it appeared. That tells which name a reused
 * address had, and the recording keeps the names when the files and their container have gone.
 */
#pragma once

#include <time.h>

#include "abi/perf_record.h"
#include "base/buffer.h"
#include "machine/jit_names.h"

struct jit_watch;

/* `clock` is that of the samples. */
struct jit_watch *jit_watch_new(clockid_t clock);
void jit_watch_free(struct jit_watch *watch);
DEFINE_CLEANUP(jit_watch, struct jit_watch, jit_watch_free)

/* Learns from mappings which processes have a JIT, and from exits when they have done. */
void jit_watch_apply(struct jit_watch *watch, const struct perf_record *record);
/* Lets go of all that is known of a process, if it has ended. */
void jit_watch_forget(struct jit_watch *watch, uint32_t pid);
/* Its map is there only for us, so it is removed when the process or the watch ends. */
void jit_watch_adopt(struct jit_watch *watch, uint32_t pid);
bool jit_watch_has_names(const struct jit_watch *watch, uint32_t pid);
/* The more often it is called, the more exact the times. */
void jit_watch_poll(struct jit_watch *watch);

/* Replaces `logs` with all that is known so far. */
void jit_watch_export(struct jit_watch *watch, struct buffer *logs);
/*
 * In place of those two: moves what is new of one process into `names`. However often it is
 * called, the files are looked at once a millisecond at most, and only their new bytes are read.
 */
void jit_watch_feed(struct jit_watch *watch, uint32_t pid, struct jit_names *names);
