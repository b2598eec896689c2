#include "probe/kernel_arguments.h"

#include <bpf/btf.h>
#include <inttypes.h>

#include "base/suggest.h"
#include "host/system.h"
#include "probe/site.h"

enum {
	WORD = 8,
#ifdef __x86_64__
	REGISTERS = 6,
	SLOTS_MOST = 32,  /* $argN goes on to the stack */
	HIDDEN_SLOTS = 1, /* for the address of a large result */
#else
	REGISTERS = 8,
	SLOTS_MOST = REGISTERS,
	HIDDEN_SLOTS = 0,
#endif
};

void kernel_btf_cleanup(struct kernel_btf *types)
{
	btf__free(types->module);
	btf__free(types->core);
	free(types->module_name);
}

static const struct btf *module_btf(struct kernel_btf *types, const char *module)
{
	AUTO_FREE char *path = string_format("/sys/kernel/btf/%s", module);

	if (!types->core)
		types->core = btf__parse_raw("/sys/kernel/btf/vmlinux");
	if (!types->core || !*module)
		return types->core;
	if (!types->module_name || strcmp(types->module_name, module) != 0) {
		btf__free(types->module);
		free(types->module_name);
		types->module = btf__parse_raw_split(path, types->core);
		types->module_name = string_format("%s", module);
	}
	return types->module;
}

struct prototype prototype_find(struct kernel_btf *types, const struct kernel_symbol *function,
				bool has_namesakes)
{
	const struct btf *btf = module_btf(types, function->module);
	struct prototype prototype = { btf, .function = function->name };

	if (strchr(function->name, '.'))
		prototype.unknown =
			"the compiler made this clone, and may have moved its parameters";
	else if (has_namesakes)
		prototype.unknown =
			"several functions have this name, and BTF does not tell them apart";
	else if (!btf)
		prototype.unknown =
			types->core ? "its module has no BTF" : "this kernel has no BTF";
	if (prototype.unknown)
		return prototype;

	/* A module's types follow the kernel's, which may have another function of the name. */
	for (uint32_t id = *function->module ? btf__type_cnt(types->core) : 1;
	     id < btf__type_cnt(btf); id++) {
		const struct btf_type *type = btf__type_by_id(btf, id);
		if (btf_is_func(type) &&
		    !strcmp(btf__name_by_offset(btf, type->name_off), function->name)) {
			prototype.type = btf__type_by_id(btf, type->type);
			return prototype;
		}
	}
	prototype.unknown = "the kernel's BTF does not describe this function";
	return prototype;
}

static struct error *unknown_explain(const struct prototype *prototype)
{
	return error_hint(error_new("%s", prototype->unknown),
			  "$arg1, $arg2 and so on read the registers that pass parameters");
}

static const struct btf_type *type_bare(const struct btf *btf, uint32_t id)
{
	const struct btf_type *type = btf__type_by_id(btf, id);

	while (btf_is_mod(type) || btf_is_typedef(type))
		type = btf__type_by_id(btf, type->type);
	return type;
}

static int64_t type_size(const struct btf *btf, uint32_t id)
{
	return MAX(btf__resolve_size(btf, id), 0);
}

/* As perf writes them: "struct file*". */
static void type_name_add(struct buffer *out, const struct btf *btf, uint32_t id)
{
	const struct btf_type *type = btf__type_by_id(btf, id);

	if (btf_is_mod(type)) {
		type_name_add(out, btf, type->type);
	} else if (btf_is_ptr(type)) {
		type_name_add(out, btf, type->type);
		buffer_add_char(out, '*');
	} else if (btf_is_array(type)) {
		type_name_add(out, btf, btf_array(type)->type);
		buffer_add_string(out, "[]");
	} else if (!id || btf_is_func_proto(type)) {
		buffer_add_string(out, id ? "(function_type)" : "void");
	} else {
		buffer_printf(out, "%s%s",
			      btf_is_struct(type) || btf_is_fwd(type) ? "struct "
			      : btf_is_union(type)		      ? "union "
			      : btf_is_any_enum(type)		      ? "enum "
								      : "",
			      btf__name_by_offset(btf, type->name_off));
	}
}

static char *type_name(const struct btf *btf, uint32_t id)
{
	struct buffer name = { 0 };

	type_name_add(&name, btf, id);
	buffer_add_char(&name, '\0');
	return name.data;
}

/* A value on the way from a parameter to one of its members. */
struct value {
	const struct btf *btf;
	uint32_t type;
	char *base; /* a fetch: of the value itself, or with `in_memory` of an address near it */
	bool in_memory, in_user;
	int64_t offset;
	unsigned bit_offset, bit_size; /* of a bit field, past the offset */
};

static void value_cleanup(struct value *value)
{
	free(value->base);
}

static char *value_fetch(const struct value *value)
{
	if (!value->in_memory)
		return string_format("%s", value->base);
	return string_format("%c%s%" PRId64 "(%s)", value->offset < 0 ? '-' : '+',
			     value->in_user ? "u" : "", imaxabs(value->offset), value->base);
}

/* From a pointer to what it points at. */
static void value_follow(struct value *value)
{
	char *address = value_fetch(value);

	free(value->base);
	value->base = address;
	value->in_memory = true;
	value->offset = 0;
}

static struct error *value_misfit(const struct value *value, const char *complaint)
{
	AUTO_FREE char *name = type_name(value->btf, value->type);

	return error_new("%s %s", name, complaint);
}

/* Looks into the members that have no name, too. */
static bool member_enter(struct value *value, const struct btf_type *holder, uint32_t bits,
			 struct suggestion *sought)
{
	for (int i = 0; i < btf_vlen(holder); i++) {
		const struct btf_member *member = &btf_members(holder)[i];
		const char *name = btf__name_by_offset(value->btf, member->name_off);
		const struct btf_type *type = type_bare(value->btf, member->type);
		uint32_t at = bits + btf_member_bit_offset(holder, i);

		if (!*name && btf_is_composite(type) && member_enter(value, type, at, sought))
			return true;
		if (strcmp(name, sought->typed) != 0) {
			suggestion_consider(sought, name);
			continue;
		}
		value->type = member->type;
		value->bit_size = btf_member_bitfield_size(holder, i);
		value->bit_offset = value->bit_size ? at % (type->size * 8) : 0;
		value->offset += (at - value->bit_offset) / 8;
		return true;
	}
	return false;
}

static struct error *step_take(struct value *value, const struct probe_step *step)
{
	const struct btf_type *type = type_bare(value->btf, value->type);

	if (step->kind != PROBE_STEP_DOT) {
		if (!btf_is_ptr(type) && !btf_is_array(type))
			return probe_mistake(value_misfit(value, "is not a pointer or an array"));
		if (btf_is_ptr(type))
			value_follow(value);
		value->type = btf_is_ptr(type) ? type->type : btf_array(type)->type;
		type = type_bare(value->btf, value->type);
	}
	if (step->kind == PROBE_STEP_INDEX) {
		if (!type_size(value->btf, value->type))
			return value_misfit(value, "has no size, so there is no array of it");
		value->offset += step->index * type_size(value->btf, value->type);
		return NULL;
	}
	if (!btf_is_composite(type))
		return probe_mistake(value_misfit(
			value, btf_is_ptr(type) ? "is a pointer, whose members follow '->'"
						: "has no members that BTF knows"));

	struct suggestion sought = { step->member };
	if (member_enter(value, type, 0, &sought))
		return NULL;

	AUTO_FREE char *name = type_name(value->btf, value->type);
	struct error *error = probe_mistake(error_new("%s has no member '%s'", name, step->member));
	return sought.best ? error_hint(error, "did you mean '%s'?", sought.best) : error;
}

static bool type_is_character(const struct btf *btf, uint32_t id)
{
	const struct btf_type *type = type_bare(btf, id);

	return btf_is_int(type) && !strcmp(btf__name_by_offset(btf, type->name_off), "char");
}

/* A `char *` that is not const is mostly to be filled, and a buffer has no NUL to end it. */
static bool value_is_text(const struct value *value, const char *name)
{
	const struct btf_type *type = type_bare(value->btf, value->type);

	if (!btf_is_ptr(type) || !type_is_character(value->btf, type->type) || strstr(name, "buf"))
		return false;
	do
		type = btf__type_by_id(value->btf, type->type);
	while (btf_is_mod(type) && !btf_is_const(type));
	return btf_is_const(type);
}

static void constants_add(const struct btf *btf, const struct btf_type *type,
			  struct probe_argument *argument)
{
	for (int i = 0; i < btf_vlen(type); i++) {
		bool is_wide = btf_is_enum64(type);
		uint32_t name = is_wide ? btf_enum64(type)[i].name_off : btf_enum(type)[i].name_off;
		int unused = 64 - 8 * (int)type->size;
		uint64_t bits = is_wide ? btf_enum64_value(&btf_enum64(type)[i])
					: (uint32_t)btf_enum(type)[i].val;

		/* As it is fetched: a signed number of its size, unless it is a bit field. */
		*VECTOR_ADD(&argument->constants) = (struct probe_constant){
			strstr(argument->fetch, ":b") ? (int64_t)bits
						      : (int64_t)(bits << unused) >> unused,
			string_format("%s", btf__name_by_offset(btf, name))
		};
	}
}

static enum probe_style type_style(const struct btf_type *type)
{
	if (btf_is_ptr(type))
		return PROBE_POINTER;
	if (btf_is_any_enum(type))
		return PROBE_ENUM;
	if (!btf_is_int(type))
		return PROBE_HEX;
	if (btf_int_encoding(type) & BTF_INT_BOOL)
		return PROBE_BOOLEAN;
	return btf_int_encoding(type) & BTF_INT_SIGNED ? PROBE_SIGNED : PROBE_UNSIGNED;
}

/* `cast` is a type of tracefs, a bare "u", "s" or "x", or NULL. */
static struct error *value_read(struct value *value, const char *cast,
				struct probe_argument *argument)
{
	const struct btf_type *type = type_bare(value->btf, value->type);
	int64_t bits = 8 * type_size(value->btf, value->type);

	if (!cast && btf_is_array(type) && type_is_character(value->btf, btf_array(type)->type))
		cast = "string";
	if (probe_type_is_sequence(cast) && !btf_is_array(type)) {
		if (!btf_is_ptr(type) && (!btf_is_int(type) || bits != 64))
			return value_misfit(value, "is not a pointer or an array");
		value_follow(value);
	}
	if (!value->in_memory && value->offset)
		return error_new("it is in a struct that is passed by value, and not at its start");

	AUTO_FREE char *fetch = value_fetch(value);
	argument->style = cast ? probe_type_style(cast) : type_style(type);
	if (value->bit_size) {
		if (value->bit_offset + value->bit_size > bits)
			return error_new("it is a packed bit field that straddles two words");
		if (!cast && argument->style == PROBE_SIGNED)
			return error_hint(error_new("it is a signed bit field, and the kernel "
						    "would lose its sign"),
					  "the type :u fetches its bits");
		argument->fetch = string_format("%s:b%u@%u/%" PRId64, fetch, value->bit_size,
						value->bit_offset, bits);
	} else if (cast && cast[1]) {
		argument->fetch = string_format("%s:%s", fetch, cast);
	} else if (bits == 8 || bits == 16 || bits == 32 || bits == 64) {
		bool is_signed = argument->style == PROBE_SIGNED || argument->style == PROBE_ENUM;
		argument->fetch = string_format("%s:%s%" PRId64, fetch,
						cast
							?: is_signed ? "s"
								     : "x",
						bits);
	} else {
		return error_hint(value_misfit(value, "does not fit in a word"),
				  "name one of its members or elements");
	}
	if (argument->style == PROBE_ENUM)
		constants_add(value->btf, type, argument);
	return NULL;
}

static struct error *argument_read(struct value *value, const struct probe_request *request,
				   bool wants_text, struct probe_argument *argument)
{
	value->in_user = request->in_user;
	VECTOR_EACH(step, &request->steps)
		TRY(step_take(value, step));
	bool is_text = wants_text && value_is_text(value, argument->text);
	return value_read(value, request->type ?: is_text ? "string" : NULL, argument);
}

/* The N of $argN. */
static struct error *parameter_slot(const struct prototype *prototype,
				    const struct probe_site *site, int index, int *ret)
{
	const struct btf_param *parameters = btf_params(prototype->type);
	int slot = type_size(prototype->btf, prototype->type->type) > 2 * WORD ? HIDDEN_SLOTS : 0;

	if (site->offset)
		return error_hint(error_new("BTF places parameters only at the function's entry"),
				  "name a register, or give a vmlinux that has DWARF with -k");
	if (site->is_return && !system_kernel_is_at_least(6, 9))
		return error_new("a return probe has the parameters only from Linux 6.9");
	for (int i = 0; i <= index; i++) {
		int64_t size = type_size(prototype->btf, parameters[i].type);
		int words = (int)howmany(size, WORD);

		if (words > 1 && (words > 2 || slot + words > REGISTERS ||
				  btf_is_int(type_bare(prototype->btf, parameters[i].type))))
			return error_new("it is or follows a large value, which has its own rules");
		*ret = slot + 1;
		slot += words;
	}
	return *ret > SLOTS_MOST ? error_new("it is passed on the stack") : NULL;
}

static const char *parameter_name(const struct prototype *prototype, int index)
{
	return btf__name_by_offset(prototype->btf, btf_params(prototype->type)[index].name_off);
}

/* Without the "...". */
static int parameter_count(const struct prototype *prototype)
{
	int count = btf_vlen(prototype->type);

	return count && !btf_params(prototype->type)[count - 1].type ? count - 1 : count;
}

static struct error *parameter_find(const struct prototype *prototype,
				    const struct probe_site *site, const char *name,
				    struct value *value)
{
	AUTO(buffer) struct buffer names = { 0 };
	int slot = 0;

	for (int i = 0; i < parameter_count(prototype); i++) {
		buffer_printf(&names, "%s%s", i ? ", " : "", parameter_name(prototype, i));
		if (strcmp(parameter_name(prototype, i), name) != 0)
			continue;
		TRY(parameter_slot(prototype, site, i, &slot));
		value->type = btf_params(prototype->type)[i].type;
		value->base = string_format("$arg%d", slot);
		return NULL;
	}
	return error_hint(
		probe_mistake(error_new("%s has no parameter '%s'", prototype->function, name)),
		"it has %.*s; a local needs -k, and a global is @NAME",
		names.size ? (int)names.size : 4, names.data ?: "none");
}

static struct error *result_find(const struct prototype *prototype, struct value *value)
{
	value->type = prototype->type->type;
	value->base = string_format("$retval");
	if (!value->type)
		return error_new("%s returns nothing", prototype->function);
	if (type_size(prototype->btf, value->type) > 2 * WORD)
		return value_misfit(value, "is not returned in a register");
	return NULL;
}

static struct error *request_read(const struct prototype *prototype,
				  const struct probe_request *request, bool wants_text,
				  const struct probe_site *site, struct probe_argument *argument)
{
	AUTO(value) struct value value = { prototype->btf };

	if (!prototype->type)
		return unknown_explain(prototype);
	if (request->kind == PROBE_REQUEST_RETVAL)
		TRY(result_find(prototype, &value));
	else
		TRY(parameter_find(prototype, site, request->root, &value));
	return argument_read(&value, request, wants_text, argument);
}

void prototype_request_add(const struct prototype *prototype, const struct probe_request *request,
			   bool wants_text, struct probe_site *site)
{
	bool is_result = request->kind == PROBE_REQUEST_RETVAL && !request->steps.count;
	bool is_all = request->kind == PROBE_REQUEST_PARAMS || request->kind == PROBE_REQUEST_VARS;

	if (request->kind == PROBE_REQUEST_RAW || (is_result && !prototype->type)) {
		probe_argument_add_raw(site, request);
	} else if (is_all && prototype->type) {
		for (int i = 0; i < parameter_count(prototype); i++) {
			char *name = (char *)parameter_name(prototype, i);
			prototype_request_add(prototype,
					      &(struct probe_request){ .text = name, .root = name },
					      wants_text, site);
		}
	} else {
		struct probe_argument *argument = probe_argument_add_request(site, request);
		argument->fault = request_read(prototype, request, wants_text, site, argument);
	}
}

void prototype_result_set(const struct prototype *prototype, struct probe_site *site)
{
	if (prototype->type && !prototype->type->type)
		return;

	struct probe_argument *result = probe_result_add(site);
	if (prototype->type)
		result->fault =
			request_read(prototype, &(struct probe_request){ PROBE_REQUEST_RETVAL },
				     true, site, result);
	else
		result->fetch = string_format("$retval:x64");
}

struct error *prototype_describe(const struct prototype *prototype, const struct probe_site *site,
				 struct probe_scope *scope)
{
	int slot = 0;

	if (!prototype->type)
		return error_prefix(unknown_explain(prototype),
				    "the parameters of %s are not known", prototype->function);
	for (int i = 0; i < parameter_count(prototype); i++)
		*VECTOR_ADD(&scope->variables) = (struct probe_variable){
			type_name(prototype->btf, btf_params(prototype->type)[i].type),
			string_format("%s", parameter_name(prototype, i)),
			parameter_slot(prototype, site, i, &slot),
		};
	return NULL;
}
