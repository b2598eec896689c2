#include "probe/inspect.h"

#include <limits.h>

#include "probe/kernel.h"
#include "probe/lines.h"
#include "probe/variables.h"

static int lines_compare(const void *left, const void *right)
{
	return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

/* The copies of a function share a listing. Takes over `path`. */
static struct probe_listing *listing_get(probe_listings *listings, const char *function, char *path,
					 unsigned base)
{
	VECTOR_EACH(listing, listings) {
		if (listing->base == base && !strcmp(listing->path, path)) {
			free(path);
			return listing;
		}
	}

	struct probe_listing *listing = VECTOR_ADD(listings);
	*listing = (struct probe_listing){ function ? string_format("%s", function) : NULL, path,
					   base };
	return listing;
}

static void listing_mark(struct probe_listing *listing, unsigned line)
{
	listing->last = MAX(listing->last, line);
	if (!id_list_has(&listing->lines, line))
		*VECTOR_ADD(&listing->lines) = line;
}

static struct error *function_listings_add(struct program *program, const struct probe_spec *spec,
					   probe_listings *listings)
{
	AUTO(point_list) point_list bodies = { 0 };

	TRY(points_find_bodies(program, spec, &bodies));
	VECTOR_EACH(body, &bodies) {
		AUTO(statement_list) statement_list statements = { 0 };
		const char *file = body->unit ? entry_file(&point_function(body)->entry) : NULL;
		if (!file)
			continue;

		unsigned base = entry_number(&point_function(body)->entry, DW_AT_decl_line, 0);
		struct probe_listing *listing =
			listing_get(listings, body->name, unit_path(body->unit, file), base);
		listing_mark(listing, base);
		statements_of_body(body, &statements);
		VECTOR_EACH(statement, &statements)
			listing_mark(listing, statement->line);
	}
	return listings->count ? NULL
			       : error_new("%s has no lines for %s", program->path, spec->function);
}

static struct error *file_listings_add(struct program *program, const char *file,
				       probe_listings *listings)
{
	AUTO(statement_list) statement_list statements = { 0 };

	TRY(statements_of_file(program, file, &statements));
	VECTOR_EACH(statement, &statements)
		listing_mark(
			listing_get(listings, NULL, unit_path(statement->unit, statement->file), 0),
			statement->line);
	return NULL;
}

static void listing_narrow(struct probe_listing *listing, unsigned first, unsigned last)
{
	size_t kept = 0;

	listing->first = MAX(listing->base + first, 1);
	if (last != UINT_MAX)
		listing->last = listing->base + last;
	else if (!listing->function)
		listing->last = UINT_MAX;
	VECTOR_EACH(line, &listing->lines)
		if (listing->first <= *line && *line <= listing->last)
			listing->lines.items[kept++] = *line;
	listing->lines.count = kept;
	VECTOR_SORT(&listing->lines, lines_compare);
}

struct error *probe_lines(const char *range, const struct probe_search *search,
			  probe_listings *listings)
{
	AUTO(program) struct program *program = NULL;
	AUTO(probe_listings) probe_listings found = { 0 };
	AUTO(probe_spec) struct probe_spec spec;
	unsigned last;

	TRY(probe_range_parse(range, &spec, &last));
	TRY(program_open(search, &program));
	program_read_dwarf(program);
	TRY(spec.function ? function_listings_add(program, &spec, &found)
			  : file_listings_add(program, spec.file, &found));
	VECTOR_EACH(listing, &found) {
		listing_narrow(listing, spec.line, last);
		*VECTOR_ADD(listings) = *listing;
	}
	found.count = 0;
	return NULL;
}

void probe_listings_cleanup(probe_listings *listings)
{
	VECTOR_EACH(listing, listings) {
		free(listing->function);
		free(listing->path);
		free(listing->lines.items);
	}
	free(listings->items);
}

static struct probe_variable variable_describe(const struct viewpoint *view,
					       struct variable *variable)
{
	struct buffer type = { 0 };
	struct value_place place;

	type_name_add(&type, &variable->entry);
	buffer_add_char(&type, '\0');
	return (struct probe_variable){ type.data, string_format("%s", variable->name),
					variable_place(view, variable, 0, 8, &place)
						?: variable->type.kind == TYPE_POINTER
						   ? NULL
						   : value_place_load(view, false, &place) };
}

static struct probe_scope scope_describe(const struct viewpoint *view, bool with_globals)
{
	const struct point *point = view->point;
	const struct function_symbol *holder = program_function_at(view->program, point->address);
	AUTO(variable_list) variable_list variables = { 0 };
	struct probe_scope scope = {
		holder ? symbol_demangle(holder->symbol.name)
				 ?: string_format("%s", holder->symbol.name)
		       : string_format("%s", point->name),
		point->address - (holder ? holder->symbol.start : point_function(point)->start),
	};

	variables_local(view, &variables);
	if (with_globals)
		variables_global(view, &variables);
	VECTOR_EACH(variable, &variables)
		if (variable->name)
			*VECTOR_ADD(&scope.variables) = variable_describe(view, variable);
	return scope;
}

struct error *probe_variables(const char *text, const struct probe_search *search,
			      bool with_globals, probe_scopes *scopes)
{
	AUTO(program) struct program *program = NULL;
	AUTO(point_list) point_list points = { 0 };
	AUTO(probe_spec) struct probe_spec spec;
	size_t before = scopes->count;

	TRY(probe_spec_parse(text, &spec));
	if (spec.is_sdt || spec.requests.count)
		return error_new(
			"variables are listed for a function or a line, with no arguments");
	if (!probe_search_has_file(search))
		return kernel_variables(&spec, search, scopes);
	TRY(program_open(search, &program));
	program_read_dwarf(program);
	TRY(points_find(program, &spec, &points));
	VECTOR_EACH(point, &points)
		if (point->unit)
			*VECTOR_ADD(scopes) = scope_describe(
				&(struct viewpoint){ program, point, spec.is_return },
				with_globals);
	return scopes->count > before ? NULL : program_lacks_dwarf(program, "its variables");
}

void probe_scopes_cleanup(probe_scopes *scopes)
{
	VECTOR_EACH(scope, scopes) {
		VECTOR_EACH(variable, &scope->variables) {
			free(variable->type);
			free(variable->name);
			error_free(variable->fault);
		}
		free(scope->variables.items);
		free(scope->function);
	}
	free(scopes->items);
}

static int names_compare(const void *left, const void *right)
{
	return strcmp(*(char *const *)left, *(char *const *)right);
}

struct error *probe_functions(const struct probe_search *search, bool demangles, probe_names *names)
{
	AUTO(program) struct program *program = NULL;
	size_t kept = 0;

	if (!probe_search_has_file(search))
		return kernel_functions(search->module, names);
	TRY(program_open(search, &program));
	VECTOR_EACH(function, &program->functions) {
		const char *name = function->symbol.name;
		*VECTOR_ADD(names) =
			(demangles ? symbol_demangle(name) : NULL)
				?: string_format("%.*s", (int)strcspn(name, "@"), name);
	}
	VECTOR_SORT(names, names_compare);
	VECTOR_EACH(name, names) {
		if (kept && !strcmp(names->items[kept - 1], *name))
			free(*name);
		else
			names->items[kept++] = *name;
	}
	names->count = kept;
	return NULL;
}

void probe_names_cleanup(probe_names *names)
{
	VECTOR_EACH(name, names)
		free(*name);
	free((void *)names->items);
}
