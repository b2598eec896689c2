#include "cmd/builds.h"

#include <fcntl.h>

#include "base/escape.h"
#include "base/file.h"

void build_line_add(struct buffer *out, const struct build_id *id, const char *path)
{
	buffer_printf(out, "%-*s ", 2 * BUILD_ID_MAX, build_id_text(id).text);
	escape_message(out, bytes_of(path));
	buffer_add_char(out, '\n');
}

struct error *build_identify(const char *path, struct build_id *ret, int *ret_fd)
{
	AUTO(object) struct object *object = NULL;
	int fd = -1;
	struct error *error = file_open_regular(AT_FDCWD, path, 0, &fd);

	error = error ?: object_open(fd, path, "", &object);
	if (error)
		return strstr(error->message, path) ? error : error_prefix(error, "%s", path);
	*ret = *object_build_id(object);
	if (!ret->size)
		return error_hint(error_new("%s has no build-id", path),
				  "link it with -Wl,--build-id");
	if (ret_fd)
		*ret_fd = fcntl(object_fd(object), F_DUPFD_CLOEXEC, 0);
	return NULL;
}

static bool module_is_binary(const struct module *module)
{
	return module->kind == MODULE_FILE || module->kind == MODULE_VDSO ||
	       module->kind == MODULE_KERNEL;
}

static struct error *sampled_add(struct buffer *out, const struct replay_settings *settings,
				 bool (*skips)(const struct build_id *id))
{
	AUTO(replay) struct replay *replay = NULL;
	const struct module *module;

	TRY(replay_open(settings, &replay));
	for (const struct replayed *next; (next = replay_next(replay));)
		if (next->record.header->type == PERF_RECORD_SAMPLE && next->leaf.place->module)
			next->leaf.place->module->has_samples = true;
	for (size_t i = 0; (module = machine_module(replay->machine, i)); i++)
		if (module->has_samples && module_is_binary(module) &&
		    !(skips && skips(&module->build_id)))
			build_line_add(out, &module->build_id, module->path);
	return replay_finish(replay);
}

static struct error *builds_add(struct buffer *out, const struct replay_settings *settings,
				bool only_with_samples, bool (*skips)(const struct build_id *id))
{
	AUTO(reader) struct reader *reader = NULL;

	/* A pipe has no list before its end. */
	if (only_with_samples || input_is_pipe(settings->input))
		return sampled_add(out, settings, skips);
	TRY(reader_open(settings->input, settings->force, &reader));

	const struct facts *facts = reader_facts(reader);
	if (!feature_set_has(&facts->features, FEATURE_BUILD_ID))
		return sampled_add(out, settings, skips);
	VECTOR_EACH(build, &facts->builds)
		if (!(skips && skips(&build->id)))
			build_line_add(out, &build->id, build->path);
	return reader_check(reader);
}

struct error *builds_print(const struct replay_settings *settings, bool only_with_samples,
			   bool (*skips)(const struct build_id *id))
{
	AUTO(buffer) struct buffer out = { 0 };
	AUTO(error) struct error *damage = builds_add(&out, settings, only_with_samples, skips);

	TRY(buffer_write(&out, STDOUT_FILENO, "standard output"));
	return TAKE(damage);
}
