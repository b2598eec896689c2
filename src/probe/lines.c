#include "probe/lines.h"

#include "probe/functions.h"

/*
 * A line that calls an inlined function has the address of that function's first line too. So of
 * the functions at an address, a line belongs to the last that is declared before it in its file.
 */
static uint32_t statement_function(const struct statement *statement)
{
	struct unit *unit = statement->unit;
	uint32_t innermost = unit_scope_at(unit, statement->address);
	uint32_t best = unit_frame_of(unit, innermost);
	uint64_t best_line = 0;

	for (uint32_t at = innermost; (at = unit_function_of(unit, at)) != NO_SPAN;
	     at = unit->scopes.items[at].outer) {
		Dwarf_Die *entry = &unit->scopes.items[at].entry;
		uint64_t line = entry_number(entry, DW_AT_decl_line, 0);
		if (line > best_line && line <= statement->line &&
		    path_ends_with(entry_file(entry), basename(statement->file))) {
			best = at;
			best_line = line;
		}
	}
	return best;
}

static bool statement_read(struct unit *unit, Dwarf_Line *row, struct statement *ret)
{
	bool is_statement, is_end;
	Dwarf_Addr address;
	int line, column;

	if (dwarf_linebeginstatement(row, &is_statement) || dwarf_lineendsequence(row, &is_end) ||
	    dwarf_lineaddr(row, &address) || dwarf_lineno(row, &line) ||
	    dwarf_linecol(row, &column))
		return false;
	*ret = (struct statement){ address, line, column, dwarf_linesrc(row, NULL, NULL), unit };
	return is_statement && !is_end && line > 0 && ret->file;
}

static bool file_is_called(struct unit *unit, const char *file, const char *ending)
{
	if (*file == '/' || !strchr(ending, '/'))
		return path_ends_with(file, ending);

	AUTO_FREE char *path = unit_path(unit, file);
	return path_ends_with(path, ending);
}

/* The number of the first row at the address or after it. libdw has sorted them. */
static size_t row_find(Dwarf_Lines *rows, size_t count, uint64_t address)
{
	size_t low = 0;

	for (size_t high = count; low < high;) {
		size_t middle = (low + high) / 2;
		Dwarf_Addr at = 0;
		dwarf_lineaddr(dwarf_onesrcline(rows, middle), &at);
		if (at < address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* With `function` other than NO_SPAN, those of that function alone. */
static void statements_add(struct unit *unit, const char *file, uint64_t start, uint64_t end,
			   uint32_t function, statement_list *statements)
{
	struct statement statement;
	Dwarf_Lines *rows;
	size_t count;

	if (dwarf_getsrclines(&unit->entry, &rows, &count))
		return;
	for (size_t i = row_find(rows, count, start), last = row_find(rows, count, end); i < last;
	     i++) {
		if (!statement_read(unit, dwarf_onesrcline(rows, i), &statement) ||
		    !file_is_called(unit, statement.file, file))
			continue;
		statement.function = statement_function(&statement);
		if (function == NO_SPAN ? statement.function != NO_SPAN
					: statement.function == function)
			*VECTOR_ADD(statements) = statement;
	}
}

void statements_of_body(const struct point *body, statement_list *statements)
{
	Dwarf_Die *entry = &point_function(body)->entry;
	const char *file = entry_file(entry);
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; file && (at = dwarf_ranges(entry, at, &base, &start, &end)) > 0;)
		statements_add(body->unit, basename(file), start, end, body->function, statements);
}

struct error *statements_of_file(struct program *program, const char *file,
				 statement_list *statements)
{
	AUTO(id_list) id_list units = { 0 };

	if (!program->units.dwarf)
		return program_lacks_dwarf(program, "its lines");
	units_with_file(&program->units, file, &units);
	VECTOR_EACH(number, &units)
		statements_add(units_get(&program->units, *number), file, 0, UINT64_MAX, NO_SPAN,
			       statements);
	return statements->count ? NULL : error_new("%s has no code from %s", program->path, file);
}

/*
 * When it optimises, gcc marks where each statement begins and nothing else, so a second mark is a
 * second copy, as in an unrolled loop. Otherwise it is only code that comes back to the line.
 */
static bool unit_marks_copies(struct unit *unit)
{
	const char *producer = entry_string(&unit->holder, DW_AT_producer) ?: "", *level = NULL;

	for (const char *at = producer; (at = strstr(at, " -O")); at++)
		level = at + strlen(" -O");
	return !strncmp(producer, "GNU ", 4) && level && *level != '0';
}

void statements_choose(struct program *program, const statement_list *statements, unsigned line,
		       point_list *points)
{
	AUTO(map) struct map firsts = { 0 };

	VECTOR_EACH(statement, statements) {
		if (statement->line != line)
			continue;

		uint64_t copy = (uintptr_t)&statement->unit->scopes.items[statement->function];
		const struct statement *first = map_get(&firsts, copy);
		if (!first)
			map_put(&firsts, copy, statement);
		if (!first ||
		    (first->column == statement->column && unit_marks_copies(statement->unit)))
			*VECTOR_ADD(points) = point_in(program, statement->unit,
						       statement->function, statement->address);
	}
}

/* clang marks it. gcc gives the prologue one row. */
uint64_t prologue_end(struct unit *unit, const struct scope *function)
{
	Dwarf_Die entry = function->entry;
	Dwarf_Addr address, second = 0;
	Dwarf_Lines *rows;
	size_t count;
	bool is_marked;

	if (dwarf_getsrclines(&unit->entry, &rows, &count))
		return function->start;
	for (size_t i = row_find(rows, count, function->start); i < count; i++) {
		Dwarf_Line *row = dwarf_onesrcline(rows, i);
		if (dwarf_lineaddr(row, &address) || dwarf_haspc(&entry, address) <= 0)
			break;
		if (!dwarf_lineprologueend(row, &is_marked) && is_marked)
			return address;
		if (!second && address > function->start)
			second = address;
	}
	return second ?: function->start;
}
