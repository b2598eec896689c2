/*
 * Interprets a call's types over its snapshot. There is code for each kind of type, and none for
 * any one call. Whatever was not copied is given as its address: nothing is made up.
 */
#pragma once

#include "syscalls/kernel_structs.h"
#include "syscalls/snapshot.h"

struct decoder {
	struct value_sink *sink;
	size_t string_limit;
	struct kernel_structs *kernel_structs; /* to be preferred to the spec's; or NULL */

	/* Set by decoder_start(). */
	struct snapshot snapshot;
	const struct syscall_table *table;
	const struct syscall *syscall; /* NULL for an unknown call */
	size_t argument_count;
	bool returned;

	uint64_t filled; /* what is left of the result, for output buffers to account for */
	bool late;
};

void decoder_start(struct decoder *decoder, const struct snapshot *snapshot);

/*
 * Puts one named value, or none if the kernel does not read that argument. Returns whether the
 * value tells more than was known at the call's entry.
 */
bool decode_argument(struct decoder *decoder, size_t index);

/* Puts the result of a call that succeeded. */
void decode_result(struct decoder *decoder);

void decode_signal(struct decoder *decoder, const struct signal_record *signal);

/* Puts a value that belongs to no call, so that its pointers are only addresses. */
void decode_memory(struct value_sink *sink, const struct syscall_table *table,
		   const struct type *type, struct label name, struct bytes bytes);
