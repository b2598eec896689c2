#include "probe/site.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>

#include "base/buffer.h"

enum { /* the kernel's limits, less room for a suffix */
	EVENT_NAME_ROOM = 50,
	FIELD_NAME_ROOM = 28,
};

struct probe_site *probe_site_add(probe_sites *sites)
{
	struct probe_site *site = VECTOR_ADD(sites);

	*site = (struct probe_site){ 0 };
	return site;
}

/* Each run of what the kernel allows in no name becomes one '_', or at either end nothing. */
static char *identifier_from(const char *text, size_t length, size_t room)
{
	AUTO(buffer) struct buffer name = { 0 };
	bool in_gap = false;

	for (const char *at = text; at < text + length && name.size < room; at++) {
		bool is_allowed = isalnum((unsigned char)*at) || *at == '_';
		if (is_allowed && (name.size ? in_gap : isdigit((unsigned char)*at)))
			buffer_add_char(&name, '_');
		if (is_allowed)
			buffer_add_char(&name, *at);
		in_gap = !is_allowed;
	}
	return name.size ? string_format("%.*s", (int)name.size, name.data) : string_format("_");
}

static bool field_is_taken(const struct probe_site *site, const char *field)
{
	static const char *const reserved[] = { "common_type",		"common_flags",
						"common_preempt_count", "common_pid",
						"common_tgid",		"__probe_ip",
						"__probe_ret_ip",	"__probe_func" };

	for (size_t i = 0; i < COUNT_OF(reserved); i++)
		if (!strcmp(field, reserved[i]))
			return true;
	VECTOR_EACH(argument, &site->arguments)
		if (!strcmp(field, argument->field))
			return true;
	return false;
}

static char *field_from(const char *text)
{
	const char *last = text + strlen(text);

	while (last > text && !strchr(".>:", last[-1]))
		last--;
	return identifier_from(last, strcspn(last, "["), FIELD_NAME_ROOM);
}

struct probe_argument *probe_argument_add(struct probe_site *site, const char *text,
					  const char *field)
{
	AUTO_FREE char *base = field ? string_format("%s", field) : field_from(text);
	char *name = string_format("%s", base);

	for (unsigned i = 1; field_is_taken(site, name); i++) {
		free(name);
		name = string_format("%.*s_%u", FIELD_NAME_ROOM, base, i);
	}

	struct probe_argument *argument = VECTOR_ADD(&site->arguments);
	*argument = (struct probe_argument){ string_format("%s", text), name };
	return argument;
}

struct error *probe_mistake(struct error *error)
{
	error->cause = ENOENT;
	return error;
}

void probe_fields_name_by_type(struct probe_spec *spec)
{
	VECTOR_EACH(request, &spec->requests) {
		if (request->kind != PROBE_REQUEST_VARIABLE || request->field || !request->type ||
		    request->steps.count)
			continue;

		AUTO_FREE char *text = string_format("%s:%s", request->root, request->type);
		request->field = identifier_from(text, strlen(text), LONGEST_FIELD_NAME - 1);
	}
}

enum probe_style probe_type_style(const char *type)
{
	if (strstr(type, "str"))
		return PROBE_STRING;
	if (!strcmp(type, "symbol"))
		return PROBE_POINTER;
	return *type == 's' ? PROBE_SIGNED : *type == 'x' ? PROBE_HEX : PROBE_UNSIGNED;
}

bool probe_type_is_sequence(const char *type)
{
	return type && (strstr(type, "string") || strchr(type, '['));
}

struct probe_argument *probe_argument_add_request(struct probe_site *site,
						  const struct probe_request *request)
{
	AUTO_FREE char *numbered = string_format("arg%zu", site->arguments.count + 1);
	bool is_nameless = request->kind == PROBE_REQUEST_RAW ||
			   (request->kind == PROBE_REQUEST_RETVAL && !request->steps.count);

	return probe_argument_add(site, request->text,
				  request->field
					  ?: is_nameless ? numbered
							 : NULL);
}

struct probe_argument *probe_result_add(struct probe_site *site)
{
	site->result = (struct probe_argument){ string_format("$retval"), string_format("ret"),
						.style = PROBE_HEX };
	return &site->result;
}

void probe_argument_add_raw(struct probe_site *site, const struct probe_request *request)
{
	struct probe_argument *argument = probe_argument_add_request(site, request);
	const char *type = request->type, *root = request->root;

	argument->style = probe_type_style(type ?: strcmp(root, "$comm") ? "x" : "string");
	if (!type)
		argument->fetch = string_format("%s", root);
	else if (argument->style == PROBE_STRING && strcmp(type, "symstr") != 0 &&
		 (*root == '%' || request->kind == PROBE_REQUEST_RETVAL))
		argument->fetch = string_format("+0(%s):%s", root, type); /* it must be in memory */
	else
		argument->fetch = string_format("%s:%s%s", root, type, type[1] ? "" : "64");
}

static bool sites_have_same_fields(const struct probe_site *a, const struct probe_site *b)
{
	if (a->arguments.count != b->arguments.count)
		return false;
	for (size_t i = 0; i < a->arguments.count; i++) {
		const struct probe_argument *x = &a->arguments.items[i],
					    *y = &b->arguments.items[i];
		if (strcmp(x->field, y->field) != 0 || !x->fetch != !y->fetch ||
		    (x->fetch &&
		     strcmp(strrchr(x->fetch, ':') ?: "", strrchr(y->fetch, ':') ?: "") != 0))
			return false;
	}
	return true;
}

static char *group_choose(const struct probe_site *site)
{
	if (!site->path)
		return string_format("probe");

	const char *file = strrchr(site->path, '/') + 1;
	size_t length = 0;
	while (isalnum((unsigned char)file[length]) || file[length] == '_')
		length++;
	return string_format("probe_%.*s", (int)MIN(length, EVENT_NAME_ROOM), file);
}

static char *name_choose(const struct probe_site *site, const struct probe_spec *spec)
{
	if (spec->name || site->name)
		return string_format("%s%s", spec->name ?: site->name,
				     site->is_return && strlen(spec->name ?: site->name) <=
								EVENT_NAME_ROOM
					     ? "__return"
					     : "");

	AUTO_FREE char *base =
		identifier_from(site->function, strlen(site->function), EVENT_NAME_ROOM);
	if (spec->function && spec->line)
		return string_format("%s_L%u", base, spec->line);
	return string_format("%s%s", base, site->is_return ? "__return" : "");
}

/* The kernel lets sites share an event only if they have the same fields. */
static bool site_may_be_named(const probe_sites *sites, const struct probe_site *site,
			      const char *name)
{
	for (const struct probe_site *other = sites->items; other < site; other++)
		if (!strcmp(other->name, name) && !strcmp(other->group, site->group))
			return other->is_return == site->is_return &&
			       sites_have_same_fields(other, site);
	return true;
}

void probe_sites_name(probe_sites *sites, size_t first, const struct probe_spec *spec)
{
	for (size_t i = first; i < sites->count; i++) {
		struct probe_site *site = &sites->items[i];
		AUTO_FREE char *base = name_choose(site, spec);

		if (spec->group || !site->group) {
			free(site->group);
			site->group =
				spec->group ? string_format("%s", spec->group) : group_choose(site);
		}
		free(site->name);
		site->name = string_format("%s", base);
		for (unsigned n = 1; !site_may_be_named(sites, site, site->name); n++) {
			free(site->name);
			site->name = string_format("%.58s_%u", base, n);
		}
	}
}

static char *definition(const struct probe_site *site, bool is_return, const char *group,
			const char *name, const struct probe_argument *arguments, size_t count)
{
	struct buffer line = { 0 };

	buffer_printf(&line, "%c:%s/%s ", is_return ? 'r' : 'p', group, name);
	if (site->path)
		buffer_printf(&line, "%s:0x%" PRIx64, site->path, site->offset);
	else
		buffer_printf(&line, "%s+%" PRIu64, site->symbol, site->offset);
	if (site->semaphore)
		buffer_printf(&line, "(0x%" PRIx64 ")", site->semaphore);
	for (size_t i = 0; i < count; i++)
		if (arguments[i].fetch)
			buffer_printf(&line, " %s=%s", arguments[i].field, arguments[i].fetch);
	buffer_add_char(&line, '\0');
	return line.data;
}

char *probe_definition(const struct probe_site *site, const char *group, const char *name)
{
	return definition(site, site->is_return, group, name, site->arguments.items,
			  site->arguments.count);
}

char *probe_return_definition(const struct probe_site *site, const char *group, const char *name)
{
	return definition(site, true, group, name, &site->result, 1);
}

static void probe_argument_cleanup(struct probe_argument *argument)
{
	VECTOR_EACH(constant, &argument->constants)
		free(constant->name);
	free(argument->constants.items);
	free(argument->text);
	free(argument->field);
	free(argument->fetch);
	error_free(argument->fault);
}

void probe_sites_cleanup(probe_sites *sites)
{
	VECTOR_EACH(site, sites) {
		VECTOR_EACH(argument, &site->arguments)
			probe_argument_cleanup(argument);
		probe_argument_cleanup(&site->result);
		free(site->arguments.items);
		free(site->group);
		free(site->name);
		free(site->function);
		free(site->path);
		free(site->symbol);
		error_free(site->no_return);
		error_free(site->note);
	}
	free(sites->items);
	*sites = (probe_sites){ 0 };
}
