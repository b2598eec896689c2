#include "probe/points.h"

#include <errno.h>
#include <inttypes.h>

#include "binary/instructions.h"
#include "probe/functions.h"
#include "probe/lines.h"

void point_list_cleanup(point_list *points)
{
	VECTOR_EACH(point, points) {
		free(point->name);
		error_free(point->note);
	}
	free(points->items);
}

/* The kernel checks its own code, but would put a breakpoint in the middle of a program's. */
static struct error *boundary_check(struct program *program, uint64_t address)
{
	const struct function_symbol *function = program_function_at(program, address);
	AUTO(instructions) struct instructions code = { 0 };

	if (program->in_kernel || !function || address == function->symbol.start)
		return NULL;

	uint64_t start = function->symbol.start;
	TRY(instructions_read(program->object, start,
			      MIN(function->symbol.size, address - start + INSTRUCTION_MOST),
			      SYNTAX_ATT, &code));
	VECTOR_EACH(instruction, &code.all) {
		uint64_t offset = instruction->address - start;
		if (instruction->address < address &&
		    address < instruction->address + instruction->size)
			return error_hint(error_new("%s+%" PRIu64
						    " is inside an instruction, which a probe "
						    "would corrupt",
						    function->symbol.name, address - start),
					  "instructions begin at +%" PRIu64 " and +%" PRIu64,
					  offset, offset + instruction->size);
	}
	return NULL;
}

static struct error *address_find(struct program *program, const struct probe_spec *spec,
				  point_list *points)
{
	char *end;

	errno = 0;
	uint64_t address = strtoull(spec->function, &end, 16) + spec->offset;
	if (*end || errno || spec->has_line || spec->file)
		return error_new("'%s' is not a plain address", spec->function);

	struct point *point = VECTOR_ADD(points);
	*point = point_at(program, address, NULL);
	if (!program_function_at(program, address))
		point->note =
			error_new("no symbol covers 0x%" PRIx64 ", so nothing has checked that an "
				  "instruction begins there",
				  address);
	return boundary_check(program, address);
}

static struct error *offsets_find(struct program *program, const struct probe_spec *spec,
				  point_list *points)
{
	AUTO(point_list) point_list starts = { 0 };

	TRY(functions_find(program, spec, false, &starts));
	VECTOR_EACH(start, &starts) {
		const struct function_symbol *function =
			program_function_at(program, start->address);
		if (!function || function->symbol.start != start->address ||
		    (start->unit && point_function(start)->outer != NO_SPAN))
			continue;
		if (spec->offset >= function->symbol.size)
			return error_new(
				"+%" PRIu64 " is past the end of %s, which has %" PRIu64 " bytes",
				spec->offset, function->symbol.name, function->symbol.size);
		TRY(boundary_check(program, start->address + spec->offset));
		*VECTOR_ADD(points) = point_at(program, start->address + spec->offset, start->name);
	}
	return points->count ? NULL
			     : error_hint(error_new("%s has no symbol for an offset to be from",
						    spec->function),
					  "probe a line, which probe -L shows");
}

struct error *points_find_bodies(struct program *program, const struct probe_spec *spec,
				 point_list *points)
{
	TRY(functions_find(program, spec, true, points));
	VECTOR_EACH(point, points)
		if (point->unit)
			return NULL;

	AUTO_FREE char *what = string_format("the lines of %s", spec->function);
	return program_lacks_dwarf(program, what);
}

/* The lines on either side of one that has no code. */
struct neighbours {
	unsigned before, after; /* or 0 */
};

static void neighbours_update(struct neighbours *near, const statement_list *statements,
			      unsigned base, unsigned line)
{
	VECTOR_EACH(statement, statements) {
		unsigned other = statement->line - MIN(base, statement->line);
		if (other < line)
			near->before = MAX(near->before, other);
		else
			near->after = MIN(near->after ?: other, other);
	}
}

static struct error *line_refuse(const struct probe_spec *spec, struct neighbours near)
{
	const char *place = spec->function ?: spec->file;
	struct error *error = error_new("no code begins at %s:%u", place, spec->line);

	if (near.before && near.after)
		return error_hint(error, "the nearest lines are %s:%u and %s:%u", place,
				  near.before, place, near.after);
	return error_hint(error, "the nearest line is %s:%u", place, near.before ?: near.after);
}

static struct error *lines_find(struct program *program, const struct probe_spec *spec,
				point_list *points)
{
	AUTO(statement_list) statement_list statements = { 0 };
	AUTO(point_list) point_list bodies = { 0 };
	struct neighbours near = { 0 };

	if (spec->function) {
		TRY(points_find_bodies(program, spec, &bodies));
	} else {
		TRY(statements_of_file(program, spec->file, &statements));
		statements_choose(program, &statements, spec->line, points);
		neighbours_update(&near, &statements, 0, spec->line);
	}
	VECTOR_EACH(body, &bodies) {
		if (!body->unit)
			continue;

		unsigned base = entry_number(&point_function(body)->entry, DW_AT_decl_line, 0);
		statements.count = 0;
		statements_of_body(body, &statements);
		statements_choose(program, &statements, base + spec->line, points);
		neighbours_update(&near, &statements, base, spec->line);
	}
	return points->count ? NULL : line_refuse(spec, near);
}

static int points_compare(const void *left, const void *right)
{
	const struct point *a = left, *b = right;

	return COMPARE(a->address, b->address) ?: COMPARE(a->function, b->function);
}

static void points_sort(point_list *points)
{
	size_t kept = 0;

	VECTOR_SORT(points, points_compare);
	VECTOR_EACH(point, points) {
		if (kept && points->items[kept - 1].address == point->address) {
			free(point->name);
			error_free(point->note);
		} else {
			points->items[kept++] = *point;
		}
	}
	points->count = kept;
}

struct error *points_find(struct program *program, const struct probe_spec *spec,
			  point_list *points)
{
	if (spec->function && !strncmp(spec->function, "0x", 2))
		TRY(address_find(program, spec, points));
	else if (spec->line)
		TRY(lines_find(program, spec, points));
	else if (spec->offset)
		TRY(offsets_find(program, spec, points));
	else
		TRY(functions_find(program, spec, false, points));
	points_sort(points);
	return NULL;
}
