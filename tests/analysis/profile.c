/* Random samples, against a model that looks at every sample for every answer. */
#include "analysis/call_tree.h"
#include "support/check.h"
#include "support/random.h"

enum {
	SAMPLES = 60,
	DEEPEST = 7,
	CUT = 0, /* the other frames are addresses from 1 */
};

static const char *const comms[] = { "first", "second" };

struct chain {
	uint64_t frames[DEEPEST + 1];
	size_t count;
};

struct model_sample {
	const char *comm;
	size_t event;
	uint64_t period, leaf;
	struct chain stack; /* from the root */
	bool selected;
};

struct scene {
	struct perf_events events;
	struct layout layout;
	struct places *places;
	struct profile *profile;
	struct model_sample samples[SAMPLES];
	size_t count;
};

static void scene_cleanup(struct scene *scene)
{
	profile_cleanup(&scene->profile);
	places_cleanup(&scene->places);
	perf_events_cleanup(&scene->events);
}

static void scene_open(struct scene *scene, struct profile_settings settings)
{
	for (int i = 0; i < 2; i++)
		perf_events_add(&scene->events, &(struct perf_event_attr){ 0 });

	struct layout_request request = { "comm,sym", .children = settings.children,
					  .events = &scene->events };
	cr_assert_null(layout_make(&request, &scene->layout));
	settings.layout = &scene->layout;
	scene->places = places_new();
	scene->profile = profile_new(&settings, NULL, scene->places, NULL);
}

static const struct place *place_at(struct scene *scene, uint64_t address)
{
	return places_intern(scene->places, &(struct place){ .offset = address });
}

static void scene_observe(struct scene *scene, const struct model_sample *sample,
			  struct stack stack)
{
	struct perf_event_header header = { PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER };
	struct perf_record record = { &header, scene->events.items[sample->event],
				      .sample.period = sample->period };

	profile_add(scene->profile,
		    &(struct observation){ &record, sample->comm, place_at(scene, sample->leaf),
					   stack, sample->selected });
}

/* Few addresses, so that stacks recur, repeat and start alike. The leaf may be off the stack. */
static void sample_invent(struct scene *scene, struct random *random, uint64_t addresses)
{
	struct model_sample *sample = &scene->samples[scene->count++];
	struct frame frames[DEEPEST];
	struct stack stack = { frames, 1 + random_below(random, DEEPEST),
			       random_one_in(random, 6) ? CUT_TOO_DEEP : CUT_NONE };

	sample->comm = RANDOM_PICK(random, comms);
	sample->event = random_one_in(random, 5);
	sample->period = 1 + random_below(random, 100);
	sample->selected = !random_one_in(random, 10);
	if (stack.cut)
		sample->stack.frames[sample->stack.count++] = CUT;
	for (size_t i = stack.count; i--;) {
		sample->leaf = 1 + random_below(random, addresses);
		sample->stack.frames[sample->stack.count++] = sample->leaf;
		frames[i] = (struct frame){ .place = place_at(scene, sample->leaf) };
	}
	if (random_one_in(random, 8))
		sample->leaf = 1 + random_below(random, addresses);
	scene_observe(scene, sample, stack);
}

struct model_row {
	const char *comm;
	uint64_t address;
	size_t event;
};

/* What a sample gives to a row's call graph: nothing, if it is not the row's. */
static struct chain chain_of(const struct scene *scene, const struct model_sample *sample,
			     struct model_row row)
{
	const struct profile_settings *settings = &scene->profile->settings;
	struct chain chain = { 0 };
	bool inside = sample->leaf == row.address;

	if (!sample->selected || sample->comm != row.comm || sample->event != row.event)
		return chain;
	for (size_t i = 0, count = sample->stack.count; i < count; i++) {
		uint64_t frame =
			sample->stack.frames[settings->graph.from_callers ? i : count - 1 - i];
		inside |= settings->children && frame == row.address;
		if (inside)
			chain.frames[chain.count++] = frame;
	}
	return chain;
}

static uint64_t period_through(const struct scene *scene, struct model_row row,
			       const struct chain *start, bool ends_there)
{
	uint64_t period = 0;

	for (size_t i = 0; i < scene->count; i++) {
		struct chain chain = chain_of(scene, &scene->samples[i], row);
		if (chain.count && chain.count >= start->count &&
		    (!ends_there || chain.count == start->count) &&
		    !memcmp(chain.frames, start->frames, start->count * sizeof *chain.frames))
			period += scene->samples[i].period;
	}
	return period;
}

static uint64_t model_total(const struct scene *scene)
{
	uint64_t total = 0;

	for (const struct model_sample *sample = scene->samples;
	     sample < scene->samples + scene->count; sample++)
		if (!sample->event && (sample->selected || !scene->profile->settings.relative))
			total += sample->period;
	return total;
}

static uint64_t address_of(const struct scene *scene, uint64_t site)
{
	const struct place *place = scene->profile->sites.all.items[site].place;

	return place ? place->offset : CUT;
}

/* The thresholds that are tried are 0 and an eighth, so whole numbers can check them. */
static bool reaches_threshold(const struct scene *scene, uint64_t period,
			      const struct branch *parent)
{
	const struct graph_settings *graph = &scene->profile->settings.graph;

	if (!period || graph->threshold == 0)
		return period;
	return graph->mode == GRAPH_FRACTAL
		       ? period * 8 >= parent->weight.period - parent->own.period
		       : period >= model_total(scene) / 8;
}

static void branch_check(const struct scene *scene, struct model_row row,
			 const struct call_tree *tree, size_t index, struct chain chain)
{
	const struct branch *branch = &tree->branches.items[index];
	size_t expected = 0;

	cr_assert_eq(branch->weight.period, period_through(scene, row, &chain, false));
	cr_assert_eq(branch->own.period, period_through(scene, row, &chain, true));
	for (uint64_t next = 0; chain.count <= DEEPEST && next <= DEEPEST; next++) {
		struct chain longer = chain;
		longer.frames[longer.count++] = next;
		expected += reaches_threshold(scene, period_through(scene, row, &longer, false),
					      branch);
	}
	cr_assert_eq(branch->child_count, expected);

	for (size_t i = 0; i < branch->child_count; i++) {
		const struct branch *child = &tree->branches.items[branch->first_child + i];
		struct chain longer = chain;
		cr_assert_eq(child->parent, index);
		cr_assert(!i || child[-1].weight.period >= child->weight.period);
		longer.frames[longer.count++] = address_of(scene, child->site);
		branch_check(scene, row, tree, branch->first_child + i, longer);
	}
}

static void sums_check(const struct scene *scene, struct model_row row, const uint64_t *sums)
{
	struct weight self = { 0 };

	for (const struct model_sample *sample = scene->samples;
	     sample < scene->samples + scene->count; sample++)
		if (sample->leaf == row.address && chain_of(scene, sample, row).count)
			weight_add(&self, (struct weight){ sample->period, 1 });
	cr_assert_eq(sums[MEASURE_SELF], self.period);
	cr_assert_eq(sums[MEASURE_USER], self.period);
	cr_assert_eq(sums[MEASURE_SAMPLES], self.samples);
	cr_assert_eq(sums[MEASURE_CHILDREN],
		     period_through(scene, row, &(struct chain){ 0 }, false));
}

static size_t model_row_count(const struct scene *scene)
{
	size_t count = 0;

	for (size_t i = 0; i < COUNT_OF(comms) * DEEPEST; i++) {
		struct model_row row = { comms[i / DEEPEST], 1 + i % DEEPEST };
		uint64_t period = 0;
		for (; row.event < 2; row.event++)
			period += period_through(scene, row, &(struct chain){ 0 }, false);
		count += period > 0;
	}
	return count;
}

static struct histogram *histogram_of(struct scene *scene)
{
	struct histogram_settings both = { (const struct perf_event *const *)scene->events.items,
					   2 };

	return histogram_new(scene->profile, &both);
}

static void scene_check(struct scene *scene)
{
	AUTO(histogram) struct histogram *histogram = histogram_of(scene);
	AUTO(call_tree) struct call_tree tree = { 0 };
	uint64_t last = UINT64_MAX;

	cr_assert_eq(histogram_total(histogram, 0), model_total(scene));
	cr_assert_eq(histogram->rows.count, model_row_count(scene));
	VECTOR_EACH(number, &histogram->order) {
		const struct row *row = &histogram->rows.items[*number];
		union cell comm = row_cell(histogram, row, layout_find(&scene->layout, "comm"));
		union cell site = row_cell(histogram, row, layout_find(&scene->layout, "symbol"));
		struct model_row model = { comm.text, address_of(scene, site.number) };
		uint64_t period = row_period(histogram, row);

		cr_assert_leq(period, last);
		last = period;
		call_tree_build(&tree, histogram, row);
		if (reaches_threshold(scene, period, tree.branches.items))
			branch_check(scene, model, &tree, 0, (struct chain){ 0 });
		else
			cr_assert_eq(tree.branches.count, 1);
		for (; model.event < 2; model.event++)
			sums_check(scene, model, row_sums(histogram, row, model.event));
	}
}

Test(profile, rows_and_graphs_match_a_naive_model_as_samples_come)
{
	struct random random = { 0 };

	for (unsigned round = 0; round < 96; round++) {
		AUTO(scene) struct scene scene = { 0 };
		uint64_t addresses = 1 + random_below(&random, DEEPEST);
		struct graph_settings graph = { round & 1 ? GRAPH_TREE : GRAPH_FRACTAL, round & 2,
						GRAIN_FUNCTION, round & 4 ? 12.5 : 0 };

		scene_open(&scene, (struct profile_settings){ .graph = graph,
							      .children = round & 8,
							      .relative = round & 16 });
		scene_check(&scene);
		while (scene.count < SAMPLES) {
			sample_invent(&scene, &random, addresses);
			if (scene.count % (SAMPLES / 2) == 0)
				scene_check(&scene);
		}
	}
}

Test(profile, a_very_deep_stack_is_kept_once_and_needs_no_recursion)
{
	const size_t depth = 200000;
	AUTO_FREE struct frame *frames = memory_new(depth, sizeof *frames);

	for (int from_callers = 0; from_callers < 2; from_callers++) {
		AUTO(scene) struct scene scene = { 0 };
		AUTO(call_tree) struct call_tree tree = { 0 };
		struct model_sample sample = { comms[0], .period = 5, .leaf = 1, .selected = true };

		scene_open(&scene, (struct profile_settings){
					   .graph = { GRAPH_TREE, from_callers, GRAIN_FUNCTION },
					   .children = true });
		for (size_t i = 0; i < depth; i++)
			frames[i].place = place_at(&scene, 1);
		for (int i = 0; i < 3; i++)
			scene_observe(&scene, &sample, (struct stack){ frames, depth });
		cr_assert_eq(path_queue_settle(&scene.profile->paths)->steps.count, depth + 2);

		AUTO(histogram) struct histogram *histogram = histogram_of(&scene);
		cr_assert_eq(histogram->rows.count, 1);
		cr_assert_eq(row_period(histogram, histogram->rows.items), 15);
		call_tree_build(&tree, histogram, histogram->rows.items);
		cr_assert_eq(tree.branches.count, depth + 1);
		cr_assert_eq(tree.branches.items[depth].own.samples, 3);
	}
}

Test(profile, a_queue_of_many_batches_gives_the_paths_of_adding_each_at_once)
{
	AUTO(path_queue) struct path_queue queue = { 0 };
	AUTO(paths) struct paths direct = { 0 };
	struct random random = { 0 };

	for (uint32_t i = 1; i <= 60000; i++) {
		uint32_t steps[12];
		size_t length = 1 + random_below(&random, COUNT_OF(steps));
		for (size_t depth = 0; depth < length; depth++)
			steps[depth] = random_below(&random, 4);
		steps[length - 1] |= STEP_LEAF;
		paths_add(&direct, steps, length, (struct weight){ i, 1 });
		path_queue_add(&queue, steps, length, (struct weight){ i, 1 });
		if (i % 20000)
			continue;

		const struct paths *queued = path_queue_settle(&queue);
		cr_assert_eq(queued->all.count, direct.all.count);
		cr_assert_arr_eq(queued->all.items, direct.all.items,
				 direct.all.count * sizeof *direct.all.items);
		cr_assert_arr_eq(queued->steps.items, direct.steps.items,
				 direct.steps.count * sizeof *steps);
	}
}
