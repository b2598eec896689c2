/* What the commands that observe running programs share. */
#pragma once

#include "capture/coverage.h"
#include "cmd/vigil.h"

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
