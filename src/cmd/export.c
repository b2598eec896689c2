#include "view/export.h"

#include <strings.h>

#include "base/suggest.h"
#include "cli/documents.h"
#include "cli/options.h"
#include "cmd/commands.h"
#include "cmd/reading.h"
#include "view/page.h"
#include "view/replacement.h"

struct format {
	const char *name;
	export_writer *write;
	const char *endings[2]; /* of a file's name */
	bool is_binary, has_lines, has_tracks, is_summed;
};

static struct error *export_html(struct output *output, const struct export_input *export)
{
	return page_write(output, &(struct page){ export->title, export->timeline, NULL,
						  export->notes, export->code });
}

/* clang-format off */
static const struct format formats[] = {
	{ "html",       export_html,       { ".html", ".htm" } },
	{ "folded",     export_folded,     { ".folded", ".collapsed" }, .is_summed = true },
	{ "svg",        export_svg,        { ".svg" } },
	{ "pprof",      export_pprof,      { ".pprof", ".pb.gz" }, .is_binary = true, .has_lines = true },
	{ "speedscope", export_speedscope, { ".speedscope.json" } },
	{ "firefox",    export_firefox,    { ".firefox.json" } },
	{ "timeline",   export_timeline,   { ".timeline.json", ".trace.json" }, .has_tracks = true },
};
/* clang-format on */

#define FORMAT_NAMES "html folded svg pprof speedscope firefox timeline"

struct export_settings {
	struct reading_settings reading;
	const struct format *format;
	const char *output;
};

static struct error *set_format(void *place, const char *text)
{
	struct suggestion suggestion = { .typed = text };

	for (const struct format *format = formats; format < formats + COUNT_OF(formats);
	     format++) {
		*(const struct format **)place = format;
		if (!strcasecmp(text, format->name))
			return NULL;
		suggestion_consider(&suggestion, format->name);
	}

	struct error *error = error_new("there is no format '%s'", text);
	return suggestion.best ? error_hint(error, "did you mean '%s'?", suggestion.best)
			       : error_hint(error, "the formats are: " FORMAT_NAMES);
}

#define OWN(member) offsetof(struct export_settings, member)
#define AT(member) OWN(reading.member)

/* clang-format off */
static const struct option export_options[] = {
	{ .help = "Output" },
	{ 0, "format", "FORMAT", "One of: " FORMAT_NAMES ". By default, what the output's name ends in.",
	  OWN(format), set_format, .completion = COMPLETE_CHOICES, .choices = FORMAT_NAMES },
	{ 'o', "output", "FILE", "Write there, and not to standard output.",
	  OWN(output), option_set_text, .completion = COMPLETE_FILE },
	{ 0, "inline", NULL,
	  "Show inlined functions as frames, or not. Stacks that were unwound have them by default.",
	  AT(inlines), .is_choice = true, .on_by_default = true },
	{ 0, "annotate", NULL, "In html, show the source and instructions of the hottest functions.",
	  AT(annotates) },
	REPLAY_OPTIONS,
	{ 'e', "event", "NAME", "The samples of this event, and not of the first.",
	  OWN(reading), reading_set_event },
	WEIGHING_OPTIONS,
	ITRACE_OPTION,
	STITCH_OPTION,
};
/* clang-format on */

static const struct manual_section export_manual[] = {
	{ "DESCRIPTION",
	  "Writes the samples of one event in the format of another program. A sample weighs its "
	  "period, which for a clock is in nanoseconds. If the recording has the time that threads "
	  "waited, that is included. A stack that does not reach its root has a frame named [cut] "
	  "there. A recording is never overwritten." },
	{ "EXAMPLES", " sonde export -o flame.svg\n"
		      " sonde export --format folded | grep parse_line\n"
		      " sonde export --format pprof --comms server -o server.pb.gz\n"
		      " sonde export --format timeline -i trace.data -o trace.json" },
	{ "EXIT STATUS",
	  "0; 129 for a mistake in the options; 1 if the recording cannot be read, or "
	  "is damaged. What can be recovered is written first." },
	{ 0 },
};

static void export_settings_cleanup(struct export_settings *settings)
{
	replay_settings_cleanup(&settings->reading.replay);
}

static bool text_ends_with(const char *text, const char *ending)
{
	size_t length = strlen(text);

	return ending && length >= strlen(ending) &&
	       !strcasecmp(text + length - strlen(ending), ending);
}

static const struct format *format_infer(const char *path)
{
	for (const struct format *format = formats; format < formats + COUNT_OF(formats); format++)
		for (size_t i = 0; i < COUNT_OF(format->endings); i++)
			if (text_ends_with(path, format->endings[i]))
				return format;
	return NULL;
}

static struct error *export_settle(struct export_settings *settings)
{
	if (settings->output && !strcmp(settings->output, "-"))
		settings->output = NULL;
	if (settings->output)
		TRY(reader_protect(settings->output));
	if (!settings->format && settings->output)
		settings->format = format_infer(settings->output);
	if (!settings->format)
		return error_status(error_hint(settings->output
						       ? error_new("the name %s implies no format",
								   settings->output)
						       : error_new("export needs a format"),
					       "give --format, with one of: " FORMAT_NAMES),
				    STATUS_USAGE);
	if (settings->format->is_binary && !settings->output && isatty(STDOUT_FILENO))
		return error_status(error_hint(error_new("%s is not text", settings->format->name),
					       "give -o FILE"),
				    STATUS_USAGE);
	if (settings->reading.annotates && settings->format->write != export_html)
		return error_status(
			error_new("--annotate is for html, and not for %s", settings->format->name),
			STATUS_USAGE);
	settings->reading.sums = settings->format->is_summed;
	settings->reading.keeps_lines = settings->format->has_lines;
	settings->reading.keeps_calls = settings->reading.keeps_cpus = settings->format->has_tracks;
	settings->reading.keeps_spans = settings->format->has_tracks;
	if (settings->reading.keeps_spans)
		settings->reading.replay.usual_itrace = "be";
	return NULL;
}

/* The output is opened last, so that a failure to read leaves an earlier one alone. */
static struct error *export_write(const struct export_settings *settings)
{
	AUTO(reading) struct reading reading = { 0 };
	AUTO(replacement)
	struct replacement file = { { .fd = STDOUT_FILENO, .name = "standard output" } };

	TRY(reading_make(&reading, &settings->reading));

	AUTO_FREE char *title = reading_title(&reading);
	const struct export_input export = {
		title,
		&reading.timeline,
		buffer_bytes(&reading.notes),
		reading.calls ? replay_calls_slices(reading.calls) : NULL,
		reading.cpus ? sched_tap_slices(reading.cpus) : (struct bytes){ 0 },
		reading.code,
		&reading.nesting
	};
	if (settings->output)
		TRY(replacement_open(&file, settings->output));
	TRY(settings->format->write(&file.output, &export));
	TRY(replacement_close(&file));
	return reading_finish(&reading);
}

static struct error *export_run(const struct command *self, char **argv, int *status)
{
	AUTO(export_settings) struct export_settings settings = { .reading.replay.weighs = true };
	struct parsed parsed;

	TRY(options_parse(self, argv, &settings, &parsed));
	if (parsed.wants_help)
		return help_print(self);
	TRY(replay_refuse_operands(parsed.operands));
	TRY(export_settle(&settings));
	return export_write(&settings);
}

const struct command export_command = {
	.name = "export",
	.summary = "write a recording as a flame graph, or for another viewer",
	.usage = "[--format FORMAT] [-o FILE] [OPTION...]",
	OPTIONS(export_options),
	.manual = export_manual,
	.run = export_run,
};
