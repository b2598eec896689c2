/*
 * The files that `perf record --threads` leaves in a folder, merged into one run of records.
 *
 * Each file is one ring's, so it is nearly in time order, but none has rounds. The merge makes
 * them up, which lets whoever sorts the records hold only a few.
 */
#pragma once

#include "datafile/records.h"

struct folder;

/* Opens a regular file in a folder. Never waits, whatever the name turns out to be. */
struct error *folder_member_open(int folder_fd, const char *path, const char *name,
				 int *ret) MUST_CHECK;

/* `first` is the records of the file named "data". It and the events are borrowed. */
struct error *folder_open(int fd, const char *path, struct records *first,
			  const struct perf_events *events, struct folder **ret) MUST_CHECK;
void folder_free(struct folder *folder);
DEFINE_CLEANUP(folder, struct folder, folder_free)

/* Damage to one file spoils no other, so it is reported after the last record of all. */
struct error *folder_next(struct folder *folder, const struct perf_event_header **ret,
			  uint64_t *ret_offset) MUST_CHECK;

/* For every file but the first. */
void folder_progress_add(const struct folder *folder, struct progress_bytes *progress);
