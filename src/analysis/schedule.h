/*
 * What the scheduler did on each CPU. schedule_walk.h puts it in order, and times it.
 *
 * A recording is gathered whole before that, because a loss is only reported when it is over, and
 * by then other CPUs have gone on. A gap is a time for which some CPU's events are missing: it had
 * a loss, or a thread turned up on it that no switch had brought there.
 *
 * Ids and names are those in the payloads. Names are not escaped. One thread uses a schedule.
 */
#pragma once

#include "analysis/schedule_fields.h"
#include "analysis/trie.h"
#include "base/intern.h"
#include "stack/walk.h"

#define SCHED_CPUS_MOST 8192

/* A tid, which several tasks may have in turn. Each CPU has an idle one of its own, with tid 0. */
struct sched_id {
	uint32_t tid;
	uint32_t pid;	 /* as its first sample has it, or NO_ID */
	uint32_t number; /* from 0 up, with no gaps */
	uint32_t alias;	 /* the last that was gathered */
};

/* An id with a name. Alias 0 is nobody. */
struct sched_alias {
	const struct sched_id *id;
	const char *name; /* interned; NULL if it is not known */
	size_t length;
};

enum sched_kind {
	SCHED_SWITCHED, /* `current` left the CPU to `other` */
	SCHED_VANISHED, /* `current` was last seen, before a gap or the end */
	SCHED_WOKE,	/* `current` woke `other` */
	SCHED_MOVED,	/* `current` moved `other` to another CPU's queue */
	SCHED_CHARGED,	/* `other`, which is on another CPU, was charged for its run time */
	SCHED_LOST,
	/* These are about `other`, and a walk does not show them. */
	SCHED_FORKED,
	SCHED_NAMED,
	SCHED_EXITED,
};

struct sched_event {
	uint64_t time;
	union {
		uint64_t since; /* when `current` was first seen in the run that ends */
		uint64_t lost;
		struct {
			uint32_t from, to; /* CPUs; a wakeup has the first */
		};
		struct {
			uint32_t pid, parent;
		};
	};
	uint64_t charged;	 /* for that run, by the kernel's account */
	uint32_t current, other; /* aliases */
	uint32_t stack;		 /* of a switch, or 0 */
	uint32_t cpu;		 /* NO_ID for a loss that does not say */
	uint8_t kind;
	char state;    /* in which a switch left `current` */
	bool is_whole; /* `since` is the switch that began the run */
	bool is_birth; /* the wakeup is a new task's first */
};

typedef VECTOR(struct sched_event) sched_events;

/* Stack 0 is the empty one. Any other is a frame, and the stack of its callers. */
struct sched_stack {
	const struct place *place;
	uint32_t callers;
};

struct sched_gap {
	uint64_t start, end;
};

struct sched_cpu {
	sched_events events;
	struct sched_id *idle, *current; /* or NULL */
	struct sched_id *sought; /* the last to be looked up, since who is woken often runs next */
	uint64_t since, charged, last_seen;
	bool is_whole, has_switched;
	uint64_t breaks; /* since its last switch */
};

struct sched_source {
	const struct perf_event *event;
	struct sched_format format;
};

/* All zeroes may be cleaned up. */
struct schedule {
	VECTOR(struct sched_stack) stacks;
	VECTOR(struct sched_cpu) cpus;
	bool has[SCHED_POINTS];
	bool has_foreign_ids; /* it was recorded in a pid namespace, so processes are not known */
	bool lacks_cpus;      /* so the whole of it is a gap */
	uint64_t first_switch, last_switch;
	uint64_t lost, breaks, damaged; /* events; gaps without a loss; payloads */

	/* The rest is for this folder alone. */
	sched_events elsewhere; /* those of no one CPU */
	VECTOR(struct sched_id *) ids;
	VECTOR(struct sched_alias) aliases;
	VECTOR(struct sched_source) sources;
	VECTOR(struct sched_gap) gaps; /* by their starts */
	struct map ids_by_tid;
	struct strings names;
	struct trie stack_identities;
	uint64_t unplaced, lost_samples; /* losses of no one CPU; and perf's own count of all */
	uint64_t end;
};

/* The events and the tracepoints, which may be NULL, are borrowed. `cpu_count` may be 0. */
void schedule_open(struct schedule *schedule, const struct perf_events *events, uint32_t cpu_count,
		   struct tracepoints *tracepoints);
void schedule_cleanup(struct schedule *schedule);

/* Whether it has a use for the samples of an event. */
bool schedule_reads(const struct schedule *schedule, const struct perf_event *event);

/*
 * To be given every record. Each CPU's must be in order, but CPUs may take turns as they do in a
 * file. Returns true if it was the switch of a task from its CPU.
 */
bool schedule_add(struct schedule *schedule, const struct perf_record *record);
/* Gives that switch its stack. */
void schedule_add_stack(struct schedule *schedule, uint32_t cpu, struct stack stack);
/* In a file that is damaged, one CPU's events may go on for longer than another's. */
void schedule_finish(struct schedule *schedule, bool is_damaged);
