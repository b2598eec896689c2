/* What the commands that observe running programs share. */
#pragma once

#include "capture/child.h"
#include "capture/coverage.h"

#define NEVER UINT64_MAX
/* How long an interrupted command is watched while it ends. */
#define GRACE (500 * MILLISECOND)
/* How long sonde waits for something unexpected before it says what. */
#define SILENCE (1000 * MILLISECOND)
/* The open files that a tracer needs, with its BPF programs, maps and links. */
#define TRACER_FILES 64

/* Each is a `set` for an option: of an id_list, an id_list, a struct target and two uint64_t. */
struct error *option_set_ids(void *list, const char *text);
struct error *option_set_cpus(void *list, const char *text);
struct error *option_set_user(void *place, const char *text);
struct error *option_set_count(void *place, const char *text);
struct error *option_set_ring_size(void *place, const char *text);

/* Says which CPUs and threads are left out of `what`, such as "the counts". */
void notes_of_coverage(const struct coverage *coverage, const char *what);

/* Each says nothing of a count of 0. */
void notes_of_refused_threads(size_t count);
void notes_of_lost_tracking(uint64_t count);

/*
 * The end of a run, which `work` names, and which may have failed with `error`. It can end before
 * the command, which is never killed for that. The status is the command's, if nothing failed.
 */
struct error *command_await(struct child *child, const char *work, struct error *error,
			    int *status) MUST_CHECK;
