/*
 * The interpreter of copy plans (abi/copy_plan.h). It works breadth first, so the paths and fds
 * among a call's own arguments are in the record before anything that could fill it.
 */
#pragma once

#include "capture/bpf/files.h"

struct copier {
	struct workspace *workspace;
	struct task_struct *task;
	uint32_t index; /* of the workspace */
};

typedef const volatile struct copy_step step_t;

static __always_inline uint64_t field_read(struct workspace *workspace, uint32_t parent,
					   const volatile struct copy_field *field)
{
	uint64_t offset = size_limit(parent + field->offset, longest_record() - sizeof(uint64_t));
	uint64_t word = *(uint64_t *)((uint8_t *)&workspace->call + offset);

	return word & ~0UL >> ((64 - field->width * 8) & 63);
}

static __always_inline void parent_queue(struct workspace *workspace, struct copy_parent parent)
{
	if (!parent.chain || workspace->last >= COPY_QUEUE)
		return;
	workspace->queue[ONCE(workspace->last) % COPY_QUEUE] = parent;
	workspace->last++;
}

/*
 * A hook reads its own task's memory, and fails on a page that is not resident. A sweep reads
 * another task's (`remote`), and may sleep to bring the page in.
 */
static __always_inline long memory_read(const struct copier *copier, void *to, uint64_t size,
					uint64_t address, bool remote)
{
	size = size_limit(size, config.plan.longest_piece);
	if (remote ? bpf_copy_from_user_task(to, size, (void *)address, copier->task, 0)
		   : bpf_probe_read_user(to, size, (void *)address))
		return -1;
	return (long)size;
}

/* For data that ends with a zero: the page after the one it starts in may not be there. */
static __always_inline long memory_read_some(const struct copier *copier, void *to, uint64_t size,
					     uint64_t address, bool remote)
{
	long done = memory_read(copier, to, size, address, remote);

	if (done < 0)
		done = memory_read(copier, to, size_limit(size, PAGE_BYTES - address % PAGE_BYTES),
				   address, remote);
	return done;
}

static __always_inline uint64_t step_count(const struct copier *copier, step_t *step,
					   uint32_t parent, bool remote)
{
	struct workspace *workspace = copier->workspace;
	uint64_t count =
		step->count.width ? field_read(workspace, parent, &step->count) : step->most;

	if (step->flags & COPY_COUNT_INDIRECT) {
		uint32_t stored = 0;
		if (!remote)
			bpf_probe_read_user(&stored, sizeof stored, (void *)count);
		count = stored;
	}
	if (step->flags & COPY_COUNT_BITS)
		count = (count + 7) / 8;
	if (step->flags & COPY_UP_TO_RESULT)
		count = size_limit(count, workspace->call.result);
	return size_limit(count, step->most);
}

static __always_inline bool step_applies(struct workspace *workspace, step_t *step, uint32_t parent)
{
	int64_t result = workspace->call.result;

	if (step->flags & COPY_IF_SUCCEEDED && result_is_error(result))
		return false;
	if (step->flags & COPY_IF_INTERRUPTED && result != -EINTR &&
	    result != -ERESTART_RESTARTBLOCK)
		return false;
	return !step->guard.width || (field_read(workspace, parent, &step->guard) &
				      step->guard_mask) == step->guard_value;
}

/* Returns true if the step has to be run again. */
static __always_inline bool file_step_run(const struct copier *copier, struct piece *piece,
					  uint32_t fd, enum piece_moment moment)
{
	uint64_t file = 0;

	if (!copier->workspace->walk_dentry) {
		/* By the time of a retry, the number may stand for another file. */
		if (moment == MOMENT_RETRY && !copier->workspace->name_files)
			return false;
		file = file_of(copier->task, fd);
		if (!file)
			return false;
		*piece = (struct piece){ .key = fd, .kind = PIECE_PATH, .moment = moment };
	}
	return file_name(copier->index, file);
}

static __always_inline void memory_step_run(const struct copier *copier, step_t *step, struct piece *piece,
					    uint64_t address, struct copy_parent *parent, bool remote)
{
	struct workspace *workspace = copier->workspace;
	long size = (long)step_count(copier, step, parent->at, remote) * step->element_size;

	if (!size)
		return;
	if (step->action == COPY_ARRAY)
		size = memory_read(copier, piece + 1, size, address, remote);
	else if (step->action == COPY_STRING && !remote)
		size = bpf_probe_read_user_str(piece + 1, size_limit(size, config.plan.longest_piece), (void *)address);
	else
		size = memory_read_some(copier, piece + 1, size, address, remote);
	if (size < 0) {
		workspace->call.head.flags |= CALL_FAULTED;
		return;
	}

	uint32_t start = workspace->call.head.size + sizeof *piece;
	*piece = (struct piece){ .key = address, .size = size, .moment = parent->moment };
	piece_end(workspace, piece);
	if (step->children)
		parent_queue(workspace, (struct copy_parent){ start, start + size, step->element_size,
							      step->children, parent->moment });
}

/* Returns true if the step has to be run again. */
static __always_inline bool step_run(const struct copier *copier, step_t *step,
				     struct copy_parent *parent, bool remote)
{
	struct workspace *workspace = copier->workspace;
	uint64_t value = field_read(workspace, parent->at, &step->value);
	struct piece *piece = piece_begin(workspace);

	if (!piece)
		workspace->call.head.flags |= CALL_FULL;
	else if (step->action == COPY_FILE)
		return file_step_run(copier, piece, value, parent->moment);
	else if (value)
		memory_step_run(copier, step, piece, value, parent, remote);
	else if (step->flags & COPY_NULL_ENDS)
		parent->end = 0;
	return false;
}

static __always_inline long copy_iterate(const struct copier *copier, bool remote)
{
	struct workspace *workspace = copier->workspace;
	struct copy_parent *parent = &workspace->queue[workspace->first % COPY_QUEUE];
	step_t *step = &config.plan.steps[(workspace->step ?: parent->chain) % PLAN_STEPS];

	if (step_applies(workspace, step, parent->at) && step_run(copier, step, parent, remote))
		return 0;

	workspace->step = step->next;
	if (step->next)
		return 0;
	parent->at += parent->stride;
	if (parent->at + parent->stride > parent->end)
		workspace->first++;
	return workspace->first == workspace->last;
}

static long copy_iterate_local(uint32_t iteration, const struct copier *copier)
{
	return copy_iterate(copier, false);
}

static long copy_iterate_remote(uint32_t iteration, const struct copier *copier)
{
	return copy_iterate(copier, true);
}

static __always_inline void copy_begin(const struct copier *copier)
{
	struct workspace *workspace = copier->workspace;

	workspace->walk_dentry = 0;
	workspace->step = workspace->first = workspace->last = workspace->name_files = 0;
}

/* Asks for a chain of steps to be run on the call's arguments. */
static __always_inline void copy_request(const struct copier *copier, uint16_t chain,
					 enum piece_moment moment)
{
	parent_queue(copier->workspace,
		     (struct copy_parent){
			     offsetof(struct call_record, arguments), sizeof(struct call_record),
			     sizeof copier->workspace->call.arguments, chain, moment });
}

static __always_inline void copy_run(struct copier *copier, bool remote)
{
	enum {
		ITERATIONS = 1 << 16
	};

	if (!copier->workspace->last)
		return;
	if (remote)
		bpf_loop(ITERATIONS, copy_iterate_remote, copier, 0);
	else
		bpf_loop(ITERATIONS, copy_iterate_local, copier, 0);
}

/*
 * A successful execve leaves no memory to retry in. But the kernel has put the file's name and
 * the arguments on the new stack, where they are resident.
 */
static __always_inline void copy_exec_strings(const struct copier *copier)
{
	struct workspace *workspace = copier->workspace;
	struct mm_struct *mm = copier->task->mm;
	uint64_t start = mm->arg_start;

	struct piece *piece = piece_begin(workspace);
	if (!piece)
		return;
	long size = bpf_probe_read_user_str(piece + 1, config.plan.longest_piece, (void *)mm->env_end);
	*piece = (struct piece){ .size = size, .kind = PIECE_EXEC_NAME, .moment = MOMENT_RETRY };
	if (size > 0)
		piece_end(workspace, piece);

	piece = piece_begin(workspace);
	if (!piece)
		return;
	size = memory_read(copier, piece + 1, mm->arg_end - start, start, false);
	*piece = (struct piece){ .size = size, .kind = PIECE_EXEC_ARGV, .moment = MOMENT_RETRY };
	if (size > 0)
		piece_end(workspace, piece);
}
