#include <stdio.h>

#include "base/file.h"
#include "cli/documents.h"
#include "cli/options.h"
#include "cli/report.h"
#include "cmd/commands.h"
#include "cmd/interrupt.h"
#include "cmd/machine_notes.h"
#include "cmd/replay.h"
#include "datafile/amend.h"
#include "datafile/features.h"
#include "datafile/transcribe.h"
#include "stack/packing.h"

struct pack_settings {
	struct replay_settings replay;
	const char *output;
	enum choice source;
	bool quiet;
};

#define AT(member) offsetof(struct pack_settings, member)

/* clang-format off */
static const struct option pack_options[] = {
	REPLAY_INPUT_OPTIONS,

	{ .help = "Output" },
	{ 'o', "output", "FILE", "Write to this file, and leave the recording as it is.",
	  AT(output), option_set_text, .completion = COMPLETE_FILE },
	{ 0, "source", NULL,
	  "Store the text of each line that has an address in the recording; or remove any.",
	  AT(source), .is_choice = true, .on_by_default = true },
	{ 'q', "quiet", NULL, "Say only what is missing.", AT(quiet) },
};
/* clang-format on */

static const struct manual_section pack_manual[] = {
	{ "DESCRIPTION",
	  "Stores in a recording the names, lines and inlined functions of the addresses that it "
	  "holds, and the rules that unwind its stacks. It then reads the same on a machine that "
	  "has none of its binaries. perf still opens it.\n\n"
	  "Source code is left out unless --source is given. 'sonde script -F +srccode' shows "
	  "it." },
	{ "FILES",
	  "Without -o the recording is replaced, once the packed one is whole; one from a pipe "
	  "goes to perf.data. Any other file in the way is kept as FILE.old. So is a recording "
	  "that has to be rewritten: a folder, a saved pipe, or a file that was never finished." },
	{ "EXIT STATUS",
	  "0, even if some binaries are missing; 129 for a mistake in the options; 1 if the "
	  "recording cannot be read or written, or is damaged. What can be recovered is packed." },
	{ "EXAMPLES", "    sonde pack\n"
		      "    sonde pack -i perf.data -o report.data --source\n"
		      "    perf record -g -o - ./app | sonde pack -o app.data" },
	{ 0 },
};

static struct error *output_settle(struct pack_settings *settings)
{
	const char *input = settings->replay.input;
	struct stat from, to;
	bool is_stored = strcmp(input, "-") != 0 && !stat(input, &from) && !S_ISFIFO(from.st_mode);
	const char *output = settings->output ?: is_stored ? input : "perf.data";
	AUTO_FREE char *old = string_format("%s.old", output);
	bool exists = !stat(output, &to);

	settings->output = output;
	TRY(file_spare_program(output));
	if (exists && is_stored && file_is_at(&from, output))
		return NULL;
	if (exists)
		TRY(file_spare_program(old));
	if (!*output || !strcmp(output, "-") || !strcmp(output, "/dev/stdout") ||
	    (exists && !S_ISREG(to.st_mode)))
		return error_status(
			error_new("-o needs the name of a file: only a file can be packed"),
			STATUS_USAGE);
	if (exists && (is_stored || !fstat(STDIN_FILENO, &from)) && file_is_at(&from, old))
		return error_hint(
			error_new("keeping %s as %s would destroy the recording", output, old),
			"choose another -o");
	return NULL;
}

/* The writer has put the recording aside, if it had the same name. */
static struct error *rewriting_undo(const struct pack_settings *settings, const struct stat *input,
				    struct error *error)
{
	AUTO_FREE char *old = string_format("%s.old", settings->output);

	if (file_is_at(input, old) && (unlink(settings->output), rename(old, settings->output)))
		return error_hint(error, "the recording is now %s", old);
	return error;
}

/* Makes the input a file that can be amended, by way of the output if it is not one. */
static struct error *input_prepare(struct pack_settings *settings, char **rewritten)
{
	const char *input = settings->replay.input;
	AUTO(reader) struct reader *reader = NULL;
	struct stat status = { 0 };

	TRY(reader_open(input, settings->replay.force, &reader));
	if (reader_facts(reader)->own_version > OWN_FORMAT_VERSION)
		return error_new("%s is from a later sonde, which would lose by being packed here",
				 input);

	bool is_standard = !strcmp(input, "-");
	AUTO(error)
	struct error *damage = reader_facts(reader)->file.is_pipe ? NULL : reader_check(reader);
	if (!is_standard && amend_is_possible(input) &&
	    (!damage || reader_facts(reader)->packed.size))
		return NULL;

	interrupt_catch(); /* Ctrl-C is for the recorder, whose last records are yet to come */
	if (!is_standard)
		stat(input, &status);
	struct error *error = transcribe(reader, settings->output, rewritten);
	if (error)
		return rewriting_undo(settings, &status, error);
	settings->replay.input = settings->output = *rewritten;
	return NULL;
}

static void samples_visit(struct replay *replay)
{
	replay->gives_wakers = true;
	for (const struct replayed *next; (next = replay_next(replay));) {
		if (next->record.header->type != PERF_RECORD_SAMPLE)
			continue;
		replay_stack(replay);
		packing_note_sample(replay->places, replay->machine, &next->record);
	}
}

/* The first log of a process is the one that counts, so the new ones go first. */
static void jit_logs_gather(const struct replay *replay, struct buffer *logs)
{
	struct bytes known = buffer_bytes(&replay->facts->jit_logs);
	struct module *module;

	for (size_t i = 0; (module = machine_module(replay->machine, i)); i++)
		if (module->kind == MODULE_JIT && module->has_samples)
			module_jit_store(module, logs);
	if (known.size)
		buffer_add(logs, known.data, known.size);
}

static struct error *section_make(const struct replay *replay, struct packing *packing,
				  struct buffer *section)
{
	AUTO(buffer) struct buffer packed = { 0 };
	AUTO(buffer) struct buffer logs = { 0 };
	struct facts facts = *replay->facts;

	TRY(packing_finish(packing, &packed));
	jit_logs_gather(replay, &logs);
	facts.own_version = OWN_FORMAT_VERSION;
	facts.packed = packed;
	facts.jit_logs = logs;
	feature_encode(FEATURE_OWN, &facts, replay->events, section);
	if (section->size > OWN_SECTION_SIZE_MAX)
		return error_new("its names would take more than %d MB",
				 OWN_SECTION_SIZE_MAX >> 20);
	return NULL;
}

static void outcome_tell(const struct pack_settings *settings, const struct packing *packing)
{
	AUTO_FREE char *lines = string_format(" and %zu lines of source", packing->source_lines);

	if (!settings->quiet)
		report_note("packed the names of %zu addresses%s into %s", packing->addresses,
			    packing->source_lines || settings->source == CHOICE_ON ? lines : "",
			    settings->output);
	if (packing->texts)
		notes_of_source(packing->texts);
}

static struct error *file_pack(const struct pack_settings *settings)
{
	AUTO(replay) struct replay *replay = NULL;
	AUTO(buffer) struct buffer section = { 0 };

	TRY(replay_open(&settings->replay, &replay));
	if (replay->has_trace)
		report_note(
			"the hardware trace is kept, but to decode it still takes the binaries");
	samples_visit(replay);

	AUTO(source_texts)
	struct source_texts texts = { replay->facts, settings->replay.search.symfs,
				      .only_packed = settings->source != CHOICE_ON };
	bool has_source = choice_or(settings->source, replay->facts->pack);
	struct packing packing = { replay->places, replay->events, has_source ? &texts : NULL };
	TRY(section_make(replay, &packing, &section));
	interrupt_catch(); /* so that no draft is left behind */
	TRY(amend_file(settings->replay.input, settings->output, buffer_bytes(&section)));
	outcome_tell(settings, &packing);
	return replay_finish(replay);
}

static struct error *pack_run(const struct command *self, char **argv, int *status)
{
	struct pack_settings settings = { .replay.weighs = true };
	AUTO_FREE char *rewritten = NULL;
	struct parsed parsed;

	TRY(options_parse(self, argv, &settings, &parsed));
	if (parsed.wants_help)
		return help_print(self);
	TRY(replay_refuse_operands(parsed.operands));
	settings.replay.input = settings.replay.input ?: replay_default_input();
	TRY(output_settle(&settings));
	TRY(input_prepare(&settings, &rewritten));
	return file_pack(&settings);
}

const struct command pack_command = {
	.name = "pack",
	.summary = "make a recording carry its names, to be read anywhere",
	.usage = "[OPTION...]",
	OPTIONS(pack_options),
	.manual = pack_manual,
	.run = pack_run,
};
