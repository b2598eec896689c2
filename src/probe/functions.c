#include "probe/functions.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <link.h>

#include "base/suggest.h"
#include "probe/inspect.h"
#include "probe/pattern.h"

static bool address_is_in_fragment(const struct program *program, uint64_t address)
{
	const struct function_symbol *function = program_function_at(program, address);

	return function && symbol_clone_kind(function->symbol.name) == CLONE_FRAGMENT;
}

/* In C, asm("name") gives a function a linkage name that is not the one in its source. */
static bool function_is_renamed(Dwarf_Die *function)
{
	const char *name = entry_string(function, DW_AT_linkage_name);

	return name && strncmp(name, "_Z", 2) != 0 && strncmp(name, "_R", 2) != 0 &&
	       dwarf_diename(function);
}

static char *function_shown(struct program *program, Dwarf_Die function)
{
	return symbol_shown(function_is_renamed(&function) ? dwarf_diename(&function)
			    : source_name(&program->units.names, function) ?: "?");
}

struct point point_in(struct program *program, struct unit *unit, uint32_t function,
		      uint64_t address)
{
	const struct scope *scopes = unit->scopes.items;
	struct point point = { address, function_shown(program, scopes[function].entry), unit,
			       function, function };
	uint32_t scope = unit_scope_at(unit, address);

	while (scope != NO_SPAN && unit_function_of(unit, scope) != function)
		scope = scopes[scope].outer;
	if (scope != NO_SPAN)
		point.scope = scope;
	point.is_start = address == scopes[function].start;
	point.is_entry = point.is_start && scopes[function].outer == NO_SPAN &&
			 !address_is_in_fragment(program, address);
	return point;
}

struct point point_at(struct program *program, uint64_t address, const char *name)
{
	const struct function_symbol *symbol = program_function_at(program, address);
	uint32_t number = units_at(&program->units, address);
	struct unit *unit = number == NO_SPAN ? NULL : units_get(&program->units, number);
	uint32_t frame = unit ? unit_frame_of(unit, unit_scope_at(unit, address)) : NO_SPAN;
	struct point point = { address };

	/* An assembler's DWARF has functions too, but says that they all return void. */
	if (frame != NO_SPAN && dwarf_srclang(&unit->holder) != DW_LANG_Mips_Assembler)
		point = point_in(program, unit, frame, address);
	else
		point.is_start = point.is_entry = symbol && symbol->symbol.start == address &&
						  !address_is_in_fragment(program, address);
	if (name || !point.name) {
		free(point.name);
		point.name = name || symbol ? symbol_shown(name ?: symbol->symbol.name)
					    : string_format("abs_%" PRIx64, address);
	}
	return point;
}

struct hunt {
	struct program *program;
	const struct probe_spec *spec;
	struct pattern pattern;
	bool with_fragments;
	point_list *points;
	struct map addresses;	    /* of the points */
	struct map origins;	    /* entries that are known to be the function's */
	id_list units;		    /* to be searched */
	id_list abstract_offsets;   /* of entries that others may be copies of */
	const char *unknown_choice; /* an IFUNC that could not be followed */
	bool is_declared;
};

static void hunt_cleanup(struct hunt *hunt)
{
	pattern_cleanup(&hunt->pattern);
	map_cleanup(&hunt->addresses);
	map_cleanup(&hunt->origins);
	free(hunt->units.items);
	free(hunt->abstract_offsets.items);
}

static bool point_is_in_file(const struct point *point, const char *file)
{
	return point->unit && (path_ends_with(entry_file(&point_function(point)->entry), file) ||
			       path_ends_with(dwarf_diename(&point->unit->holder), file));
}

/* Takes over the point. */
static void hunt_add(struct hunt *hunt, struct point point)
{
	if ((hunt->spec->file && !point_is_in_file(&point, hunt->spec->file)) ||
	    map_put(&hunt->addresses, point.address, hunt)) {
		free(point.name);
		error_free(point.note);
		return;
	}
	*VECTOR_ADD(hunt->points) = point;
	if (point.unit) { /* DWARF may know it by another of its names */
		uint32_t number = point.unit - hunt->program->units.all.items;
		map_put(&hunt->origins, (uintptr_t)entry_origin(point_function(&point)->entry).addr,
			hunt);
		if (!id_list_has(&hunt->units, number))
			*VECTOR_ADD(&hunt->units) = number;
	}
}

/*
 * What an IFUNC chooses on this machine; or 0. We run no code of a stranger's to learn it, so it is
 * known only in a library that we have loaded ourselves, such as libc.
 */
static uint64_t indirect_choice(const struct program *program, const char *name)
{
	AUTO_FREE char *plain = string_format("%.*s", (int)strcspn(name, "@"), name);
	void *library = dlopen(program->path, RTLD_LAZY | RTLD_NOLOAD);
	struct link_map *own = NULL, *holder = NULL;
	Dl_info place;

	if (!library)
		return 0;

	void *code = dlsym(library, plain);
	bool is_here = code && !dlinfo(library, RTLD_DI_LINKMAP, (void *)&own) &&
		       dladdr1(code, &place, (void **)&holder, RTLD_DL_LINKMAP) && holder == own;
	uint64_t address = is_here ? (uintptr_t)code - own->l_addr : 0;
	dlclose(library);
	return address;
}

static void hunt_add_indirect(struct hunt *hunt, const char *name)
{
	uint64_t address = indirect_choice(hunt->program, name);

	if (!address) {
		hunt->unknown_choice = name;
		return;
	}

	const struct function_symbol *chosen = program_function_at(hunt->program, address);
	struct point point = point_at(hunt->program, address, name);
	point.is_start = point.is_entry = true;
	point.note = error_new("%s is an IFUNC: the probe is on %s, which this CPU gets, and which "
			       "other functions may share",
			       point.name, chosen ? chosen->symbol.name : "the version");
	hunt_add(hunt, point);
}

static void hunt_symbols(struct hunt *hunt)
{
	const function_symbols *functions = &hunt->program->functions;

	for (size_t i = functions->count; i--;) { /* the best alias first */
		const struct function_symbol *function = &functions->items[i];
		const char *name = function->symbol.name;

		if (!pattern_matches(&hunt->pattern, name))
			continue;
		if (function->is_indirect)
			hunt_add_indirect(hunt, name);
		else if (hunt->with_fragments || symbol_clone_kind(name) != CLONE_FRAGMENT ||
			 !strcmp(name, hunt->pattern.text))
			hunt_add(hunt, point_at(hunt->program, function->symbol.start, name));
	}
}

/* What is local to a C++ file has no linkage name, and so its signature must be put together. */
static bool signature_matches(const struct pattern *pattern, const char *name, Dwarf_Die function)
{
	AUTO(buffer) struct buffer whole = { 0 };
	const char *separator = "";

	buffer_printf(&whole, "%s(", name);
	CHILD_EACH(child, &function) {
		if (dwarf_tag(child) == DW_TAG_formal_parameter &&
		    !entry_number(child, DW_AT_artificial, 0)) {
			buffer_add_string(&whole, separator);
			type_signature_add(&whole, child);
			separator = ",";
		}
	}
	buffer_add(&whole, ")", 2);
	return pattern_matches(pattern, whole.data);
}

static bool hunt_wants(struct hunt *hunt, Dwarf_Die *function)
{
	Dwarf_Die origin = entry_origin(*function);

	if (map_get(&hunt->origins, (uintptr_t)origin.addr))
		return true;
	if (!pattern_may_match(&hunt->pattern, dwarf_diename(&origin) ?: ""))
		return false;

	const char *name = source_name(&hunt->program->units.names, *function);
	if (!name || pattern_matches(&hunt->pattern, name))
		return name;
	if (function_is_renamed(function))
		return pattern_matches(&hunt->pattern, dwarf_diename(function));
	return hunt->pattern.signature && !entry_string(function, DW_AT_linkage_name) &&
	       signature_matches(&hunt->pattern, name, origin);
}

/*
 * gcc splits a function in two, and may then inline the tail into the head. That looks like a
 * recursive call, but for being made from the very place where the function is declared.
 */
static bool scope_is_own_tail(const struct unit *unit, struct scope *scope)
{
	uint32_t caller = unit_function_of(unit, scope->outer);
	Dwarf_Die *entry = &scope->entry;
	uint64_t line = entry_number(entry, DW_AT_call_line, 0);

	return caller != NO_SPAN &&
	       entry_origin(unit->scopes.items[caller].entry).addr == entry_origin(*entry).addr &&
	       (!line || (line == entry_number(entry, DW_AT_decl_line, 0) &&
			  entry_number(entry, DW_AT_call_column, 0) ==
				  entry_number(entry, DW_AT_decl_column, 0)));
}

static bool scope_is_fragment(const struct program *program, const struct unit *unit,
			      struct scope *scope)
{
	return scope->outer == NO_SPAN ? address_is_in_fragment(program, scope->start)
				       : scope_is_own_tail(unit, scope);
}

static void hunt_unit(struct hunt *hunt, struct unit *unit)
{
	VECTOR_EACH(scope, &unit->scopes) {
		if (!scope->is_function || !hunt_wants(hunt, &scope->entry))
			continue;
		if (!scope->has_code) {
			hunt->is_declared = true;
			if (!dwarf_hasattr(&scope->entry, DW_AT_declaration) ||
			    dwarf_tag(&unit->entry) == DW_TAG_partial_unit)
				*VECTOR_ADD(&hunt->abstract_offsets) =
					dwarf_dieoffset(&scope->entry);
			continue;
		}

		const struct function_symbol *symbol =
			program_function_at(hunt->program, scope->start);
		if ((hunt->with_fragments || !scope_is_fragment(hunt->program, unit, scope)) &&
		    !(symbol && symbol->is_indirect && scope->outer == NO_SPAN))
			hunt_add(hunt, point_in(hunt->program, unit, scope - unit->scopes.items,
						scope->start));
	}
}

/* With link-time optimisation, a copy refers to an entry in another unit, and has no name. */
static void hunt_dwarf(struct hunt *hunt)
{
	struct units *units = &hunt->program->units;

	units_naming(units, hunt->pattern.key, &hunt->units);
	for (size_t done = 0; done < hunt->units.count;) {
		while (done < hunt->units.count)
			hunt_unit(hunt, units_get(units, hunt->units.items[done++]));
		if (done < units->all.count)
			units_referring(units, &hunt->abstract_offsets, &hunt->units);
		hunt->abstract_offsets.count = 0;
	}
}

/* The overloads that a signature missed, or else the name that is spelled most alike. */
static struct error *nearest_offer(const struct hunt *hunt, struct error *error)
{
	AUTO(pattern) struct pattern any = pattern_make(hunt->pattern.name);
	AUTO(buffer) struct buffer overloads = { 0 };
	AUTO(probe_names) probe_names shown = { 0 };
	struct suggestion suggestion = { hunt->pattern.name };

	any.is_loose = true;
	VECTOR_EACH(function, &hunt->program->functions) {
		const char *name = function->symbol.name;
		suggestion_consider(&suggestion, *VECTOR_ADD(&shown) = symbol_shown(name));
		if (!hunt->pattern.signature || !pattern_matches(&any, name))
			continue;

		AUTO_FREE char *whole = symbol_signature(name);
		if (whole && overloads.size < 500)
			buffer_printf(&overloads, "%s%s", overloads.size ? "; " : "", whole);
	}
	if (overloads.size)
		return error_hint(error, "there is %.*s", (int)overloads.size, overloads.data);
	if (hunt->is_declared && !hunt->spec->file)
		return error_hint(
			error, "it is declared there, but was optimised away or is in a library");

	const char *more =
		hunt->program->units.dwarf
			? "probe -F lists the functions"
			: "one that is inlined or stripped needs DWARF, from -g or a debug package";
	if (suggestion.best && strcmp(suggestion.best, suggestion.typed) != 0)
		return error_hint(error, "did you mean '%s'? %s", suggestion.best, more);
	return error_hint(error, "%s", more);
}

static struct error *hunt_failure(const struct hunt *hunt)
{
	const char *path = hunt->program->path, *file = hunt->spec->file;

	if (file && !hunt->program->units.dwarf)
		return program_lacks_dwarf(hunt->program, "its files' names");
	return nearest_offer(hunt, error_new("%s has no function '%s'%s%s", path,
					     hunt->pattern.text, file ? " in " : "", file ?: ""));
}

static struct error *indirect_refuse(const struct hunt *hunt)
{
	return error_hint(
		error_new("%s is an IFUNC: its code only chooses a version when %s is loaded",
			  hunt->unknown_choice, hunt->program->path),
		"probe the versions by their own names, which probe -F lists");
}

struct error *functions_find(struct program *program, const struct probe_spec *spec,
			     bool with_fragments, point_list *points)
{
	AUTO(hunt)
	struct hunt hunt = { program, spec, pattern_make(spec->function), with_fragments, points };
	/* The name of a clone stands for that clone alone. */
	bool is_clone = symbol_clone_kind(spec->function) != CLONE_NONE;

	for (int pass = 0; pass < 2 && !points->count && !hunt.unknown_choice; pass++) {
		hunt.pattern.is_loose = pass;
		hunt.units.count = 0;
		hunt_symbols(&hunt);
		if (!is_clone)
			hunt_dwarf(&hunt);
	}
	if (hunt.unknown_choice && (!points->count || !hunt.pattern.is_glob))
		return indirect_refuse(&hunt);
	if (!points->count)
		return hunt_failure(&hunt);
	if (hunt.unknown_choice && !points->items->note)
		points->items->note = indirect_refuse(&hunt);
	return NULL;
}
