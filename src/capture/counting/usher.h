/*
 * Holds each new thread of a command at its birth, until it has been given counters.
 *
 * A thread of sonde's does that by ptrace, and stops for no system call. When that thread ends,
 * the kernel lets every tracee go. The command itself is left for its parent to reap.
 */
#pragma once

#include <pthread.h>

#include "base/common.h"

/* It must not move. */
struct usher {
	pid_t command; /* 0 unless it is at work */
	int door;      /* then readable while a thread is held */
	int inner_door;
	pthread_t thread;
};

/* Returns false where ptrace is forbidden, or no thread can be started. */
bool usher_start(struct usher *usher, pid_t command);
/* Lets the thread that is held run. */
void usher_admit(struct usher *usher);
void usher_cleanup(struct usher *usher);
