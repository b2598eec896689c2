#include "base/escape.h"
#include "cli/documents.h"
#include "cli/options.h"
#include "cmd/commands.h"
#include "cmd/replay.h"
#include "view/facts_text.h"
#include "view/output.h"

struct evlist_settings {
	const char *input;
	bool force, verbose, frequency, groups, fields;
};

#define AT(member) offsetof(struct evlist_settings, member)

/* clang-format off */
static const struct option evlist_options[] = {
	{ 'i', "input", "FILE", "The recording (perf.data), or - for standard input.",
	  AT(input), option_set_text, .completion = COMPLETE_FILE },
	{ 'f', "force", NULL, "Read it whoever owns it.", AT(force) },
	{ 'v', "verbose", NULL, "Show all that was asked of the kernel.", AT(verbose) },
	{ 'F', "freq", NULL, "Show the frequency or the period of the samples.", AT(frequency) },
	{ 'g', "group", NULL, "Show each group on one line.", AT(groups) },
	{ 0, "trace-fields", NULL, "Show the fields of tracepoints.", AT(fields) },
};
/* clang-format on */

static const struct manual_section evlist_manual[] = {
	{ "DESCRIPTION", "Prints the events of a recording, one a line. It reads no samples." },
	{ "EXIT STATUS", "0; 129 for a mistake in the options; 1 if the recording cannot be read, "
			 "is cut short or was never finished." },
	{ 0 },
};

static void fields_add(struct buffer *out, const struct perf_event_attr *attr,
		       struct tracepoints *tracepoints)
{
	struct tracepoint_field field;
	size_t count = 0;

	if (attr->type != PERF_TYPE_TRACEPOINT) {
		buffer_add_string(out, "(not a tracepoint)");
		return;
	}
	while (tracepoints && tracepoint_field(tracepoints, attr->config, count, &field)) {
		buffer_add_string(out, count++ ? "," : "trace_fields: ");
		escape_message(out, bytes_of(field.name));
	}
	if (!count)
		buffer_add_string(out, "(no trace field)");
}

static void event_add(struct buffer *out, const struct evlist_settings *settings,
		      const struct perf_event *event, struct tracepoints *tracepoints)
{
	escape_message(out, bytes_of(event->name));
	if (settings->verbose) {
		buffer_add_string(out, ": ");
		attr_text(out, &event->attr, ": ");
	} else if (settings->frequency) {
		buffer_printf(out, ": sample_%s=%llu", event->attr.freq ? "freq" : "period",
			      event->attr.sample_period);
	}
	if (settings->fields) {
		buffer_add_string(out, settings->verbose || settings->frequency ? ", " : ": ");
		fields_add(out, &event->attr, tracepoints);
	}
}

static struct error *events_print(const struct evlist_settings *settings, struct reader *reader)
{
	const struct perf_events *events = reader_source(reader)->events;
	struct bytes formats = buffer_bytes(&reader_facts(reader)->tracing_data);
	AUTO(tracepoints) struct tracepoints *tracepoints = NULL;
	AUTO(output) struct output output = { 0 };
	bool has_tracepoints = false;

	if (settings->fields && formats.size)
		TRY(tracepoints_read(formats, &tracepoints));
	output_open_paged(&output);
	VECTOR_EACH(event, events) {
		has_tracepoints |= (*event)->attr.type == PERF_TYPE_TRACEPOINT;
		if (!settings->groups)
			event_add(&output.buffer, settings, *event, tracepoints);
		else if ((*event)->leader == (*event)->index)
			group_text(&output.buffer, events, *event);
		else
			continue;
		buffer_add_char(&output.buffer, '\n');
	}
	if (has_tracepoints && !settings->fields)
		buffer_add_string(&output.buffer,
				  "# Tip: use 'sonde evlist --trace-fields' to show "
				  "fields for tracepoint events\n");
	return output_close(&output);
}

static struct error *evlist_run(const struct command *self, char **argv, int *status)
{
	struct evlist_settings settings = { 0 };
	AUTO(reader) struct reader *reader = NULL;
	struct parsed parsed;

	TRY(options_parse(self, argv, &settings, &parsed));
	if (parsed.wants_help)
		return help_print(self);
	TRY(replay_refuse_operands(parsed.operands));
	if (settings.groups && (settings.verbose || settings.frequency || settings.fields))
		return error_status(error_new("--group shows only names, so it cannot go with "
					      "--verbose, --freq or --trace-fields"),
				    STATUS_USAGE);
	TRY(reader_open(settings.input ?: replay_default_input(), settings.force, &reader));
	TRY(events_print(&settings, reader));
	return reader_check(reader);
}

const struct command evlist_command = {
	.name = "evlist",
	.summary = "list the events of a recording",
	.usage = "[OPTION...]",
	OPTIONS(evlist_options),
	.manual = evlist_manual,
	.run = evlist_run,
};
