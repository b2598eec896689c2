#include "hwtrace/path.h"

#define INTERRUPTION (TRACED_BRANCH | TRACED_CALL | TRACED_ASYNCHRONOUS | TRACED_INTERRUPT)

static const struct cue *cue_peek(struct path *path)
{
	if (!path->next.kind)
		path->next = cues_next(&path->cues);
	return &path->next;
}

/* What the cues had been read ahead for now holds. */
static uint64_t cue_take(struct path *path)
{
	path->next.kind = CUE_NONE;
	path->tsc = path->cues.clock.now;
	path->width = path->cues.width ?: 64;
	path->state = path->cues.in_transaction ? TRACED_IN_TRANSACTION : 0;
	path->unguided = path->landmark = 0;
	return path->next.value;
}

static bool bit_take(struct path *path)
{
	path->tsc = path->cues.clock.now;
	path->unguided = path->landmark = 0;
	return path->bits >> --path->bit_count & 1;
}

/* Code that is missing is one gap, however often the trace gives an address in it. */
static void gap_open(struct path *path, enum trace_gap_code code, struct path_step *step)
{
	*step = (struct path_step){ .ip = path->ip,
				    .gap = code == TRACE_GAP_NO_CODE && path->gap == code ? 0
											  : code };
	path->gap = path->returns_gap = code;
	if (code == TRACE_GAP_MISMATCH)
		path->tsc = path->cues.clock.now;
	path->ip = 0;
	path->bit_count = path->returns_count = 0;
}

static void begin_tell(const struct path *path, struct path_step *step)
{
	step->flags = TRACED_BRANCH | TRACED_BEGIN;
	step->to = path->ip;
}

/* After a gap, the beginning is told only once there proves to be code. */
static void start_seek(struct path *path, struct path_step *step)
{
	enum cue_kind kind = cue_peek(path)->kind;
	uint64_t ip = cue_take(path);

	if (kind == CUE_SYNC)
		path->returns_gap = 0;
	if (kind != CUE_TARGET && kind != CUE_ENABLE && kind != CUE_SYNC)
		return;
	/* Some CPUs give an address in a PSB just before tracing is enabled. */
	if (kind == CUE_SYNC && cue_peek(path)->kind == CUE_ENABLE)
		return;
	path->ip = ip;
	if (ip && !path->gap)
		begin_tell(path, step);
}

/* Takes a CUE_TARGET or a CUE_DISABLE. */
static void target_follow(struct path *path, struct path_step *step)
{
	bool ends = path->next.kind == CUE_DISABLE;

	step->to = cue_take(path);
	step->flags |= ends ? TRACED_END : 0;
	path->ip = ends ? 0 : step->to;
}

static bool cue_is_target(const struct cue *cue)
{
	return (cue->kind == CUE_TARGET && cue->value) || cue->kind == CUE_DISABLE;
}

static bool cue_has_place(const struct cue *cue)
{
	return cue->kind >= CUE_SYNC && cue->kind <= CUE_TRANSACTION;
}

static void place_reach(struct path *path, struct path_step *step)
{
	enum cue_kind kind = path->next.kind;

	if (kind == CUE_SYNC) /* no return is compressed whose call came before it */
		path->returns_gap = 0;
	step->from = step->onward = cue_take(path);
	step->is_transaction = kind == CUE_ABORT || kind == CUE_TRANSACTION;
	if ((kind != CUE_INTERRUPT && kind != CUE_ABORT) || !cue_is_target(cue_peek(path)))
		return;
	target_follow(path, step);
	step->flags |= kind == CUE_ABORT ? TRACED_BRANCH | TRACED_ABORT
		       : step->to	 ? INTERRUPTION
					 : TRACED_BRANCH | TRACED_ASYNCHRONOUS;
}

/* How many of the block's instructions run before the next cue's place, if that is in it. */
static unsigned block_cut(const struct path *path, const struct block *block)
{
	if (cue_has_place(&path->next) && path->next.value - path->ip < block->size)
		for (unsigned i = 1; i < block->count; i++)
			if (path->ip + block->starts[i] == path->next.value)
				return i;
	return block->count;
}

/* With no cue to steer it, a path that comes back to a block never leaves. Brent's method. */
static bool path_is_endless(struct path *path)
{
	if (path->ip == path->landmark)
		return true;
	if (!(path->unguided & (path->unguided + 1)))
		path->landmark = path->ip;
	path->unguided++;
	return false;
}

/* An address filter may end the trace at a branch that would otherwise need no packet. */
static void direct_follow(struct path *path, uint64_t target, struct path_step *step)
{
	step->to = path->ip = target;
	if (path->next.kind != CUE_DISABLE || path->next.value != target)
		return;
	step->flags |= TRACED_BRANCH;
	target_follow(path, step);
}

/* Whether the trace may end at a conditional branch with these two ways on. */
static bool cue_leaves_by(const struct cue *cue, uint64_t target, uint64_t onward)
{
	return cue->kind == CUE_DISABLE &&
	       (!cue->value || cue->value == target || cue->value == onward);
}

/* Returns whether the trace fits the branch. */
static bool branch_follow(struct path *path, const struct block *block, struct path_step *step)
{
	uint64_t target = step->onward + block->distance;

	if (path->width < 64)
		target &= UINT32_MAX;
	switch (block->end) {
	case BLOCK_FALLS:
	case BLOCK_DIRECT:
		direct_follow(path, target, step);
		return true;
	case BLOCK_CONDITIONAL:
		if (!path->bit_count && !cue_leaves_by(&path->next, target, step->onward))
			return false;
		if (!path->bit_count)
			break;
		bool is_taken = bit_take(path);
		step->flags = is_taken ? step->flags : 0;
		step->to = path->ip = is_taken ? target : step->onward;
		return true;
	case BLOCK_RETURN:
		target =
			path->returns_count ? path->returns[path->returns_top-- % RETURNS_KEPT] : 0;
		path->returns_count -= path->returns_count > 0;
		if (!path->bit_count || !path->compresses_returns)
			break;
		if (!bit_take(path) || !target)
			return false;
		step->to = path->ip = target;
		return true;
	case BLOCK_INDIRECT:
		break;
	}
	/* The CPU may hold a target back until it has filled a packet with later bits. */
	if (!cue_is_target(cue_peek(path)))
		return false;
	target_follow(path, step);
	return true;
}

static void block_run(struct path *path, const struct block *block, struct path_step *step)
{
	step->block = block;
	step->count = block_cut(path, block);
	if (step->count < block->count) {
		path->ip = path->next.value;
		return;
	}
	step->flags = block->flags;
	step->from = path->ip + block->starts[block->count - 1];
	step->onward = path->ip + block->size;

	bool lacks_call = block->end == BLOCK_RETURN && !path->returns_count && path->returns_gap;
	if (branch_follow(path, block, step)) {
		/* A call that leaves the trace returns unseen, so no bit will stand for that. */
		if (block->is_stacked && path->ip) {
			path->returns[++path->returns_top % RETURNS_KEPT] = step->onward;
			path->returns_count += path->returns_count < RETURNS_KEPT;
		}
	} else if (path->next.kind == CUE_GAP || path->next.kind == CUE_END) {
		/* The target was held back, and went with the rest: the code is not to blame. */
		step->flags = 0;
		path->ip = step->from;
		path->bit_count = 0;
	} else {
		gap_open(path, lacks_call ? path->returns_gap : TRACE_GAP_MISMATCH, step);
	}
}

static void path_walk(struct path *path, uint32_t pid, struct path_step *step)
{
	const struct block *block = blocks_find(path->blocks, pid, path->ip, path->width);

	if (path->gap && block) {
		path->gap = 0;
		begin_tell(path, step);
	} else if (!path->gap && cue_has_place(&path->next) && path->next.value == path->ip) {
		place_reach(path, step);
	} else if (!block) {
		gap_open(path, TRACE_GAP_NO_CODE, step);
	} else if (path->next.kind == CUE_ENABLE) {
		gap_open(path, TRACE_GAP_MISMATCH, step);
	} else if (path_is_endless(path)) {
		gap_open(path, TRACE_GAP_ENDLESS, step);
	} else {
		block_run(path, block, step);
	}
}

/* Each address stands for one instruction. Only a branch with both its ends given is known. */
static void path_hop(struct path *path, struct path_step *step)
{
	enum cue_kind kind = path->next.kind;
	uint64_t ip = path->next.value;

	if (path->quickness > 1) {
		cue_take(path);
		step->count = kind == CUE_SYNC;
		feed_skip_to_psb(&path->cues.feed);
	} else if (cue_has_place(&path->next)) {
		place_reach(path, step);
		step->count = 1;
		if (step->to && !(step->flags & TRACED_END)) /* which counts too */
			path->next = (struct cue){ CUE_TARGET, .value = step->to };
	} else {
		step->to = cue_take(path);
		step->count = kind != CUE_DISABLE;
		if (ip && kind != CUE_TARGET)
			step->flags =
				TRACED_BRANCH | (kind == CUE_ENABLE ? TRACED_BEGIN : TRACED_END);
	}
	step->ip = ip;
	step->count = ip ? step->count : 0;
}

bool path_next(struct path *path, uint32_t pid, struct path_step *ret)
{
	if (!path->ip)
		path->bit_count = 0;
	while (!path->bit_count && cue_peek(path)->kind == CUE_BITS) {
		path->bits = path->next.value;
		path->bit_count = path->ip && path->blocks ? path->next.count : 0;
		path->next.kind = CUE_NONE;
	}
	*ret = (struct path_step){ .ip = path->ip };
	if (path->next.kind == CUE_END)
		return false;
	if (path->next.kind == CUE_GAP) {
		gap_open(path, path->next.count, ret);
		cue_take(path);
	} else if (!path->blocks) {
		path_hop(path, ret);
	} else if (path->ip) {
		path_walk(path, pid, ret);
	} else {
		start_seek(path, ret);
	}
	ret->tsc = path->tsc;
	ret->flags |= path->state;
	return true;
}

uint64_t path_skim(struct path *path, uint32_t pid, uint64_t most)
{
	uint64_t ip = path->ip, count = 0;
	unsigned bits = path->bit_count;

	if (!ip || path->gap || path->width < 64 || path->tsc != path->cues.clock.now)
		return 0;
	while (bits) {
		const struct block *block = blocks_find(path->blocks, pid, ip, path->width);
		if (!block || block->end != BLOCK_CONDITIONAL || block->count > most - count)
			break;
		count += block->count;
		ip += block->size + (block->distance & -(path->bits >> --bits & 1));
		path->unguided = path->landmark = 0;
	}
	path->ip = ip;
	path->bit_count = bits;
	return count;
}
