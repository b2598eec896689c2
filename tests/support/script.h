/*
 * Hand-built records, played through a stream.
 *
 * Each record has an allocation of exactly its size, which is freed as soon as a source's contract
 * allows, so that the sanitizer sees a read that goes too far or comes too late.
 */
#pragma once

#include "base/vector.h"
#include "stream/stream.h"

/* All zeroes is an empty script. It must not move once it has been played. */
struct script {
	struct source source;
	VECTOR(struct record *) records;
	size_t played;
	struct stream *stream;
};

void script_cleanup(struct script *script);

/* Copies a record and sets its size. The copy moves when it grows. */
struct record *script_add(struct script *script, const void *record, size_t size);
#define SCRIPT_ADD(script, type, ...) \
	script_add(script, &(struct type){ __VA_ARGS__ }, sizeof(struct type))

/* These two add to the last record, and return it. */
struct record *script_append(struct script *script, const void *data, size_t size);
struct record *script_add_piece(struct script *script, struct piece piece, const void *data);

struct error *script_try_next(struct script *script, const struct event **ret) MUST_CHECK;
/* NULL when all that was added has been played. An error fails the test. */
const struct event *script_next(struct script *script);
