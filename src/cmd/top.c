#include "cmd/top.h"

#include "base/parse.h"
#include "cli/documents.h"
#include "cli/options.h"
#include "cmd/commands.h"
#include "cmd/observe.h"
#include "cmd/record_values.h"
#include "view/terminal.h"

#define USUAL_KEYS "dso,symbol"

static struct error *set_delay(void *place, const char *text)
{
	AUTO_FREE char *timed =
		string_format("%s%s", text, text[strspn(text, "0123456789.")] ? "" : "s");
	uint64_t *delay = place;

	TRY(parse_duration(timed, delay));
	if (*delay < 10 * MILLISECOND || *delay > 3600 * (1000 * MILLISECOND))
		return error_new("'%s' is not between 0.01 and 3600 seconds", text);
	return NULL;
}

#define AT(member) offsetof(struct top_settings, member)

/* clang-format off */
static const struct option top_options[] = {
	{ .help = "Events" },
	{ 'e', "event", "EVENTS", "What to sample. The default is cycles, or cpu-clock where there is no PMU.",
	  AT(record), record_set_events },
	{ 'F', "freq", "HZ", "Take this many samples a second (4000), or max.",
	  AT(record.sampler.sampling.frequency), record_set_frequency },
	{ 'c', "count", "N", "Take a sample every N events.",
	  AT(record.sampler.sampling.period), record_set_period },
	{ 'g', "stacks", NULL, "Take whole stacks, and show call graphs. It needs no frame pointers.",
	  AT(record.whole_stacks), .ours = true },
	{ 0, "call-graph", "MODE", "Take stacks as perf does: fp[,FRAMES], dwarf[,BYTES] or lbr.",
	  AT(record.sampler.sampling), record_set_call_graph,
	  .completion = COMPLETE_CHOICES, .choices = "fp dwarf lbr" },
	{ 'm', "mmap-pages", "SIZE", "The size of each CPU's ring. Give pages, or end with B, K, M or G.",
	  AT(record.sampler.ring_size), option_set_ring_size },

	{ .help = "Targets" },
	{ 'a', "all-cpus", NULL, "Sample the whole system. This is the default.", AT(record.target.everyone) },
	{ 'C', "cpu", "CPUS", "Sample what runs on these CPUs, such as 0,2-3.",
	  AT(record.target.cpus), option_set_cpus },
	{ 'p', "pid", "PIDS", "Sample these processes, and what they start.",
	  AT(record.target.pids), option_set_ids, .completion = COMPLETE_PID },
	{ 't', "tid", "TIDS", "Sample these threads alone.",
	  AT(record.target.tids), option_set_ids, .completion = COMPLETE_PID },
	{ 'u', "uid", "USER", "Sample a user's running processes, and what they start.",
	  AT(record.target), option_set_user, .completion = COMPLETE_USER },
	{ 'i', "no-inherit", NULL, "Leave out the threads and processes that the target starts.",
	  AT(record.no_inherit), .is_choice = true },

	{ .help = "Rows" },
	{ 's', "sort", "KEYS",
	  "Make a row for each value of these (dso,sym), or with + add them: comm, pid, tid, tgid, "
	  "dso, sym, cpu, srcline, srcfile, time, trace, and a tracepoint's fields.",
	  AT(layout.sort), option_set_text },
	{ 0, "per-thread", NULL, "Show each thread apart.", AT(per_thread), .ours = true },
	{ 'K', "hide_kernel_symbols", NULL, "Leave out the samples that fell in the kernel.", AT(hides_kernel) },
	{ 'U', "hide_user_symbols", NULL, "Leave out user space.", AT(hides_user) },
	{ 0, "children", NULL, "With stacks, count each sample for its callers too, or not.",
	  AT(children), .is_choice = true, .on_by_default = true },
	{ 'n', "show-nr-samples", NULL, "Show the number of samples.", AT(layout.samples) },
	{ 0, "show-total-period", NULL, "Show the sum of their periods.", AT(layout.period) },
	{ 'E', "entries", "N", "Show at most N rows.", AT(style.row_limit), option_set_count },

	{ .help = "Output" },
	{ 'd', "delay", "SECONDS", "Refresh this often (2). It may be a fraction.", AT(delay), set_delay },
	{ 'z', "zero", NULL, "Start from zero at each refresh, and do not decay.", AT(zeroes) },
	{ 0, "stdio", NULL, "Print text at each refresh, even on a terminal.", AT(stdio) },
	{ 0, "tui", NULL, "Browse the profile, which is the default on a terminal.", AT(tui) },

	{ .help = "Code, in the browser" },
	{ 'k', "vmlinux", "FILE", "Take the kernel's names and code from this ELF file.",
	  AT(vmlinux), option_set_text, .completion = COMPLETE_FILE },
	ANNOTATING_OPTIONS,

	{ 'b', "branch-any" }, { 'D', "dump-symtab" }, { 'f', "count-filter", "N" }, { 'G', "cgroup", "NAME" },
	{ 'j', "branch-filter", "FILTER" },
	{ 'r', "realtime", "PRIORITY" }, { 'v', "verbose" }, { 'w', "column-widths", "WIDTHS" },
	{ 0, "all-cgroups" }, { 0, "asm-raw" }, { 0, "comms", "NAMES" }, { 0, "demangle-kernel" },
	{ 0, "dsos", "NAMES" }, { 0, "fields", "LIST" }, { 0, "force" }, { 0, "group" },
	{ 0, "group-sort-idx", "N" }, { 'H', "hierarchy" }, { 0, "ignore-callees", "REGEX" },
	{ 0, "ignore-vmlinux" }, { 0, "kallsyms", "FILE" }, { 0, "max-stack", "N" }, { 0, "namespaces" },
	{ 0, "no-bpf-event" }, { 0, "num-thread-synthesize", "N" }, { 0, "objdump", "PATH" },
	{ 0, "overwrite" }, { 0, "percent-limit", "PERCENT" }, { 0, "percentage", "HOW" },
	{ 0, "proc-map-timeout", "MS" },
	{ 0, "raw-trace" }, { 0, "show-on-off-events" }, { 0, "source" }, { 0, "stitch-lbr" },
	{ 0, "switch-off", "EVENT" }, { 0, "switch-on", "EVENT" }, { 0, "sym-annotate", "NAME" },
	{ 0, "symbols", "NAMES" }, { 0, "addr2line", "PATH" }, { 0, "branch-history" },
	{ 0, "filter", "FILTER" },
};
/* clang-format on */

static const struct manual_section top_manual[] = {
	{ "DESCRIPTION",
	  "Samples the system or some running processes, and shows where the samples fall. On a "
	  "terminal it opens a browser, where ? lists the keys. Otherwise it prints a table at "
	  "each refresh, in the layout of 'perf top --stdio'. It ends on q or Ctrl-C, or when "
	  "its target has.\n\n"
	  "At each refresh one in eight of the earlier samples is dropped, so the past "
	  "fades.\n\n"
	  "Without privilege it samples the user space of your own processes: give -p, -t or -u." },
	{ "EXAMPLES", "    sonde top\n"
		      "    sonde top -g -p 1234\n"
		      "    sonde top --stdio -z -d 1 -E 10 -s comm,dso" },
	{ "EXIT STATUS",
	  "0; 129 for a mistake in the options; 141 for a closed pipe; 1 for any other failure." },
	{ 0 },
};

static void top_settings_cleanup(struct top_settings *settings)
{
	record_settings_cleanup(&settings->record);
}

static struct error *events_check(const struct perf_events *events)
{
	VECTOR_EACH(each, events) {
		const struct perf_event *event = *each;
		const char *unbuilt = event->terms.samples_group   ? "the modifier :S"
				      : event->attr.write_backward ? "the term overwrite"
				      : event->terms.max_events	   ? "the term nr"
								   : NULL;
		if (unbuilt)
			return error_status(error_new("%s is not in top yet", unbuilt),
					    STATUS_USAGE);
	}
	return NULL;
}

static struct error *top_run(const struct command *self, char **argv, int *status)
{
	AUTO(top_settings)
	struct top_settings settings = { record_settings_of("top", argv), .layout.sort = "+",
					 .delay = 2000 * MILLISECOND };
	struct parsed parsed;

	TRY(options_parse(self, argv, &settings, &parsed));
	if (parsed.wants_help)
		return help_print(self);
	if (*parsed.operands)
		return error_status(
			error_hint(error_new("'%s' is not an option, and top runs no command",
					     *parsed.operands),
				   "start it, and give its pid to -p"),
			STATUS_USAGE);
	if (settings.hides_kernel && settings.hides_user)
		return error_status(error_new("-K and -U leave nothing to show: give one"),
				    STATUS_USAGE);
	if (!settings.layout.sort[strspn(settings.layout.sort, LIST_SEPARATORS)])
		return error_status(error_new("--sort: the list is empty"), STATUS_USAGE);
	TRY(events_check(&settings.record.events));
	TRY(annotating_check(&settings.annotating));
	TRY(terminal_choose(settings.stdio ? "--stdio" : NULL, &settings.tui));
	if (!settings.tui)
		annotating_note(&parsed);
	TRY(record_settle(&settings.record));

	AUTO_FREE char *keys =
		string_format("%s%s%s", settings.per_thread && !settings.tui ? "tid," : "",
			      *settings.layout.sort == '+' ? USUAL_KEYS : "", settings.layout.sort);
	settings.layout.sort = keys;
	return top_live(&settings);
}

const struct command top_command = {
	.name = "top",
	.summary = "show where samples fall, as they are taken",
	.usage = "[OPTION...]",
	OPTIONS(top_options),
	.manual = top_manual,
	.run = top_run,
};
