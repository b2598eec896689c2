/*
 * What was copied from a task around one call: some of its memory, and the names of some fds.
 *
 * Everything is borrowed from the records, and their contents are not trusted.
 */
#pragma once

#include "abi/copy_plan.h"
#include "abi/perf_record.h"
#include "abi/trace_record.h"

struct snapshot {
	const struct call_record *call;
	struct bytes inputs; /* the pieces that came ahead: for CALL_SPLIT, or while it blocked */
};

struct memory {
	struct bytes bytes; /* `data` is NULL if nothing was copied */
	bool late;	    /* it was not to be had at entry, and did not come ahead */
};

enum {
	FILE_NAME_MAX = PATH_BYTES + 64
};

static inline struct bytes call_pieces(const struct call_record *call)
{
	return (struct bytes){ (const uint8_t *)(call + 1), call->head.size - sizeof *call };
}

/*
 * Makes the sample that has the stack among a record's own pieces. Few members are set, so `sample`
 * must be all zeroes, or what an earlier call made.
 */
void call_sample(const struct call_record *call, struct perf_record *sample);
/* The size that the record would have without it. */
size_t call_size_before_stack(const struct call_record *call);
/* The id of the thread's cgroup, or 0 if that was not noted. */
uint64_t snapshot_cgroup(const struct snapshot *snapshot);

/* The longest copy that starts at `address`: as the call was given it, or as it left it. */
struct memory snapshot_memory(const struct snapshot *snapshot, uint64_t address, bool returned);

/* What /proc/PID/fd/N would have said. Returns its length, or 0 if that is not known. */
size_t snapshot_file_name(const struct snapshot *snapshot, int32_t fd, bool returned,
			  char name[FILE_NAME_MAX]);
/* How many fds it has a name for: from links in /proc, or from the kernel's file table. */
size_t snapshot_file_count(const struct snapshot *snapshot, bool from_links);

/*
 * The strings given to a successful execve whose memory could not be read, worked out from the
 * new program's stack. Each includes its NUL, unless it was cut.
 */
struct bytes snapshot_exec_path(const struct snapshot *snapshot);
struct bytes snapshot_exec_argument(const struct snapshot *snapshot, size_t index);
/* Whether no argument lies past the last that snapshot_exec_argument() gives. */
bool snapshot_exec_is_whole(const struct snapshot *snapshot);
