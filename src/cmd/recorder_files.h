/*
 * For recorder*.c alone: the files that records go to. Writing may reach --max-size, which sets
 * `is_full`, or the size of --switch-output, which starts the next file.
 */
#pragma once

#include "cmd/recorder.h"

/* It begins with what it needs of the earlier files' records. */
struct error *recorder_open_file(struct recorder *recorder) MUST_CHECK;
void recorder_files_cleanup(struct recorder *recorder);

/* The records all go in one file, after the names of any new virtual frames. */
struct error *recorder_write(struct recorder *recorder, struct bytes records) MUST_CHECK;
struct error *recorder_write_trace(struct recorder *recorder,
				   const struct auxtrace_record *record) MUST_CHECK;

/* Hands what has been written to the kernel, and sets `flush_at`. */
struct error *recorder_end_round(struct recorder *recorder) MUST_CHECK;
