#include "cmd/probe.h"

#include "cli/documents.h"
#include "cli/options.h"
#include "cmd/commands.h"

static void probe_settings_cleanup(struct probe_settings *settings)
{
	free(settings->orders.items);
	name_list_cleanup(&settings->removals);
	free(settings->operands);
}

static struct error *mode_choose(struct probe_settings *settings, enum probe_mode mode, char letter)
{
	if (settings->mode && settings->mode != mode)
		return error_new("it cannot be used with -%c", settings->mode_letter);
	settings->mode = mode;
	settings->mode_letter = letter;
	return NULL;
}

static void order_add(struct probe_settings *settings, const char *text)
{
	*VECTOR_ADD(&settings->orders) = (struct probe_order){ text, settings->search };
	settings->target_is_unused = false;
}

static struct error *set_add(void *settings, const char *text)
{
	order_add(settings, text);
	return mode_choose(settings, PROBE_MODE_CHANGE, 'a');
}

static struct error *set_definition(void *settings, const char *text)
{
	order_add(settings, text);
	return mode_choose(settings, PROBE_MODE_DEFINE, 'D');
}

static struct error *set_line(void *settings, const char *text)
{
	order_add(settings, text);
	return mode_choose(settings, PROBE_MODE_LINES, 'L');
}

static struct error *set_vars(void *settings, const char *text)
{
	order_add(settings, text);
	return mode_choose(settings, PROBE_MODE_VARIABLES, 'V');
}

static struct error *set_del(void *place, const char *text)
{
	struct probe_settings *settings = place;

	*VECTOR_ADD(&settings->removals) = string_format("%s", text);
	return mode_choose(settings, PROBE_MODE_CHANGE, 'd');
}

static struct error *set_filter(void *place, const char *text)
{
	struct probe_settings *settings = place;

	if (text && settings->filter)
		return error_hint(error_new("there is a filter already"), "join them with | or &");
	settings->filter = text ?: settings->filter;
	return NULL;
}

static struct error *set_list(void *settings, const char *text)
{
	return mode_choose(settings, PROBE_MODE_LIST, 'l') ?: set_filter(settings, text);
}

static struct error *set_funcs(void *settings, const char *text)
{
	return mode_choose(settings, PROBE_MODE_FUNCTIONS, 'F') ?: set_filter(settings, text);
}

static struct error *target_set(struct probe_settings *settings, const char *binary,
				const char *module)
{
	if (settings->target_is_unused)
		return error_new("no probe follows the -x or -m before it");
	settings->search.binary = binary;
	settings->search.module = module;
	settings->target_is_unused = true;
	return NULL;
}

static struct error *set_exec(void *settings, const char *text)
{
	return target_set(settings, text, NULL);
}

static struct error *set_module(void *settings, const char *text)
{
	return target_set(settings, NULL, text);
}

#define AT(member) offsetof(struct probe_settings, member)
#define WHOLE 0

/* clang-format off */
static const struct option probe_options[] = {
	{ .help = "What to do" },
	{ 'a', "add", "PROBE", "Add a probe. Of several, all are added or none.", WHOLE, set_add },
	{ 'd', "del", "FILTER", "Remove the probes whose NAME or GROUP:NAME matches.", WHOLE, set_del },
	{ 'l', "list", "FILTER", "List the probes that there are.",
	  WHOLE, set_list, .argument = ARGUMENT_OPTIONAL },
	{ 'D', "definition", "PROBE", "Print what would be written to tracefs.", WHOLE, set_definition },
	{ 'F', "funcs", "FILTER", "List the functions that can be probed; '%*' lists SDT markers.",
	  WHOLE, set_funcs, .argument = ARGUMENT_OPTIONAL },
	{ 'L', "line", "LINES", "Show source, and number the lines that can be probed.", WHOLE, set_line },
	{ 'V', "vars", "POINT", "List the variables at a point.", WHOLE, set_vars },

	{ .help = "Where" },
	{ 'x', "exec", "BINARY", "In this program or library, and not in the kernel.",
	  WHOLE, set_exec, .completion = COMPLETE_FILE },
	{ 'm', "module", "MODULE", "In this module of the kernel.", WHOLE, set_module },
	{ 'k', "vmlinux", "FILE", "Take the kernel's lines and locals from this file's DWARF.",
	  AT(search.vmlinux), option_set_text, .completion = COMPLETE_FILE },

	{ .help = "How" },
	{ 'f', "force", NULL, "If a name is taken, add a number to it.", AT(force) },
	{ 'n', "dry-run", NULL, "Say what -a and -d would do, and change nothing.", AT(dry_run) },
	{ 0, "filter", "FILTER", "Choose the names that -F, -V or -l shows.", WHOLE, set_filter },
	{ 0, "externs", NULL, "With -V, list global variables too.", AT(externs) },
	{ 0, "demangle", NULL, "With -F, show C++ and Rust names as the source has them.",
	  AT(demangle), .on_by_default = true },
	{ 'v', "verbose", NULL, "Show what is written to tracefs; with -V, what cannot be read.", AT(verbose), .is_level = true },
	{ 'q', "quiet", NULL, "Print only errors, and what was asked for.", AT(quiet) },

	{ 's', "source", "FOLDER" }, { 0, "bootconfig" }, { 0, "cache" }, { 0, "demangle-kernel" },
	{ 0, "max-probes", "N" }, { 0, "no-inlines" }, { 0, "range" }, { 0, "symfs", "FOLDER" },
	{ 0, "target-ns", "PID" },
};
/* clang-format on */

static const struct manual_section probe_manual[] = {
	{ "DESCRIPTION",
	  "Makes a tracepoint of a function, a line or an SDT marker, in a program or in the "
	  "kernel. It lasts until it is removed, and perf shares it. For a probe that lasts for "
	  "one run, give --probe to trace, record or stat.\n\n"
	  "The operands together are one PROBE. An -x or -m applies to the probes after it; one "
	  "that comes last applies to those that have none." },
	{ "PROBES",
	  " [[GROUP:]NAME=]FUNCTION[@FILE][+OFFSET|:LINE|%return] [ARGUMENT...]\n"
	  " [[GROUP:]NAME=]FILE:LINE [ARGUMENT...]\n"
	  " [[GROUP:]NAME=]%[PROVIDER:]MARKER [ARGUMENT...]\n\n"
	  "An ARGUMENT is [FIELD=]VALUE[:TYPE]. A VALUE is a variable, a member such as r->id, a "
	  "register such as %di, $retval, $params or $vars. One that cannot be read is left out, "
	  "with the reason. A TYPE is string, or one such as u8, s32 or x64.\n\n"
	  "LINES is FUNCTION or FILE, and then perhaps :FIRST, :FIRST-LAST or :FIRST+COUNT. A "
	  "FILTER is made of globs, with !, &, | and brackets." },
	{ "EXAMPLES", " sonde probe -x ./server 'handle r->id who:string'\n"
		      " sonde probe 'vfs_read%return $retval'\n"
		      " sonde probe -d 'probe_server:*'" },
	{ "EXIT STATUS", "0; 129 for a mistake in the options; 1 if anything failed, or if a -d "
			 "matched nothing." },
	{ 0 },
};

/* As perf has it, the operands are the words of one probe, perhaps after a binary's path. */
static struct error *operands_take(struct probe_settings *settings, char **operands)
{
	struct buffer text = { 0 };

	if (settings->mode && settings->mode != PROBE_MODE_CHANGE)
		return error_hint(error_new("'%s' is not an option, and -%c adds no probe",
					    *operands, settings->mode_letter),
				  "quote a value that has blanks in it");
	if (settings->mode)
		return error_hint(
			error_new("'%s' is not an option", *operands),
			"give each probe its own -a or -d, and quote one that has blanks");
	if (**operands == '/' && operands[1] && !settings->target_is_unused &&
	    !access(*operands, F_OK)) {
		TRY((strstr(*operands, ".ko") ? set_module : set_exec)(settings, *operands));
		operands++;
	}
	for (; *operands; operands++)
		buffer_printf(&text, "%s%c", *operands, operands[1] ? ' ' : '\0');
	settings->operands = text.data;
	return set_add(settings, settings->operands);
}

static struct error *settings_settle(struct probe_settings *settings, char **operands)
{
	if (*operands)
		TRY(operands_take(settings, operands));

	enum probe_mode mode = settings->mode;
	bool is_used = !settings->target_is_unused || mode == PROBE_MODE_FUNCTIONS;
	if (!mode)
		return error_hint(error_new("there is nothing to do"),
				  "give a probe to add, or -l to list them; -h has the rest");
	VECTOR_EACH(order, &settings->orders) {
		if (settings->target_is_unused && !order->search.binary && !order->search.module) {
			order->search = settings->search;
			is_used = true;
		}
		order->search.vmlinux = settings->search.vmlinux;
	}
	if (!is_used)
		return error_hint(error_new("no probe follows the last -x or -m"),
				  "-l and -d choose by name, as in 'probe_libc:*'");
	if (settings->filter && mode != PROBE_MODE_LIST && mode != PROBE_MODE_VARIABLES &&
	    mode != PROBE_MODE_FUNCTIONS)
		return error_new("--filter goes with -F, -V or -l");
	if (settings->externs && mode != PROBE_MODE_VARIABLES)
		return error_new("--externs goes with -V");
	if (settings->quiet && settings->verbose)
		return error_new("-q cannot be used with -v");
	return NULL;
}

static struct error *probe_run(const struct command *self, char **argv, int *status)
{
	AUTO(probe_settings) struct probe_settings settings = { .demangle = true };
	struct parsed parsed;

	TRY(options_parse(self, argv, &settings, &parsed));
	if (parsed.wants_help)
		return help_print(self);

	struct error *error = settings_settle(&settings, parsed.operands);
	if (error)
		return error_status(error, STATUS_USAGE);
	if (settings.mode == PROBE_MODE_CHANGE)
		return probe_change(&settings, status);
	return settings.mode == PROBE_MODE_DEFINE ? probe_define(&settings) : probe_show(&settings);
}

const struct command probe_command = {
	.name = "probe",
	.summary = "make tracepoints of functions, lines and SDT markers",
	.usage = "[OPTION...] [PROBE]",
	OPTIONS(probe_options),
	.manual = probe_manual,
	.run = probe_run,
};
