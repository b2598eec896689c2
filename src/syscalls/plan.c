#include "syscalls/plan.h"

#include <string.h>

struct builder {
	struct copy_plan *plan;
	size_t used;
	size_t string_limit;
	size_t word;
	bool on_return;	   /* which of a call's two chains is being built */
	const char *fault; /* something in the spec that steps cannot express */
};

/* A place within a parent, and what holds there. */
struct place {
	size_t base; /* of the enclosing struct */
	struct copy_field guard;
	uint32_t guard_mask, guard_value;
	bool written;	  /* only by the kernel, so it means nothing at entry */
	bool per_message; /* the call's result counts messages, not bytes */
};

size_t pointer_unit(const struct type *pointer)
{
	return pointer->extent == EXTENT_BYTES ? 1 : pointer->target->size;
}

size_t pointer_limit(const struct type *pointer, size_t string_limit)
{
	const struct type *target = pointer->target;

	if (pointer->extent == EXTENT_FIXED)
		return pointer->count;
	if (target->kind == TYPE_BYTE)
		return string_limit;
	if (target->kind == TYPE_CHAR)
		return PATH_BYTES;
	if (pointer->extent == EXTENT_BYTES && target->kind == TYPE_STRUCT)
		return target->size;
	if (pointer->extent == EXTENT_BYTES || target->kind == TYPE_BIT)
		return PATH_BYTES / 2;
	if (pointer->extent == EXTENT_ELEMENTS)
		return MAX(ARRAY_LIMIT, MIN(string_limit, ARRAY_LIMIT_MAX));
	return 1;
}

static struct copy_field field_at(struct builder *builder, size_t offset, size_t width)
{
	if (offset > UINT8_MAX)
		builder->fault = "a field that lies too far into its struct";
	return (struct copy_field){ offset, width };
}

/* Chains grow at their head, so types are visited last field first. */
static void step_prepend(struct builder *builder, uint16_t *chain, const struct place *place,
			 struct copy_step step)
{
	if (builder->used == PLAN_STEPS) {
		builder->fault = "more steps than PLAN_STEPS";
		return;
	}
	step.flags |= place->guard.width ? COPY_IF_GUARD : 0;
	step.guard = place->guard;
	step.guard_mask = place->guard_mask;
	step.guard_value = place->guard_value;
	step.next = *chain;
	*chain = builder->used;
	builder->plan->steps[builder->used++] = step;
	builder->plan->longest_piece =
		MAX(builder->plan->longest_piece, step.most * step.element_size);
}

static void type_plan(struct builder *builder, uint16_t *chain, const struct type *type,
		      size_t offset, struct place place);

static struct copy_step string_step(struct copy_field address)
{
	return (struct copy_step){
		.action = COPY_STRING, .value = address, .element_size = 1, .most = PATH_BYTES + 1
	};
}

static void argv_plan(struct builder *builder, uint16_t *chain, struct copy_field address,
		      const struct place *place)
{
	struct copy_step vector = { .action = COPY_VECTOR,
				    .value = address,
				    .element_size = builder->word,
				    .most = ARGV_LIMIT + 1 };
	struct copy_step string = string_step(field_at(builder, 0, builder->word));

	string.flags = COPY_NULL_ENDS;
	step_prepend(builder, &vector.children, &(struct place){ 0 }, string);
	step_prepend(builder, chain, place, vector);
}

static void pointer_plan(struct builder *builder, uint16_t *chain, const struct type *type,
			 struct copy_field address, const struct place *place)
{
	enum direction direction = type->direction;
	struct copy_step step = { .action = COPY_ARRAY,
				  .value = address,
				  .element_size = pointer_unit(type),
				  .most = pointer_limit(type, builder->string_limit) };

	if (!builder->on_return && !direction_reads(direction))
		return;
	struct place inside = { .written = !direction_reads(direction),
				.per_message = place->per_message };
	type_plan(builder, &step.children, type->target, 0, inside);
	if (step.children && type->extent == EXTENT_BYTES)
		builder->fault = "a pointer or an fd in something of variable size";
	/* An input is copied again only to find the outputs that it points to. */
	if (builder->on_return && !direction_writes(direction) && !step.children)
		return;

	if (type->extent == EXTENT_ELEMENTS || type->extent == EXTENT_BYTES)
		step.count = field_at(builder, place->base + type->slot.offset, type->slot.size);
	if (type->indirect)
		step.flags |= COPY_COUNT_INDIRECT;
	if (type->target->kind == TYPE_BIT && type->extent == EXTENT_ELEMENTS)
		step.flags |= COPY_COUNT_BITS;
	if (builder->on_return)
		step.flags |= direction == DIRECTION_LEFT ? COPY_IF_INTERRUPTED : COPY_IF_SUCCEEDED;
	if (builder->on_return && direction_follows_result(direction) && !place->per_message)
		step.flags |= COPY_UP_TO_RESULT;
	step_prepend(builder, chain, place, step);
}

static void switch_plan(struct builder *builder, uint16_t *chain, const struct type *type,
			size_t offset, struct place place)
{
	uint16_t before = *chain;

	type_plan(builder, chain, type->target, offset, place);
	if (*chain != before)
		builder->fault = "a pointer or an fd after `else`";

	struct place chosen = place;
	chosen.guard = field_at(builder, place.base + type->slot.offset, type->slot.size);
	chosen.guard_mask = type->mask;
	for (size_t i = 0; i < type->count; i++) {
		chosen.guard_value = type->choices[i].value;
		type_plan(builder, chain, type->choices[i].type, offset, chosen);
	}
	if (place.guard.width && *chain != before)
		builder->fault = "a pointer or an fd under two switches";
}

static void type_plan(struct builder *builder, uint16_t *chain, const struct type *type,
		      size_t offset, struct place place)
{
	bool due = builder->on_return == place.written;

	switch (type->kind) {
	case TYPE_FD:
		if (due)
			step_prepend(builder, chain, &place,
				     (struct copy_step){ .action = COPY_FILE,
							 .value = field_at(builder, offset, 4) });
		break;
	case TYPE_PATH:
	case TYPE_TEXT:
		if (due)
			step_prepend(builder, chain, &place,
				     string_step(field_at(builder, offset, type->size)));
		break;
	case TYPE_ARGV:
		if (due)
			argv_plan(builder, chain, field_at(builder, offset, type->size), &place);
		break;
	case TYPE_POINTER:
		pointer_plan(builder, chain, type, field_at(builder, offset, type->size), &place);
		break;
	case TYPE_SWITCH:
		switch_plan(builder, chain, type, offset, place);
		break;
	case TYPE_STRUCT:
		place.base = offset;
		place.per_message |= type->role == ROLE_TRANSFERRED;
		for (size_t i = type->count; i--;)
			type_plan(builder, chain, type->fields[i].type,
				  offset + type->fields[i].offset, place);
		break;
	default:
		break;
	}
}

/* Whether a chain is one step, which copies a short buffer from the second and third arguments. */
static bool chain_is_buffer(const struct copy_plan *plan, uint16_t chain, uint8_t flags)
{
	const struct copy_step *step = &plan->steps[chain];

	return chain && !step->next && step->action == COPY_ARRAY && step->flags == flags &&
	       step->element_size == 1 && step->most == plan->shortcut_bytes &&
	       step->value.offset == 8 && step->value.width == 8 && step->count.offset == 16 &&
	       step->count.width == 8;
}

static enum copy_shortcut shortcut_find(const struct copy_plan *plan, const struct call_plan *call)
{
	const struct copy_step *first = &plan->steps[call->on_entry];

	if (!call->on_entry || first->action != COPY_FILE || first->flags || first->value.offset)
		return SHORTCUT_NONE;
	if (first->next)
		return chain_is_buffer(plan, first->next, 0) ? SHORTCUT_WRITES : SHORTCUT_NONE;
	return chain_is_buffer(plan, call->on_return, COPY_IF_SUCCEEDED | COPY_UP_TO_RESULT)
		       ? SHORTCUT_READS
		       : SHORTCUT_FILE;
}

static struct error *call_plan(struct builder *builder, const struct syscall *call,
			       struct call_plan *plan)
{
	plan->executes = !strncmp(call->name.text, "execve", strlen("execve"));
	plan->exits = !strncmp(call->name.text, "exit", strlen("exit"));
	plan->ends_handler = strstr(call->name.text, "sigreturn") != NULL;
	builder->on_return = false;
	type_plan(builder, &plan->on_entry, call->arguments, 0, (struct place){ 0 });
	builder->on_return = true;
	type_plan(builder, &plan->on_return, call->arguments, 0, (struct place){ 0 });
	plan->shortcut = shortcut_find(builder->plan, plan);
	if (builder->fault)
		return error_new("the spec of %s has %s", call->name.text, builder->fault);
	return NULL;
}

struct error *plan_build(const struct selection *selection, const enum syscall_abi abis[2],
			 size_t string_limit, struct copy_plan *plan)
{
	struct builder builder = { .plan = plan, .used = 1, .string_limit = string_limit };

	plan->longest_piece = LEAST_PIECE_LIMIT;
	plan->shortcut_bytes = MIN(string_limit, SHORT_READ);
	for (int row = 0; row < 2; row++) {
		builder.word = syscall_tables[abis[row]].word;
		for (int number = 0; number <= PLAN_CALLS; number++) {
			const struct syscall *call = syscall_find(abis[row], number);
			plan->calls[row][number].selected =
				selection_has(selection, abis[row], number);
			if (call)
				TRY(call_plan(&builder, call, &plan->calls[row][number]));
		}
	}
	return NULL;
}
