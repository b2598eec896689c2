/* Which modules hold CPython, be it a program or a library. All zeroes is an empty set. */
#pragma once

#include "abi/perf_record.h"
#include "binary/exports.h"
#include "python/late.h"
#include "python/layouts.h"
#include "stack/place.h"

struct interpreter {
	const struct module *module;
	const struct python_layout *layout; /* NULL if its frames cannot be read */
	char *description;		    /* such as "a free-threaded Python 3.13" */
	struct exported loop;		    /* the function that executes bytecode */
	uint64_t runtime;		    /* the address of _PyRuntime */
	struct exported bulk; /* a cold part that is most of the loop, once a sample has shown it */

	/* Learnt from samples that are read late. */
	uint64_t loop_size; /* of its frame on the native stack */
	struct habit habit;
};

struct interpreters {
	struct map considered; /* a set of modules */
	VECTOR(struct interpreter) all;
};

/* Looks into a module the first time. NULL if it is not Python. Valid until the next call. */
const struct interpreter *interpreters_consider(struct interpreters *set, struct module *module);
/* The one whose code a place is in, if its frames can be read; or NULL. */
struct interpreter *interpreters_at(const struct interpreters *set, const struct place *place);
void interpreters_cleanup(struct interpreters *set);

/* A part that a compiler has moved out as cold has no name, so only the bulk may be known. */
bool interpreter_loop_has(const struct interpreter *interpreter, const struct place *place);
/* Whether the bulk is yet to be found, and the place is in a function large enough to be it. */
bool interpreter_bulk_guess(const struct interpreter *interpreter, const struct place *place,
			    struct exported *ret);

/* False unless this is the mapping of its loop. */
bool interpreter_locate(const struct interpreter *interpreter, const struct mapping_record *mapping,
			struct python_runtime *ret);
