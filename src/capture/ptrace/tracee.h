/*
 * What the parts of the ptrace back end share: the threads that it holds, and their records.
 *
 * The kernel takes requests only from the thread that attached. So one thread, the watcher, makes
 * them all; the reader only takes records, and announces blocked calls. Both hold a lock meanwhile.
 */
#pragma once

#include <sys/ptrace.h>

#include "base/buffer.h"
#include "base/map.h"
#include "capture/tracing/tracer.h"

enum tracee_phase {
	TRACEE_IDLE,
	TRACEE_ASLEEP, /* it was in a call when the trace began */
	TRACEE_CALLING,
	/* Its call was cut short. If only tracing did that, it goes on as if it had not been. */
	TRACEE_INTERRUPTED,
};

/* A call, and where it was made. The kernel issues an interrupted one again from the same place. */
struct call_site {
	uint64_t ip, sp;
	int32_t number;
};

/* The calls that the tracer must see even if they are not selected. */
enum call_trait {
	TRAIT_NONE,
	TRAIT_EXECUTES,
	TRAIT_SECCOMP,
	TRAIT_PRCTL,
	TRAIT_RESUMES, /* restart_syscall */
};

struct tracee {
	uint32_t pid, tid;
	char comm[COMM_SIZE];
	bool armed;    /* sonde's child, which has yet to execute its program */
	bool hidden;   /* it is followed only for what it starts */
	bool alone;    /* what it starts is not followed */
	bool filtered; /* sonde's seccomp filter, and no other, picks the calls that stop it */
	bool unseen;   /* it was seized, and has not stopped since */
	bool ended;    /* its exit has been sent */
	bool rivalled; /* it leads a process in which another thread has tried to execute */

	enum tracee_phase phase;
	struct call_site site;
	uint64_t start;
	enum call_trait trait;
	bool ends_handler;
	bool staged, announced; /* whether `record` holds the call, and has been sent as blocked */
	struct buffer record;
	size_t inputs_end; /* within `record` */
	int64_t result;
	uint64_t end;

	bool keeps_eintr;     /* its last call's is real, as after a stop by job control */
	bool shortened;	      /* its timeout's register is to be put back... */
	uint64_t own_timeout; /* ...to this */

	struct {
		struct call_site site; /* of a call that a signal interrupted; `sp` is 0 if none */
		int64_t result;
		unsigned handler_calls; /* one more than a handler has made since; 0 outside one */
	} restart;
};

/* A thread's open files in /proc. An fd is 0 until it is needed. */
struct proc_handles {
	uint32_t tid;
	int fds, comm, stat;
};

struct tracing {
	const struct target *target;
	const struct tracer_options *options;
	struct copy_plan plan;
	uint8_t traits[2][PLAN_CALLS + 1];
	bool filters; /* the command has a seccomp filter of sonde's */
	bool notices; /* signals and exits are wanted */

	int64_t clock_offset;
	uint64_t since; /* when events began; 0 while they are off */
	uint64_t first_time;

	struct map tracees; /* by tid */
	size_t unseen;
	struct proc_handles handles[12]; /* a cache, so that any number of threads takes few fds */
	struct buffer records;		 /* that the reader has yet to take */
	struct tracer_doubts doubts;
};

/* ptrace(), for the requests that take numbers. */
static inline long tracee_request(enum __ptrace_request request, uint32_t tid, uintptr_t address,
				  uintptr_t data)
{
	return ptrace(request, tid, address, data);
}

static inline uint64_t tracing_now(const struct tracing *tracing)
{
	return clock_now() - tracing->clock_offset;
}

static inline bool tracee_is_shown(const struct tracing *tracing, const struct tracee *tracee)
{
	return tracing->since && !tracee->hidden && !tracee->ended;
}

void tracing_cleanup(struct tracing *tracing);

/* For a thread that has become the watcher's. */
struct tracee *tracee_add(struct tracing *tracing, uint32_t tid);
void tracee_remove(struct tracing *tracing, struct tracee *tracee);
/* For a thread that has executed a program, and taken its leader's id. */
void tracee_promote(struct tracing *tracing, struct tracee *tracee);

/* Reads its name anew: any thread may have changed it. */
void tracee_name(struct tracing *tracing, struct tracee *tracee);
/* The head of a record of something that it does now. */
struct record tracee_sign(struct tracing *tracing, struct tracee *tracee, enum record_kind kind,
			  size_t size);

/* As readlink() of /proc/TID/fd/FD. */
ssize_t tracee_file_name(struct tracing *tracing, const struct tracee *tracee, uint32_t fd,
			 char *name, size_t size);
/* Returns how many bytes could be read before the first that could not. */
size_t tracee_read(struct tracing *tracing, const struct tracee *tracee, uint64_t address, void *to,
		   size_t size);
