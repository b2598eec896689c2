/*
 * The lives of a target's threads, in order, from perf's records.
 *
 * These need no privilege, though the kernel makes them. That is how switches are counted for a
 * user to whom its own counters, which tick in kernel mode, say 0.
 */
#pragma once

#include <sys/types.h>

#include "capture/perf_ring.h"

struct thread_news {
	enum {
		THREAD_STARTED,
		THREAD_NAMED,
		THREAD_RESUMED,
		THREAD_SUSPENDED,
		THREAD_ENDED,
	} kind;
	uint32_t tid, cpu;
	uint32_t parent; /* the thread that started it */
	uint64_t time, sequence;
	char name[16];
};

/* All zeroes may be cleaned up. */
struct follower {
	/* Set by the caller. */
	bool switches, inherits, waits_for_exec;
	int bell; /* an epoll fd, which becomes readable when a ring needs draining */
	void (*hear)(void *context, const struct thread_news *news);
	void *context;

	id_list cpus;
	VECTOR(struct perf_ring) rings; /* one for each of the CPUs */
	VECTOR(int) trackers;
	VECTOR(struct thread_news) pending;
	uint64_t latest, sequence;
};

struct error *follower_open(struct follower *follower, const id_list *cpus) MUST_CHECK;
struct error *follower_add(struct follower *follower, pid_t tid) MUST_CHECK;
void follower_cleanup(struct follower *follower);

/* Tells all that happened before the call. */
void follower_drain(struct follower *follower);

/* How many records found their ring full. */
uint64_t follower_lost(const struct follower *follower);
