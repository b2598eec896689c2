/* Where a writer's bytes go: a file that is kept true at each step, or a pipe. */
#pragma once

#include "abi/perf_event.h"
#include "datafile/facts.h"

struct sink {
	int fd;
	char *name;
	bool is_pipe;
	uint64_t size; /* of all that has been written */

	/* For a file. */
	bool has_displaced; /* another, which is now NAME.old */
	struct file_header header;
	struct buffer table; /* of the opening. A copy follows the records until the end. */
};

/* The facts and the events are written at once. On failure the sink must still be cleaned up. */
struct error *sink_open(struct sink *sink, const char *path, const struct facts *facts,
			const struct perf_events *events) MUST_CHECK;
void sink_cleanup(struct sink *sink);

/* Writes whole records, and empties the buffer. If space runs out, those that fitted are kept. */
struct error *sink_write(struct sink *sink, struct buffer *records) MUST_CHECK;

/* It may change `name` and `fd`, to where the file has got to. */
struct error *sink_finish(struct sink *sink, const struct facts *facts,
			  const struct perf_events *events) MUST_CHECK;
