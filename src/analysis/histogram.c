/*
 * One sweep over the sorted paths visits each distinct frame once, however many stacks share it.
 * It keeps the frames of the current path, and for each row the one frame, if any, that stands for
 * it there. So recursion counts once, and a row's weight is that of the ranges in which it has one.
 */
#include "analysis/histogram.h"

#include "analysis/row_order.h"

#define NOWHERE UINT32_MAX
#define LOOK_AHEAD ((size_t)4) /* in rows */

/* Where a row is entered, in the paths since some earlier one. */
struct entry {
	uint32_t depth; /* or NOWHERE */
	uint32_t since;
	bool has_graph;
};

struct level {
	uint32_t row;	  /* or NOWHERE */
	uint32_t outer;	  /* the depth of that row's entry before this level */
	uint32_t longest; /* of the paths through it so far */
};

struct pairing {
	uint32_t site, row;
};

struct sweep {
	struct histogram *histogram;
	const struct profile_settings *settings;
	const struct sorted_paths *paths;
	bool keeps_spans; /* on the second sweep; the first sums */

	uint32_t context;
	size_t event;
	struct site_row {
		uint32_t stamp; /* the context plus one */
		uint32_t row;
	} * site_rows;
	VECTOR(struct pairing) pairings; /* that the first sweep found */
	bool *is_drawn; /* by site: some row of its has a graph, so the second sweep needs it */
	VECTOR(struct entry) entries; /* by row */
	VECTOR(struct level) levels;  /* from depth 1 */
};

uint64_t histogram_total(const struct histogram *histogram, size_t event)
{
	return profile_total(histogram->profile, histogram->settings.events[event]).weight.period;
}

/* Neighbours in the order lie far apart, so each link of a later row is fetched in advance. */
const struct row *histogram_row(const struct histogram *histogram, size_t rank)
{
	const struct row *rows = histogram->rows.items;
	const uint32_t *order = histogram->order.items + rank;

	if (rank + 3 * LOOK_AHEAD >= histogram->order.count)
		return &rows[*order];

	const struct row *later = &rows[order[3 * LOOK_AHEAD]];
	PREFETCH(later);
	PREFETCH(row_sums(histogram, later, 0));
	PREFETCH(tuples_get(&histogram->keys, later - rows));
	if (histogram->symbol) {
		PREFETCH(row_site(histogram, &rows[order[2 * LOOK_AHEAD]], histogram->symbol));
		PREFETCH(row_site(histogram, &rows[order[LOOK_AHEAD]], histogram->symbol)->place);
	}
	return &rows[*order];
}

uint64_t row_period(const struct histogram *histogram, const struct row *row)
{
	return row_sums(histogram, row,
			0)[histogram->profile->settings.children ? MEASURE_CHILDREN : MEASURE_SELF];
}

uint64_t row_samples(const struct histogram *histogram, const struct row *row)
{
	uint64_t samples = 0;

	for (size_t event = 0; event < histogram->settings.event_count; event++)
		samples += row_sums(histogram, row, event)[MEASURE_SAMPLES];
	return samples;
}

bool row_is_shown(const struct histogram *histogram, const struct row *row)
{
	return percent_of(row_period(histogram, row), histogram_total(histogram, 0)) >=
	       histogram->settings.percent_limit;
}

static uint32_t row_intern(struct sweep *sweep, uint32_t site)
{
	struct histogram *histogram = sweep->histogram;
	struct profile *profile = histogram->profile;
	const struct layout *layout = sweep->settings->layout;
	const uint64_t *context = tuples_get(&profile->contexts, sweep->context);
	size_t cells = profile->contexts.width - CONTEXT_CELLS;
	uint64_t key[MOST_COLUMNS + 1];

	if (!profile->sites.all.items[site].place)
		return NOWHERE;
	memcpy(key, context + CONTEXT_CELLS, cells * sizeof *key);
	key[cells] = context[CONTEXT_THREAD]; /* for the column of layout_add_threads() */
	for (const struct column *column = layout->columns;
	     column < layout->columns + layout->count; column++)
		if (column->kind->of_site)
			key[column->slot] = column->kind->of_site(profile, site).number;

	uint32_t number = tuples_intern(&histogram->keys, key);
	if (number == histogram->rows.count) {
		*VECTOR_ADD(&histogram->rows) = (struct row){ 0 };
		*VECTOR_ADD(&sweep->entries) = (struct entry){ NOWHERE };
		for (size_t i = 0; i < histogram->settings.event_count * MEASURE_COUNT; i++)
			*VECTOR_ADD(&histogram->sums) = 0;
	}
	if (!sweep->keeps_spans && !sweep->event && sweep->settings->graph.mode)
		*VECTOR_ADD(&sweep->pairings) = (struct pairing){ site, number };
	return number;
}

static uint32_t row_of(struct sweep *sweep, uint32_t site)
{
	struct site_row *known = &sweep->site_rows[site];

	if (sweep->keeps_spans && !sweep->is_drawn[site])
		return NOWHERE;
	if (known->stamp != sweep->context + 1)
		*known = (struct site_row){ sweep->context + 1, row_intern(sweep, site) };
	return known->row;
}

/* No branch of a row's graph outweighs the row, so most rows need none. */
static bool row_has_graph(const struct histogram *histogram, const struct row *row)
{
	const struct graph_settings *graph = &histogram->profile->settings.graph;
	uint64_t least =
		(uint64_t)((double)histogram_total(histogram, 0) * (graph->threshold / 100));

	return (graph->mode == GRAPH_FRACTAL || row_period(histogram, row) >= least) &&
	       row_is_shown(histogram, row);
}

/* From path `at` on, the row is entered at `depth`. */
static void entry_move(struct sweep *sweep, uint32_t number, uint32_t depth, uint32_t at)
{
	struct row *row = &sweep->histogram->rows.items[number];
	struct entry *entry = &sweep->entries.items[number];
	struct span span = { entry->since, at, entry->depth };

	if (depth == entry->depth)
		return;
	entry->depth = depth;
	entry->since = at;
	if (span.depth == NOWHERE || span.first == span.end)
		return;
	if (!sweep->keeps_spans)
		row_sums(sweep->histogram, row, sweep->event)[MEASURE_CHILDREN] +=
			sorted_weight(sweep->paths, span.first, span.end).period;
	else if (entry->has_graph)
		*VECTOR_ADD(&row->spans) = span;
}

static void height_note(struct sweep *sweep, uint32_t number, uint32_t height)
{
	struct row *row = &sweep->histogram->rows.items[number];

	if (!sweep->keeps_spans && !sweep->event)
		row->height = MAX(row->height, height);
}

/* A graph of callers enters at a row's outermost frame, and one of callees at its innermost. */
static void level_enter(struct sweep *sweep, uint32_t site, uint32_t at)
{
	struct level level = { row_of(sweep, site), NOWHERE };
	uint32_t depth = sweep->levels.count + 1;

	if (level.row != NOWHERE) {
		level.outer = sweep->entries.items[level.row].depth;
		if (level.outer == NOWHERE || !sweep->settings->graph.from_callers)
			entry_move(sweep, level.row, depth, at);
	}
	*VECTOR_ADD(&sweep->levels) = level;
}

static void levels_leave(struct sweep *sweep, size_t kept, uint32_t at)
{
	while (sweep->levels.count > kept) {
		uint32_t depth = sweep->levels.count--;
		struct level *level = &sweep->levels.items[depth - 1];
		if (depth > 1)
			level[-1].longest = MAX(level[-1].longest, level->longest);
		if (level->row == NOWHERE)
			continue;
		entry_move(sweep, level->row, level->outer, at);
		height_note(sweep, level->row,
			    sweep->settings->graph.from_callers ? level->longest - depth + 1
								: depth);
	}
}

/* In the row where a sample was taken, the graph has its whole stack. */
static void leaf_count(struct sweep *sweep, uint32_t site, uint32_t at)
{
	uint32_t number = row_of(sweep, site), frames = sweep->paths->items[at].length - 2;

	if (number == NOWHERE)
		return;

	uint32_t outer = sweep->entries.items[number].depth;
	uint32_t start =
		sweep->histogram->settings.graphs_start_at_row && outer != NOWHERE ? outer : 1;
	entry_move(sweep, number, sweep->settings->graph.from_callers ? start : frames, at);
	entry_move(sweep, number, outer, at + 1);
	height_note(sweep, number, frames);
	if (sweep->levels.count)
		sweep->levels.items[frames - 1].longest =
			MAX(sweep->levels.items[frames - 1].longest, frames);
	if (sweep->keeps_spans)
		return;

	struct histogram *histogram = sweep->histogram;
	uint64_t mode = tuples_get(&histogram->profile->contexts, sweep->context)[CONTEXT_MODE];
	uint64_t *sums = row_sums(histogram, &histogram->rows.items[number], sweep->event);
	struct weight weight = sorted_weight(sweep->paths, at, at + 1);

	sums[MEASURE_SELF] += weight.period;
	sums[MEASURE_SAMPLES] += weight.samples;
	sums[MEASURE_KERNEL] += mode == PERF_RECORD_MISC_KERNEL ? weight.period : 0;
	sums[MEASURE_USER] += mode == PERF_RECORD_MISC_USER ? weight.period : 0;
}

/* Of the first or the last of a path's own steps. */
static uint32_t end_site(const struct sorted_paths *paths, uint32_t at, bool is_last)
{
	const struct sorted_path *path = &paths->items[at];

	return paths->steps[path->steps + (is_last ? path->length - 1 - path->fork : !path->fork)] &
	       ~STEP_LEAF;
}

/* Neighbouring paths were made far apart, so each link of a later one is fetched in advance. */
static void paths_prefetch(const struct sweep *sweep, uint32_t at)
{
	const struct sorted_paths *paths = sweep->paths;
	const struct site *sites = sweep->histogram->profile->sites.all.items;

	if (at + 4 * LOOK_AHEAD >= paths->end)
		return;
	PREFETCH(paths->steps + paths->items[at + 4 * LOOK_AHEAD].steps);
	for (int is_last = 0; is_last < 2 && !sweep->keeps_spans; is_last++) {
		uint32_t far = end_site(paths, at + 2 * LOOK_AHEAD, is_last);
		uint32_t near = end_site(paths, at + LOOK_AHEAD, is_last);
		uint32_t row = sweep->site_rows[near].row;

		PREFETCH(&sweep->site_rows[far]);
		PREFETCH(&sites[far]);
		PREFETCH(sites[near].place);
		if (row >= sweep->entries.count)
			continue;
		PREFETCH(&sweep->entries.items[row]);
		PREFETCH(&sweep->histogram->rows.items[row]);
		PREFETCH(row_sums(sweep->histogram, &sweep->histogram->rows.items[row], 0));
	}
}

static void context_sweep(struct sweep *sweep, uint32_t first, uint32_t end)
{
	for (uint32_t at = first; at < end; at++) {
		const struct sorted_path *path = &sweep->paths->items[at];
		const uint32_t *own = sweep->paths->steps + path->steps;
		uint32_t last = path->length - 1 - path->fork;

		paths_prefetch(sweep, at);
		levels_leave(sweep, MAX(path->fork, 1) - 1, at);
		for (uint32_t i = !path->fork; sweep->settings->children && i < last; i++)
			level_enter(sweep, own[i], at);
		leaf_count(sweep, own[last] & ~STEP_LEAF, at);
	}
	levels_leave(sweep, 0, end);
}

static void events_sweep(struct sweep *sweep, size_t event_count)
{
	const struct histogram *histogram = sweep->histogram;
	const struct sorted_paths *paths = sweep->paths;

	for (uint32_t first = 1; first < paths->end; first = paths->items[first].end) {
		sweep->context = sorted_step(paths, first, 0);

		uint64_t index =
			tuples_get(&histogram->profile->contexts, sweep->context)[CONTEXT_EVENT];
		for (sweep->event = 0; sweep->event < event_count; sweep->event++)
			if (histogram->settings.events[sweep->event]->index == index)
				context_sweep(sweep, first, paths->items[first].end);
	}
}

static void spans_gather(struct sweep *sweep)
{
	const struct histogram *histogram = sweep->histogram;
	AUTO_FREE bool *is_drawn =
		memory_new(histogram->profile->sites.all.count, sizeof *is_drawn);

	for (size_t i = 0; i < sweep->entries.count; i++)
		sweep->entries.items[i].has_graph =
			row_has_graph(histogram, &histogram->rows.items[i]);
	VECTOR_EACH(pairing, &sweep->pairings)
		is_drawn[pairing->site] |= sweep->entries.items[pairing->row].has_graph;
	sweep->is_drawn = is_drawn;
	sweep->keeps_spans = true;
	events_sweep(sweep, 1);
}

struct histogram *histogram_new(struct profile *profile, const struct histogram_settings *settings)
{
	struct histogram *histogram = NEW(struct histogram);
	struct sweep sweep = { histogram, &profile->settings, profile_paths(profile) };

	*histogram = (struct histogram){ profile, *settings,
					 layout_find(profile->settings.layout, "symbol"),
					 .keys.width = profile->settings.layout->key_count };
	sweep.site_rows = memory_new(profile->sites.all.count + 1, sizeof *sweep.site_rows);
	/* There is usually about a row for each site. */
	histogram->rows.capacity = sweep.entries.capacity = profile->sites.all.count;
	histogram->rows.items = memory_new(histogram->rows.capacity, sizeof *histogram->rows.items);
	sweep.entries.items = memory_new(sweep.entries.capacity, sizeof *sweep.entries.items);
	if (histogram->symbol)
		tuples_reserve(&histogram->keys, histogram->rows.capacity);
	events_sweep(&sweep, settings->event_count);
	if (profile->settings.graph.mode)
		spans_gather(&sweep);
	free(sweep.pairings.items);
	free(sweep.site_rows);
	free(sweep.entries.items);
	free(sweep.levels.items);
	rows_order(histogram);
	return histogram;
}

void histogram_free(struct histogram *histogram)
{
	VECTOR_EACH(row, &histogram->rows)
		free(row->spans.items);
	free(histogram->rows.items);
	free(histogram->sums.items);
	id_list_cleanup(&histogram->order);
	tuples_cleanup(&histogram->keys);
	free(histogram);
}
