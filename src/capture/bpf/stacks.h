/*
 * A call's stack. Its registers and its callchain are pieces like any other. The copy of the
 * user's stack is far larger, so it is read straight into the ring, as the record's last piece.
 */
#pragma once

#include <linux/perf_event.h>

#include "capture/bpf/send.h"
#include "capture/bpf/stack_extent.h"

#define KERNEL_FRAMES_MOST PERF_MAX_STACK_DEPTH
#define ROOT_BYTES 64 /* the first frame may reach this far past the extent */

/* Whose stack is wanted, and how much of it is still to be copied. */
struct stack_reader {
	struct task_struct *task;
	void *hook; /* its context; NULL in a sweep, which reads another task and may sleep */
	uint64_t address, size;
	struct pt_regs *regs;
	struct piece *piece;
};

static __always_inline bool stack_read(const struct stack_reader *reader, void *to, uint64_t size,
				       uint64_t address, bool remote)
{
	return !(remote ? bpf_copy_from_user_task(to, size, (void *)address, reader->task, 0)
			: bpf_probe_read_user(to, size, (void *)address));
}

static __always_inline void chain_add(struct piece *chain, uint64_t word)
{
	uint64_t size = size_limit(ONCE(chain->size), (CALLCHAIN_MOST - 1) * sizeof word);

	*(uint64_t *)((uint8_t *)(chain + 1) + size) = word;
	chain->size = size + sizeof word;
}

static __always_inline long frame_follow(struct stack_reader *reader, bool remote)
{
	uint64_t frame[2] = { 0 }, address = reader->address;
	/* Not kept in `reader`: 6.1's verifier would see one value of it, and drop the other's
	 * code. */
	uint64_t word = registers_are_narrow(reader->regs) ? sizeof(uint32_t) : sizeof(uint64_t);

	if (word == sizeof(uint32_t)) {
		stack_read(reader, frame, sizeof frame / 2, address, remote);
		frame[1] = frame[0] >> 32;
		frame[0] = (uint32_t)frame[0];
	} else {
		stack_read(reader, frame, sizeof frame, address, remote);
	}
	/* A failed read leaves zeroes. No user's address is negative, but perf's marks are. */
	if ((int64_t)frame[1] <= 0 || address & (word - 1))
		return 1;
	chain_add(reader->piece, code_address(frame[1]));
	reader->address = frame[0];
	return frame[0] == address || reader->piece->size == CALLCHAIN_MOST * sizeof(uint64_t);
}

static long frame_follow_local(uint32_t iteration, struct stack_reader *reader)
{
	return frame_follow(reader, false);
}

static long frame_follow_remote(uint32_t iteration, struct stack_reader *reader)
{
	return frame_follow(reader, true);
}

/* In a hook they start with the tracer's own, which only their names can tell from the rest. */
static __always_inline void kernel_frames_add(struct stack_reader *reader, bool remote)
{
	uint64_t *words = (uint64_t *)(reader->piece + 1);
	uint32_t room = KERNEL_FRAMES_MOST * sizeof *words;
	long size = remote ? bpf_get_task_stack(reader->task, words + 1, room, 0)
			   : bpf_get_stack(reader->hook, words + 1, room, 0);

	words[0] = PERF_CONTEXT_KERNEL;
	reader->piece->size = size > 0 ? sizeof *words + size : 0;
}

/* The kernel would follow frame pointers too, but never those of another task. */
static __always_inline void callchain_add(struct workspace *workspace, struct stack_reader *reader,
					  struct pt_regs *regs, bool remote)
{
	struct piece *chain = reader->piece = extra_begin(workspace);

	*chain = (struct piece){ .kind = PIECE_CALLCHAIN };
	if (config.stacks.kernel)
		kernel_frames_add(reader, remote);
	if (!config.stacks.most_bytes) {
		chain_add(chain, PERF_CONTEXT_USER);
		chain_add(chain, registers_ip(regs));
		reader->address = registers_frame(regs);
		bpf_loop(CALLCHAIN_MOST, remote ? frame_follow_remote : frame_follow_local, reader,
			 0);
	}
	piece_end(&workspace->call, chain);
}

static __always_inline void registers_add(struct workspace *workspace, struct pt_regs *regs,
					  bool ends_handler)
{
	struct piece *piece = extra_begin(workspace);
	uint64_t *words = (uint64_t *)(piece + 1);

	*piece = (struct piece){ REGISTER_MASK,
				 (1 + __builtin_popcountll(REGISTER_MASK)) * sizeof *words,
				 PIECE_REGISTERS };
	words[0] = registers_are_narrow(regs) ? PERF_SAMPLE_REGS_ABI_32 : PERF_SAMPLE_REGS_ABI_64;
	/* A trampoline ends with its call, so the address after that is no longer in it. */
	registers_store(regs, registers_ip(regs) - (ends_handler ? CALL_INSTRUCTION_BYTES : 0),
			words + 1);
	piece_end(&workspace->call, piece);
}

/* Adds the pieces that are small. Afterwards `reader` tells what stack_copy() is to copy. */
static __always_inline void stack_begin(struct workspace *workspace, struct stack_reader *reader,
					bool ends_handler, bool remote)
{
	struct pt_regs *regs = (struct pt_regs *)bpf_task_pt_regs(reader->task);

	workspace->call.head.flags |= CALL_HAS_STACK;
	reader->regs = regs;
	if (config.stacks.kernel || !config.stacks.most_bytes)
		callchain_add(workspace, reader, regs, remote);
	if (!config.stacks.most_bytes)
		return;
	registers_add(workspace, regs, ends_handler);

	uint64_t extent = stack_extent(reader->task, regs);
	reader->address = regs->sp;
	reader->size =
		extent > config.stacks.most_bytes ? STACK_GUESS_BYTES : (extent + ROOT_BYTES) & -8;
	reader->size = size_limit(reader->size, config.stacks.most_bytes);
}

/* A failed read leaves zeroes, and a return address of zero would pass for the stack's root. */
static __always_inline long page_copy(uint32_t index, struct stack_reader *reader, bool remote)
{
	uint64_t page = (reader->address & -PAGE_BYTES) + (uint64_t)index * PAGE_BYTES;
	uint64_t start = index ? page - reader->address : 0;

	if (start >= reader->size)
		return 1;

	uint64_t end = size_limit(page + PAGE_BYTES - reader->address, reader->size);
	uint64_t size = size_limit(end - start, PAGE_BYTES);
	uint8_t *to = (uint8_t *)(reader->piece + 1) + size_limit(start, config.stacks.most_bytes);
	if (!stack_read(reader, to, size, reader->address + start, remote))
		bpf_probe_read_kernel(to, size, (const void *)config.stacks.hole);
	return 0;
}

static long page_copy_local(uint32_t index, struct stack_reader *reader)
{
	return page_copy(index, reader, false);
}

static long page_copy_remote(uint32_t index, struct stack_reader *reader)
{
	return page_copy(index, reader, true);
}

static __always_inline uint64_t stack_span(const struct stack_reader *reader)
{
	return EXTRA(stacks.most_bytes) && reader->size ? PIECE_SPAN(reader->size) : 0;
}

/* Appends it to a record of `size` bytes that is in the ring, with room for stack_span() more. */
static __always_inline void stack_copy(struct record *record, uint64_t size,
				       struct stack_reader *reader, bool remote)
{
	if (!stack_span(reader))
		return;

	uint64_t bytes = size_limit(reader->size, config.stacks.most_bytes);
	reader->piece = (struct piece *)((uint8_t *)record + size);
	*reader->piece = (struct piece){ bytes, bytes, PIECE_STACK };
	record->size = size + stack_span(reader);
	if (!stack_read(reader, reader->piece + 1, bytes, reader->address, remote))
		bpf_loop(bytes / PAGE_BYTES + 2, remote ? page_copy_remote : page_copy_local,
			 reader, 0);
}

/* Sends the workspace's record from a hook, with the stack if stack_begin() asked for a copy. */
static __always_inline bool workspace_send(struct workspace *workspace, struct stack_reader *reader)
{
	uint64_t size = workspace_size(workspace), position;
	struct ring_entry *entry = ring_claim(size + stack_span(reader), false, &position);

	if (!entry)
		return false;
	record_copy(&entry->record, &workspace->call.head, size);
	stack_copy(&entry->record, size, reader, false);
	ring_commit(entry, position, false);
	return true;
}
