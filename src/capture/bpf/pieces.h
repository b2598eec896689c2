/* Adding pieces to the record in a workspace. */
#pragma once

#include "capture/bpf/maps.h"

static __always_inline struct workspace *workspace_get(uint32_t index)
{
	return bpf_map_lookup_elem(&workspaces, &index);
}

static __always_inline uint8_t *workspace_at(struct workspace *workspace, uint64_t offset)
{
	OPAQUE(offset);
	if (offset > config.record_limit)
		return NULL;
	return (uint8_t *)&workspace->call + offset;
}

/* A place for the next piece, with room for the longest; NULL if the record is full. */
static __always_inline struct piece *piece_begin(struct workspace *workspace)
{
	return (struct piece *)workspace_at(workspace, ONCE(workspace->call.head.size));
}

static __always_inline void piece_end(struct workspace *workspace, struct piece *piece,
				      struct piece header)
{
	*piece = header;
	workspace->call.head.size += PIECE_SPAN(header.size);
}

static __always_inline uint64_t size_limit(uint64_t size, uint64_t most)
{
	OPAQUE(size);
	if (size > most)
		size = most;
	OPAQUE(size);
	return size;
}

static __always_inline uint64_t workspace_size(struct workspace *workspace)
{
	return size_limit(ONCE(workspace->call.head.size),
			  config.record_limit + PIECE_SPAN(config.plan.longest_piece));
}
