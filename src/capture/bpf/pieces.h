/* Adding pieces to the record in a workspace. */
#pragma once

#include "capture/bpf/maps.h"

static __always_inline uint32_t workspace_index(uint32_t cpu, enum workspace_hook hook)
{
	return WORKSPACE_HOOKS + cpu * WORKSPACES_OF_CPU + hook;
}

static __always_inline struct workspace *workspace_get(uint32_t index)
{
	return bpf_map_lookup_elem(&workspaces, &index);
}

static __always_inline uint64_t size_limit(uint64_t size, uint64_t most)
{
	OPAQUE(size);
	if (size > most)
		size = most;
	OPAQUE(size);
	return size;
}

/* A place for the next piece, with room for the longest; NULL if the record is full. */
static __always_inline struct piece *piece_begin(struct workspace *workspace)
{
	uint64_t offset = ONCE(workspace->call.head.size);

	OPAQUE(offset);
	return offset <= config.record_limit ? (void *)((uint8_t *)&workspace->call + offset)
					     : NULL;
}

static __always_inline void piece_end(struct call_record *call, const struct piece *piece)
{
	call->head.size += PIECE_SPAN(piece->size);
}

static __always_inline uint64_t longest_record(void)
{
	return config.record_limit + PIECE_SPAN(config.plan.longest_piece) + EXTRAS * EXTRA_BYTES;
}

static __always_inline uint64_t workspace_size(struct workspace *workspace)
{
	return size_limit(ONCE(workspace->call.head.size), longest_record());
}

/* A place for a piece that no plan asks for. Even a full record has EXTRA_BYTES for those. */
static __always_inline struct piece *extra_begin(struct workspace *workspace)
{
	return (void *)((uint8_t *)&workspace->call + workspace_size(workspace));
}

/* Unless `size` is a constant, both places have SHORT_RECORD bytes even if it is less. */
static __always_inline void record_copy(struct record *to, const struct record *from, uint64_t size)
{
	if (size > SHORT_RECORD)
		bpf_probe_read_kernel(to, size, from);
	else
		__builtin_memcpy(to, from, __builtin_constant_p(size) ? size : SHORT_RECORD);
}
