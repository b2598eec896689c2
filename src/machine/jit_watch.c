#include "machine/jit_watch.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "abi/jit_code.h"
#include "base/file.h"
#include "host/system.h"
#include "machine/modules.h"

/* A file's time of change may lag by one tick of the kernel's clock. */
#define LONGEST_TICK (10 * MILLISECOND)
#define FEED_INTERVAL MILLISECOND

struct watched {
	uint32_t pid;
	int tmp; /* its own /tmp; -1 once it has ended */
	char *map_name;
	int dump; /* or -1 */
	bool is_adopted;
	uid_t owner;
	int64_t started; /* by the time of day */

	off_t taken;		 /* how much of the map is in `mapped` */
	struct buffer last_line; /* of that, to tell that the file was written anew */
	uint64_t polled;
	struct jit_dump dump_reader;
	off_t dump_size; /* when it was last read */
	struct buffer mapped, dumped;
};

struct jit_watch {
	clockid_t clock;
	struct map by_pid;
	struct map running;
};

struct jit_watch *jit_watch_new(clockid_t clock)
{
	struct jit_watch *watch = NEW(struct jit_watch);

	watch->clock = clock;
	return watch;
}

static int64_t nanoseconds(struct timespec time)
{
	return time.tv_sec * (int64_t)(1000 * MILLISECOND) + time.tv_nsec;
}

/* Anyone can write to /tmp, and an earlier process with the same id may have left a map there. */
static bool map_is_own(const struct watched *process, const struct stat *file)
{
	return (!file->st_uid || file->st_uid == process->owner) &&
	       nanoseconds(file->st_mtim) >= process->started;
}

static void files_release(struct watched *process)
{
	struct stat file;

	if (process->is_adopted &&
	    !fstatat(process->tmp, process->map_name, &file, AT_SYMLINK_NOFOLLOW) &&
	    map_is_own(process, &file))
		unlinkat(process->tmp, process->map_name, 0);
	process->is_adopted = false;
	fd_cleanup(&process->tmp);
	fd_cleanup(&process->dump);
}

static void watched_free(struct watched *process)
{
	files_release(process);
	jit_dump_cleanup(&process->dump_reader);
	buffer_cleanup(&process->last_line);
	buffer_cleanup(&process->mapped);
	buffer_cleanup(&process->dumped);
	free(process->map_name);
	free(process);
}

void jit_watch_forget(struct jit_watch *watch, uint32_t pid)
{
	if (!map_get(&watch->by_pid, pid) || system_process_runs(pid))
		return;
	map_remove(&watch->running, pid);
	watched_free(map_remove(&watch->by_pid, pid));
}

void jit_watch_free(struct jit_watch *watch)
{
	MAP_EACH(entry, &watch->by_pid)
		watched_free(entry->value);
	map_cleanup(&watch->by_pid);
	map_cleanup(&watch->running);
	free(watch);
}

static int64_t clock_read(clockid_t clock)
{
	struct timespec now = { 0 };

	clock_gettime(clock, &now);
	return nanoseconds(now);
}

/* A container's /tmp may be missing or a link, and must not then stand for ours. */
static int tmp_open(uint32_t pid)
{
	AUTO_FREE char *path = string_format("/proc/%u/root", pid);
	AUTO_CLOSE int root = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	int tmp = openat(root, "tmp", O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	struct stat status;

	if (tmp >= 0 || (!fstat(root, &status) && !file_is_at(&status, "/")))
		return tmp;
	return open("/tmp", O_PATH | O_DIRECTORY | O_CLOEXEC);
}

/* One that has ended already is taken to have lived here, as us, in the last few seconds. */
static void process_describe(struct watched *process)
{
	AUTO_FREE char *status = system_read("/proc/%u/status", process->pid);
	uint64_t age = 5000 * MILLISECOND;

	process->tmp = tmp_open(process->pid);
	free(process->map_name);
	process->map_name = string_format("perf-%u.map", system_process_own_pid(process->pid));
	process->owner = status ? strtoul(system_field(status, "Uid"), NULL, 10) : getuid();
	system_process_age(process->pid, &age);
	process->started = clock_read(CLOCK_REALTIME) - (int64_t)(age + 2 * LONGEST_TICK);
}

static struct watched *process_watch(struct jit_watch *watch, uint32_t pid)
{
	struct watched *process = map_get(&watch->by_pid, pid);

	if (!process) {
		process = NEW(struct watched);
		*process = (struct watched){ pid, .dump = -1 };
		map_put(&watch->by_pid, pid, process);
	}
	if (!map_put(&watch->running, pid, process))
		process_describe(process);
	return process;
}

/* Whole lines that have not been taken yet. A map that was written anew is taken anew. */
static struct bytes map_news(struct watched *process, int fd, off_t size, struct buffer *room)
{
	struct buffer *known = &process->last_line;
	off_t from = process->taken - (off_t)known->size;

	error_free(file_read(fd, from, MAX(size - from, 0), room));
	if (known->size &&
	    (room->size < known->size || memcmp(room->data, known->data, known->size) != 0)) {
		process->taken = 0;
		known->size = room->size = 0;
		error_free(file_read(fd, 0, size, room));
	}
	if (room->size == known->size)
		return (struct bytes){ 0 };

	const char *start = room->data + known->size;
	const char *end = memrchr(start, '\n', room->size - known->size);
	return (struct bytes){ (const uint8_t *)start, end ? end + 1 - start : 0 };
}

static void map_poll(const struct jit_watch *watch, struct watched *process)
{
	AUTO(buffer) struct buffer room = { 0 };
	AUTO_CLOSE int fd = -1;
	struct jit_moment moment = { process->polled };
	struct stat file, after;

	process->polled = clock_read(watch->clock);
	error_free(file_open_regular(process->tmp, process->map_name, O_NOFOLLOW, &fd));
	if (fd < 0 || fstat(fd, &file) || !map_is_own(process, &file) ||
	    (uint64_t)file.st_size > JIT_FILE_LIMIT)
		return;
	struct bytes news = map_news(process, fd, file.st_size, &room);
	if (!news.size)
		return;

	const uint8_t *before_last = memrchr(news.data, '\n', news.size - 1);
	size_t others = before_last ? before_last + 1 - news.data : 0;
	struct bytes last = { news.data + others, news.size - others };
	moment.latest = clock_read(watch->clock);
	uint64_t changed = moment.latest - (clock_read(CLOCK_REALTIME) - nanoseconds(file.st_mtim));
	process->taken += (off_t)news.size;

	/* The last write dates the last line, unless another was under way. */
	bool is_dated = !fstat(fd, &after) && after.st_size == process->taken &&
			changed <= moment.latest && changed + LONGEST_TICK >= moment.earliest;
	if (is_dated)
		moment.latest = MIN(moment.latest, changed + LONGEST_TICK);
	jit_map_parse((struct bytes){ news.data, others }, moment, &process->mapped);
	if (is_dated)
		moment.earliest = MAX(moment.earliest, changed);
	jit_map_parse(last, moment, &process->mapped);
	process->last_line.size = 0;
	buffer_add(&process->last_line, last.data, last.size);
}

static void dump_open(struct watched *process, const struct mapping_record *mapping)
{
	AUTO_FREE char *own = string_format("/proc/%u/root%s", process->pid, mapping->path);
	struct stat file;

	fd_cleanup(&process->dump);
	jit_dump_cleanup(&process->dump_reader);
	process->dumped.size = process->dump_size = 0;
	error_free(file_open_regular(AT_FDCWD, own, O_NOFOLLOW, &process->dump));
	if (process->dump < 0)
		error_free(file_open_regular(AT_FDCWD, mapping->path, O_NOFOLLOW, &process->dump));
	if (fstat(process->dump, &file) || (mapping->inode && file.st_ino != mapping->inode))
		fd_cleanup(&process->dump);
}

static void dump_poll(const struct jit_watch *watch, struct watched *process)
{
	AUTO(buffer) struct buffer rest = { 0 };
	off_t from = (off_t)process->dump_reader.taken;
	struct stat file;

	if (process->dump < 0 || fstat(process->dump, &file) ||
	    file.st_size <= MAX(from, process->dump_size) ||
	    (uint64_t)file.st_size > JIT_FILE_LIMIT)
		return;
	process->dump_size = file.st_size;
	error_free(file_read(process->dump, from, file.st_size - from, &rest)
			   ?: jit_dump_continue(&process->dump_reader, buffer_bytes(&rest),
						watch->clock == CLOCK_MONOTONIC, &process->dumped));
}

/* A dump has exact times, so a map counts only without one. */
static struct bytes process_codes(const struct watched *process)
{
	return buffer_bytes(process->dump_reader.names.count ? &process->dumped : &process->mapped);
}

/* The main thread may go first, and leave others running. */
static void exit_apply(struct jit_watch *watch, uint32_t pid)
{
	struct watched *process = map_get(&watch->running, pid);

	if (!process || system_process_runs(pid))
		return;
	map_poll(watch, process);
	dump_poll(watch, process);
	files_release(process);
	map_remove(&watch->running, pid);
}

void jit_watch_apply(struct jit_watch *watch, const struct perf_record *record)
{
	uint32_t type = record->header->type;

	if (type == PERF_RECORD_EXIT)
		exit_apply(watch, record->pid);
	if ((type != PERF_RECORD_MMAP && type != PERF_RECORD_MMAP2) ||
	    perf_record_mode(record) != PERF_RECORD_MISC_USER)
		return;
	if (mapping_is_jit(&record->mapping))
		process_watch(watch, record->pid);
	else if (jit_dump_is_path(record->mapping.path))
		dump_open(process_watch(watch, record->pid), &record->mapping);
}

void jit_watch_adopt(struct jit_watch *watch, uint32_t pid)
{
	process_watch(watch, pid)->is_adopted = true;
}

bool jit_watch_has_names(const struct jit_watch *watch, uint32_t pid)
{
	const struct watched *process = map_get(&watch->by_pid, pid);

	return process && process_codes(process).size;
}

void jit_watch_poll(struct jit_watch *watch)
{
	MAP_EACH(entry, &watch->running)
		map_poll(watch, entry->value);
}

void jit_watch_export(struct jit_watch *watch, struct buffer *logs)
{
	jit_watch_poll(watch);
	logs->size = 0;
	MAP_EACH(entry, &watch->by_pid) {
		struct watched *process = entry->value;
		dump_poll(watch, process);
		jit_logs_add(logs, process->pid, process_codes(process));
	}
}

void jit_watch_feed(struct jit_watch *watch, uint32_t pid, struct jit_names *names)
{
	struct watched *process = map_get(&watch->by_pid, pid);

	if (!process)
		return;
	if ((process->tmp >= 0 || process->dump >= 0) &&
	    clock_read(watch->clock) - process->polled >= FEED_INTERVAL) {
		map_poll(watch, process);
		dump_poll(watch, process);
	}
	jit_names_add(names, process_codes(process));
	process->mapped.size = process->dumped.size = 0;
}
