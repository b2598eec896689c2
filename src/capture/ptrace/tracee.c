#include "capture/ptrace/tracee.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/uio.h>

#include "capture/proc.h"
#include "host/system.h"

#define STAT_FIELD_CPU 39

static void handles_close(struct proc_handles *handles)
{
	const int fds[] = { handles->fds, handles->comm, handles->stat };

	for (size_t i = 0; i < COUNT_OF(fds); i++)
		if (fds[i] > 0)
			close(fds[i]);
	*handles = (struct proc_handles){ 0 };
}

static struct proc_handles *handles_of(struct tracing *tracing, uint32_t tid)
{
	struct proc_handles *handles = &tracing->handles[tid % COUNT_OF(tracing->handles)];

	if (handles->tid != tid)
		handles_close(handles);
	handles->tid = tid;
	return handles;
}

static int handle_open(int *fd, const struct tracee *tracee, const char *name, int flags)
{
	char path[64];

	if (*fd > 0)
		return *fd;
	snprintf(path, sizeof path, "/proc/%u/task/%u/%s", tracee->pid, tracee->tid, name);
	return *fd = open(path, flags | O_CLOEXEC);
}

static void tracee_free(struct tracee *tracee)
{
	buffer_cleanup(&tracee->record);
	free(tracee);
}

void tracing_cleanup(struct tracing *tracing)
{
	MAP_EACH(entry, &tracing->tracees)
		tracee_free(entry->value);
	map_cleanup(&tracing->tracees);
	for (size_t i = 0; i < COUNT_OF(tracing->handles); i++)
		handles_close(&tracing->handles[i]);
	buffer_cleanup(&tracing->records);
}

struct tracee *tracee_add(struct tracing *tracing, uint32_t tid)
{
	AUTO_FREE char *status = system_read("/proc/%u/status", tid);
	struct tracee *tracee = NEW(struct tracee);

	tracee->tid = tid;
	tracee->pid = proc_number(status, "Tgid") ?: tid;
	tracee->hidden = id_list_has(&tracing->target->ignored_pids, tracee->pid);
	tracee->filtered = tracing->filters && proc_number(status, "Seccomp_filters") <= 1;
	map_put(&tracing->tracees, tid, tracee);
	return tracee;
}

static void tracee_unlist(struct tracing *tracing, const struct tracee *tracee)
{
	handles_close(handles_of(tracing, tracee->tid));
	map_remove(&tracing->tracees, tracee->tid);
}

void tracee_remove(struct tracing *tracing, struct tracee *tracee)
{
	tracing->unseen -= tracee->unseen;
	tracee_unlist(tracing, tracee);
	tracee_free(tracee);
}

void tracee_promote(struct tracing *tracing, struct tracee *tracee)
{
	tracee_unlist(tracing, tracee);
	tracee->tid = tracee->pid;
	map_put(&tracing->tracees, tracee->tid, tracee);
}

void tracee_name(struct tracing *tracing, struct tracee *tracee)
{
	int fd = handle_open(&handles_of(tracing, tracee->tid)->comm, tracee, "comm", O_RDONLY);
	char line[COMM_SIZE] = "";
	ssize_t size = pread(fd, line, sizeof line, 0);

	if (size <= 0) /* it has gone, and keeps its last name */
		return;
	line[size - 1] = '\0';
	memcpy(tracee->comm, line, sizeof line);
}

static uint32_t tracee_cpu(struct tracing *tracing, const struct tracee *tracee)
{
	int fd = handle_open(&handles_of(tracing, tracee->tid)->stat, tracee, "stat", O_RDONLY);
	char line[1024] = "";
	uint64_t cpu = NO_ID;

	if (pread(fd, line, sizeof line - 1, 0) > 0)
		system_stat_field(line, STAT_FIELD_CPU, &cpu);
	return cpu;
}

struct record tracee_sign(struct tracing *tracing, struct tracee *tracee, enum record_kind kind,
			  size_t size)
{
	struct record head = {
		.size = size,
		.kind = kind,
		.abi = host_abis[0],
		.time = tracing_now(tracing),
		.pid = tracee->pid,
		.tid = tracee->tid,
		.cpu = tracing->options->notes_cpus ? tracee_cpu(tracing, tracee) : NO_ID,
	};

	tracee_name(tracing, tracee);
	memcpy(head.comm, tracee->comm, COMM_SIZE);
	return head;
}

ssize_t tracee_file_name(struct tracing *tracing, const struct tracee *tracee, uint32_t fd,
			 char *name, size_t size)
{
	int folder = handle_open(&handles_of(tracing, tracee->tid)->fds, tracee, "fd", O_PATH);
	char number[16];

	snprintf(number, sizeof number, "%u", fd);
	ssize_t length = readlinkat(folder, number, name, size);
	if (length < 0 && errno == EACCES && !tracing->doubts.unreadable_pid)
		tracing->doubts.unreadable_pid = tracee->pid;
	return length;
}

size_t tracee_read(struct tracing *tracing, const struct tracee *tracee, uint64_t address, void *to,
		   size_t size)
{
	struct iovec ours = { to, size };
	struct iovec theirs = { (void *)address, size }; /* NOLINT(performance-no-int-to-ptr) */
	ssize_t done = process_vm_readv((pid_t)tracee->tid, &ours, 1, &theirs, 1, 0);

	if (done < 0 && (errno == EPERM || errno == ENOSYS) && !tracing->doubts.unreadable_pid)
		tracing->doubts.unreadable_pid = tracee->pid;
	return MAX(done, 0);
}
