#include "cmd/record_runtimes.h"

#include <fcntl.h>
#include <fnmatch.h>

#include "base/file.h"
#include "capture/child.h"
#include "cli/report.h"
#include "host/system.h"
#include "host/v8_logs.h"
#include "machine/modules.h"

#define WORDS_SIZE_MOST (4 << 20)
#define V8_ONE_LOG "--no-logfile-per-isolate"

static const struct runtime {
	const char *name;
	const char *binaries; /* a pattern for their names */
	const char *variable, *flags;
	const char *map_flag; /* a pattern for words by which the user asks for the map too */
	bool names_at_exit, leaves_v8_logs;
	const char *advice;
} known_runtimes[] = {
	{ "node", "@(node|nodejs|node?(-)+([0-9])|libnode.so*)", "NODE_OPTIONS",
	  "--perf-basic-prof --interpreted-frames-native-stack", "*--perf[-_]basic[-_]prof*",
	  .leaves_v8_logs = true,
	  .advice = "start it with --perf-basic-prof --interpreted-frames-native-stack" },
	/* Before 17 there is no map to ask for. Flushed code would be missing from it. */
	{ "java", "libjvm.so", "JAVA_TOOL_OPTIONS",
	  "-XX:+IgnoreUnrecognizedVMOptions -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit "
	  "-XX:+PreserveFramePointer -XX:-MethodFlushing",
	  "*+DumpPerfMapAtExit*", .names_at_exit = true,
	  .advice = "start it with -XX:+PreserveFramePointer, and run 'jcmd PID Compiler.perfmap' "
		    "before the recording ends" },
};

struct runtime_process {
	const struct runtime *runtime;
	uint32_t pid;
	bool is_judged, has_ended;
	bool is_readied;  /* it has our flags */
	bool is_diverted; /* its log is where it was told */
	struct v8_logs logs;
};

/* Ours go first, so that the user's prevail. */
static char *assignment_make(struct runtimes *runtimes, const struct runtime *runtime)
{
	const char *own = child_variable(runtimes->settings->command, runtime->variable) ?: "";
	AUTO_FREE char *text =
		string_format("%s=%s%s%s", runtime->variable, runtime->flags, *own ? " " : "", own);

	return (char *)strings_intern(&runtimes->assignments, text, strlen(text));
}

static const struct runtime *runtime_of_binary(const char *path)
{
	for (size_t i = 0; i < COUNT_OF(known_runtimes); i++)
		if (!fnmatch(known_runtimes[i].binaries, basename(path), FNM_EXTMATCH))
			return &known_runtimes[i];
	return NULL;
}

/* V8 writes a log that it cannot create to standard output. Only its command line can stop that. */
void runtimes_open(struct runtimes *runtimes, const struct record_settings *settings)
{
	char **word = settings->command;

	*runtimes = (struct runtimes){ settings, .started = time(NULL) };
	if (!word || !*child_program(word) ||
	    !(settings->records_command || settings->target.everyone))
		return;
	for (char **program = child_program(word); word < program; word++)
		*VECTOR_ADD(&runtimes->command) = *word;

	const struct runtime *direct = runtime_of_binary(*word);
	bool takes_logs = !eaccess(".", W_OK);
	runtimes->diverts_logs = !takes_logs && direct && direct->leaves_v8_logs;
	runtimes->spares_v8 = !takes_logs && !runtimes->diverts_logs;
	for (size_t i = 0; i < COUNT_OF(known_runtimes); i++)
		if (!runtimes->spares_v8 || !known_runtimes[i].leaves_v8_logs)
			*VECTOR_ADD(&runtimes->command) =
				assignment_make(runtimes, &known_runtimes[i]);
	*VECTOR_ADD(&runtimes->command) = *word++;
	if (runtimes->diverts_logs) {
		*VECTOR_ADD(&runtimes->command) =
			"--logfile=+"; /* a temporary file, with no name */
		*VECTOR_ADD(&runtimes->command) = V8_ONE_LOG;
	}
	do
		*VECTOR_ADD(&runtimes->command) = *word;
	while (*word++);
}

static void process_end(struct runtimes *runtimes, struct runtime_process *process)
{
	if (process->is_readied)
		v8_logs_remove(&process->logs, runtimes->started);
	runtimes->spilled_logs +=
		process->is_readied && !process->is_diverted && process->logs.is_refused;
	v8_logs_cleanup(&process->logs);
	process->has_ended = true;
}

void runtimes_cleanup(struct runtimes *runtimes)
{
	MAP_EACH(entry, &runtimes->processes)
		process_end(runtimes, entry->value);
	map_free_values(&runtimes->processes);
	strings_cleanup(&runtimes->assignments);
	free(runtimes->command.items);
}

/* Adds the words of a file in /proc, each with its NUL: none if the process has gone. */
static void words_read(uint32_t pid, const char *name, struct buffer *words)
{
	AUTO_FREE char *path = string_format("/proc/%u/%s", pid, name);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);

	error_free(file_read(fd, 0, WORDS_SIZE_MOST, words));
	if (words->size)
		buffer_add_char(words, '\0');
}

static bool word_asks_for_map(const struct runtime *runtime, const char *word)
{
	const char *ours = strstr(word, runtime->flags);
	AUTO_FREE char *rest = ours ? string_format("%.*s%s", (int)(ours - word), word,
						    ours + strlen(runtime->flags))
				    : NULL;

	return !fnmatch(runtime->map_flag, rest ?: word, 0);
}

/* A script on the way may have changed the environment. If the process has gone, assume not. */
static void process_judge(const struct runtimes *runtimes, struct jit_watch *jits,
			  struct runtime_process *process)
{
	const struct runtime *runtime = process->runtime;
	AUTO(buffer) struct buffer words = { 0 };
	bool map_is_asked = false;

	process->is_judged = true;
	words_read(process->pid, "environ", &words);
	process->is_readied = !words.size && runtimes->settings->records_command &&
			      !(runtimes->spares_v8 && runtime->leaves_v8_logs);
	process->is_diverted = !words.size && runtimes->diverts_logs;
	words_read(process->pid, "cmdline", &words);
	for (size_t at = 0; at < words.size; at += strlen(words.data + at) + 1) {
		process->is_readied |= strstr(words.data + at, runtime->flags) != NULL;
		process->is_diverted |= !strcmp(words.data + at, V8_ONE_LOG);
		map_is_asked |= word_asks_for_map(runtime, words.data + at);
	}
	for (char **word = runtimes->command.items; *word; word++)
		map_is_asked |= word_asks_for_map(runtime, *word);
	if (process->is_readied && !map_is_asked)
		jit_watch_adopt(jits, process->pid);
}

static struct runtime_process *process_find(struct runtimes *runtimes,
					    const struct perf_record *record)
{
	struct runtime_process *process = map_get(&runtimes->processes, record->pid);

	if (process && !process->has_ended)
		return process;

	const struct runtime *runtime = record->header->type == PERF_RECORD_MMAP2
						? runtime_of_binary(record->mapping.path)
						: NULL;
	if (!runtime)
		return NULL;
	process = NEW(struct runtime_process);
	*process = (struct runtime_process){ runtime, record->pid };
	free(map_put(&runtimes->processes, record->pid, process));
	return process;
}

/*
 * Its binary is mapped before /proc has its arguments, so it is judged at its first thread. A new
 * thread may also be a worker, which logs in whatever folder the process has moved to.
 */
void runtimes_hear(struct runtimes *runtimes, struct jit_watch *jits,
		   const struct perf_record *record)
{
	struct runtime_process *process = process_find(runtimes, record);
	uint32_t type = record->header->type;

	if (!process || !runtimes->command.count)
		return;
	if (process->runtime->leaves_v8_logs && (!process->is_judged || type == PERF_RECORD_FORK))
		v8_logs_follow(&process->logs, process->pid);
	if (!process->is_judged &&
	    (type == PERF_RECORD_FORK || type == PERF_RECORD_EXIT ||
	     (type == PERF_RECORD_MMAP2 && mapping_is_jit(&record->mapping))))
		process_judge(runtimes, jits, process);
	if (type == PERF_RECORD_EXIT && record->tid == record->pid)
		process_end(runtimes, process);
}

bool runtimes_owe_names(const struct runtimes *runtimes)
{
	MAP_EACH(entry, &runtimes->processes) {
		const struct runtime_process *process = entry->value;
		if (process->is_readied && process->runtime->names_at_exit && !process->has_ended)
			return true;
	}
	return false;
}

void runtimes_advise(const struct runtimes *runtimes, const struct jit_watch *jits,
		     const struct machine *machine)
{
	bool is_told[COUNT_OF(known_runtimes)] = { 0 };
	const struct module *module;

	if (runtimes->spilled_logs)
		report_note("node ran in a folder that it cannot write to, so V8 mixed a log into "
			    "its standard output; run it from another folder");
	for (size_t i = 0; (module = machine_module(machine, i)); i++) {
		const struct runtime_process *process =
			module->kind == MODULE_JIT && module->has_samples
				? map_get(&runtimes->processes, module->origin.pid)
				: NULL;
		if (!process || is_told[process->runtime - known_runtimes] ||
		    jit_watch_has_names(jits, process->pid))
			continue;

		const struct runtime *runtime = process->runtime;
		is_told[runtime - known_runtimes] = true;
		report_note("%s (pid %u) has not named its compiled code; %s", runtime->name,
			    process->pid,
			    process->is_readied && runtime->names_at_exit
				    ? "from version 17 it does so as it exits, unless it is killed"
			    : runtimes->spares_v8 && runtime->leaves_v8_logs
				    ? "run it from a folder that it can write to"
				    : runtime->advice);
	}
}
