#include "analysis/wait_reason.h"

#include <linux/futex.h>
#include <sys/stat.h>

#include "syscalls/names.h"

/* Calls go by how their names start, since 32-bit programs have such as ppoll_time64. */
static const struct {
	const char *call, *reason;
} reasons[] = {
	{ "clock_nanosleep", "sleep" },
	{ "nanosleep", "sleep" },
	{ "epoll_", "poll" },
	{ "poll", "poll" },
	{ "ppoll", "poll" },
	{ "select", "poll" },
	{ "pselect", "poll" },
	{ "_newselect", "poll" },
	{ "wait", "child" },
	{ "vfork", "child" },
	{ "clone", "child" },
	{ "pause", "signal" },
	{ "rt_sigsuspend", "signal" },
	{ "rt_sigtimedwait", "signal" },
	{ "socketcall", "socket" },
	{ "semop", "lock" },
	{ "semtimedop", "lock" },
	{ "futex_", "lock" },
	{ "io_", "asynchronous I/O" },
};

static bool call_starts(struct label name, const char *start)
{
	return name.length && *name.text == *start && !strncmp(name.text, start, strlen(start));
}

bool wait_is_for_futex(const struct wait_note *note)
{
	const struct syscall *call = syscall_find(note->abi, note->call);

	return call &&
	       (!strcmp(call->name.text, "futex") || !strcmp(call->name.text, "futex_time64"));
}

/* Before glibc 2.43, to join a thread is to wait on a shared word that holds its id. */
static void futex_describe(struct buffer *out, const struct wait_note *note,
			   struct machine *machine, const struct map *threads)
{
	uint32_t operation = note->arguments[1], value = note->arguments[2];
	uint32_t command = operation & FUTEX_CMD_MASK;

	if (note->is_join ||
	    (!(operation & FUTEX_PRIVATE_FLAG) && value > 2 && map_get(threads, value) &&
	     (command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET))) {
		buffer_add_string(out, "thread");
		return;
	}
	const struct symbol *variable = machine_variable(machine, note->pid, note->arguments[0]);
	AUTO_FREE char *demangled = variable ? symbol_demangle(variable->name) : NULL;
	buffer_add_string(out, variable ? "lock " : "lock");
	if (variable)
		buffer_add_string(out, demangled ?: variable->name);
}

static void file_describe(struct buffer *out, const struct wait_note *note)
{
	mode_t mode = note->file_mode;
	const char *name = note->file_name, *unlisted = strchr(name, '[');

	if (S_ISSOCK(mode) || S_ISFIFO(mode))
		buffer_add_string(out, S_ISSOCK(mode) ? "socket" : "pipe");
	else if (!(mode & S_IFMT) && unlisted) /* such as [eventfd] */
		buffer_printf(out, "%.*s", (int)strcspn(unlisted + 1, "]"), unlisted + 1);
	else
		buffer_printf(out, "%s %s%s", S_ISCHR(mode) || S_ISBLK(mode) ? "device" : "file",
			      name, strlen(name) + 1 == sizeof note->file_name ? "..." : "");
}

static bool call_takes_fd(const struct syscall *call)
{
	const struct type *arguments = call->arguments;

	return arguments->count && arguments->fields[0].type->kind == TYPE_FD &&
	       !(call->classes & CLASS_FILE); /* where it is a folder, beside a path */
}

static void call_describe(struct buffer *out, const struct wait_note *note)
{
	const struct syscall *call = syscall_find(note->abi, note->call);
	struct name_space space;
	struct label name = syscall_name(note->abi, note->call, &space);

	for (size_t i = 0; i < COUNT_OF(reasons); i++) {
		if (call_starts(name, reasons[i].call)) {
			buffer_add_string(out, reasons[i].reason);
			return;
		}
	}
	if (call && note->file_mode && call_takes_fd(call))
		file_describe(out, note);
	else if (call && call->classes & CLASS_FILE && !(call->classes & CLASS_PROCESS))
		buffer_add_string(out, "file");
	else
		buffer_printf(out, "in %s", name.text);
}

void wait_reason(struct buffer *out, const struct wait_note *note, struct machine *machine,
		 const struct map *threads)
{
	if (note->kind == NOTE_STOPPED)
		buffer_add_string(out, "stopped");
	else if (note->call < 0)
		buffer_add_string(out, "page fault");
	else if (wait_is_for_futex(note))
		futex_describe(out, note, machine, threads);
	else
		call_describe(out, note);
}
