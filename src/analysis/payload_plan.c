#include "analysis/payload_plan.h"

#include <fnmatch.h>

#include "syscalls/names.h"

/* Fields that mean what an argument of a call means, or a member of what it points to. */
static const struct loan {
	const char *events, *field;
	const char *call, *member;
	const char *first; /* the field that stands for the start of the member's struct */
} loans[] = {
	{ "signal:signal_*", "sig", "kill", "sig" },
	{ "signal:signal_*", "code", "rt_sigqueueinfo", "si_code", "sig" },
	{ "coredump:coredump", "sig", "kill", "sig" },
	{ "task:task_newtask", "clone_flags", "clone3", "flags" },
};

/* Tracepoints are named for the kernel's functions, and a few of those are not for their calls. */
static const char *const call_aliases[][2] = {
	{ "newfstat", "fstat" },      { "newlstat", "lstat" }, { "newstat", "stat" },
	{ "newuname", "uname" },      { "umount", "umount2" }, { "sysctl", "_sysctl" },
	{ "sendfile64", "sendfile" },
};

static const struct type *member_find(const struct type *type, const char *name)
{
	if (type->kind == TYPE_POINTER)
		return member_find(type->target, name);
	for (size_t i = 0; type->kind == TYPE_STRUCT && i < type->count; i++) {
		const struct field *field = &type->fields[i];
		const struct type *found = !strcmp(field->name.text, name)
						   ? field->type
						   : member_find(field->type, name);
		if (found)
			return found;
	}
	return NULL;
}

static struct part *part_find(struct payload_plan *plan, const char *name)
{
	for (size_t i = 0; name && i < plan->count; i++)
		if (!strcmp(plan->parts[i].name.text, name))
			return &plan->parts[i];
	return NULL;
}

static void symbols_adopt(struct type *type, const struct manner *manner)
{
	struct constant *constants = memory_new(manner->symbols.count, sizeof *constants);

	VECTOR_EACH(symbol, &manner->symbols)
		constants[type->count++] =
			(struct constant){ { symbol->name, strlen(symbol->name) },
					   symbol->value,
					   symbol->mask,
					   symbol->name };
	type->kind = manner->is_flags ? TYPE_FLAGS : TYPE_ENUM;
	type->constants = constants;
}

static enum number_style style_choose(const struct payload_field *field, enum conversion conversion)
{
	if (field->is_pointer || conversion == CONVERSION_ADDRESS ||
	    conversion == CONVERSION_FUNCTION)
		return STYLE_ADDRESS;
	if (conversion == CONVERSION_OCTAL)
		return STYLE_OCTAL;
	if (conversion == CONVERSION_HEX || (!conversion && field->is_address))
		return STYLE_HEX;
	return field->is_signed ? STYLE_SIGNED : STYLE_UNSIGNED;
}

static enum part_kind array_plan(struct part *part, enum conversion conversion)
{
	const struct payload_field *field = part->field;

	part->own.size = field->element_size;
	part->own.style = style_choose(field, CONVERSION_NONE);
	if (field->is_cpu_mask)
		return PART_CPUS;
	if (conversion == CONVERSION_SOCKET_ADDRESS)
		return PART_SOCKET_ADDRESS;
	if (conversion == CONVERSION_IP_ADDRESS && !field->is_dynamic &&
	    (field->size == 4 || field->size == 16)) {
		part->own = (struct type){ TYPE_IP_ADDRESS, .size = field->size };
		return PART_SCALAR;
	}
	return field->is_text ? PART_TEXT : field->element_size > 1 ? PART_ARRAY : PART_BYTES;
}

static enum part_kind scalar_plan(struct part *part, const struct manner *manner)
{
	const char *name = part->name.text;

	part->own.size = part->field->size;
	part->own.style = style_choose(part->field, manner->conversion);
	if (manner->symbols.count) {
		symbols_adopt(&part->own, manner);
		return PART_SCALAR;
	}
	if (manner->conversion == CONVERSION_FUNCTION)
		return PART_FUNCTION;
	if (manner->conversion == CONVERSION_STRING)
		return PART_CONSTANT_STRING;
	if (part->field->is_device)
		return PART_DEVICE;

	bool is_error = !strcmp(name, "err") || !strcmp(name, "error") || !strcmp(name, "errno");
	return is_error && part->own.style == STYLE_SIGNED ? PART_RESULT : PART_SCALAR;
}

static void part_plan(struct part *part, const struct payload_field *field,
		      const struct manner *manner)
{
	*part = (struct part){ .name = { field->name, strlen(field->name) },
			       .field = field,
			       .type = &part->own,
			       .own.kind = TYPE_NUMBER };
	part->kind =
		field->is_array ? array_plan(part, manner->conversion) : scalar_plan(part, manner);
	if (!strncmp(field->name, "common_", 7) || !strcmp(field->name, "__syscall_nr"))
		part->kind = PART_HIDDEN;
}

static void type_lend(struct part *part, enum part_kind kind, const struct type *type)
{
	if (part && type && !part->field->is_array) {
		part->kind = kind;
		part->type = type;
	}
}

static const struct syscall *call_find(const struct syscall_table *table, const char *name)
{
	for (size_t i = 0; i < COUNT_OF(call_aliases); i++)
		if (table->word == 8 && !strcmp(name, call_aliases[i][0]))
			name = call_aliases[i][1];
	return syscall_named(table, name);
}

/* Newer kernels add a copy of what some arguments point to. It says "char" of buffers too. */
static void copy_plan(struct payload_plan *plan, const struct part *argument)
{
	AUTO_FREE char *name = string_format("__%s_val", argument->name.text);
	struct part *copy = part_find(plan, name);

	if (copy && copy->kind == PART_TEXT && argument->type->kind == TYPE_POINTER)
		copy->kind = PART_BYTES;
}

/* The fields after the call's number are its registers, in order, whatever they are called. */
static void arguments_plan(struct payload_plan *plan, const struct syscall *call)
{
	struct part *number = part_find(plan, "__syscall_nr"), *end = plan->parts + plan->count;
	const struct type *arguments = call->arguments;

	for (struct part *part = number ? number + 1 : end; part < end; part++) {
		part->scope = number[1].field->offset;
		if (!part->field->is_array) /* a user's pointer is no string of the kernel's */
			part->kind = PART_SCALAR;
		for (size_t i = 0; i < arguments->count; i++)
			if (part->field->offset - part->scope == arguments->fields[i].offset)
				type_lend(part, PART_SCALAR, arguments->fields[i].type);
		copy_plan(plan, part);
	}
}

static void syscall_plan(struct payload_plan *plan)
{
	static const char enter[] = "syscalls:sys_enter_", leave[] = "syscalls:sys_exit_";
	static const struct type plain = { TYPE_NUMBER, STYLE_SIGNED, .size = 8 };
	struct part *result = part_find(plan, "ret"), *id = part_find(plan, "id");
	const struct syscall *call;

	if (!strncmp(plan->name, enter, strlen(enter))) {
		call = call_find(plan->table, plan->name + strlen(enter));
		if (call)
			arguments_plan(plan, call);
	} else if (!strncmp(plan->name, leave, strlen(leave))) {
		/* Without the arguments, a result that depends on them has no sure meaning. */
		call = call_find(plan->table, plan->name + strlen(leave));
		type_lend(result, PART_RESULT,
			  call && call->result->kind != TYPE_SWITCH ? call->result : &plain);
	} else if (!fnmatch("raw_syscalls:*", plan->name, 0)) {
		type_lend(result, PART_RESULT, &plain);
		type_lend(id, PART_SYSCALL, &plain);
	}
}

static void loan_plan(struct payload_plan *plan, const struct loan *loan)
{
	const struct syscall *call = syscall_named(plan->table, loan->call);
	struct part *part = part_find(plan, loan->field), *first = part_find(plan, loan->first);

	if (!call || !part || (loan->first && !first))
		return;
	type_lend(part, PART_SCALAR, member_find(call->arguments, loan->member));
	part->scope = first ? first->field->offset : 0;
}

static struct payload_plan *plan_make(const struct tracepoint_layout *layout, const char *arch)
{
	static const struct syscall_table no_calls = { "unknown", 8 };
	static const struct type errno_type = { TYPE_ERRNO, STYLE_SIGNED, .size = 4 };
	size_t count = layout->fields->count;
	struct payload_plan *plan = memory_new(1, sizeof *plan + count * sizeof *plan->parts);

	plan->name = layout->name;
	plan->table = syscall_table_for(arch) ?: &no_calls;
	plan->count = count;
	for (size_t i = 0; i < count; i++) {
		struct part *part = &plan->parts[i];
		part_plan(part, &layout->fields->items[i], &layout->manners[i]);
		if (part->kind == PART_RESULT && !plan->table->count) /* its errnos may differ */
			part->kind = PART_SCALAR;
		if (part->kind == PART_SOCKET_ADDRESS && plan->table->count)
			part->type = syscall_named(plan->table, "bind")
					     ->arguments->fields[1]
					     .type->target;
	}
	if (!plan->table->count)
		return plan;
	syscall_plan(plan);
	for (size_t i = 0; i < COUNT_OF(loans); i++)
		if (!fnmatch(loans[i].events, plan->name, 0))
			loan_plan(plan, &loans[i]);
	if (!fnmatch("signal:signal_*", plan->name, 0))
		type_lend(part_find(plan, "errno"), PART_SCALAR, &errno_type);
	return plan;
}

const struct payload_plan *payload_plan(struct payload_plans *plans, uint64_t id)
{
	struct payload_plan *plan = map_get(&plans->by_id, id);
	struct tracepoint_layout layout;

	if (!plan && plans->tracepoints && tracepoint_layout(plans->tracepoints, id, &layout))
		map_put(&plans->by_id, id, plan = plan_make(&layout, plans->arch));
	return plan;
}

void payload_plans_cleanup(struct payload_plans *plans)
{
	MAP_EACH(entry, &plans->by_id) {
		AUTO_FREE struct payload_plan *plan = entry->value;
		for (size_t i = 0; i < plan->count; i++)
			free((void *)plan->parts[i].own.constants);
	}
	map_cleanup(&plans->by_id);
}
