#include "probe/kernel.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <sys/utsname.h>

#include "base/file.h"
#include "base/suggest.h"
#include "probe/kernel_arguments.h"
#include "probe/pattern.h"
#include "probe/site.h"

enum {
	MATCHES_MOST = 128,
	CLONES_SHOWN = 4,
};

struct hunt {
	struct kernel_symbols symbols;
	struct kernel_btf types;
	char *module; /* or NULL for any */
	VECTOR(const struct kernel_symbol *) found;
	uint64_t offset; /* into each of them */
	bool is_for_calls;
};

static void hunt_cleanup(struct hunt *hunt)
{
	kernel_symbols_cleanup(&hunt->symbols);
	kernel_btf_cleanup(&hunt->types);
	free(hunt->module);
	free(hunt->found.items);
}

static struct error *hunt_start(struct hunt *hunt, const char *module)
{
	TRY(kernel_symbols_read(&hunt->symbols));
	if (!module)
		return NULL;
	hunt->module = kernel_module_named(module);
	VECTOR_EACH(symbol, &hunt->symbols.all)
		if (!strcmp(symbol->module, hunt->module))
			return NULL;

	AUTO_FREE char *folder = string_format("/sys/module/%s", hunt->module);
	if (!access(folder, F_OK))
		return error_hint(error_new("%s is built into the kernel", hunt->module),
				  "leave out -m");
	return error_hint(error_new("the module %s is not loaded", hunt->module),
			  "load it with `modprobe %s`", hunt->module);
}

static bool hunt_covers(const struct hunt *hunt, const struct kernel_symbol *symbol)
{
	return !hunt->module || !strcmp(symbol->module, hunt->module);
}

/* What follows `function` in the name of a copy that the compiler made of it; or NULL. */
static const char *clone_suffix(const char *name, const char *function)
{
	size_t length = strlen(function);

	return !strncmp(name, function, length) && name[length] == '.' ? name + length : NULL;
}

/* A piece is not entered by a call of the function, but from the rest of it. */
static bool name_is_piece(const char *name)
{
	return symbol_clone_kind(name) == CLONE_FRAGMENT;
}

/* The module that exports a function, by the index that modprobe reads; or NULL. */
static char *exporter_find(const char *function)
{
	AUTO(buffer) struct buffer index = { 0 };
	AUTO_FREE char *key = string_format("alias symbol:%s ", function);
	AUTO_CLOSE int fd = -1;
	struct utsname system;

	uname(&system);
	AUTO_FREE char *path = string_format("/lib/modules/%s/modules.symbols", system.release);
	error_free(file_open_regular(AT_FDCWD, path, 0, &fd)
			   ?: file_read_whole(fd, 64 << 20, &index));
	buffer_add_char(&index, '\0');

	const char *line = strstr(index.data, key);
	if (!line)
		return NULL;
	line += strlen(key);
	return string_format("%.*s", (int)strcspn(line, "\n"), line);
}

/* A slip of the hand; or else the shortest name that holds it, as "do_sys_open" does "sys_open". */
static const char *nearest_find(struct hunt *hunt, const char *function)
{
	struct suggestion near = { function };
	const char *holder = NULL;

	VECTOR_EACH(symbol, &hunt->symbols.all) {
		struct suggestion trial = near;

		if (!symbol->is_code || !hunt_covers(hunt, symbol) || name_is_piece(symbol->name))
			continue;
		if (labs((long)strlen(symbol->name) - (long)strlen(function)) <= 3)
			suggestion_consider(&trial, symbol->name);
		bool holds = strstr(symbol->name, function) &&
			     (!holder || strlen(symbol->name) < strlen(holder));
		if ((trial.best == near.best && !holds) ||
		    !kernel_symbol_is_offered(&hunt->symbols, symbol))
			continue;
		near = trial;
		holder = holds ? symbol->name : holder;
	}
	return near.best && (near.distance <= 2 || !holder) ? near.best : holder;
}

static struct error *clones_offer(const struct hunt *hunt, const char *function)
{
	AUTO(buffer) struct buffer clones = { 0 };
	size_t count = 0;

	VECTOR_EACH(symbol, &hunt->symbols.all)
		if (hunt_covers(hunt, symbol) && clone_suffix(symbol->name, function) &&
		    !strstr(symbol->name, ".cold") &&
		    !kernel_symbol_obstacle(&hunt->symbols, symbol) && count++ < CLONES_SHOWN)
			buffer_printf(&clones, "%s%s", clones.size ? " or " : "", symbol->name);
	if (!count)
		return NULL;
	return error_hint(
		error_new("the compiler left only clones of %s, or pieces of it", function),
		"probe %.*s%s", (int)clones.size, clones.data,
		count > CLONES_SHOWN ? ", or another that -F lists" : "");
}

static struct error *absence_explain(struct hunt *hunt, const char *function)
{
	const struct kernel_symbol *elsewhere = kernel_symbol_named(&hunt->symbols, function);

	TRY(clones_offer(hunt, function));
	if (elsewhere)
		return error_hint(
			error_new("%s is in %s, and not in %s", function,
				  *elsewhere->module ? elsewhere->module : "the kernel itself",
				  hunt->module),
			"leave out -m");

	AUTO_FREE char *exporter = exporter_find(function);
	if (exporter)
		return error_hint(error_new("%s is in the module %s, which is not loaded", function,
					    exporter),
				  "load it with `modprobe %s`", exporter);

	const char *nearest = nearest_find(hunt, function);
	AUTO_FREE char *offer = nearest ? string_format("the nearest is %s; ", nearest) : NULL;
	return error_hint(error_new("%s has no function '%s': it may be inlined everywhere%s",
				    hunt->module ?: "the kernel", function,
				    hunt->module ? "" : ", or in a module that is not loaded"),
			  "%sfor a function of a program, give %s", offer ?: "",
			  hunt->is_for_calls ? "PROGRAM:FUNCTION" : "-x PROGRAM");
}

static struct error *obstacle_explain(struct hunt *hunt, const struct kernel_symbol *symbol)
{
	struct error *error =
		error_new("%s %s", symbol->name, kernel_symbol_obstacle(&hunt->symbols, symbol));
	const char *nearest = nearest_find(hunt, symbol->name);

	return nearest ? error_hint(error, "the nearest that can be probed is %s", nearest) : error;
}

/* With its clones, since some of its calls go to those. */
static struct error *name_find(struct hunt *hunt, const char *function)
{
	const struct kernel_symbol *barred = NULL;
	bool has_original = false;

	VECTOR_EACH(symbol, &hunt->symbols.all) {
		const char *suffix = clone_suffix(symbol->name, function);
		bool is_original = !strcmp(symbol->name, function);

		if (!hunt_covers(hunt, symbol) ||
		    !(is_original || (suffix && !hunt->offset && !name_is_piece(suffix))))
			continue;
		if (!kernel_symbol_obstacle(&hunt->symbols, symbol)) {
			*VECTOR_ADD(&hunt->found) = symbol;
			has_original |= is_original;
		} else if (is_original) {
			barred = symbol;
		}
	}
	if (has_original)
		return NULL;
	return barred ? obstacle_explain(hunt, barred) : absence_explain(hunt, function);
}

static struct error *glob_find(struct hunt *hunt, const char *glob)
{
	VECTOR_EACH(symbol, &hunt->symbols.all)
		if (hunt_covers(hunt, symbol) && !fnmatch(glob, symbol->name, 0) &&
		    !name_is_piece(symbol->name) &&
		    kernel_symbol_is_offered(&hunt->symbols, symbol))
			*VECTOR_ADD(&hunt->found) = symbol;
	if (hunt->found.count > MATCHES_MOST)
		return error_hint(error_new("'%s' matches %zu functions, and the limit is %d", glob,
					    hunt->found.count, MATCHES_MOST),
				  "`sonde probe -F '%s'` lists them", glob);
	if (!hunt->found.count)
		return error_new("'%s' matches no function of %s that can be probed", glob,
				 hunt->module ?: "the kernel");
	return NULL;
}

static struct error *address_find(struct hunt *hunt, const char *text)
{
	uint64_t address = strtoull(text, NULL, 16) + hunt->offset;
	const struct kernel_symbol *symbol = kernel_symbol_at(&hunt->symbols, address);

	if (!symbol)
		return error_new("/proc/kallsyms shows no function at %#" PRIx64, address);
	if (kernel_symbol_obstacle(&hunt->symbols, symbol))
		return obstacle_explain(hunt, symbol);
	hunt->offset = address - symbol->address;
	*VECTOR_ADD(&hunt->found) = symbol;
	return NULL;
}

static struct error *hunt_run(struct hunt *hunt, const struct probe_spec *spec, const char *module)
{
	if (!spec->function || spec->file || spec->line)
		return error_hint(
			error_new("the kernel's own BTF has no files or lines"),
			"name only the function, or give a vmlinux that has DWARF with -k");
	TRY(hunt_start(hunt, module));
	hunt->offset = spec->offset;
	if (!strncmp(spec->function, "0x", 2))
		TRY(address_find(hunt, spec->function));
	else if (strpbrk(spec->function, "*?["))
		TRY(glob_find(hunt, spec->function));
	else
		TRY(name_find(hunt, spec->function));

	VECTOR_EACH(each, &hunt->found) {
		const struct kernel_symbol *symbol = *each, *holder;
		if (!hunt->offset || !symbol->address)
			continue;
		holder = kernel_symbol_at(&hunt->symbols, symbol->address + hunt->offset);
		if (!holder || holder->address != symbol->address)
			return error_new("%s+%" PRIu64 " is past the function's end", symbol->name,
					 hunt->offset);
	}
	return NULL;
}

/* The kernel refuses a name that is ambiguous, or takes the first. A neighbour's name will do. */
static struct error *site_anchor(const struct hunt *hunt, const struct kernel_symbol *function,
				 struct probe_site *site)
{
	const struct kernel_symbols *symbols = &hunt->symbols;
	const char *module = function->module;
	const struct kernel_symbol *anchor = function;

	if (kernel_symbol_namesakes(symbols, function, !*module) > 1) {
		anchor = NULL;
		VECTOR_EACH(other, &symbols->all) {
			if (other->is_code && other->address &&
			    other->address < function->address && !strcmp(other->module, module) &&
			    kernel_symbol_namesakes(symbols, other, !*module) == 1) {
				anchor = other;
				break;
			}
		}
	}
	if (!anchor)
		return error_hint(
			error_new("several symbols are named %s, and only their addresses "
				  "tell them apart",
				  function->name),
			"`sonde doctor kernel-symbols` says whether those are hidden");
	site->symbol = string_format("%s%s%s", module, *module ? ":" : "", anchor->name);
	site->offset += function->address - anchor->address;
	return NULL;
}

static struct prototype hunt_prototype(struct hunt *hunt, const struct kernel_symbol *function)
{
	size_t namesakes = 0;

	VECTOR_EACH(other, &hunt->symbols.all)
		namesakes += other->is_code && !strcmp(other->name, function->name) &&
			     !strcmp(other->module, function->module);
	return prototype_find(&hunt->types, function, namesakes > 1);
}

struct error *kernel_resolve(const struct probe_spec *spec, const struct probe_search *search,
			     probe_sites *sites)
{
	static const struct probe_request parameters = { PROBE_REQUEST_PARAMS, (char *)"$params" };
	bool wants_calls = search->wants_calls;
	AUTO(hunt) struct hunt hunt = { .is_for_calls = wants_calls };

	TRY(hunt_run(&hunt, spec, search->module));
	if (spec->is_return && hunt.offset)
		return error_new("a return probe must be at the start of a function");
	VECTOR_EACH(function, &hunt.found) {
		struct probe_site *site = probe_site_add(sites);

		site->function = string_format("%s", (*function)->name);
		site->offset = hunt.offset;
		site->is_return = spec->is_return;
		site->is_entry = !hunt.offset && !strstr((*function)->name, ".cold");
		if (spec->requests.count || wants_calls) {
			struct prototype prototype = hunt_prototype(&hunt, *function);
			VECTOR_EACH(request, &spec->requests)
				prototype_request_add(&prototype, request, wants_calls, site);
			if (wants_calls && site->is_entry && !site->is_return &&
			    !spec->requests.count)
				prototype_request_add(&prototype, &parameters, true, site);
			if (wants_calls && site->is_entry)
				prototype_result_set(&prototype, site);
		}
		TRY(site_anchor(&hunt, *function, site));
	}
	return NULL;
}

struct error *kernel_variables(const struct probe_spec *spec, const struct probe_search *search,
			       probe_scopes *scopes)
{
	AUTO(hunt) struct hunt hunt = { 0 };
	AUTO(error) struct error *unknown = NULL;
	size_t known = 0;

	TRY(hunt_run(&hunt, spec, search->module));
	VECTOR_EACH(function, &hunt.found) {
		struct prototype prototype = hunt_prototype(&hunt, *function);
		struct probe_site site = { .offset = hunt.offset, .is_return = spec->is_return };
		struct probe_scope *scope = VECTOR_ADD(scopes);

		*scope =
			(struct probe_scope){ string_format("%s", (*function)->name), hunt.offset };
		struct error *error = prototype_describe(&prototype, &site, scope);
		if (error) {
			error_free(unknown);
			unknown = error;
		}
		known += !error;
	}
	return known ? NULL : TAKE(unknown);
}

static int symbol_compare(const void *a, const void *b)
{
	return strcmp((*(const struct kernel_symbol *const *)a)->name,
		      (*(const struct kernel_symbol *const *)b)->name);
}

struct error *kernel_functions(const char *module, probe_names *names)
{
	AUTO(hunt) struct hunt hunt = { 0 };
	const char *last = "";

	TRY(hunt_start(&hunt, module));
	VECTOR_EACH(symbol, &hunt.symbols.all)
		if (!strcmp(symbol->module, hunt.module ?: "") &&
		    kernel_symbol_is_offered(&hunt.symbols, symbol))
			*VECTOR_ADD(&hunt.found) = symbol;
	VECTOR_SORT(&hunt.found, symbol_compare);
	VECTOR_EACH(symbol, &hunt.found) {
		if (strcmp((*symbol)->name, last) != 0)
			*VECTOR_ADD(names) = string_format("%s", (*symbol)->name);
		last = (*symbol)->name;
	}
	return NULL;
}
