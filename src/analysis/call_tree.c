/*
 * A branch stands for some spans of the sorted paths. Each span takes one step, which may split
 * it into pieces, and the pieces that reach the same label make a child. The work is thus in
 * proportion to the distinct frames that are shown, and not to the samples.
 */
#include "analysis/call_tree.h"

/* A branch without its children yet. It has the spans from `first_span` to the next one's. */
struct pending {
	uint32_t branch;
	size_t first_span;
};

struct piece {
	struct span span;
	uint32_t label;
};

struct candidate {
	uint32_t label;
	struct weight weight;
	size_t pieces, next_span;
};

struct growth {
	struct call_tree *tree;
	const struct histogram *histogram;
	struct profile *profile;
	const struct sorted_paths *paths;
};

static void piece_add(struct growth *growth, uint32_t site, struct span span, struct weight weight)
{
	struct call_tree *tree = growth->tree;
	uint32_t *known = id_list_at(&tree->labels, site);

	if (!*known)
		*known = 1 + site_label(&growth->profile->sites, site,
					growth->profile->settings.graph.grain);

	uint32_t label = *known - 1, *seat = id_list_at(&tree->seats, label);
	if (!*seat) {
		*VECTOR_ADD(&tree->candidates) = (struct candidate){ label };
		*seat = tree->candidates.count;
	}
	weight_add(&tree->candidates.items[*seat - 1].weight, weight);
	tree->candidates.items[*seat - 1].pieces++;
	*VECTOR_ADD(&tree->pieces) = (struct piece){ span, label };
}

/* The paths of the span share their steps before its depth, and part ways at it. */
static void span_descend(struct growth *growth, struct span span, struct weight *ended)
{
	const struct sorted_paths *paths = growth->paths;

	for (uint32_t first = span.first, end; first < span.end; first = end) {
		for (end = first + 1; end < span.end && paths->items[end].fork > span.depth;)
			end = MIN(paths->items[end].end, span.end);

		uint32_t step = sorted_step(paths, first, span.depth);
		struct weight weight = sorted_weight(paths, first, end);
		if (step & STEP_LEAF)
			weight_add(ended, weight);
		else
			piece_add(growth, step, (struct span){ first, end, span.depth + 1 },
				  weight);
	}
}

/* Towards the root, a span never splits. */
static void span_climb(struct growth *growth, struct span span, struct weight *ended)
{
	struct weight weight = sorted_weight(growth->paths, span.first, span.end);

	if (span.depth)
		piece_add(growth, sorted_step(growth->paths, span.first, span.depth),
			  (struct span){ span.first, span.end, span.depth - 1 }, weight);
	else
		weight_add(ended, weight);
}

/* Of equal weights perf has the higher address first. */
static int candidate_compare(const void *first, const void *second, void *context)
{
	const struct candidate *a = first, *b = second;
	const struct site *sites = context;
	const struct place *ours = sites[a->label].place, *theirs = sites[b->label].place;

	return COMPARE(b->weight.period, a->weight.period)
		       ?: COMPARE(theirs ? theirs->offset : 0, ours ? ours->offset : 0)
				  ?: COMPARE(a->label, b->label);
}

static uint64_t least_period(const struct histogram *histogram, const struct branch *parent)
{
	const struct graph_settings *graph = &histogram->profile->settings.graph;

	if (graph->mode != GRAPH_FRACTAL)
		return (uint64_t)((double)histogram_total(histogram, 0) * (graph->threshold / 100));

	double least =
		(double)(parent->weight.period - parent->own.period) * (graph->threshold / 100);
	return (uint64_t)least + ((double)(uint64_t)least < least);
}

/* Keeps those that reach the threshold, in their order. */
static void candidates_choose(struct growth *growth, const struct branch *parent)
{
	struct call_tree *tree = growth->tree;
	uint64_t least = least_period(growth->histogram, parent);
	size_t kept = 0;

	VECTOR_EACH(candidate, &tree->candidates) {
		tree->seats.items[candidate->label] = 0;
		if (candidate->weight.period >= least)
			tree->candidates.items[kept++] = *candidate;
	}
	tree->candidates.count = kept;
	if (kept > 1)
		qsort_r(tree->candidates.items, kept, sizeof(struct candidate), candidate_compare,
			growth->profile->sites.all.items);
}

/* A piece is then one sample's, and its span has moved one step past the frame. */
static void tallies_add(struct growth *growth)
{
	struct call_tree *tree = growth->tree;
	const struct profile *profile = growth->profile;
	size_t first = tree->branches.count - tree->candidates.count;

	while (tree->tallies.count < tree->branches.count)
		*VECTOR_ADD(&tree->tallies) = (struct branch_tally){ 0 };
	VECTOR_EACH(piece, &tree->pieces) {
		uint32_t seat = tree->seats.items[piece->label];
		uint32_t context = sorted_step(growth->paths, piece->span.first, 0);
		size_t note =
			tuples_get(&profile->contexts, context)[CONTEXT_NOTES] + piece->span.depth;
		note = profile->settings.graph.from_callers ? note - 1 : note + 1;
		if (seat)
			branch_tally_add(&tree->tallies.items[first + seat - 1],
					 profile->notes.items[note]);
	}
}

/* Each candidate becomes a branch, which waits with its pieces as its spans. */
static void children_add(struct growth *growth, uint32_t parent)
{
	struct call_tree *tree = growth->tree;

	tree->branches.items[parent].first_child = tree->branches.count;
	tree->branches.items[parent].child_count = tree->candidates.count;
	VECTOR_EACH(candidate, &tree->candidates) {
		tree->seats.items[candidate->label] = candidate - tree->candidates.items + 1;
		candidate->next_span = tree->spans.count;
		*VECTOR_ADD(&tree->pending) =
			(struct pending){ tree->branches.count, tree->spans.count };
		*VECTOR_ADD(&tree->branches) =
			(struct branch){ candidate->label, parent, .weight = candidate->weight };
		for (size_t i = 0; i < candidate->pieces; i++)
			(void)VECTOR_ADD(&tree->spans);
	}
	VECTOR_EACH(piece, &tree->pieces) {
		uint32_t seat = tree->seats.items[piece->label];
		if (seat)
			tree->spans.items[tree->candidates.items[seat - 1].next_span++] =
				piece->span;
	}
	if (growth->profile->settings.keeps_notes)
		tallies_add(growth);
	VECTOR_EACH(candidate, &tree->candidates)
		tree->seats.items[candidate->label] = 0;
}

static void branch_grow(struct growth *growth, struct pending pending)
{
	struct call_tree *tree = growth->tree;
	struct branch *branch = &tree->branches.items[pending.branch];

	tree->pieces.count = tree->candidates.count = 0;
	for (size_t i = pending.first_span; i < tree->spans.count; i++)
		if (growth->profile->settings.graph.from_callers)
			span_descend(growth, tree->spans.items[i], &branch->own);
		else
			span_climb(growth, tree->spans.items[i], &branch->own);
	tree->spans.count = pending.first_span;
	candidates_choose(growth, branch);
	children_add(growth, pending.branch);
}

void call_tree_build(struct call_tree *tree, const struct histogram *histogram,
		     const struct row *row)
{
	struct growth growth = { tree, histogram, histogram->profile,
				 profile_paths(histogram->profile) };
	struct branch root = { 0 };

	VECTOR_EACH(span, &row->spans) {
		*VECTOR_ADD(&tree->spans) = *span;
		weight_add(&root.weight, sorted_weight(growth.paths, span->first, span->end));
	}
	tree->branches.count = tree->tallies.count = 0;
	*VECTOR_ADD(&tree->branches) = root;
	*VECTOR_ADD(&tree->pending) = (struct pending){ 0 };
	while (tree->pending.count)
		branch_grow(&growth, tree->pending.items[--tree->pending.count]);
}

void call_tree_cleanup(struct call_tree *tree)
{
	free(tree->branches.items);
	free(tree->tallies.items);
	free(tree->spans.items);
	free(tree->pending.items);
	free(tree->pieces.items);
	free(tree->candidates.items);
	id_list_cleanup(&tree->labels);
	id_list_cleanup(&tree->seats);
}

static int ending_compare(const void *first, const void *second, void *context)
{
	const struct branch *branches = context;
	uint32_t a = *(const uint32_t *)first, b = *(const uint32_t *)second;

	return COMPARE(branches[b].own.period, branches[a].own.period) ?: COMPARE(a, b);
}

void call_tree_endings(const struct call_tree *tree, const struct histogram *histogram,
		       id_list *list)
{
	uint64_t least = MAX(least_period(histogram, tree->branches.items), 1);

	list->count = 0;
	for (size_t i = 1; i < tree->branches.count; i++)
		if (tree->branches.items[i].own.period >= least)
			*VECTOR_ADD(list) = i;
	if (list->count)
		qsort_r(list->items, list->count, sizeof *list->items, ending_compare,
			tree->branches.items);
}
