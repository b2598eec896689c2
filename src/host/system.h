/* Plain facts about this machine. */
#pragma once

#include <sys/types.h>

#include "base/buffer.h"
#include "base/vector.h"

bool system_kernel_is_at_least(unsigned major, unsigned minor);
/* Whether it may preempt its own code. `root` is put before /proc and /sys. */
bool system_kernel_preempts(const char *root);

/* What a time namespace adds to clock_now(), and not to the times of the kernel's events. */
int64_t system_clock_offset(void);

/* Raises the limit on open files as far as it goes, and fails if that is below `least`. */
struct error *system_allow_files(size_t least) MUST_CHECK;

/* Adds a list such as "0,2-3", of CPUs that the machine has. */
struct error *system_parse_cpus(const char *text, id_list *cpus) MUST_CHECK;

/* A user's name or number. */
struct error *system_parse_user(const char *text, uid_t *ret) MUST_CHECK;

/* Whether any thread of the process has yet to exit. */
bool system_process_runs(uint32_t pid);
/* Whether it is there, and in no sleep that a signal would end. */
bool system_thread_is_awake(uint32_t tid);
/* Its id in its own namespace; or `pid`, if it has gone. */
uint32_t system_process_own_pid(uint32_t pid);
/* The nanoseconds since it started, to a clock tick. Leaves *ret alone if it has gone. */
void system_process_age(uint32_t pid, uint64_t *ret);

/*
 * A small file in /proc or /sys, or NULL. The caller frees it. Of a list that the kernel hands out
 * a page at a time, such as cpuinfo, it is only the start.
 */
char *system_read(const char *format, ...) PRINTF_LIKE(1);

/* The text after "key:" at the start of a line, as /proc lays things out; or "". */
const char *system_field(const char *text, const char *key);

/* A number after the name in /proc/PID/stat, as proc(5) counts them. The line may be NULL. */
bool system_stat_field(const char *line, int number, uint64_t *ret);
