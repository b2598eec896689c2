/*
 * Reads perf.data: a file, a pipe or a directory, compressed or not.
 *
 * Records come in the order in which they were written, with FINISHED_ROUND among them. Memory
 * does not grow with the file. One thread uses a reader.
 */
#pragma once

#include "abi/perf_record.h"
#include "datafile/facts.h"
#include "datafile/traces.h"

struct reader;

/*
 * "-" is standard input. Without `force`, the file must be the user's or root's. On return the
 * events are known, with their names, and so are the facts that come before the first sample.
 */
struct error *reader_open(const char *path, bool force, struct reader **ret) MUST_CHECK;
void reader_free(struct reader *reader);
DEFINE_CLEANUP(reader, struct reader, reader_free)

/*
 * The source gives every whole record before any damage, and only then the error, which says what
 * is missing. A file that was never finished ends with an error too.
 */
struct perf_source *reader_source(struct reader *reader);
const struct facts *reader_facts(const struct reader *reader);

/* Whether the events and facts stay as they are while it reads, so that another thread may. */
bool reader_is_settled(const struct reader *reader);

/* Where the last record lies in its file; or if it was compressed, the record that held it. */
uint64_t reader_offset(const struct reader *reader);

/* The body of the AUXTRACE_INFO that says what hardware trace there is; or empty. */
struct bytes reader_trace_info(const struct reader *reader);

/* Adds the trace that follows the last record, if that was an AUXTRACE. */
void reader_trace(struct reader *reader, struct buffer *out);

/* Finds all of the trace, before any record is taken. For a pipe, see records_fork(). */
struct error *reader_list_traces(struct reader *reader, struct traces *ret) MUST_CHECK;

/* The damage that is known without reading the records. Whoever reads them still meets it. */
struct error *reader_check(struct reader *reader) MUST_CHECK;

/* What was passed over without harm to the records, or NULL. Ask after the last of them. */
const char *reader_warning(const struct reader *reader);

/* How much has been read, from 0 to 1. Negative for a pipe. It costs a syscall for each file. */
double reader_progress(const struct reader *reader);

/* Fails if writing to that path would destroy a program, a recording or a file in its folder. */
struct error *reader_protect(const char *path) MUST_CHECK;
