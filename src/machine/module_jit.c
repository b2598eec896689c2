/* A JIT's names: those that the recording holds, a finished file's, or a running process's. */
#include <fcntl.h>
#include <sys/stat.h>

#include "abi/jit_code.h"
#include "base/file.h"
#include "machine/module_kinds.h"

/* What a recorder that `watched` passed over is not the process's own, unless it came later. */
static struct error *jit_file_read(const struct module *module, bool watched, struct buffer *codes)
{
	const struct modules *set = module->set;
	const char *symfs = set->search->symfs;
	const char *dump = map_get(&set->jit_dumps, module->origin.pid);
	AUTO_FREE char *path = string_format("%s%s", symfs ?: "", dump ?: module->path);
	AUTO(buffer) struct buffer file = { 0 };
	AUTO_CLOSE int fd = -1;
	struct stat status;

	if ((!symfs && !modules_recorded_here(set)) || stat(path, &status) ||
	    (!symfs && watched && status.st_mtime < set->facts->file.modified))
		return error_hint(error_new("its JIT left no %s here", dump ?: "such map"),
				  "start it under 'sonde profile'; or run node with "
				  "--perf-basic-prof, or java with -XX:+DumpPerfMapAtExit");
	TRY(file_open_regular(AT_FDCWD, path, O_NOFOLLOW, &fd));
	TRY(file_read_whole(fd, JIT_FILE_LIMIT, &file));
	if (dump)
		return jit_dump_parse(buffer_bytes(&file), set->monotonic, codes);

	size_t strays = jit_map_parse(buffer_bytes(&file), JIT_ANY_MOMENT, codes);
	return strays ? error_new("%zu of its lines are not START SIZE NAME", strays) : NULL;
}

static bool codes_are_dated(struct bytes codes)
{
	struct jit_code first;

	return jit_code_take(&(struct cursor){ codes }, &first) &&
	       first.moment.latest != JIT_ANY_MOMENT.latest;
}

static struct bytes log_stored(const struct module *module)
{
	return listed_jit_log(&module->set->listed, module->set->facts, module->origin.pid);
}

struct error *module_jit_seek(struct module *module)
{
	const struct modules *set = module->set;

	module->jit_names = jit_names_new(&module->jit_strings);
	if (set->search->live) {
		module->jit_is_dated = true;
		return NULL;
	}

	struct bytes stored = log_stored(module);
	AUTO(buffer) struct buffer codes = { 0 };
	struct error *fault = stored.size ? NULL : jit_file_read(module, stored.data, &codes);

	jit_names_add(module->jit_names, stored.size ? stored : buffer_bytes(&codes));
	module->jit_is_dated = codes_are_dated(stored.size ? stored : buffer_bytes(&codes));
	return fault;
}

void module_jit_store(struct module *module, struct buffer *logs)
{
	struct bytes stored = log_stored(module);
	AUTO(buffer) struct buffer codes = { 0 };

	if (!stored.size) /* its seek has the same fault */
		error_free(jit_file_read(module, stored.data, &codes));
	if (codes.size)
		jit_logs_add(logs, module->origin.pid, buffer_bytes(&codes));
}

const struct symbol *module_jit_symbol(struct module *module, uint64_t address, uint64_t time)
{
	module_seek(module);
	if (module->set->jits) {
		jit_watch_feed(module->set->jits, module->origin.pid, module->jit_names);
		time = time ?: clock_now();
	}

	const struct symbol *symbol = jit_names_find(module->jit_names, address, time);
	if (symbol && !module->fault && !module->jit_is_dated && jit_name_is_doubtful(symbol))
		module->fault = error_hint(error_new("it names some addresses twice, and cannot "
						     "tell which name held when"),
					   "'sonde record' dates the names as they appear");
	return symbol;
}
