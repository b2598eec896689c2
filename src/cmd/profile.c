/* `sonde profile`: record with good defaults, read the recording back, and show it twice. */
#include <errno.h>
#include <fnmatch.h>
#include <libgen.h>
#include <spawn.h>
#include <sys/stat.h>

#include "cli/documents.h"
#include "cli/options.h"
#include "cli/report.h"
#include "cmd/commands.h"
#include "cmd/machine_notes.h"
#include "cmd/observe.h"
#include "cmd/reading.h"
#include "cmd/record.h"
#include "cmd/record_values.h"
#include "view/digest_text.h"
#include "view/page.h"
#include "view/replacement.h"

/* Not 1,000, which would keep step with the timers of programs. */
#define DEFAULT_FREQUENCY 999
#define FUNCTIONS_SHOWN 8

struct profile_run {
	struct record_settings record;
	struct record_ending ending;
	const char *page_path;
	bool opens, annotates;
};

#define AT(member) offsetof(struct profile_run, member)

/* clang-format off */
static const struct option profile_options[] = {
	{ .help = "What to profile" },
	{ 'p', "pid", "PIDS", "These running processes, and what they start.",
	  AT(record.target.pids), option_set_ids, .completion = COMPLETE_PID },
	{ 't', "tid", "TIDS", "These running threads alone.",
	  AT(record.target.tids), option_set_ids, .completion = COMPLETE_PID },
	{ 'a', "all-cpus", NULL, "The whole system.", AT(record.target.everyone) },
	{ 0, "wall", NULL, "Also show the time that threads wait, with its stacks and reasons.",
	  AT(record.off_cpu) },
	{ 'F', "freq", "HZ", "Take this many samples a second (999), or max.",
	  AT(record.sampler.sampling.frequency), record_set_frequency },
	{ 'm', "mmap-pages", "SIZE", "The size of each CPU's ring, in pages or as 16M.",
	  AT(record.sampler.ring_size), option_set_ring_size },

	{ .help = "Output" },
	{ 'o', "output", "FILE", "Write the recording to this file (perf.data).",
	  AT(record.output_path), option_set_text, .completion = COMPLETE_FILE },
	{ 0, "html", "FILE", "Write the page to this file (perf.html).",
	  AT(page_path), option_set_text, .completion = COMPLETE_FILE },
	{ 0, "open", NULL, "Open the page in a browser, with xdg-open.", AT(opens) },
	{ 0, "annotate", NULL, "Put the source and instructions of the hottest functions in the page.",
	  AT(annotates) },
	{ 0, "source", NULL, "Keep the text of the sampled lines in the recording too.",
	  AT(record.packs_source) },
	{ 'q', "quiet", NULL, "Print nothing but errors.", AT(record.quiet) },
	{ 'v', "verbose", NULL, "Say what is sampled and how, and when that starts.",
	  AT(record.verbose) },
};
/* clang-format on */

static const struct manual_section profile_manual[] = {
	{ "DESCRIPTION",
	  "Finds where a program's time goes. It records whole stacks, prints the hottest "
	  "functions and their main callers on standard error, and writes a page with a flame "
	  "graph and a timeline. The recording carries its names, so 'sonde report' reads it on "
	  "any machine.\n\n"
	  "Running processes are profiled until Ctrl-C, or for as long as the command runs. It "
	  "needs no privilege, and says what it leaves out for want of it." },
	{ "EXIT STATUS",
	  "The command's, as for 'sonde record'. 129 is for a mistake in the options, and 1 for "
	  "any other failure of sonde's own." },
	{ "EXAMPLES", "    sonde profile ./app\n"
		      "    sonde profile --wall --open python3 server.py\n"
		      "    sonde profile -p 1234 sleep 10" },
	{ 0 },
};

static void profile_run_cleanup(struct profile_run *run)
{
	record_settings_cleanup(&run->record);
	buffer_cleanup(&run->ending.notes);
	fd_cleanup(&run->ending.fd);
	free(run->ending.path);
}

static struct error *profile_settle(struct profile_run *run)
{
	struct record_settings *record = &run->record;
	const struct target *target = &record->target;
	struct stat file;

	if (!record->command && !target->pids.count && !target->tids.count && !target->everyone)
		return error_hint(error_new("there is nothing to profile"),
				  "give a command, or -p PID, or -a for the whole system");
	if (!strcmp(record->output_path, "-") ||
	    (!stat(record->output_path, &file) && !S_ISREG(file.st_mode)))
		return error_new("the recording is read back, so -o must name a regular file");
	if (!*run->page_path || !strcmp(run->page_path, "-"))
		return error_new("--html needs the name of a file");
	if (!fnmatch("*.@(html|svg)", record->output_path, FNM_EXTMATCH | FNM_CASEFOLD))
		return error_hint(
			error_new("-o names the recording, and not a picture of it"),
			"--html names the page, and 'sonde export -o FILE.svg' makes an SVG");
	if (!fnmatch("*.svg", run->page_path, FNM_CASEFOLD))
		return error_hint(error_new("--html writes HTML"),
				  "afterwards, 'sonde export -o FILE.svg' makes an SVG");
	if (!strcmp(run->page_path, record->output_path))
		return error_new("-o and --html name the same file");
	record->sampler.sampling.frequency =
		record->sampler.sampling.frequency ?: DEFAULT_FREQUENCY;
	record->whole_stacks = record->latency = record->packs = record->readies_runtimes = true;
	record->ending = &run->ending;
	return record_set_events(record, "cpu-clock");
}

/* So that a long run does not end without its page. Nothing is made or changed yet. */
static struct error *page_foresee(const char *path)
{
	AUTO_FREE char *copy = string_format("%s", path);

	TRY(reader_protect(path));
	if (eaccess(path, W_OK) && (errno != ENOENT || eaccess(dirname(copy), W_OK)))
		return error_hint(error_errno("cannot write to %s", path),
				  "--html names another file");
	return NULL;
}

static struct error *page_save(const struct profile_run *run, const struct reading *reading)
{
	AUTO(replacement) struct replacement file = { 0 };
	AUTO_FREE char *title = reading_title(reading);
	const struct page page = { title, &reading->timeline,
				   .notes = buffer_bytes(&reading->notes), .code = reading->code };

	TRY(reader_protect(run->page_path));
	TRY(replacement_open(&file, run->page_path));
	TRY(page_write(&file.output, &page));
	return replacement_close(&file);
}

/* The browser outlives sonde. A path from the root is never taken for an option or a URL. */
static struct error *page_open(const char *path)
{
	AUTO_FREE char *absolute = realpath(path, NULL);
	char *argv[] = { "xdg-open", absolute, NULL };

	if (!absolute || (errno = posix_spawnp(&(pid_t){ 0 }, *argv, NULL, NULL, argv, environ)))
		return error_hint(error_errno("cannot run xdg-open"), "open %s in a browser", path);
	return NULL;
}

/* A binary that could not be read at all has a note of its own. */
static void stripped_tell(const struct digest *digest, const struct machine *machine)
{
	const struct module *module;

	VECTOR_EACH(function, &digest->functions) {
		const struct timeline_frame *frame = function->frame;
		if (frame->label == frame->name || frame->kind != FRAME_NATIVE ||
		    *frame->path != '/' || function->self < digest->running / 20)
			continue;
		for (size_t i = 0; (module = machine_module(machine, i)); i++)
			if (module->path == frame->path && !module_fault(module))
				report_note("%s is stripped; its debug symbols would name its "
					    "[unknown]",
					    frame->path);
	}
}

static struct error *summary_print(struct profile_run *run, const struct reading *reading)
{
	AUTO(digest) struct digest digest;
	AUTO(buffer) struct buffer out = { 0 };
	uint64_t elapsed = run->ending.elapsed;

	digest_make(&digest, &reading->timeline, FUNCTIONS_SHOWN);
	digest_print(&out, &digest, elapsed);
	buffer_add(&out, run->ending.notes.data, run->ending.notes.size);
	TRY(buffer_write(&out, STDERR_FILENO, "standard error"));
	notes_of_names(reading->replay->machine, true);
	stripped_tell(&digest, reading->replay->machine);
	if (!run->record.off_cpu && digest.running < elapsed / 2 && elapsed > 50 * MILLISECOND)
		report_note(
			"most of the elapsed time is not in these samples; --wall shows waits too");
	return NULL;
}

static struct error *recording_show(struct profile_run *run)
{
	AUTO_FREE char *held = string_format("/proc/self/fd/%d", run->ending.fd);
	const struct reading_settings settings = {
		.replay = { .input = held, .weighs = true },
		.annotates = run->annotates,
	};
	AUTO(reading) struct reading reading = { 0 };

	TRY(reading_make(&reading, &settings));
	reading.replay->input = run->ending.path; /* as the page is to call it */

	struct error *unsaved = page_save(run, &reading);
	if (!run->record.quiet)
		error_free(summary_print(run, &reading)); /* which could not be shown either */
	if (unsaved)
		return error_hint(unsaved, "'sonde export -i %s -o FILE.html' makes the page",
				  run->ending.path);
	if (!run->record.quiet)
		report_note("the flame graph is in %s", run->page_path);
	if (run->opens)
		TRY(page_open(run->page_path));
	return TAKE(reading.damage);
}

static struct error *profile_run(const struct command *self, char **argv, int *status)
{
	AUTO(profile_run)
	struct profile_run run = { record_settings_of("profile", argv), .page_path = "perf.html",
				   .ending.fd = -1 };
	struct parsed parsed;

	TRY(options_parse(self, argv, &run, &parsed));
	if (parsed.wants_help)
		return help_print(self);
	run.record.command = *parsed.operands ? parsed.operands : NULL;

	struct error *mistake = profile_settle(&run);
	if (mistake)
		return error_status(mistake, STATUS_USAGE);
	TRY(page_foresee(run.page_path));
	TRY(record_settle(&run.record));
	TRY(record_live(&run.record, status));
	return run.ending.is_whole ? recording_show(&run) : NULL;
}

const struct command profile_command = {
	.name = "profile",
	.summary = "find where a program's time goes, and draw it",
	.usage = "[OPTION...] [[--] [VAR=value...] COMMAND [ARGUMENT...]]",
	.runs_command = true,
	OPTIONS(profile_options),
	.manual = profile_manual,
	.run = profile_run,
};
