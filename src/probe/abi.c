#include "probe/abi.h"

static const struct abi abis[] = {
	{ EM_X86_64,
	  8,
	  { "ax", "dx", "cx", "bx", "si", "di", "bp", "sp", "r8", "r9", "r10", "r11", "r12", "r13",
	    "r14", "r15" },
	  .stack_pointer = 7,
	  .return_address_size = 8,
	  .arguments = { 5, 4, 1, 2, 8, 9 },
	  .results = { 0, 1 },
	  .argument_count = 6,
	  .float_count = 8 },
	{ EM_386,
	  4,
	  { "ax", "cx", "dx", "bx", "sp", "bp", "si", "di" },
	  .stack_pointer = 4,
	  .return_address_size = 4,
	  .results = { 0, 2 } },
	{ EM_AARCH64,
	  8,
	  { "x0",  "x1",  "x2",	 "x3",	"x4",  "x5",  "x6",  "x7",  "x8",  "x9",  "x10",
	    "x11", "x12", "x13", "x14", "x15", "x16", "x17", "x18", "x19", "x20", "x21",
	    "x22", "x23", "x24", "x25", "x26", "x27", "x28", "x29", "x30", "sp" },
	  .stack_pointer = 31,
	  .arguments = { 0, 1, 2, 3, 4, 5, 6, 7 },
	  .results = { 0, 1 },
	  .argument_count = 8,
	  .float_count = 8,
	  .has_result_pointer = true,
	  .passes_copies = true },
};

const struct abi *abi_find(unsigned machine)
{
	for (size_t i = 0; i < COUNT_OF(abis); i++)
		if (abis[i].machine == machine)
			return &abis[i];
	return NULL;
}

/* What the scalars in a type come to. */
struct shape {
	bool is_odd;	   /* it has a part whose rules are not built */
	bool has_identity; /* C++ may not copy it as bytes */
	bool is_packed;
	bool word_has_integer[2];
	uint64_t alignment;
	uint64_t float_size; /* of every scalar, if they are floats of one size; or else 0 */
	unsigned scalars, visits;
};

/* Whether it is a destructor, or a constructor that copies or moves, and was written by hand. */
static bool method_gives_identity(Dwarf_Die *method, Dwarf_Die *record)
{
	const char *name = dwarf_diename(method) ?: "", *own = dwarf_diename(record) ?: "";
	size_t length = strcspn(own, "<"), parameters = 0;
	bool takes_own = false;

	if (entry_number(method, DW_AT_virtuality, 0))
		return true;
	if (dwarf_hasattr(method, DW_AT_artificial) || dwarf_hasattr(method, DW_AT_deleted) ||
	    entry_number(method, DW_AT_defaulted, 0) == DW_DEFAULTED_in_class)
		return false;
	if (strlen(name) != length || strncmp(name, own, length) != 0)
		return *name == '~';
	CHILD_EACH(child, method) {
		struct type type = type_of(child);
		if (dwarf_tag(child) == DW_TAG_formal_parameter && ++parameters == 2)
			takes_own = type.kind == TYPE_REFERENCE &&
				    type_inner(&type).entry.addr == record->addr;
	}
	return takes_own && parameters == 2;
}

static void shape_add(struct shape *shape, struct type *type, uint64_t offset, bool is_bits);

static void shape_add_record(struct shape *shape, Dwarf_Die *record, uint64_t offset)
{
	/* clang says how it is passed. From gcc we must work it out. */
	uint64_t told = entry_number(record, DW_AT_calling_convention, 0);
	struct member member;

	shape->has_identity |= told == DW_CC_pass_by_reference;
	shape->is_odd |= dwarf_hasattr(record, DW_AT_declaration);
	shape->alignment = MAX(shape->alignment, entry_number(record, DW_AT_alignment, 0));
	CHILD_EACH(child, record) {
		if (member_read(child, &member))
			shape_add(shape, &member.type, offset + member.bit_offset / 8,
				  member.bit_size);
		else if (dwarf_tag(child) == DW_TAG_inheritance) /* a virtual base */
			shape->has_identity = true;
		else if (!told && dwarf_tag(child) == DW_TAG_subprogram)
			shape->has_identity |= method_gives_identity(child, record);
	}
}

static void shape_add(struct shape *shape, struct type *type, uint64_t offset, bool is_bits)
{
	if (++shape->visits > MOST_NESTING) {
		shape->is_odd = true;
		return;
	}
	if (type->kind == TYPE_RECORD) {
		shape_add_record(shape, &type->entry, offset);
	} else if (type->kind == TYPE_ARRAY) {
		struct type inner = type_inner(type);
		/* Past its first two words, an array tells nothing new. */
		for (uint64_t at = 0; inner.size && at < MIN(type->size, 16); at += inner.size)
			shape_add(shape, &inner, offset + at, false);
	} else if (type->kind == TYPE_OTHER || !type->size || type->size > 8) {
		shape->is_odd = true;
	} else {
		bool is_float = type->kind == TYPE_FLOAT;
		bool is_like_others = !shape->scalars++ || shape->float_size == type->size;
		shape->float_size = is_float && is_like_others ? type->size : 0;
		shape->is_packed |= !is_bits && offset % type->size;
		if (!is_float && offset < 16)
			shape->word_has_integer[offset / 8] = true;
	}
}

/* What a value needs, if it is to go in registers. */
struct demand {
	bool is_unknown, is_indirect, in_memory;
	uint64_t size;
	unsigned words, integers, floats;
	bool word_is_float[2];
};

static struct demand demand_of(const struct abi *abi, struct type *type)
{
	const struct demand pointer = {
		.is_indirect = true, .size = abi->word, .words = 1, .integers = 1
	};
	struct demand demand = { .size = type->size };
	struct shape shape = { 0 };

	shape_add(&shape, type, 0, false);
	if (shape.has_identity)
		return pointer;
	/* Compilers and languages differ over a struct with nothing in it, but on x86-64. */
	if (shape.is_odd || shape.alignment > 8 || (!shape.scalars && abi->machine != EM_X86_64))
		return (struct demand){ .is_unknown = true };
	if (!shape.scalars)
		return (struct demand){ 0 };
	if (abi->machine == EM_AARCH64 && shape.float_size && type->size <= 4 * shape.float_size)
		return (struct demand){ .size = type->size,
					.floats = type->size / shape.float_size };
	if (type->size > 16 && abi->passes_copies)
		return pointer;
	demand.in_memory = type->size > 2 * (uint64_t)abi->word ||
			   (abi->machine == EM_X86_64 && shape.is_packed) ||
			   (abi->machine == EM_386 && type->kind == TYPE_RECORD);
	demand.words = demand.in_memory ? 0 : howmany(type->size, abi->word);
	for (unsigned i = 0; i < demand.words; i++) {
		demand.word_is_float[i] = abi->machine == EM_X86_64 ? !shape.word_has_integer[i]
								    : type->kind == TYPE_FLOAT;
		demand.floats += demand.word_is_float[i];
		demand.integers += !demand.word_is_float[i];
	}
	return demand;
}

static struct passing registers_assign(const struct demand *demand, const uint8_t *registers)
{
	struct passing passing = { PASSING_REGISTERS,
				   demand->is_indirect,
				   { FLOAT_REGISTER, FLOAT_REGISTER } };

	for (unsigned i = 0; i < demand->words; i++)
		if (!demand->word_is_float[i])
			passing.registers[i] = *registers++;
	return passing;
}

struct call_layout call_layout_begin(const struct abi *abi, struct type *result)
{
	struct call_layout layout = { abi, .stack = abi->return_address_size };

	if (abi->has_result_pointer || type_is_scalar(result))
		return layout;

	struct demand demand = demand_of(abi, result);
	layout.is_lost = demand.is_unknown;
	if (demand.in_memory || demand.is_indirect)
		call_layout_next(&layout, &(struct type){ TYPE_POINTER, .size = abi->word });
	return layout;
}

struct passing call_layout_next(struct call_layout *layout, struct type *type)
{
	const struct abi *abi = layout->abi;
	struct demand demand = demand_of(abi, type);
	bool integers_fit = layout->integers + demand.integers <= abi->argument_count;
	bool floats_fit = layout->floats + demand.floats <= abi->float_count;

	layout->is_lost |= demand.is_unknown;
	if (layout->is_lost)
		return (struct passing){ PASSING_UNKNOWN };
	if (!demand.in_memory && integers_fit && floats_fit) {
		struct passing passing =
			registers_assign(&demand, abi->arguments + layout->integers);
		layout->integers += demand.integers;
		layout->floats += demand.floats;
		return passing;
	}
	if (abi->machine == EM_AARCH64) { /* where no later argument gets the registers left over */
		layout->integers = integers_fit ? layout->integers : abi->argument_count;
		layout->floats = floats_fit ? layout->floats : abi->float_count;
	}

	struct passing passing = { PASSING_STACK, demand.is_indirect, .offset = layout->stack };
	layout->stack += roundup(demand.size, abi->word);
	return passing;
}

struct passing abi_result(const struct abi *abi, struct type *type)
{
	struct demand demand = demand_of(abi, type);
	bool in_memory = demand.in_memory || demand.is_indirect;

	if (demand.is_unknown || (in_memory && abi->has_result_pointer))
		return (struct passing){ PASSING_UNKNOWN };
	if (in_memory)
		return (struct passing){ PASSING_REGISTERS, true, { abi->results[0] } };
	return registers_assign(&demand, abi->results);
}
