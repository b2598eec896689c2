/* The back ends of `sonde trace`, each on a child that makes system calls. */
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "capture/tracing/classic.h"
#include "capture/tracing/tracer.h"
#include "capture/trials.h"

static struct error *call_await(const struct tracer_backend *backend, uint32_t pid)
{
	const struct target target = { .pids = { &pid, 1 } };
	const struct tracer_options options = { .detail = DETAIL_ENDS, .buffer_size = 1 << 20 };
	struct child no_command = { 0 };
	AUTO(tracer) struct tracer *tracer = NULL;

	TRY(backend->open(&target, &no_command, &options, &tracer));
	TRY(backend->begin(tracer));
	for (uint64_t deadline = clock_now() + TRIAL_PATIENCE; clock_now() < deadline;) {
		const struct record *record;
		TRY(tracer->source.next(&tracer->source, &record));
		if (record && record->kind == RECORD_CALL && record->pid == pid)
			return backend->end(tracer);
		if (!record)
			TRY(backend->wait(tracer, deadline));
	}
	TRY(backend->end(tracer));
	return error_new("the tracer attaches, but sees no system call");
}

static struct error *backend_try(const struct tracer_backend *backend)
{
	/* A file's capabilities turn this off, and the child would inherit that. */
	prctl(PR_SET_DUMPABLE, 1);

	pid_t parent = getpid(), pid = fork();
	if (pid < 0)
		return error_errno("cannot start a process to trace");
	if (!pid) {
		while (getppid() == parent)
			usleep(1000);
		_exit(0);
	}

	struct error *error = call_await(backend, pid);
	kill(pid, SIGKILL);
	waitpid(pid, NULL, 0);
	return error;
}

struct error *trial_bpf(void)
{
	return backend_try(&bpf_backend);
}

struct error *trial_busy_threads(void)
{
	return backend_try(classic_is_needed("") ? &bpf_classic_backend : &bpf_backend);
}

struct error *trial_ptrace(void)
{
	return backend_try(&ptrace_backend);
}
