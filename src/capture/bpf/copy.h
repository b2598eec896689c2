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

#define MOST_STEPS (1 << 16)

typedef const volatile struct copy_step step_t;

static __always_inline uint64_t field_read(struct workspace *workspace, uint32_t parent,
					   const volatile struct copy_field *field)
{
	uint64_t offset = (parent + field->offset) % PARENT_LIMIT;
	uint64_t word = *(uint64_t *)((uint8_t *)&workspace->call + offset);

	return word & ~0UL >> ((64 - field->width * 8) & 63);
}

static __always_inline void parent_queue(struct workspace *workspace, struct copy_parent parent)
{
	if (workspace->last >= COPY_QUEUE || parent.end > PARENT_LIMIT) {
		workspace->call.head.flags |= CALL_FULL;
		return;
	}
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

/* Hardened kernels check a copy to the stack in fewer calls than one to a map. */
static __always_inline long memory_read_short(void *to, uint64_t size, uint64_t address)
{
	uint64_t words[SHORT_READ / sizeof(uint64_t)] = { 0 };

	if (bpf_probe_read_user(words, size_limit(size, sizeof words), (void *)address))
		return -1;
	__builtin_memcpy(__builtin_assume_aligned(to, 8), words, sizeof words);
	return (long)size;
}

/* Returns the size with the NUL, which older kernels leave out for the empty string alone. */
static __always_inline long memory_read_string(void *to, uint64_t size, uint64_t address)
{
	size = size_limit(size, config.plan.longest_piece);
	return bpf_probe_read_user_str(to, size, (void *)address) ?: 1;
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

static __always_inline uint64_t step_count(struct workspace *workspace, step_t *step,
					   uint32_t parent, bool remote)
{
	if (!step->count.width)
		return step->flags & COPY_UP_TO_RESULT && !workspace->call.result ? 0 : step->most;

	uint64_t count = field_read(workspace, parent, &step->count);
	uint8_t flags = step->flags;
	if (flags & COPY_COUNT_INDIRECT) {
		uint32_t stored = 0;
		if (!remote)
			bpf_probe_read_user(&stored, sizeof stored, (void *)count);
		count = stored;
	}
	if (flags & COPY_COUNT_BITS)
		count = (count + 7) / 8;
	if (flags & COPY_UP_TO_RESULT)
		count = size_limit(count, workspace->call.result);
	return size_limit(count, step->most);
}

static __always_inline bool step_applies(struct workspace *workspace, step_t *step, uint32_t parent)
{
	int64_t result = workspace->call.result;
	uint8_t flags = step->flags;

	if (!(flags & (COPY_IF_SUCCEEDED | COPY_IF_INTERRUPTED | COPY_IF_GUARD)))
		return true;
	if (flags & COPY_IF_SUCCEEDED && result_is_error(result))
		return false;
	if (flags & COPY_IF_INTERRUPTED && result != -EINTR && result != -ERESTART_RESTARTBLOCK)
		return false;
	return !(flags & COPY_IF_GUARD) || (field_read(workspace, parent, &step->guard) &
					    step->guard_mask) == step->guard_value;
}

static __always_inline void memory_step_run(const struct copier *copier, step_t *step,
					    struct piece *piece, uint64_t address,
					    struct copy_parent *parent, bool remote)
{
	struct workspace *workspace = copier->workspace;
	long size = (long)step_count(workspace, step, parent->at, remote) * step->element_size;

	if (!size)
		return;
	if (step->action == COPY_ARRAY && size <= SHORT_READ && !remote)
		size = memory_read_short(piece + 1, size, address);
	else if (step->action == COPY_ARRAY)
		size = memory_read(copier, piece + 1, size, address, remote);
	else if (step->action == COPY_STRING && !remote)
		size = memory_read_string(piece + 1, size, address);
	else
		size = memory_read_some(copier, piece + 1, size, address, remote);
	if (size < 0) {
		workspace->call.head.flags |= CALL_FAULTED;
		return;
	}

	uint32_t start = workspace->call.head.size + sizeof *piece;
	*piece = (struct piece){ .key = address, .size = size, .moment = parent->moment };
	piece_end(&workspace->call, piece);
	if (step->children)
		parent_queue(workspace,
			     (struct copy_parent){ start, start + size, step->element_size,
						   step->children, parent->moment });
}

static __always_inline bool file_step_run(const struct copier *copier, uint32_t fd,
					  enum piece_moment moment, bool remote)
{
	struct task_struct *reader = remote ? bpf_get_current_task_btf() : copier->task;
	struct record *head = &copier->workspace->call.head;
	struct glimpse glimpse = glimpse_take(reader, copier->task, fd);
	uint32_t size = head->size;

	if (!glimpse.file)
		return true;
	file_name(copier->index, glimpse.mount, glimpse.dentry, fd, moment);
	if (glimpse_holds(glimpse, reader, copier->task, fd))
		return true;
	head->size = size;
	return false;
}

/* Returns false if the step is to be run again. */
static __always_inline bool step_run(const struct copier *copier, step_t *step,
				     struct copy_parent *parent, bool remote)
{
	struct workspace *workspace = copier->workspace;
	uint64_t value = field_read(workspace, parent->at, &step->value);
	struct piece *piece = piece_begin(workspace);

	if (!piece) {
		workspace->call.head.flags |= CALL_FULL;
	} else if (step->action == COPY_FILE) {
		/* By the time of a retry, the number may stand for another file. */
		if (parent->moment != MOMENT_RETRY || workspace->name_files)
			return file_step_run(copier, value, parent->moment, remote);
	} else if (value) {
		memory_step_run(copier, step, piece, value, parent, remote);
	} else if (step->flags & COPY_NULL_ENDS) {
		parent->end = 0;
	}
	return true;
}

static __always_inline long copy_iterate(const struct copier *copier, bool remote)
{
	struct workspace *workspace = copier->workspace;
	struct copy_parent *parent = &workspace->queue[workspace->first % COPY_QUEUE];
	step_t *step = &config.plan.steps[(workspace->step ?: parent->chain) % PLAN_STEPS];

	if (step_applies(workspace, step, parent->at) && !step_run(copier, step, parent, remote))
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

/* Returns NULL only to please the verifier. */
static __always_inline struct workspace *copy_begin(struct copier *copier, struct task_struct *task,
						    uint32_t index)
{
	struct workspace *workspace = workspace_get(index);

	*copier = (struct copier){ workspace, task, index };
	if (workspace)
		workspace->step = workspace->first = workspace->last = workspace->name_files = 0;
	return workspace;
}

/* Asks for a chain of steps to be run on the call's arguments. */
static __always_inline void copy_request(const struct copier *copier, uint16_t chain,
					 enum piece_moment moment)
{
	if (chain)
		parent_queue(copier->workspace,
			     (struct copy_parent){ offsetof(struct call_record, arguments),
						   sizeof(struct call_record),
						   sizeof copier->workspace->call.arguments, chain,
						   moment });
}

static __always_inline void copy_run(struct copier *copier, bool remote)
{
	if (!copier->workspace->last)
		return;
	if (remote)
		bpf_loop(MOST_STEPS, copy_iterate_remote, copier, 0);
	else
		bpf_loop(MOST_STEPS, copy_iterate_local, copier, 0);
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
	long size = memory_read_string(piece + 1, config.plan.longest_piece, mm->env_end);
	*piece = (struct piece){ .size = size, .kind = PIECE_EXEC_NAME, .moment = MOMENT_RETRY };
	if (size > 0)
		piece_end(&workspace->call, piece);

	piece = piece_begin(workspace);
	if (!piece)
		return;
	size = memory_read(copier, piece + 1, mm->arg_end - start, start, false);
	*piece = (struct piece){ .size = size, .kind = PIECE_EXEC_ARGV, .moment = MOMENT_RETRY };
	if (size > 0)
		piece_end(&workspace->call, piece);
}
