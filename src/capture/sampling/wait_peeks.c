#include "capture/sampling/wait_peeks.h"

#include <asm/perf_regs.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "abi/trace_record.h"
#include "capture/proc.h"
#include "capture/tracing/tracer.h"
#include "host/ptrace_support.h"
#include "host/system.h"

#define STACK_BYTES (64 << 10)
#define DESCRIPTOR_REST \
	1024 /* bytes of glibc's struct pthread that surely follow its robust list */

#ifdef __x86_64__
#define REGISTER_MASK (1 << PERF_REG_X86_SP | 1 << PERF_REG_X86_IP)
#else
#define REGISTER_MASK (UINT64_C(1) << PERF_REG_ARM64_SP | UINT64_C(1) << PERF_REG_ARM64_PC)
#endif

struct heard {
	uint64_t time; /* of its latest switch: those of different CPUs arrive in any order */
	uint32_t pid;
	bool sleeps, is_due;
};

void wait_peeks_hear(struct wait_peeks *peeks, const struct perf_record *record)
{
	const struct perf_event_header *header = record->header;
	const uint16_t how = PERF_RECORD_MISC_SWITCH_OUT | PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;

	if (header->type == PERF_RECORD_EXIT)
		free(map_remove(&peeks->threads, record->tid));
	if (!perf_record_is_switch(record) || !record->tid)
		return;

	struct heard *heard = map_get(&peeks->threads, record->tid);
	if (!heard)
		map_put(&peeks->threads, record->tid, heard = NEW(struct heard));
	if (record->time < heard->time)
		return;
	*heard = (struct heard){ record->time, record->pid,
				 (header->misc & how) == PERF_RECORD_MISC_SWITCH_OUT,
				 heard->is_due };
	if (heard->sleeps && !heard->is_due)
		*VECTOR_ADD(&peeks->due) = record->tid;
	heard->is_due |= heard->sleeps;
}

void wait_peeks_serve(struct wait_peeks *peeks)
{
	uint64_t deadline = clock_now() + MILLISECOND;
	id_list *due = &peeks->due;
	size_t done = 0;

	for (; done < due->count && clock_now() < deadline; done++) {
		struct heard *heard = map_get(&peeks->threads, due->items[done]);
		if (heard && heard->sleeps)
			wait_peeks_look(peeks, heard->pid, due->items[done]);
		if (heard)
			heard->is_due = false;
	}
	due->count -= done;
	if (due->count)
		memmove(due->items, due->items + done, due->count * sizeof *due->items);
}

static void file_add(struct wait_note *note)
{
	AUTO_FREE char *link =
		string_format("/proc/%u/fd/%u", note->tid, (uint32_t)note->arguments[0]);
	char path[PATH_MAX] = "";
	struct statx file;

	/* A server that hangs its client must not hang sonde too. */
	if (statx(AT_FDCWD, link, AT_STATX_DONT_SYNC, STATX_TYPE, &file) ||
	    readlink(link, path, sizeof path - 1) < 0)
		return;
	note->file_mode = file.stx_mode | 1;
	snprintf(note->file_name, sizeof note->file_name, "%.63s", basename(path));
}

/* The word lies in the other thread's descriptor, as does a list that the kernel knows of. */
static void join_add(struct wait_note *note)
{
	AUTO(id_list) id_list threads = proc_threads(note->pid);
	uintptr_t list;
	size_t size;

	for (size_t i = 0; i < MIN(threads.count, NOTE_JOINED_MOST) && !note->is_join; i++)
		note->is_join = !syscall(SYS_get_robust_list, threads.items[i], &list, &size) &&
				note->arguments[0] - list < DESCRIPTOR_REST;
}

/* The line is "NUMBER ARGUMENT... SP PC", with no arguments outside a call. */
static void sleeper_describe(struct wait_note *note, char *line)
{
	note->call = (int32_t)strtol(line, &line, 10);
	for (size_t i = 0; note->call >= 0 && i < 6; i++) {
		uint64_t argument = strtoull(line, &line, 16);
		if (i < COUNT_OF(note->arguments))
			note->arguments[i] = argument;
	}
	uint64_t sp = note->registers[0] = strtoull(line, &line, 16);
	uint64_t pc = note->registers[1] = strtoull(line, &line, 16);
	bool is_narrow = (sp | pc) <= UINT32_MAX;
	note->abi = host_abis[is_narrow];
	note->register_abi = is_narrow ? PERF_SAMPLE_REGS_ABI_32 : PERF_SAMPLE_REGS_ABI_64;
	note->register_mask = REGISTER_MASK;
	if (note->call >= 0 && note->arguments[0] <= INT32_MAX)
		file_add(note);
	if (wait_note_may_join(note))
		join_add(note);

	struct iovec to = { note->words, STACK_BYTES };
	struct iovec from = { (void *)sp, STACK_BYTES }; /* NOLINT(performance-no-int-to-ptr) */
	ssize_t size = process_vm_readv((pid_t)note->tid, &to, 1, &from, 1, 0);
	note->stack_size = MAX(size, 0);
}

static bool thread_is_stopped(uint32_t tid)
{
	AUTO_FREE char *status = system_read("/proc/%u/status", tid);

	return status && !strncasecmp(system_field(status, "State"), "\tt", 2);
}

void wait_peeks_look(struct wait_peeks *peeks, uint32_t pid, uint32_t tid)
{
	uint64_t start = clock_now() - peeks->clock_offset;
	AUTO_FREE char *line = system_read("/proc/%u/task/%u/syscall", pid, tid);

	if (!line && !peeks->refusal && (errno == EPERM || errno == EACCES))
		peeks->refusal = ptrace_support_explain("", tid, EPERM);
	if (!line)
		return;

	bool runs = !strncmp(line, "running", strlen("running"));
	peeks->draft = peeks->draft ?: memory_new(1, sizeof *peeks->draft + STACK_BYTES);
	*peeks->draft = (struct wait_note){ start, .pid = pid, .tid = tid,
					    .kind = runs ? NOTE_WOKEN : NOTE_ASLEEP };
	if (!runs)
		sleeper_describe(peeks->draft, line);
	if (!runs && thread_is_stopped(tid))
		peeks->draft->kind = NOTE_STOPPED;
	peeks->draft->until = clock_now() - peeks->clock_offset;
	wait_notes_add(peeks->notes, peeks->draft);
}

void wait_peeks_cleanup(struct wait_peeks *peeks)
{
	map_free_values(&peeks->threads);
	id_list_cleanup(&peeks->due);
	free(peeks->draft);
	error_free(peeks->refusal);
}
