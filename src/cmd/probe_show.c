/* -l, -L, -V and -F. */
#include <fcntl.h>

#include "base/file.h"
#include "cli/report.h"
#include "cmd/probe.h"
#include "host/system.h"
#include "probe/locate.h"
#include "probe/name_filter.h"
#include "probe/sdt.h"
#include "view/output.h"
#include "view/probe.h"

#define SOURCE_MOST (64 << 20)
/* Reserved names are left out, but not the mangled ones of --no-demangle. */
#define USUAL_FUNCTIONS "!_* | _Z* | _R[A-Z]*"

static struct error *events_show(const struct name_filter *filter, struct buffer *out)
{
	AUTO(dynamic_events) dynamic_events events = { 0 };
	AUTO(atlas) struct atlas atlas = { 0 };

	TRY(dynamic_events_read(&events));
	VECTOR_EACH(event, &events) {
		AUTO_FREE char *whole = string_format("%s:%s", event->group, event->name);
		if (!name_filter_passes(filter, event->name, whole))
			continue;

		AUTO(whereabouts) struct whereabouts whereabouts = whereabouts_find(&atlas, event);
		probe_text_event(out, event, &whereabouts);
	}
	return NULL;
}

static bool source_is_newer(int source, const struct probe_search *search)
{
	const char *binary = search->binary ?: search->vmlinux;
	AUTO_FREE char *path = NULL;
	struct stat edited, built;

	if (binary)
		error_free(binary_locate(binary, &path));
	return path && !stat(path, &built) && !fstat(source, &edited) &&
	       edited.st_mtime > built.st_mtime;
}

static struct error *listing_show(const struct probe_listing *listing,
				  const struct probe_search *search, struct buffer *out)
{
	AUTO(buffer) struct buffer source = { 0 };
	AUTO_CLOSE int fd = -1;
	struct error *error = file_open_regular(AT_FDCWD, listing->path, 0, &fd)
				      ?: file_read_whole(fd, SOURCE_MOST, &source);

	if (error)
		return error_hint(error_prefix(error, "the source %s", listing->path),
				  "only -L needs it: FUNCTION:LINE can be probed without");
	if (!probe_text_listing(out, listing, buffer_bytes(&source)))
		report_note("%s is shorter than the source that was compiled", listing->path);
	else if (source_is_newer(fd, search))
		report_note("%s is newer than the binary, so its lines may have moved",
			    listing->path);
	return NULL;
}

static struct error *lines_show(const struct probe_order *order, struct buffer *out)
{
	AUTO(probe_listings) probe_listings listings = { 0 };

	TRY(probe_lines(order->text, &order->search, &listings));
	VECTOR_EACH(each, &listings)
		TRY(listing_show(each, &order->search, out));
	return NULL;
}

static int variable_compare(const void *a, const void *b)
{
	const struct probe_variable *first = a, *second = b;

	return strcmp(first->type, second->type) ?: strcmp(first->name, second->name);
}

/* perf lists only what can be read. -v adds the rest, with the reasons. */
static void variables_sift(struct probe_scope *scope, const struct name_filter *filter,
			   bool verbose)
{
	size_t kept = 0;

	VECTOR_EACH(variable, &scope->variables) {
		if ((verbose || !variable->fault) &&
		    name_filter_passes(filter, variable->name, NULL)) {
			scope->variables.items[kept++] = *variable;
		} else {
			free(variable->type);
			free(variable->name);
			error_free(variable->fault);
		}
	}
	scope->variables.count = kept;
	VECTOR_SORT(&scope->variables, variable_compare);
}

static struct error *variables_show(const struct probe_settings *settings,
				    const struct probe_order *order,
				    const struct name_filter *filter, struct buffer *out)
{
	const struct probe_search *search = &order->search;
	AUTO(probe_scopes) probe_scopes scopes = { 0 };

	if (settings->externs && !search->binary && !search->vmlinux &&
	    !strpbrk(search->module ?: "", "/."))
		return error_hint(error_new("the kernel's own BTF does not list its globals"),
				  "give a vmlinux that has DWARF with -k");
	TRY(probe_variables(order->text, search, settings->externs, &scopes));
	VECTOR_EACH(scope, &scopes)
		variables_sift(scope, filter, settings->verbose);
	probe_text_scopes(out, order->text, &scopes);
	return NULL;
}

static struct error *functions_show(const struct probe_settings *settings,
				    const struct name_filter *filter, struct buffer *out)
{
	const struct probe_search *search = &settings->search;
	AUTO(probe_names) probe_names names = { 0 };

	if (search->binary && settings->filter && strchr(settings->filter, '%'))
		TRY(sdt_names(search->binary, &names));
	else
		TRY(probe_functions(search, settings->demangle, &names));
	VECTOR_EACH(name, &names)
		if (name_filter_passes(filter, *name, NULL))
			probe_text_line(out, *name);
	return NULL;
}

struct error *probe_show(const struct probe_settings *settings)
{
	AUTO(name_filter) struct name_filter *filter = NULL;
	AUTO(buffer) struct buffer text = { 0 };
	AUTO(output) struct output output = { 0 };
	bool lists_functions = settings->mode == PROBE_MODE_FUNCTIONS;

	TRY(system_allow_files(0));
	TRY(name_filter_parse(settings->filter
				      ?: lists_functions ? USUAL_FUNCTIONS
							 : "*",
			      &filter));
	if (lists_functions)
		TRY(functions_show(settings, filter, &text));
	if (settings->mode == PROBE_MODE_LIST)
		TRY(events_show(filter, &text));
	VECTOR_EACH(order, &settings->orders)
		TRY(settings->mode == PROBE_MODE_LINES
			    ? lines_show(order, &text)
			    : variables_show(settings, order, filter, &text));
	if (!text.size)
		return NULL;
	output_open_paged(&output);
	buffer_add(&output.buffer, text.data, text.size);
	return output_close(&output);
}
