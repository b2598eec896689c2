/*
 * Most of what busy programs call is read(), write() and their kin: an fd, and perhaps a buffer.
 * For those, this makes the pieces that the interpreter would, in place and in a straight line.
 * Whatever is unusual is left to the interpreter.
 */
#pragma once

#include "capture/bpf/copy.h"

#define SHORTCUT_STEPS 8 /* parts of a path, and mounts */
#define SHORTCUT_PATH 512
#define SHORTCUT_FULLEST 1024 /* a record this long has room for the buffer */

static __always_inline void shortcut_buffer(struct call_record *call, uint64_t count,
					    enum piece_moment moment)
{
	uint64_t offset = size_limit(call->head.size, SHORTCUT_FULLEST);
	struct piece *piece = (void *)((uint8_t *)call + offset);
	uint64_t address = call->arguments.wide[1];
	uint64_t size = size_limit(count, config.plan.shortcut_bytes);

	if (!size || !address)
		return;
	if (memory_read_short(piece + 1, size, address) < 0) {
		call->head.flags |= CALL_FAULTED;
		return;
	}
	*piece = (struct piece){ .key = address, .size = size, .moment = moment };
	piece_end(call, piece);
}

/* These two return false, with the record as it was, to leave the call to the interpreter. */
static __always_inline bool shortcut_enter(struct task_struct *task, struct task_state *state,
					   enum copy_shortcut shortcut)
{
	struct call_record *call = &state->call;
	struct piece *piece = (struct piece *)state->pieces;
	uint32_t fd = call->arguments.wide[0];
	if (!shortcut)
		return false;

	bool is_shared = task->files->count.counter > 1; /* else no one else can close the fd */
	struct glimpse glimpse = glimpse_take(task, task, fd);
	if (!glimpse.file)
		return false;

	struct walk walk;
	if (walk_start(&walk, call, piece, glimpse.mount, glimpse.dentry, fd, MOMENT_ENTRY)) {
#pragma nounroll
		for (int i = 0; i < SHORTCUT_STEPS; i++)
			if (walk_step_within(&walk, SHORTCUT_PATH))
				break;
	} else {
		pseudo_file_name(call, piece, walk.dentry);
	}
	if (call->head.size == sizeof *call || (is_shared ? !glimpse_holds(glimpse, task, task, fd)
							  : task->nivcsw != glimpse.preemptions)) {
		call->head.size = sizeof *call;
		return false;
	}
	if (shortcut == SHORTCUT_WRITES)
		shortcut_buffer(call, call->arguments.wide[2], MOMENT_ENTRY);
	return true;
}

static __always_inline bool shortcut_return(struct task_state *state, enum copy_shortcut shortcut)
{
	struct call_record *call = &state->call;

	if (shortcut != SHORTCUT_READS || call->head.size > SHORTCUT_FULLEST)
		return false;
	if (!result_is_error(call->result))
		shortcut_buffer(call, size_limit(call->arguments.wide[2], call->result),
				MOMENT_RETURN);
	return true;
}
