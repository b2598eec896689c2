#include "analysis/paths.h"

static void path_create(struct paths *paths, struct path path, const uint32_t *steps)
{
	if (paths->steps.count + path.length >= UINT32_MAX)
		memory_exhausted();
	path.steps = paths->steps.count;
	for (size_t depth = path.fork; depth < path.length; depth++)
		*VECTOR_ADD(&paths->steps) = steps[depth];
	*VECTOR_ADD(&paths->all) = path;
}

void paths_add(struct paths *paths, const uint32_t *steps, size_t length, struct weight weight)
{
	uint32_t at = 0;
	size_t depth = 0;
	uint64_t position = 0; /* among all steps, just past the last one that matched */

	if (!paths->all.count) {
		*VECTOR_ADD(&paths->all) = (struct path){ 0 };
		paths->forks.width = 1;
	}
	while (depth < length) {
		uint32_t next = 1 + tuples_intern(&paths->forks,
						  &(uint64_t){ position << 32 | steps[depth] });
		if (next == paths->all.count) {
			path_create(paths, (struct path){ at, depth, length, 0, weight }, steps);
			return;
		}

		const struct path *path = &paths->all.items[at = next];
		size_t limit = MIN(length, path->length);
		position = path->steps;
		for (; depth < limit && paths->steps.items[position] == steps[depth]; depth++)
			position++;
	}
	weight_add(&paths->all.items[at].weight, weight);
}

void paths_cleanup(struct paths *paths)
{
	free(paths->all.items);
	free(paths->steps.items);
	tuples_cleanup(&paths->forks);
}

/* A counting sort of every path but the empty one, with the shallowest fork first. */
static uint32_t *paths_by_fork(const struct paths *paths)
{
	uint32_t *order = memory_new(paths->all.count + 1, sizeof *order), deepest = 0;

	VECTOR_EACH(path, &paths->all)
		deepest = MAX(deepest, path->fork);

	AUTO_FREE uint32_t *starts = memory_new(deepest + 2, sizeof *starts);
	for (size_t i = 1; i < paths->all.count; i++)
		starts[paths->all.items[i].fork + 1]++;
	for (size_t fork = 0; fork < deepest; fork++)
		starts[fork + 1] += starts[fork];
	for (size_t i = 1; i < paths->all.count; i++)
		order[starts[paths->all.items[i].fork]++] = i;
	return order;
}

/*
 * A path comes before its children, and they come deepest fork first. So each fills its parent's
 * range from the end. A child forks deeper than its parent did, and is therefore placed later.
 */
struct sorted_paths paths_sort(const struct paths *paths)
{
	uint32_t count = MAX(paths->all.count, 1);
	struct sorted_paths sorted = { memory_new(count + 1, sizeof *sorted.items), count,
				       paths->steps.items };
	AUTO_FREE uint32_t *order = paths_by_fork(paths);
	AUTO_FREE struct {
		uint32_t position, descendants; /* those that are still to be placed */
	} *seats = memory_new(count, sizeof *seats);

	for (size_t i = count - 1; i > 0; i--)
		seats[paths->all.items[i].parent].descendants += seats[i].descendants + 1;
	for (size_t i = 0; i + 1 < count; i++) {
		const struct path *path = &paths->all.items[order[i]];
		typeof(seats) own = &seats[order[i]], parent = &seats[path->parent];
		uint32_t end = parent->position + parent->descendants + 1;

		parent->descendants -= own->descendants + 1;
		own->position = end - own->descendants - 1;
		sorted.items[own->position] =
			(struct sorted_path){ parent->position, path->fork, path->length,
					      path->steps,	end,	    path->weight };
	}

	struct weight sum = { 0 };
	for (size_t i = 0; i <= count; i++) {
		struct weight own = sorted.items[i].before;
		sorted.items[i].before = sum;
		weight_add(&sum, own);
	}
	return sorted;
}

void sorted_paths_cleanup(struct sorted_paths *sorted)
{
	free(sorted->items);
}
