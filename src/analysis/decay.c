#include "analysis/decay.h"

#define ODDS 8

struct move {
	struct profile *old, *young;
	id_list sites;	  /* by old site: the young one plus one, or 0 */
	id_list from, to; /* one path's steps */
};

static void move_cleanup(struct move *move)
{
	id_list_cleanup(&move->sites);
	id_list_cleanup(&move->from);
	id_list_cleanup(&move->to);
}

static void thread_move(struct move *move, uint32_t tid)
{
	profile_name_thread(move->young, tid, profile_thread_name(move->old, tid));
}

static uint32_t context_move(struct move *move, const uint64_t *old)
{
	const struct layout *layout = move->young->settings.layout;
	uint64_t context[CONTEXT_CELLS + MOST_COLUMNS];

	memcpy(context, old, move->old->contexts.width * sizeof *context);
	if (move->young->settings.keeps_threads)
		thread_move(move, context[CONTEXT_THREAD]);
	for (size_t i = 0; i < layout->count; i++) {
		const struct column *column = &layout->columns[i];
		enum column_type type = column->kind->type;
		uint64_t *cell = &context[CONTEXT_CELLS + column->slot];
		if (type == COLUMN_TASK)
			thread_move(move, *cell);
		else if (type == COLUMN_TEXT || type == COLUMN_FIELD)
			*cell = (uintptr_t)profile_text(move->young, (union cell){ *cell }.text);
	}
	return tuples_intern(&move->young->contexts, context);
}

static void step_move(struct move *move, uint32_t step)
{
	struct sites *sites = &move->young->sites;
	const struct place *place = move->old->sites.all.items[step & ~STEP_LEAF].place;
	uint32_t *known = id_list_at(&move->sites, step & ~STEP_LEAF);

	if (!place) {
		sites_of_stack(sites, (struct stack){ .cut = CUT_BROKEN },
			       &move->to); /* any cause */
		return;
	}
	if (!*known)
		*known = 1 + sites_of_leaf(sites, places_intern(sites->places, place));
	*VECTOR_ADD(&move->to) = (*known - 1) | (step & STEP_LEAF);
}

struct weight weight_decay(struct weight weight, unsigned *seed)
{
	uint64_t kept = weight.samples - (weight.samples + rand_r(seed) % ODDS) / ODDS;

	return (struct weight){ (unsigned __int128)weight.period * kept / weight.samples, kept };
}

void profile_decay(struct profile *old, struct profile *young, unsigned *seed)
{
	const struct sorted_paths *paths = profile_paths(old);
	AUTO(move) struct move move = { old, young };

	heat_decay(&old->heat, &young->heat, seed);
	for (uint32_t at = 1; at < paths->end; at++) {
		const struct sorted_path *path = &paths->items[at];
		struct weight weight = weight_decay(sorted_weight(paths, at, at + 1), seed);

		for (uint32_t depth = path->fork; depth < path->length; depth++)
			*id_list_at(&move.from, depth) =
				paths->steps[path->steps + depth - path->fork];
		if (!weight.samples)
			continue;

		const uint64_t *context = tuples_get(&old->contexts, *id_list_at(&move.from, 0));
		move.to.count = 0;
		*VECTOR_ADD(&move.to) = context_move(&move, context);
		for (uint32_t depth = 1; depth < path->length; depth++)
			step_move(&move, move.from.items[depth]);
		path_queue_add(&young->paths, move.to.items, move.to.count, weight);
		profile_count(young, context[CONTEXT_EVENT], weight);
	}
}
