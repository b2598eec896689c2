/* For this folder alone: where the statements of a source file begin. */
#pragma once

#include "probe/points.h"

struct statement {
	uint64_t address;
	unsigned line, column;
	const char *file; /* as the line table has it */
	struct unit *unit;
	uint32_t function; /* the scope of the copy that it is in */
};

typedef VECTOR(struct statement) statement_list;

static inline void statement_list_cleanup(statement_list *statements)
{
	free(statements->items);
}

/* Each adds them by unit, and then by address. */
void statements_of_body(const struct point *body, statement_list *statements);
struct error *statements_of_file(struct program *program, const char *file,
				 statement_list *statements) MUST_CHECK;

/* Adds the points where a line begins: at least one for each copy of its function. */
void statements_choose(struct program *program, const statement_list *statements, unsigned line,
		       point_list *points);

/* Where a function that is not inlined has set up its frame, and stored its parameters. */
uint64_t prologue_end(struct unit *unit, const struct scope *function);
