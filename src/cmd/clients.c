#include "cmd/clients.h"

#include <errno.h>

#include "base/buffer.h"
#include "cli/report.h"
#include "cmd/commands.h"

/* Clients choose their options by this, so it is the oldest perf that sonde stands in for. */
#define PERF_VERSION "6.1.0"

static const char *const unbuilt_options[] = {
	"-p",	   "--paginate",   "--exec-path", "--html-path", "--debugfs-dir",
	"--debug", "--debug-file",
};

/* By the names that clients look for. */
static const struct {
	const char *name;
	bool is_built;
} features[] = {
	{ "dwarf", true },    { "libelf", true },	 { "libdw-dwarf-unwind", true },
	{ "zlib", true },     { "lzma", true },		 { "zstd", true },
	{ "libpfm4", true },  { "libtraceevent", true }, { "aio", false },
	{ "libperl", false }, { "libpython", false },
};

static bool is_run_as_perf(void)
{
	return !strcmp(program_invocation_short_name, "perf");
}

static struct error *version_write(struct buffer *out, char **argv)
{
	bool lists_features = !strcmp(*argv++, "-vv");

	for (; *argv; argv++, lists_features = true)
		if (strcmp(*argv, "--build-options") != 0)
			return error_hint(error_new("version does not take '%s'", *argv),
					  "its one option is --build-options");
	buffer_add_string(out, is_run_as_perf() ? "perf version " PERF_VERSION "-sonde-"
						: "sonde version ");
	buffer_add_string(out, SONDE_VERSION "\n");
	for (size_t i = 0; lists_features && i < COUNT_OF(features); i++)
		buffer_printf(out, "%22s: [ %-3s ]\n", features[i].name,
			      features[i].is_built ? "on" : "OFF");
	return NULL;
}

/* Writes nothing unless the first word is a question. */
static struct error *answer_write(struct buffer *out, char **argv)
{
	const char *word = *argv;

	if (!strcmp(word, "--version") || !strcmp(word, "version") || !strcmp(word, "-v") ||
	    !strcmp(word, "-vv"))
		return version_write(out, argv);
	if (!strcmp(word, "--list-opts"))
		buffer_add_string(
			out, "--help --version --no-pager --buildid-dir --list-cmds --list-opts\n");
	if (!strcmp(word, "--list-cmds")) {
		for (const struct command *const *command = commands; *command; command++)
			buffer_printf(out, "%s ", (*command)->name);
		buffer_add_string(out, "version\n");
	}
	return NULL;
}

static bool word_is_option(const char *word, const char *name)
{
	return strcspn(word, "=") == strlen(name) && !strncmp(word, name, strlen(name));
}

static struct error *options_take(char ***argv)
{
	for (const char *word; (word = **argv); ++*argv) {
		for (size_t i = 0; i < COUNT_OF(unbuilt_options); i++)
			if (word_is_option(word, unbuilt_options[i]))
				return error_new("perf's %s is not in sonde yet",
						 unbuilt_options[i]);
		if (!strcmp(word, "--no-pager")) {
			setenv("PERF_PAGER", "", true);
		} else if (word_is_option(word, "--buildid-dir")) {
			const char *folder = strchr(word, '=') ? strchr(word, '=') + 1 : *++*argv;
			if (!folder || !*folder)
				return error_new("--buildid-dir needs a folder");
			setenv("PERF_BUILDID_DIR", folder, true);
		} else {
			break;
		}
	}
	return NULL;
}

struct error *global_options_read(char ***argv, bool *ret_is_answered)
{
	AUTO(buffer) struct buffer out = { 0 };
	struct error *error = options_take(argv);

	if (!error && **argv)
		error = answer_write(&out, *argv);
	if (error)
		return error_status(error, STATUS_USAGE);
	*ret_is_answered = out.size;
	return out.size ? buffer_write(&out, STDOUT_FILENO, "standard output") : NULL;
}

void clients_tell(const struct error *error)
{
	/* BOLT always asks for addresses, and goes on without them only if it finds these words. */
	if (is_run_as_perf() && !strcmp(error->message, "the samples have no addr field"))
		report_note("Samples for '*' event do not have ADDR attribute set. "
			    "Cannot print 'addr' field.");
}
