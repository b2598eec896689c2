/*
 * What a packed recording carries in place of its binaries: for each address that it holds, the
 * answers that they gave. Nothing is stored by range, so no address can take a neighbour's name.
 *
 * A pack that was decoded owns all that it points to, and never changes. One that is being put
 * together owns only its lists. All zeroes is an empty one.
 */
#pragma once

#include "base/vector.h"
#include "binary/cfi.h"

#define NOT_LOADED UINT64_MAX

enum {
	PACK_SIZE_MAX = 256 << 20, /* inflated */
	PACK_MEMORY_MAX = 1 << 30,
	PACK_INLINES_MAX = 1024, /* at one place */
};

struct packed_place {
	uint64_t offset;
	uint64_t address; /* as its module's symbols have it, or NOT_LOADED */
	uint32_t symbol;  /* counted from 1; or 0 */
	uint32_t first_frame, frame_count;
};

struct packed_step {
	uint64_t key; /* twice the offset, plus one for a return address */
	uint32_t rule;
};

struct packed_module {
	const char *key;
	struct error warning; /* why it lacks names or lines that it should have, if it does */
	VECTOR(struct symbol) symbols;
	VECTOR(struct source_frame) frames;
	VECTOR(struct packed_place) places; /* by offset */
	VECTOR(const struct rule *) rules;
	VECTOR(struct packed_step) steps; /* by key */
};

struct packed_line {
	const char *file;
	unsigned number;
	const char *text;
};

struct pack {
	VECTOR(struct packed_module) modules; /* by key */
	VECTOR(struct packed_line) lines;     /* of source, as packed_line_compare() has them */
	void *inflated;			      /* NULL unless it was decoded */
};

void pack_cleanup(struct pack *pack);

/* Adds nothing if it fails. */
struct error *pack_encode(const struct pack *pack, struct buffer *out) MUST_CHECK;

enum pack_outcome {
	PACK_SOUND,
	PACK_DAMAGED,
	PACK_TOO_LARGE
};

/* The bytes are not trusted. Unless they are sound, the pack is left empty. */
enum pack_outcome pack_decode(struct bytes bytes, struct pack *ret);

/* Each gives NULL for what is not there. The pack may be NULL too. */
const struct packed_module *pack_module(const struct pack *pack, const char *key);
const char *pack_line(const struct pack *pack, const char *file, unsigned number);
const struct packed_place *packed_module_place(const struct packed_module *module, uint64_t offset);
const struct rule *packed_module_rule(const struct packed_module *module, uint64_t key);

int packed_line_compare(const void *a, const void *b);
