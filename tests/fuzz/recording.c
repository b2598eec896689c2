/*
 * A whole perf.data, through a command that reads one. Its first byte says which, and whether it is
 * in a folder, and then becomes P.
 */
#include <fcntl.h>

#include "base/file.h"
#include "cmd/commands.h"
#include "datafile/format.h"
#include "fuzz/fuzz.h"

enum {
	MOST_WORDS = 16
};

static const struct reading {
	const struct command *command;
	const char *words; /* a subcommand, if there is one, and options */
	bool lacks_symfs;
} readings[] = {
	{ &report_command, "--header" },
	{ &report_command, "--json --no-children --itrace=i10ig" },
	{ &report_command, "-s srcline,pid -g fractal,0,srcline --inline" },
	{ &report_command, "-s cpu,time --time=10%-90% -g folded" },
	{ &report_command, "--branch-history --stitch-lbr --itrace=i1tl" },
	{ &report_command, "--group --latency" },
	{ &report_command, "-D" },
	{ &script_command, "--show-task-events --show-mmap-events --show-switch-events" },
	{ &script_command, "--json --itrace=bxe" },
	{ &script_command, "-F +brstacksym,+flags" },
	{ &script_command, "--call-ret-trace" },
	{ &script_command, "--insn-trace" },
	{ &mem_command, "report" },
	{ &c2c_command, "report --stdio" },
	{ &trace_command, "-S -o /proc/self/fd/1", true },
	{ &trace_command, "--json -o /proc/self/fd/1", true },
	{ &stat_command, "report", true },
	{ &sched_command, "timehist" },
	{ &sched_command, "latency" },
	{ &export_command, "--format timeline" },
	{ &export_command, "--format firefox" },
	{ &export_command, "--format svg" },
	{ &evlist_command, "--trace-fields", true },
	{ &buildid_list_command, "--with-hits", true },
};

const size_t recording_command_count = 2 * COUNT_OF(readings);

static void reading_run(const struct reading *reading, const char *scratch, const char *input)
{
	AUTO_FREE char *line = string_format("%s --input=%s", reading->words, input);
	AUTO_FREE char *symfs = string_format("--symfs=%s", scratch);
	char *argv[MOST_WORDS] = { 0 }, **word = argv;

	for (char *rest = line; rest;)
		*word++ = strsep(&rest, " ");
	*word = reading->lacks_symfs ? NULL : symfs;
	error_free(reading->command->run(reading->command, argv, &(int){ 0 }));
}

static void member_write(const char *folder, const char *name, struct bytes contents)
{
	AUTO_FREE char *path = string_format("%s/%s", folder, name);
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);

	assert(write(fd, contents.data, contents.size) == (ssize_t)contents.size);
	assert(!ftruncate(fd, (off_t)contents.size));
	assert(strcmp(name, "data") != 0 || pwrite(fd, "P", 1, 0) == 1);
}

/* Its other files repeat the records: one of them all, and one the second half of those bytes. */
static char *folder_make(const char *scratch, struct bytes input)
{
	char *folder = string_format("%s/folder", scratch);
	struct cursor head = { input }, whole = { input };

	cursor_bytes(&head, offsetof(struct file_header, data));
	cursor_bytes(&whole, cursor_u64(&head));

	struct cursor records = { cursor_bytes(&whole, cursor_u64(&head)) };
	mkdir(folder, 0700);
	member_write(folder, "data", input);
	member_write(folder, "data.0", records.rest);
	cursor_bytes(&records, records.rest.size / 16 * 8);
	member_write(folder, "data.1", records.rest);
	return folder;
}

void fuzz_recording(const char *scratch, struct bytes input)
{
	if (!input.size)
		return;

	AUTO_CLOSE int fd = memory_file(input);
	AUTO_CLOSE int printed = memory_file((struct bytes){ input.data, 0 });
	AUTO_CLOSE int standard_output = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	AUTO(buffer) struct buffer text = { 0 };
	AUTO_FREE char *path = input.data[0] / COUNT_OF(readings) % 2
				       ? folder_make(scratch, input)
				       : string_format("/proc/self/fd/%d", fd);

	assert(pwrite(fd, "P", 1, 0) == 1);
	dup2(printed, STDOUT_FILENO);
	reading_run(&readings[input.data[0] % COUNT_OF(readings)], scratch, path);
	dup2(standard_output, STDOUT_FILENO);
	error_free(file_read_whole(printed, UINT64_MAX, &text));
	text_check(buffer_bytes(&text));
}
