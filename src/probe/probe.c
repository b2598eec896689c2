#include "probe/probe.h"

#include <fcntl.h>

#include "base/file.h"
#include "binary/object.h"
#include "probe/locate.h"
#include "probe/site.h"

static struct error *user_resolve(const struct probe_spec *spec, const struct probe_search *search,
				  probe_sites *sites)
{
	AUTO_FREE char *path = NULL;
	AUTO(object) struct object *object = NULL;
	uint64_t offset;
	int fd;

	TRY(binary_locate(search->binary, &path));
	TRY(file_open_regular(AT_FDCWD, path, 0, &fd));
	TRY(object_open(fd, path, "", &object));

	const struct symbol *symbol = symbols_named(object_symbols(object), spec->function ?: "");
	if (!symbol || !object_offset(object, symbol->start + spec->offset, &offset))
		return error_new("%s has no function '%s'", path, spec->function ?: "");

	struct probe_site *site = probe_site_add(sites);
	site->function = string_format("%s", spec->function);
	site->path = TAKE(path);
	site->offset = offset;
	site->is_return = spec->is_return;
	site->is_entry = !spec->offset;
	VECTOR_EACH(request, &spec->requests)
		if (request->kind == PROBE_REQUEST_RAW || request->kind == PROBE_REQUEST_RETVAL)
			probe_argument_add_raw(site, request);
	if (search->wants_calls)
		site->result =
			(struct probe_argument){ string_format("$retval"), string_format("ret"),
						 string_format("$retval:x64"), .style = PROBE_HEX };
	return NULL;
}

struct error *probe_resolve(const char *text, const struct probe_search *search, probe_sites *sites)
{
	AUTO(probe_spec) struct probe_spec spec;
	size_t first = sites->count;

	TRY(probe_spec_parse(text, &spec));
	if (!search->binary)
		return error_new("probes in the kernel are not built yet");
	TRY(user_resolve(&spec, search, sites));
	probe_sites_name(sites, first, &spec);
	return NULL;
}

struct error *probe_resolve_call(const char *text, probe_sites *sites)
{
	/* "[[GROUP:]NAME=]" may come before the binary, too. */
	size_t word = strcspn(text, " \t\n(<"), sign = strcspn(text, "=/");
	bool is_named = sign < word && text[sign] == '=' && !memmem(text, sign, "operator", 8);
	const char *start = is_named ? text + sign + 1 : text;
	const char *colon = start + strcspn(start, ": \t\n");

	if (*colon != ':' || colon[1] == ':' ||
	    (colon[1] >= '0' && colon[1] <= '9' && colon[2] != 'x'))
		return probe_resolve(text, &(struct probe_search){ .wants_calls = true }, sites);

	AUTO_FREE char *binary = string_format("%.*s", (int)(colon - start), start);
	AUTO_FREE char *rest = string_format("%.*s%s", (int)(start - text), text, colon + 1);
	return probe_resolve(rest, &(struct probe_search){ binary, .wants_calls = true }, sites);
}
