#include "view/probe.h"

#include <inttypes.h>

#include "base/escape.h"
#include "view/text.h"

enum {
	EVENT_WIDTH = 20,
	NUMBER_WIDTH = 7,
};

static void text_add(struct buffer *out, const char *before, const char *text)
{
	buffer_add_string(out, before);
	escape_message(out, bytes_of(text));
}

void probe_text_line(struct buffer *out, const char *text)
{
	text_add(out, "", text);
	buffer_add_char(out, '\n');
}

static void event_name_add(struct buffer *out, const char *group, const char *name)
{
	size_t length = strlen(group) + 1 + strlen(name);

	text_add(out, "  ", group);
	text_add(out, ":", name);
	buffer_add_spaces(out, EVENT_WIDTH - MIN(length, EVENT_WIDTH));
}

void probe_text_event(struct buffer *out, const struct dynamic_event *event,
		      const struct whereabouts *whereabouts)
{
	event_name_add(out, event->group, event->name);
	text_add(out, " (on ", whereabouts->point);
	if (whereabouts->holder)
		text_add(out, " in ", whereabouts->holder);
	VECTOR_EACH(field, &whereabouts->fields)
		text_add(out, field == whereabouts->fields.items ? " with " : " ", *field);
	buffer_add_string(out, ")\n");
}

static void point_add(struct buffer *out, const struct probe_site *site,
		      const struct probe_spec *spec)
{
	text_add(out, " (on ", spec->function ? site->function : "");
	if (spec->function && spec->line)
		buffer_printf(out, ":%u", spec->line);
	if (spec->offset)
		buffer_printf(out, "+%" PRIu64, spec->offset);
	if (site->is_return)
		buffer_add_string(out, "%return");
	if (spec->file && !spec->is_sdt)
		text_add(out, "@", spec->file);
	if (!spec->function)
		buffer_printf(out, ":%u", spec->line);
}

void probe_text_site(struct buffer *out, const struct probe_site *site,
		     const struct probe_spec *spec)
{
	const char *colon = site->path ? NULL : strchr(site->symbol, ':');
	const char *gap = " with ";

	event_name_add(out, site->group, site->name);
	point_add(out, site, spec);
	if (site->path)
		text_add(out, " in ", site->path);
	if (colon) {
		buffer_add_string(out, " in ");
		escape_message(
			out, (struct bytes){ (const uint8_t *)site->symbol, colon - site->symbol });
	}
	VECTOR_EACH(argument, &site->arguments) {
		if (!argument->fetch)
			continue;
		text_add(out, gap, argument->field);
		if (strcmp(argument->field, argument->text) != 0)
			text_add(out, "=", argument->text);
		gap = " ";
	}
	buffer_add_string(out, ")\n");
}

static void source_line_add(struct buffer *out, struct bytes line)
{
	if (line.size && line.data[line.size - 1] == '\r')
		line.size--;
	text_add_source(out, line);
	buffer_add_char(out, '\n');
}

bool probe_text_listing(struct buffer *out, const struct probe_listing *listing,
			struct bytes source)
{
	size_t shown = 0; /* of the lines that can be probed */

	text_add(out, "<", listing->function ?: "");
	text_add(out, listing->function ? "@" : "", listing->path);
	buffer_printf(out, ":%u>\n", listing->first - listing->base);
	for (unsigned number = 1; source.size && number <= listing->last; number++) {
		struct bytes line = text_split(&source, '\n');

		if (number < listing->first)
			continue;
		if (shown < listing->lines.count && listing->lines.items[shown] == number) {
			buffer_printf(out, "%*u  ", NUMBER_WIDTH, number - listing->base);
			shown++;
		} else {
			buffer_add_spaces(out, NUMBER_WIDTH + 2);
		}
		source_line_add(out, line);
	}
	return shown == listing->lines.count;
}

void probe_text_scopes(struct buffer *out, const char *point, const probe_scopes *scopes)
{
	text_add(out, "Available variables at ", point);
	buffer_add_char(out, '\n');
	VECTOR_EACH(scope, scopes) {
		text_add(out, "\t@<", scope->function);
		buffer_printf(out, "+%" PRIu64 ">\n", scope->offset);
		VECTOR_EACH(variable, &scope->variables) {
			text_add(out, "\t\t", variable->type);
			text_add(out, "\t", variable->name);
			if (variable->fault) {
				text_add(out, "\t(", variable->fault->message);
				buffer_add_char(out, ')');
			}
			buffer_add_char(out, '\n');
		}
		if (!scope->variables.count)
			buffer_add_string(out, "\t\t(No matched variables)\n");
	}
}
