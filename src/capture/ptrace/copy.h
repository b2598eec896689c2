/* Adds pieces to the record that a stopped thread has staged. */
#pragma once

#include "capture/ptrace/tracee.h"

/* The record moves as it grows, and its head's size is set only when it is sent. */
static inline struct call_record *staged_call(const struct tracee *tracee)
{
	return (struct call_record *)tracee->record.data;
}

/* Runs a chain of the plan's steps on the call's arguments, with the BPF program's limits. */
void copy_run(struct tracing *tracing, struct tracee *tracee, uint16_t chain,
	      enum piece_moment moment);

/* As the options ask. */
void copy_stack(struct tracing *tracing, struct tracee *tracee);
