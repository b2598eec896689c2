#include "analysis/flame.h"

/* A node, before it has its place. Branch 0 is above the roots, and any other after its parent. */
struct branch {
	uint32_t parent, label;
	uint32_t descendants, place;
	uint64_t self, total;
};

/* A text that a frame or a thread has. */
struct mention {
	struct flame_label label;
	uint32_t number;
};

struct builder {
	const struct timeline *timeline;
	struct flame *flame;
	VECTOR(struct branch) branches;
	struct map comms;
	struct trie branch_identities;
	id_list labels; /* by the number of a mention */
	id_list climbed;
	struct graft {
		uint32_t root, branch;
	} * grafts; /* by stack: where it is under the root that had it last */
};

static void builder_cleanup(struct builder *builder)
{
	free(builder->branches.items);
	free(builder->grafts);
	map_cleanup(&builder->comms);
	trie_cleanup(&builder->branch_identities);
	id_list_cleanup(&builder->labels);
	id_list_cleanup(&builder->climbed);
}

static int mention_compare(const void *first, const void *second)
{
	const struct mention *a = first, *b = second;

	return strcmp(a->label.text, b->label.text)
		       ?: (a->number > b->number) - (a->number < b->number);
}

/* The names of threads are numbered after the frames. */
static uint32_t comm_number(struct builder *builder, const char *comm)
{
	return builder->timeline->frames.count + map_number(&builder->comms, (uintptr_t)comm) - 1;
}

/* Labels are numbered in the order of their texts. */
static void labels_number(struct builder *builder)
{
	struct flame *flame = builder->flame;
	VECTOR(struct mention) mentions = { 0 };
	const char *comm = NULL;

	VECTOR_EACH(frame, &builder->timeline->frames)
		*VECTOR_ADD(&mentions) =
			(struct mention){ { frame->label, frame->kind },
					  frame - builder->timeline->frames.items };
	VECTOR_EACH(sample, &builder->timeline->samples) {
		uint32_t number = sample->comm == comm ? 0 : comm_number(builder, sample->comm);
		if (sample->comm != comm && number == mentions.count)
			*VECTOR_ADD(&mentions) =
				(struct mention){ { sample->comm, FRAME_NATIVE }, number };
		comm = sample->comm;
	}
	VECTOR_SORT(&mentions, mention_compare);
	VECTOR_EACH(mention, &mentions) {
		if (mention == mentions.items ||
		    strcmp(mention->label.text, mention[-1].label.text) != 0)
			*VECTOR_ADD(&flame->labels) = mention->label;
		*id_list_at(&builder->labels, mention->number) = flame->labels.count - 1;
	}
	free(mentions.items);
}

static uint32_t branch_of(struct builder *builder, uint32_t parent, uint32_t label)
{
	uint32_t branch = trie_child(&builder->branch_identities, parent, label);

	if (branch == builder->branches.count)
		*VECTOR_ADD(&builder->branches) = (struct branch){ parent, label };
	return branch;
}

static uint32_t stack_graft(struct builder *builder, uint32_t root, uint32_t stack)
{
	const struct timeline_stack *stacks = builder->timeline->stacks.items;
	id_list *climbed = &builder->climbed;

	for (; stack && builder->grafts[stack].root != root; stack = stacks[stack].parent)
		*VECTOR_ADD(climbed) = stack;

	uint32_t branch = stack ? builder->grafts[stack].branch : root;
	while (climbed->count) {
		stack = climbed->items[--climbed->count];
		branch = branch_of(builder, branch,
				   *id_list_at(&builder->labels, stacks[stack].frame));
		builder->grafts[stack] = (struct graft){ root, branch };
	}
	return branch;
}

static void branches_grow(struct builder *builder)
{
	const char *comm = NULL;
	uint32_t root = 0;

	*VECTOR_ADD(&builder->branches) = (struct branch){ 0 };
	VECTOR_EACH(sample, &builder->timeline->samples) {
		if (sample->comm != comm) {
			comm = sample->comm;
			root = branch_of(builder, 0,
					 *id_list_at(&builder->labels, comm_number(builder, comm)));
		}
		uint32_t branch = stack_graft(builder, root, sample->stack);
		builder->branches.items[branch].self += sample->weight;
	}
}

/* A counting sort of every branch but the first. */
static uint32_t *branches_by_text(const struct builder *builder)
{
	const struct branch *branches = builder->branches.items;
	size_t label_count = builder->flame->labels.count;
	AUTO_FREE uint32_t *ends = memory_new(label_count + 1, sizeof *ends);
	uint32_t *order = memory_new(builder->branches.count, sizeof *order);

	for (size_t i = 1; i < builder->branches.count; i++)
		ends[branches[i].label]++;
	for (size_t i = 1; i < label_count; i++)
		ends[i] += ends[i - 1];
	for (size_t i = 1; i < builder->branches.count; i++)
		order[--ends[branches[i].label]] = i;
	return order;
}

static void nodes_place(struct builder *builder)
{
	struct flame *flame = builder->flame;
	struct branch *branches = builder->branches.items;
	size_t count = builder->branches.count - 1;
	AUTO_FREE uint32_t *order = branches_by_text(builder);
	AUTO_FREE uint32_t *taken = memory_new(count + 1, sizeof *taken);

	for (struct branch *branch = branches + count; branch > branches; branch--) {
		branch->total += branch->self;
		branches[branch->parent].total += branch->total;
		branches[branch->parent].descendants += branch->descendants + 1;
	}
	/* A place is first counted among the parent's descendants. */
	for (size_t i = 0; i < count; i++) {
		struct branch *branch = &branches[order[i]];
		branch->place = taken[branch->parent];
		taken[branch->parent] += branch->descendants + 1;
	}

	struct flame_node *nodes = memory_new(count + 1, sizeof *nodes);
	for (struct branch *branch = branches + 1; branch <= branches + count; branch++) {
		uint32_t above = branches[branch->parent].place;
		branch->place += branch->parent ? above + 1 : 0;
		nodes[branch->place] =
			(struct flame_node){ branch->label,
					     branch->parent ? nodes[above].depth + 1 : 0,
					     branch->self, branch->total };
	}
	flame->nodes = (typeof(flame->nodes)){ nodes, count, count + 1 };
	flame->total = branches->total;
}

struct flame flame_make(const struct timeline *timeline)
{
	struct flame flame = { 0 };
	AUTO(builder)
	struct builder builder = { timeline, &flame };

	builder.grafts = memory_new(timeline->stacks.count, sizeof *builder.grafts);
	labels_number(&builder);
	branches_grow(&builder);
	nodes_place(&builder);
	return flame;
}

void flame_cleanup(struct flame *flame)
{
	free(flame->labels.items);
	free(flame->nodes.items);
}
