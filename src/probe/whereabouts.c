#include "probe/whereabouts.h"

#include <inttypes.h>

#include "probe/inspect.h"
#include "probe/locate.h"

void whereabouts_cleanup(struct whereabouts *whereabouts)
{
	free(whereabouts->point);
	free(whereabouts->holder);
	name_list_cleanup(&whereabouts->fields);
}

void atlas_cleanup(struct atlas *atlas)
{
	kernel_symbols_cleanup(&atlas->kernel);
	object_cleanup(&atlas->object);
	free(atlas->path);
}

static char *symbol_point(const char *name, uint64_t offset, const char *suffix)
{
	AUTO_FREE char *plain = symbol_demangle(name);

	if (offset)
		return string_format("%s+%" PRIu64 "%s", plain ?: name, offset, suffix);
	return string_format("%s%s", plain ?: name, suffix);
}

/* "[MODULE:]SYMBOL[+OFFSET]" or an address. perf's are all at a distance from _text. */
static void kernel_place_name(struct atlas *atlas, char *place, const char *suffix,
			      struct whereabouts *ret)
{
	const char *module = strchr(place, ':') ? strsep(&place, ":") : "";
	const char *name = strsep(&place, "+");
	uint64_t offset = place ? strtoull(place, NULL, 0) : 0;
	uint64_t start = strncmp(name, "0x", 2) ? 0 : strtoull(name, NULL, 16);

	if ((offset || start) && !atlas->kernel.text.size)
		error_free(kernel_symbols_read(&atlas->kernel));
	VECTOR_EACH(symbol, &atlas->kernel.all)
		if (offset && !start && !strcmp(symbol->name, name) &&
		    (!*module || !strcmp(symbol->module, module)))
			start = symbol->address;

	const struct kernel_symbol *function =
		start ? kernel_symbol_at(&atlas->kernel, start + offset) : NULL;
	if (function) {
		module = function->module;
		name = function->name;
		offset += start - function->address;
	}
	ret->point = symbol_point(name, offset, suffix);
	ret->holder = *module ? string_format("%s", module) : NULL;
}

static struct object *atlas_object(struct atlas *atlas, const char *path)
{
	if (atlas->path && !strcmp(atlas->path, path))
		return atlas->object;
	object_cleanup(&atlas->object);
	free(atlas->path);
	atlas->object = NULL;
	atlas->path = string_format("%s", path);
	/* Any other path meant something only to the process that made the probe. */
	if (*path == '/' && strncmp(path, "/proc/", strlen("/proc/")) != 0)
		error_free(binary_open(path, &atlas->object));
	return atlas->object;
}

/* "FUNCTION:N@FILE", where N counts from the function's own line; or NULL. */
static char *line_point(const char *path, const struct source_frame *frame)
{
	AUTO(probe_listings) probe_listings listings = { 0 };

	error_free(probe_lines(frame->function, &(struct probe_search){ path }, &listings));
	VECTOR_EACH(each, &listings) {
		if (!each->base || strcmp(each->path, frame->file) != 0 ||
		    frame->line < each->base || frame->line > each->last)
			continue;
		if (frame->line == each->base)
			return string_format("%s@%s", each->function, each->path);
		return string_format("%s:%u@%s", each->function, frame->line - each->base,
				     each->path);
	}
	return NULL;
}

static char *file_point(struct object *object, const char *path, uint64_t offset,
			const char *suffix)
{
	const struct source_frame *frames;
	uint64_t address;

	if (!object || !object_address(object, offset, &address))
		return NULL;

	const struct symbol *symbol = symbols_find(object_symbols(object), address);
	size_t depth = object_source(object, address, &frames);
	bool is_entry = symbol && symbol->start == address;
	char *point = !is_entry && depth && frames->function && frames->file
			      ? line_point(path, frames)
			      : NULL;
	if (point || !symbol)
		return point;

	const char *file = depth ? frames[depth - 1].file : NULL;
	AUTO_FREE char *tail = string_format("%s%s%s", suffix, file ? "@" : "", file ?: "");
	return symbol_point(symbol->name, address - symbol->start, tail);
}

/* "PATH:OFFSET[(SEMAPHORE)]" */
static void file_place_name(struct atlas *atlas, const char *place, const char *suffix,
			    struct whereabouts *ret)
{
	const char *colon = strrchr(place, ':') ?: strchr(place, '\0');
	uint64_t offset = *colon ? strtoull(colon + 1, NULL, 16) : 0;

	ret->holder = string_format("%.*s", (int)(colon - place), place);
	ret->point = file_point(atlas_object(atlas, ret->holder), ret->holder, offset, suffix)
			     ?: string_format("%#" PRIx64 "%s", offset, suffix);
}

struct whereabouts whereabouts_find(struct atlas *atlas, const struct dynamic_event *event)
{
	AUTO_FREE char *line = string_format("%s", event->definition);
	struct whereabouts found = { 0 };
	char *rest = line, *word;
	const char *suffix = *strsep(&rest, " ") == 'r' ? "%return" : "";
	char *place = strsep(&rest, " ") ?: strchr(line, '\0');

	if (event->in_kernel)
		kernel_place_name(atlas, place, suffix, &found);
	else
		file_place_name(atlas, place, suffix, &found);
	while ((word = strsep(&rest, " ")))
		if (strchr(word, '='))
			*VECTOR_ADD(&found.fields) = string_format("%s", strsep(&word, "="));
	return found;
}
