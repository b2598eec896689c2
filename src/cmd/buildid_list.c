#include <elf.h>
#include <fcntl.h>

#include "base/file.h"
#include "cli/documents.h"
#include "cli/options.h"
#include "cmd/builds.h"
#include "cmd/commands.h"
#include "host/kernel.h"

struct list_settings {
	struct replay_settings replay;
	bool with_hits, kernel;
};

#define AT(member) offsetof(struct list_settings, member)

/* clang-format off */
static const struct option list_options[] = {
	{ 'i', "input", "FILE", "The recording (perf.data), - for standard input, or an ELF file.",
	  AT(replay.input), option_set_text, .completion = COMPLETE_FILE },
	{ 'f', "force", NULL, "Read it whoever owns it.", AT(replay.force) },
	{ 'H', "with-hits", NULL, "Only the binaries in which samples were taken.", AT(with_hits) },
	{ 'k', "kernel", NULL, "Show the build-id of the running kernel instead.", AT(kernel) },

	{ 'm', "kernel-maps" }, { 'v', "verbose" },
};
/* clang-format on */

static const struct manual_section list_manual[] = {
	{ "DESCRIPTION",
	  "Prints the build-id and the path of each binary that a recording lists. If it has no "
	  "list, the binaries with samples are shown, with a blank for an id that is not known." },
	{ "EXIT STATUS",
	  "0; 129 for a mistake in the options; 1 if the input cannot be read, or is "
	  "damaged. What can be recovered is printed first." },
	{ 0 },
};

static bool input_is_elf(const char *path)
{
	AUTO_CLOSE int fd = -1;
	AUTO(error) struct error *error = file_open_regular(AT_FDCWD, path, 0, &fd);
	char magic[SELFMAG];

	return !error && read(fd, magic, SELFMAG) == SELFMAG && !memcmp(magic, ELFMAG, SELFMAG);
}

static struct error *id_print(struct build_id id)
{
	AUTO(buffer) struct buffer out = { 0 };

	buffer_printf(&out, "%s\n", build_id_text(&id).text);
	return buffer_write(&out, STDOUT_FILENO, "standard output");
}

static struct error *list_run(const struct command *self, char **argv, int *status)
{
	struct list_settings settings = { 0 };
	struct parsed parsed;
	struct build_id id;

	TRY(options_parse(self, argv, &settings, &parsed));
	if (parsed.wants_help)
		return help_print(self);
	TRY(replay_refuse_operands(parsed.operands));
	if (settings.kernel) {
		id = kernel_build_id();
		return id.size ? id_print(id) : error_new("/sys/kernel/notes gives no build-id");
	}
	settings.replay.input = settings.replay.input ?: replay_default_input();
	if (!input_is_elf(settings.replay.input))
		return builds_print(&settings.replay, settings.with_hits, NULL);
	TRY(build_identify(settings.replay.input, &id, NULL));
	return id_print(id);
}

const struct command buildid_list_command = {
	.name = "buildid-list",
	.summary = "list the binaries of a recording, with their build-ids",
	.usage = "[OPTION...]",
	OPTIONS(list_options),
	.manual = list_manual,
	.run = list_run,
};
