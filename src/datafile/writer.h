/*
 * Writes perf.data that perf 6.1 reads. After each flush the file is a true one, whatever happens
 * to the writer, and on a full disk it keeps every whole record that fitted.
 */
#pragma once

#include "abi/intel_pt.h"
#include "abi/perf_record.h"
#include "datafile/facts.h"

struct writer;

/*
 * "-" is standard output, in the form for pipes. An existing file is kept as PATH.old, and the new
 * one is private to its owner. `compression` is zstd's level, or 0. The events must have their
 * names and ids. They and the facts are borrowed, and the facts may grow until the end. Facts
 * that came from a reader keep their own tool and clock.
 */
struct error *writer_open(const char *path, const struct perf_events *events,
			  const struct facts *facts, int compression,
			  struct writer **ret) MUST_CHECK;
void writer_free(struct writer *writer);
DEFINE_CLEANUP(writer, struct writer, writer_free)

struct error *writer_add(struct writer *writer, const struct perf_event_header *record) MUST_CHECK;
/* Has records written without compression, if that has proved quicker. Returns whether they are. */
bool writer_hurry(struct writer *writer, bool hurries);
/* Adds a piece of a hardware trace, and flushes. It sets the record's header and size itself. */
struct error *writer_add_trace(struct writer *writer, const struct auxtrace_record *record,
			       struct bytes trace) MUST_CHECK;
struct error *writer_flush(struct writer *writer) MUST_CHECK;
/* Flushes, and adds the facts. */
struct error *writer_finish(struct writer *writer) MUST_CHECK;

/* Removes the file, and puts back the one that it displaced. False for a pipe. */
bool writer_withdraw(struct writer *writer);

/* Once it is finished: where the file is, and a descriptor to read it by. Both stay the writer's.
 */
const char *writer_path(const struct writer *writer);
int writer_fd(const struct writer *writer);
/* Bytes written or buffered so far. */
uint64_t writer_size(const struct writer *writer);
