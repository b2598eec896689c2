#include "probe/call_events.h"

#include "base/buffer.h"
#include "probe/tracefs.h"

#ifdef __aarch64__
#define RETURN_ADDRESS "%x30"
#else
#define RETURN_ADDRESS "$stack0"
#endif

/* How many calls of a kernel function may be open at once. By default it is two for each CPU. */
#define KERNEL_CALLS_MOST "2048"

/*
 * A string is fetched as "+0(ADDRESS):string", and is empty both for NULL and for a bad address. So
 * the address is fetched too.
 */
static void address_fetch_add(struct buffer *line, const char *definition,
			      const struct probe_argument *argument, size_t index)
{
	if (!argument->fetch || argument->style != PROBE_STRING)
		return;

	AUTO_FREE char *key = string_format(" %s=", argument->field);
	const char *fetch = strstr(definition, key) + strlen(key);
	const char *end = memrchr(fetch, ')', strcspn(fetch, " "));
	if (!end || (strncmp(fetch, "+0(", 3) != 0 && strncmp(fetch, "+u0(", 4) != 0))
		return;

	const char *start = strchr(fetch, '(') + 1;
	buffer_printf(line, " " FIELD_ADDRESS "=%.*s:x64", index, (int)(end - start), start);
}

/* With the fields of our own. It frees `definition`. */
static struct error *definition_add(const struct call_events *events, bool is_exit,
				    char *definition)
{
	const struct probe_site *site = events->site;
	const struct probe_argument *arguments = is_exit ? &site->result : site->arguments.items;
	AUTO(buffer) struct buffer line = { 0 };

	buffer_printf(&line, "%c%s%s", *definition, is_exit && !site->path ? KERNEL_CALLS_MOST : "",
		      strchr(definition, ':'));
	for (size_t i = 0; i < (is_exit ? 1 : site->arguments.count); i++)
		address_fetch_add(&line, definition, &arguments[i], i);
	free(definition);
	if (events->pairs)
		buffer_add_string(&line, " " FIELD_SP "=$stack:x64");
	if (events->pairs && !is_exit && site->path)
		buffer_add_string(&line, " " FIELD_CALLER "=" RETURN_ADDRESS ":x64");
	buffer_add_char(&line, '\0');
	return dynamic_event_add(line.data, !site->path);
}

struct error *call_events_define(const struct call_events *events, bool is_exit, const char *group,
				 const char *name)
{
	const struct probe_site *site = events->site;

	if (!is_exit)
		return definition_add(events, false, probe_definition(site, group, name));
	if (!events->exits->may_unwind)
		return definition_add(events, true, probe_return_definition(site, group, name));
	VECTOR_EACH(offset, &events->exits->offsets)
		TRY(definition_add(events, true,
				   probe_exit_definition(site, *offset, group, name)));
	return NULL;
}
