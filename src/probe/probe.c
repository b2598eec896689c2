#include "probe/probe.h"

#include <string.h>

#include "probe/resolve.h"
#include "probe/site.h"

struct error *probe_resolve(const char *text, const struct probe_search *search, probe_sites *sites)
{
	AUTO(probe_sites) probe_sites found = { 0 };
	AUTO(probe_spec) struct probe_spec spec;
	size_t first = sites->count;

	TRY(probe_spec_parse(text, &spec));
	if (!search->binary)
		return error_new("probes in the kernel are not built yet");
	TRY(probe_file_resolve(&spec, search, &found));
	VECTOR_EACH(site, &found)
		*VECTOR_ADD(sites) = *site;
	found.count = 0;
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
