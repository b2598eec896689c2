#include "datafile/traces.h"

#include <sys/stat.h>

#include "abi/intel_pt.h"

static void piece_add(struct traces *traces, const struct perf_event_header *record, uint64_t at,
		      uint64_t file_size)
{
	const struct auxtrace_record *from = (const void *)record;
	uint64_t size =
		record->size < sizeof *from ? 0 : MIN(from->size, file_size - MIN(at, file_size));

	if (size)
		*VECTOR_ADD(&traces->pieces) = (struct trace_piece){
			at, size, from->offset, from->reference, from->buffer, from->tid, from->cpu
		};
}

static int piece_compare(const void *left, const void *right)
{
	const struct trace_piece *a = left, *b = right;

	return COMPARE(a->ring, b->ring) ?: COMPARE(a->at, b->at);
}

struct error *traces_list(struct records *records, const struct perf_event_header *last,
			  struct traces *ret)
{
	AUTO(records) struct records *ahead = NULL;
	AUTO(error) struct error *damage = NULL; /* which the first pass will meet, and report */
	struct stat file = { 0 };
	uint64_t offset;

	TRY(records_fork(records, &ahead, &ret->fd));
	fstat(ret->fd, &file);
	do
		if (last && last->type == PERF_TYPE_AUXTRACE)
			piece_add(ret, last, records_position(ahead), file.st_size);
	while (!(damage = records_next(ahead, &last, &offset)) && last);
	VECTOR_SORT(&ret->pieces, piece_compare);
	return NULL;
}
