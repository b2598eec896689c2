#include "stream/pairer.h"

#include <signal.h>
#include <sys/queue.h>

#include "capture/tracing/tracer.h"
#include "stream/pieces.h"

/* Of the signals that end a process, only those that dump core are delivered as themselves. */
#define CORE_SIGNALS                                                                   \
	(1U << SIGQUIT | 1U << SIGILL | 1U << SIGTRAP | 1U << SIGABRT | 1U << SIGBUS | \
	 1U << SIGFPE | 1U << SIGSEGV | 1U << SIGXCPU | 1U << SIGXFSZ | 1U << SIGSYS)

struct ending {
	bool is_known;
	uint16_t flags;
	uint32_t status;
};

struct process {
	uint32_t pid;
	size_t threads;
	bool is_narrow;
	uint32_t executor; /* the last thread to enter an execve, or 0 */
	struct ending ending;
};

enum phase {
	PHASE_IDLE,
	PHASE_NEWBORN,	/* it is about to return from its parent's call */
	PHASE_EXECED,	/* and from an execve whose entry was not seen */
	PHASE_UNWANTED, /* from here on, it is in `call` */
	PHASE_WAITING,
	PHASE_ANNOUNCED,
};

struct thread {
	struct process *process;
	enum phase phase;
	TAILQ_ENTRY(thread) link; /* in PHASE_WAITING */
	struct buffer call;
	size_t bare_size; /* of that, before its stack */
	uint64_t sp;
	struct restart {
		int64_t result; /* 0 if no call is to be issued again */
		int32_t number, resumes;
		uint64_t sp;
	} restart;
	struct ending ending;
};

struct pairer {
	struct pairer_setup setup;
	struct map threads, processes;
	TAILQ_HEAD(, thread) waiting; /* oldest first */
	uint64_t first_time, latest;
	struct buffer ready;
	size_t position;
};

static struct call_record *call_of(const struct thread *thread)
{
	return (struct call_record *)thread->call.data;
}

static bool call_is(const struct call_record *call, const char *prefix)
{
	const struct syscall *syscall = syscall_find(call->head.abi, call->number);

	return syscall && *syscall->name.text == *prefix &&
	       !strncmp(syscall->name.text, prefix, strlen(prefix));
}

static bool thread_executes(const struct thread *thread)
{
	return thread && thread->phase >= PHASE_UNWANTED && call_is(call_of(thread), "execve");
}

static void phase_set(struct pairer *pairer, struct thread *thread, enum phase phase)
{
	if (thread->phase == PHASE_WAITING)
		TAILQ_REMOVE(&pairer->waiting, thread, link);
	if (phase == PHASE_WAITING)
		TAILQ_INSERT_TAIL(&pairer->waiting, thread, link);
	thread->phase = phase;
}

static struct thread *thread_of(struct pairer *pairer, const struct perf_record *record)
{
	struct thread *thread = map_get(&pairer->threads, record->tid);

	if (thread)
		return thread;
	map_put(&pairer->threads, record->tid, thread = NEW(struct thread));
	thread->process = map_get(&pairer->processes, record->pid);
	if (!thread->process)
		map_put(&pairer->processes, record->pid, thread->process = NEW(struct process));
	thread->process->pid = record->pid;
	thread->process->threads++;
	return thread;
}

static void thread_free(struct pairer *pairer, struct thread *thread)
{
	if (!thread)
		return;
	phase_set(pairer, thread, PHASE_IDLE);
	if (!--thread->process->threads)
		free(map_remove(&pairer->processes, thread->process->pid));
	buffer_cleanup(&thread->call);
	free(thread);
}

struct pairer *pairer_new(struct pairer_setup setup)
{
	struct pairer *pairer = NEW(struct pairer);

	pairer->setup = setup;
	TAILQ_INIT(&pairer->waiting);
	return pairer;
}

void pairer_free(struct pairer *pairer)
{
	MAP_EACH(entry, &pairer->threads)
		thread_free(pairer, entry->value);
	map_cleanup(&pairer->threads);
	map_cleanup(&pairer->processes);
	buffer_cleanup(&pairer->ready);
	free(pairer);
}

static struct record head_make(struct pairer *pairer, const struct perf_record *record,
			       enum record_kind kind, size_t size)
{
	const char *comm = pairer->setup.comm_of(pairer->setup.context, record->tid);
	struct record head = { size,	    kind,	  pairer->setup.formats.native,
			       0,	    record->time, record->pid,
			       record->tid, record->cpu };

	memcpy(head.comm, comm, strnlen(comm, COMM_SIZE));
	return head;
}

static void record_send(struct pairer *pairer, const struct record *record)
{
	if (!(record->flags & (CALL_UNTIMED | EXIT_UNSELECTED)))
		pairer->first_time = pairer->first_time ?: record->time;
	buffer_add(&pairer->ready, record, record->size);
}

static void call_send(struct pairer *pairer, struct thread *thread, enum record_kind kind,
		      uint64_t time)
{
	struct call_record *call = call_of(thread);

	call->head.kind = kind;
	call->duration = MAX(time, call->head.time) - call->head.time;
	record_send(pairer, &call->head);
}

/* Its end will not be seen. */
static void call_abandon(struct pairer *pairer, struct thread *thread)
{
	if (thread->phase == PHASE_WAITING)
		call_send(pairer, thread, RECORD_BLOCKED, pairer->latest);
	phase_set(pairer, thread, PHASE_IDLE);
}

/* Without `arguments`, the call is marked as lacking them. */
static struct call_record *call_start(struct pairer *pairer, struct thread *thread,
				      const struct perf_record *sample, enum syscall_abi abi,
				      int64_t number, const uint64_t *arguments)
{
	struct call_record call = { head_make(pairer, sample, RECORD_CALL, sizeof call),
				    .number = (int32_t)number };

	call.head.abi = abi;
	call.head.flags = arguments ? 0 : RECORD_PARTIAL;
	for (size_t i = 0; arguments && i < COUNT_OF(call.arguments.wide); i++) {
		if (syscall_tables[abi].word == sizeof(uint32_t))
			call.arguments.narrow[i] = arguments[i];
		else
			call.arguments.wide[i] = arguments[i];
	}
	thread->call.size = 0;
	buffer_add(&thread->call, &call, sizeof call);
	if (sample->sample.cgroup)
		piece_add(&thread->call, PIECE_CGROUP, sample->sample.cgroup, (struct bytes){ 0 });
	thread->bare_size = thread->call.size;
	return call_of(thread);
}

static void stack_drop(struct thread *thread)
{
	call_of(thread)->head.size = thread->call.size = thread->bare_size;
	call_of(thread)->head.flags &= ~CALL_HAS_STACK;
}

/* The kernel issues it from the same place. Only its signals tell that the program did not. */
static void restart_mark(const struct pairer *pairer, struct thread *thread)
{
	struct call_record *call = call_of(thread);
	struct restart *restart = &thread->restart;

	if (!restart->result || restart->sp != thread->sp)
		return;
	restart->result = 0;
	if (call_is(call, "restart_syscall") ||
	    (call->number == restart->number && pairer->setup.formats.of[RAW_SIGNAL].event)) {
		call->head.flags |= CALL_RESTARTED;
		call->resumes = restart->resumes;
	}
}

static void entry_take(struct pairer *pairer, struct thread *thread,
		       const struct perf_record *sample, const struct raw_values *values)
{
	const struct pairer_setup *setup = &pairer->setup;
	enum syscall_abi abi =
		raw_entry_abi(&setup->formats, sample, values, thread->process->is_narrow);

	call_abandon(pairer, thread);
	thread->sp = raw_stack_pointer(&setup->formats, sample);

	const struct call_record *call =
		call_start(pairer, thread, sample, abi, values->number, values->arguments);
	bool executes = call_is(call, "execve");
	restart_mark(pairer, thread);
	if (executes)
		thread->process->executor = sample->tid;
	if (call_is(call, "exit"))
		thread->ending = (struct ending){ true, 0, (values->arguments[0] & 0xff) << 8 };
	if (call_is(call, "exit_group") && !thread->process->ending.is_known)
		thread->process->ending = thread->ending;
	if (!selection_has(setup->selection, abi, call->number) &&
	    !(call->head.flags & CALL_RESTARTED)) {
		phase_set(pairer, thread, PHASE_UNWANTED);
		return;
	}
	phase_set(pairer, thread, PHASE_WAITING);
	pairer->first_time = pairer->first_time ?: sample->time;
	pieces_add_stack(&thread->call, &sample->sample, setup->kernel_frames);
	if (executes && call_of(thread)->head.flags & CALL_HAS_STACK) {
		call_send(pairer, thread, RECORD_INPUTS, sample->time);
		stack_drop(thread);
	}
}

/* An execve may return as another call, and a sigreturn returns as -1, with other registers. */
static bool exit_is_of(const struct pairer *pairer, const struct thread *thread,
		       const struct perf_record *sample, int64_t number)
{
	const struct call_record *call = call_of(thread);
	uint64_t sp = raw_stack_pointer(&pairer->setup.formats, sample);

	if (thread->phase < PHASE_UNWANTED)
		return false;
	if (call->head.flags & CALL_EXECED)
		return true;
	if (number == -1 && call->number != -1)
		return call_is(call, "rt_sigreturn") || call_is(call, "sigreturn") ||
		       !syscall_find(call->head.abi, call->number);
	return (int32_t)number == call->number && (!sp || !thread->sp || sp == thread->sp);
}

/* It began before the trace, or in a loss; or seccomp refused it, which comes before the entry. */
static void call_reconstruct(struct pairer *pairer, struct thread *thread,
			     const struct perf_record *sample, const struct raw_values *values)
{
	const struct raw_formats *formats = &pairer->setup.formats;
	enum phase phase = thread->phase;
	struct perf_record known = *sample;
	uint64_t arguments[6];

	call_abandon(pairer, thread);
	if (values->number == -1 || (phase == PHASE_NEWBORN && !values->result))
		return;
	if (phase == PHASE_EXECED) /* the registers are the new program's */
		known.sample.user_registers.mask = 0;

	enum syscall_abi abi = raw_exit_abi(formats, &known, thread->process->is_narrow);
	if (!selection_has(pairer->setup.selection, abi, values->number))
		return;
	call_start(pairer, thread, sample, abi, values->number,
		   raw_arguments_find(&known, abi, arguments) ? arguments : NULL)
		->head.flags |= CALL_UNTIMED | (phase == PHASE_EXECED ? CALL_EXECED : 0);
	thread->sp = raw_stack_pointer(formats, sample);
	phase_set(pairer, thread, PHASE_ANNOUNCED);
}

static void exit_take(struct pairer *pairer, struct thread *thread,
		      const struct perf_record *sample, const struct raw_values *values)
{
	if (!exit_is_of(pairer, thread, sample, values->number))
		call_reconstruct(pairer, thread, sample, values);

	bool is_wanted = thread->phase > PHASE_UNWANTED;
	phase_set(pairer, thread, PHASE_IDLE);
	if (!is_wanted)
		return;

	struct call_record *call = call_of(thread);
	call->result = syscall_tables[call->head.abi].word == sizeof(int32_t)
			       ? (int32_t)values->result
			       : values->result;
	if (result_is_restart(call->result))
		thread->restart = (struct restart){
			call->result, call->number,
			call->head.flags & CALL_RESTARTED ? call->resumes : call->number, thread->sp
		};
	if (sample->event->attr.sample_type & PERF_SAMPLE_CALLCHAIN && values->number != -1 &&
	    !(call->head.flags & CALL_EXECED)) {
		stack_drop(thread);
		pieces_add_stack(&thread->call, &sample->sample, pairer->setup.kernel_frames);
	}
	call_send(pairer, thread, RECORD_CALL, sample->time);
}

static void signal_take(struct pairer *pairer, struct thread *thread,
			const struct perf_record *sample, const struct raw_values *values)
{
	struct signal_record signal = { head_make(pairer, sample, RECORD_SIGNAL, sizeof signal) };
	const int32_t info[] = { (int32_t)values->signal, (int32_t)values->error,
				 (int32_t)values->code };
	int64_t interruption = thread->restart.result;

	/* The kernel ends every thread of a dying process with SIGKILL, whatever the cause. */
	if (values->signal == SIGKILL) {
		thread->ending = (struct ending){ true, RECORD_PARTIAL };
		return;
	}
	if (!values->handler && (uint64_t)values->signal < 32 && CORE_SIGNALS >> values->signal & 1)
		thread->ending = thread->process->ending =
			(struct ending){ true, RECORD_PARTIAL, values->signal };
	/* The first handler to run decides whether the call fails with EINTR. */
	if ((uint64_t)values->handler > 1 && interruption)
		thread->restart.result =
			interruption == -ERESTARTNOINTR ||
					(interruption == -ERESTARTSYS && values->flags & SA_RESTART)
				? -ERESTARTNOINTR
				: 0;
	signal.head.flags = RECORD_PARTIAL;
	memcpy(signal.info, info, sizeof info);
	record_send(pairer, &signal.head);
}

/* An EXIT has no status. It also comes for threads that are not traced, and at a setuid execve. */
static struct ending ending_find(const struct pairer *pairer, const struct thread *thread,
				 uint32_t tid)
{
	const struct process *process = thread->process;
	bool hears_signals = pairer->setup.formats.of[RAW_SIGNAL].event;

	if (!thread->ending.is_known && (hears_signals || !thread->call.size))
		return (struct ending){ .flags = EXIT_UNSELECTED };
	if (thread->ending.is_known && !thread->ending.flags)
		return thread->ending;
	if (process->ending.is_known)
		return process->ending;
	if (process->executor != tid &&
	    thread_executes(map_get(&pairer->threads, process->executor)))
		return (struct ending){ true, tid == process->pid ? EXIT_SUPERSEDED : 0 };
	return thread->ending.is_known ? thread->ending
				       : (struct ending){ .flags = EXIT_UNSELECTED };
}

static void thread_end(struct pairer *pairer, const struct perf_record *record)
{
	struct thread *thread = thread_of(pairer, record);
	struct ending ending = ending_find(pairer, thread, record->tid);
	struct exit_record exit = { head_make(pairer, record, RECORD_EXIT, sizeof exit),
				    ending.status };

	if (thread->phase > PHASE_UNWANTED && ending.is_known) {
		call_of(thread)->head.flags |= CALL_NO_RETURN;
		call_send(pairer, thread, RECORD_CALL, record->time);
	} else {
		call_abandon(pairer, thread);
	}
	exit.head.flags = ending.flags;
	record_send(pairer, &exit.head);
	thread_free(pairer, map_remove(&pairer->threads, record->tid));
}

static void fork_take(struct pairer *pairer, const struct perf_record *record)
{
	const struct process *parent = map_get(&pairer->processes, record->parent.pid);
	bool is_narrow = parent && parent->is_narrow;

	thread_free(pairer, map_remove(&pairer->threads, record->tid));

	struct thread *thread = thread_of(pairer, record);
	thread->process->is_narrow = is_narrow;
	thread->phase = record->time ? PHASE_NEWBORN : PHASE_IDLE;
}

/* A thread that executes takes its leader's id. */
static void exec_take(struct pairer *pairer, const struct perf_record *record)
{
	const struct process *process = map_get(&pairer->processes, record->pid);
	uint32_t executor = process ? process->executor : 0;

	if (executor != record->tid && thread_executes(map_get(&pairer->threads, executor)))
		thread_free(pairer, map_put(&pairer->threads, record->tid,
					    map_remove(&pairer->threads, executor)));

	struct thread *thread = thread_of(pairer, record);
	thread->process->executor = 0;
	thread->restart.result = 0;
	if (thread->phase >= PHASE_UNWANTED &&
	    (thread_executes(thread) || !syscall_tables[call_of(thread)->head.abi].count)) {
		struct record *head = &call_of(thread)->head;
		head->flags |= CALL_EXECED;
		memset(head->comm, 0, COMM_SIZE);
		memcpy(head->comm, record->comm, strnlen(record->comm, COMM_SIZE));
	} else {
		call_abandon(pairer, thread);
		thread->phase = PHASE_EXECED;
	}
}

static struct error *sample_take(struct pairer *pairer, const struct perf_record *sample)
{
	enum raw_kind kind = raw_kind_of(&pairer->setup.formats, sample);
	struct raw_values values = { 0 };

	if (kind == RAW_OTHER)
		return NULL;
	if (!raw_values_read(&pairer->setup.formats, sample, &values)) {
		pairer_break(pairer);
		return error_new("a sample of %s is too short", sample->event->name);
	}
	(kind == RAW_ENTER  ? entry_take
	 : kind == RAW_EXIT ? exit_take
			    : signal_take)(pairer, thread_of(pairer, sample), sample, &values);
	return NULL;
}

struct error *pairer_take(struct pairer *pairer, const struct perf_record *record)
{
	uint32_t type = record->header->type;

	pairer_advance(pairer, record->time);
	if (type == PERF_RECORD_LOST)
		pairer_break(pairer);
	/* Threads outside the observer's pid namespace all have the id 0. */
	if (!record->pid || record->tid == NO_ID || record->pid == pairer->setup.own_pid)
		return NULL;
	if (type == PERF_RECORD_SAMPLE)
		return sample_take(pairer, record);
	if (type == PERF_RECORD_FORK)
		fork_take(pairer, record);
	else if (type == PERF_RECORD_EXIT)
		thread_end(pairer, record);
	else if (perf_record_is_exec(record))
		exec_take(pairer, record);
	else if ((type == PERF_RECORD_MMAP || type == PERF_RECORD_MMAP2) &&
		 !strcmp(record->mapping.path, "[vdso]"))
		thread_of(pairer, record)->process->is_narrow = record->mapping.start <= UINT32_MAX;
	return NULL;
}

void pairer_advance(struct pairer *pairer, uint64_t time)
{
	uint64_t patience = MAX(PATIENCE, pairer->setup.least_duration);

	pairer->latest = MAX(pairer->latest, time);
	for (struct thread *thread; (thread = TAILQ_FIRST(&pairer->waiting));) {
		uint64_t start = call_of(thread)->head.time;
		if (pairer->latest - start < patience)
			break;
		call_send(pairer, thread, RECORD_BLOCKED, start + patience);
		phase_set(pairer, thread, PHASE_ANNOUNCED);
	}
}

void pairer_break(struct pairer *pairer)
{
	while (!TAILQ_EMPTY(&pairer->waiting))
		call_abandon(pairer, TAILQ_FIRST(&pairer->waiting));
	MAP_EACH(entry, &pairer->threads) {
		struct thread *thread = entry->value;
		thread->phase = PHASE_IDLE;
		thread->restart.result = 0;
	}
}

const struct record *pairer_next(struct pairer *pairer)
{
	if (pairer->position == pairer->ready.size) {
		pairer->position = pairer->ready.size = 0;
		return NULL;
	}

	const struct record *record = (const void *)(pairer->ready.data + pairer->position);
	pairer->position += record->size;
	return record;
}

uint64_t pairer_first_time(const struct pairer *pairer)
{
	return pairer->first_time;
}
