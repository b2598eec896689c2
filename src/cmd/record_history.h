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

#define HISTORY_EACH(record, history)                                                     \
	for (const struct perf_event_header *record = (const void *)(history)->data;      \
	     (history)->size && (const char *)record < (history)->data + (history)->size; \
	     record = (const void *)((const char *)record + record->size))
