/*
 * The records in one stretch of one file, in their order, with what zstd packed among them.
 *
 * A compressed record comes out itself, and then the records that it completes. A payload that
 * follows a record, outside its stated size, is skipped unless it is asked for.
 */
#pragma once

#include "abi/perf_record.h"
#include "base/buffer.h"

#define SIZE_UNKNOWN UINT64_MAX

struct records;

/* Takes over `fd`, which stands at `offset` and has `size` bytes of records. `name` is copied. */
struct records *records_new(int fd, const char *name, uint64_t offset, uint64_t size);
void records_free(struct records *records);
DEFINE_CLEANUP(records, struct records, records_free)

/* As a perf_source does, until an error. A record that was compressed leaves *ret_offset alone. */
struct error *records_next(struct records *records, const struct perf_event_header **ret,
			   uint64_t *ret_offset) MUST_CHECK;

/* Adds the payload of the last record to `out`. That record stays valid. */
struct error *records_payload(struct records *records, struct buffer *out) MUST_CHECK;

/* The same for a piece of a hardware trace, which may be of any size. */
struct error *records_trace(struct records *records, struct buffer *out) MUST_CHECK;

/* Where the payload of the last record starts, if none of it has been taken. */
uint64_t records_position(const struct records *records);

/*
 * A second pass over what is left, which unpacks nothing. What is left of a pipe is first saved in
 * a temporary file, to its end. *ret_fd is borrowed, and can be read at any later position.
 */
struct error *records_fork(struct records *records, struct records **ret, int *ret_fd) MUST_CHECK;

/* How many bytes of plain text stood after the last record, as when 2>&1 joins a pipe. */
size_t records_trailing_text(const struct records *records);

struct progress_bytes {
	uint64_t done, total;
};

/* Adds nothing for a pipe. */
void records_progress_add(const struct records *records, struct progress_bytes *progress);
