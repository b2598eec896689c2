/*
 * The records of threads and mappings so far, so that each file of --switch-output can stand
 * alone. Reading /proc again would miss whatever ended or changed while records were on their way.
 */
#pragma once

#include "abi/perf_record.h"
#include "base/buffer.h"

/* Adds the record, if later ones may need it. */
void history_add(struct buffer *history, const struct perf_event_header *record);

/* Drops the records of threads and processes that have ended, and left no heir. */
void history_prune(struct buffer *history);

/* Visits the records of any buffer that holds whole ones, as a history does. */
#define RECORD_EACH(record, records)                                                      \
	for (const struct perf_event_header *record = (const void *)(records)->data;      \
	     (records)->size && (const char *)record < (records)->data + (records)->size; \
	     record = (const void *)((const char *)record + record->size))
