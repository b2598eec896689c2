#include "probe/probe.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "probe/kernel.h"
#include "probe/locate.h"
#include "probe/program.h"
#include "probe/resolve.h"
#include "probe/sdt.h"
#include "probe/site.h"
#include "probe/tracefs.h"

static bool sites_know(const probe_sites *sites, const char *text)
{
	VECTOR_EACH(site, sites)
		VECTOR_EACH(argument, &site->arguments)
			if (!strcmp(argument->text, text) &&
			    (!argument->fault || argument->fault->cause != ENOENT))
				return true;
	return false;
}

/* An argument that means nothing at any site is a mistake, rather than one to leave out. */
static struct error *mistakes_refuse(probe_sites *sites)
{
	VECTOR_EACH(argument, &sites->items->arguments)
		if (!sites_know(sites, argument->text))
			return error_prefix(TAKE(argument->fault), "cannot fetch %s",
					    argument->text);
	return NULL;
}

struct error *probe_resolve(const char *text, const struct probe_search *search, probe_sites *sites)
{
	AUTO(probe_sites) probe_sites found = { 0 };
	AUTO(probe_spec) struct probe_spec spec;
	size_t first = sites->count;

	TRY(probe_spec_parse(text, &spec));
	if (!search->wants_calls && !spec.is_sdt)
		probe_fields_name_by_type(&spec);
	if (spec.is_sdt)
		TRY(sdt_resolve(&spec, search, &found));
	else if (probe_search_has_file(search))
		TRY(probe_file_resolve(&spec, search, &found));
	else
		TRY(kernel_resolve(&spec, search, &found));
	TRY(mistakes_refuse(&found));
	/* A lasting probe would be listed by a descriptor that has long been closed. */
	if (!search->wants_calls && found.items->path && !path_suits_tracefs(found.items->path))
		return error_hint(
			error_new("the kernel cannot probe '%s': its path has a blank or a '#'",
				  found.items->path),
			"probe a hard link with another name, or use --probe for one run");
	VECTOR_EACH(site, &found)
		*VECTOR_ADD(sites) = *site;
	found.count = 0;
	probe_sites_name(sites, first, &spec);
	return NULL;
}

/* Past a "[GROUP:]NAME=", which may come before the binary as well as after it. */
static const char *event_skip(const char *text)
{
	const char *sign = text + strcspn(text, "=/(< \t\n");

	return *sign == '=' && !memmem(text, sign - text, "operator", strlen("operator")) &&
			       !memchr(text, '.', sign - text)
		       ? sign + 1
		       : text;
}

/* Only the file system can tell a blank in a path from one before an argument. */
static const char *spaced_path_end(const char *text)
{
	for (const char *colon = text; (colon = strchr(colon, ':')); colon++) {
		AUTO_FREE char *path = string_format("%.*s", (int)(colon - text), text);
		if (!access(path, F_OK))
			return colon;
	}
	return NULL;
}

/* The colon after a binary, rather than one in a C++ name, a marker or FILE:LINE; or NULL. */
static const char *binary_end(const char *text)
{
	const char *colon = text + strcspn(text, ": \t\n");

	if (isspace((unsigned char)*colon))
		return spaced_path_end(text);
	if (*colon != ':' || colon[1] == ':' || *text == '%')
		return NULL;
	return isdigit((unsigned char)colon[1]) && strncmp(colon + 1, "0x", 2) != 0 ? NULL : colon;
}

const char *probe_after_binary(const char *text)
{
	const char *colon = binary_end(event_skip(text));

	return colon ? colon + 1 : NULL;
}

/* A program comes first, where both have the name. */
static bool name_is_module(const char *name)
{
	AUTO_FREE char *folder = string_format("/sys/module/%s/initstate", name);
	AUTO_FREE char *path = NULL;

	if (strchr(name, '/') || access(folder, F_OK))
		return false;

	AUTO(error) struct error *missing = binary_locate(name, &path);
	return missing;
}

struct error *probe_resolve_call(const char *text, probe_sites *sites)
{
	struct probe_search search = { .wants_calls = true };
	const char *start = event_skip(text), *colon = binary_end(start);

	if (!colon)
		return probe_resolve(text, &search, sites);

	AUTO_FREE char *file = string_format("%.*s", (int)(colon - start), start);
	AUTO_FREE char *rest = string_format("%.*s%s", (int)(start - text), text, colon + 1);
	*(name_is_module(file) ? &search.module : &search.binary) = file;
	return probe_resolve(rest, &search, sites);
}
