#include "cli/documents.h"
#include "cli/options.h"
#include "cli/report.h"
#include "cmd/builds.h"
#include "cmd/commands.h"
#include "host/build_cache.h"
#include "host/folder.h"

struct cache_settings {
	name_list added, removed, purged, updated;
	struct replay_settings missing;
	bool purges_all, lists, verbose;
};

static void cache_settings_cleanup(struct cache_settings *settings)
{
	name_list_cleanup(&settings->added);
	name_list_cleanup(&settings->removed);
	name_list_cleanup(&settings->purged);
	name_list_cleanup(&settings->updated);
}

/* Commas part the files, unless the whole text is the name of one. */
static struct error *set_paths(void *place, const char *text)
{
	const char *separators = access(text, F_OK) ? ",\n" : "";
	name_list *paths = place;

	if (!text[strspn(text, separators)])
		return error_new("the list is empty");
	for (const char *at = text; *at; at += strspn(at, " ")) {
		int length = (int)strcspn(at, separators);
		if (length)
			*VECTOR_ADD(paths) = string_format("%.*s", length, at);
		at += length + !!at[length];
	}
	return NULL;
}

#define AT(member) offsetof(struct cache_settings, member)

/* clang-format off */
static const struct option cache_options[] = {
	{ 'a', "add", "FILES", "Keep a copy of each of these ELF files.",
	  AT(added), set_paths, .completion = COMPLETE_FILE },
	{ 'u', "update", "FILES", "Likewise, in place of any copy of the same build.",
	  AT(updated), set_paths, .completion = COMPLETE_FILE },
	{ 'r', "remove", "FILES", "Remove the copy of the build that each of these is now.",
	  AT(removed), set_paths, .completion = COMPLETE_FILE },
	{ 'p', "purge", "FILES", "Remove every build that was ever at these paths.",
	  AT(purged), set_paths, .completion = COMPLETE_FILE },
	{ 'P', "purge-all", NULL, "Remove everything.", AT(purges_all) },
	{ 'l', "list", NULL, "List what is there.", AT(lists) },
	{ 'M', "missing", "FILE", "List the binaries of this recording that are not there.",
	  AT(missing.input), option_set_text, .completion = COMPLETE_FILE },
	{ 'f', "force", NULL, "Read that recording whoever owns it.", AT(missing.force) },
	{ 'v', "verbose", NULL, "Say what is added and removed.", AT(verbose) },

	{ 'k', "kcore", "FILE" }, { 0, "target-ns", "PID" },
	{ 0, "debuginfod", "URLS", .argument = ARGUMENT_ATTACHED },
};
/* clang-format on */

static const struct manual_section cache_manual[] = {
	{ "DESCRIPTION",
	  "Manages the copies of binaries that give a recording its names after the originals "
	  "have changed or gone. perf shares them. FILES is a list with commas. Removals come "
	  "first, then additions, then lists." },
	{ "ENVIRONMENT", "PERF_BUILDID_DIR is the folder of the cache, in place of ~/.debug." },
	{ "EXIT STATUS", "0; 129 for a mistake in the options; 1 if anything failed. A file that "
			 "fails does not stop the others." },
	{ 0 },
};

static struct error *build_remove(const struct build_id *id, const char *path, bool verbose)
{
	TRY(build_cache_remove(id));
	if (verbose)
		report_note("removed %s %s", build_id_text(id).text, path);
	return NULL;
}

static struct error *file_keep(const char *path, bool replaces, bool verbose)
{
	AUTO_FREE char *real = realpath(path, NULL);
	AUTO_CLOSE int fd = -1;
	struct build_id id;

	TRY(build_identify(path, &id, &fd));
	if (replaces)
		TRY(build_cache_remove(&id));
	TRY(build_cache_add(&id, "elf", real ?: path, fd));
	if (verbose)
		report_note("added %s %s", build_id_text(&id).text, path);
	return NULL;
}

static struct error *file_add(const char *path, bool verbose)
{
	return file_keep(path, false, verbose);
}

static struct error *file_update(const char *path, bool verbose)
{
	return file_keep(path, true, verbose);
}

static struct error *file_remove(const char *path, bool verbose)
{
	struct build_id id;

	TRY(build_identify(path, &id, NULL));
	if (!build_cache_has(&id))
		return error_hint(error_new("this build of %s is not in the cache", path),
				  "--purge removes its earlier builds");
	return build_remove(&id, path, verbose);
}

/* As the cache has it, even if the file is gone. */
static char *path_resolve(const char *path)
{
	const char *name = basename(path);
	AUTO_FREE char *folder = string_format("%.*s.", (int)(name - path), path);
	AUTO_FREE char *real_folder = realpath(folder, NULL);

	return realpath(path, NULL) ?: string_format("%s/%s", real_folder ?: folder, name);
}

/* Without a path, everything. */
static struct error *file_purge(const char *path, bool verbose)
{
	AUTO(cached_builds) cached_builds builds = build_cache_list();
	AUTO_FREE char *real = path ? path_resolve(path) : NULL;
	bool found = !path;

	VECTOR_EACH(build, &builds) {
		if (path && strcmp(build->path, path) != 0 && strcmp(build->path, real) != 0)
			continue;
		TRY(build_remove(&build->id, build->path, verbose));
		found = true;
	}
	return found ? NULL : error_new("no build of %s is in the cache", path);
}

static void files_apply(const name_list *paths, struct error *(*apply)(const char *, bool),
			bool verbose, int *status)
{
	VECTOR_EACH(path, paths) {
		AUTO(error) struct error *error = apply(*path, verbose);
		if (error) {
			report_error(error);
			*status = STATUS_FAILURE;
		}
	}
}

static struct error *cache_print(void)
{
	AUTO(cached_builds) cached_builds builds = build_cache_list();
	AUTO(buffer) struct buffer out = { 0 };

	VECTOR_EACH(build, &builds)
		if (build_cache_has(&build->id))
			build_line_add(&out, &build->id, build->path);
	return buffer_write(&out, STDOUT_FILENO, "standard output");
}

static struct error *cache_run(const struct command *self, char **argv, int *status)
{
	AUTO(cache_settings) struct cache_settings settings = { 0 };
	struct parsed parsed;

	TRY(options_parse(self, argv, &settings, &parsed));
	if (parsed.wants_help)
		return help_print(self);
	if (*parsed.operands)
		return error_status(error_hint(error_new("'%s' is not an option", *parsed.operands),
					       "join several files with commas: -a FIRST,SECOND"),
				    STATUS_USAGE);
	if (!settings.added.count && !settings.removed.count && !settings.purged.count &&
	    !settings.updated.count && !settings.purges_all && !settings.lists &&
	    !settings.missing.input)
		return error_status(error_hint(error_new("there is nothing to do"),
					       "give -l, -a FILES or -r FILES; -h has the rest"),
				    STATUS_USAGE);

	files_apply(&settings.removed, file_remove, settings.verbose, status);
	files_apply(&settings.purged, file_purge, settings.verbose, status);
	if (settings.purges_all)
		TRY(file_purge(NULL, settings.verbose));
	files_apply(&settings.added, file_add, settings.verbose, status);
	files_apply(&settings.updated, file_update, settings.verbose, status);
	if (settings.lists)
		TRY(cache_print());
	return settings.missing.input ? builds_print(&settings.missing, false, build_cache_has)
				      : NULL;
}

const struct command buildid_cache_command = {
	.name = "buildid-cache",
	.summary = "manage the copies of profiled binaries",
	.usage = "OPTION...",
	OPTIONS(cache_options),
	.manual = cache_manual,
	.run = cache_run,
};
