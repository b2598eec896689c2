#include "probe/prologue.h"

#include "binary/instructions.h"

enum {
	OPERANDS_MOST = 4
};

static const struct cell no_cell = { NO_REGISTER, .origin = NO_REGISTER };

/* Whether a name is that of any low part of a register: "edi" or "dil" of "di", "w1" of "x1". */
static bool name_is_part(const char *name, const char *whole)
{
	size_t length = strlen(whole);

	if (*whole == 'x')
		return (*name == 'x' || *name == 'w') && !strcmp(name + 1, whole + 1);
	if (*whole != 'r' && (*name == 'r' || *name == 'e'))
		return !strcmp(name + 1, whole);
	if (whole[1] == 'x' && *name == *whole && !strcmp(name + 1, "l"))
		return true;
	return !strncmp(name, whole, length) && !name[length + strspn(name + length, "lbwd")];
}

static int register_parse(const struct abi *abi, const char *text)
{
	text += *text == '%';

	AUTO_FREE char *name = string_format("%.*s", (int)strcspn(text, ",)] "), text);
	for (int i = 0; i < (int)COUNT_OF(abi->registers) && abi->registers[i]; i++)
		if (name_is_part(name, abi->registers[i]))
			return i;
	return NO_REGISTER;
}

/* "%edi" or "-0x4(%rbp)"; "w0" or "[sp, #0xc]". */
static struct cell operand_parse(const struct abi *abi, const char *text)
{
	size_t length = strcspn(text, ",([");
	struct cell cell = no_cell;

	cell.in_memory = text[length] == '(' || text[length] == '[';
	cell.base = register_parse(abi, cell.in_memory ? text + length + 1 : text);
	if (!cell.in_memory)
		return cell;

	const char *more = text + length + strcspn(text + length, ",)]");
	if (*more == ',' && strncmp(more, ", #", 3) != 0)
		return no_cell; /* it has an index */
	cell.offset = strtoll(*more == ',' ? more + 3 : text, NULL, 0);
	return cell;
}

static size_t operands_parse(const struct abi *abi, const char *text, struct cell *operands)
{
	size_t count = 0;

	while (*(text += strspn(text, ", ")) && count < OPERANDS_MOST) {
		operands[count++] = operand_parse(abi, text);
		text += strcspn(text, ",([");
		if (*text != ',')
			text += strcspn(text, ")]");
		text += strcspn(text, ",");
	}
	return count;
}

static int cell_read(const struct prologue *prologue, struct cell cell)
{
	for (size_t i = prologue->cells.count; i--;) {
		const struct cell *written = &prologue->cells.items[i];
		if (written->base != cell.base)
			continue;
		if (written->in_memory == cell.in_memory && written->offset == cell.offset)
			return written->origin;
		if (!written->in_memory) /* so earlier distances were from somewhere else */
			return NO_REGISTER;
	}
	return cell.in_memory ? NO_REGISTER : cell.base;
}

static void cell_write(struct prologue *prologue, struct cell cell, int origin)
{
	cell.origin = origin;
	if (cell.base != NO_REGISTER)
		*VECTOR_ADD(&prologue->cells) = cell;
}

/* Whatever is not a plain move is taken to spoil all of its operands. */
static void instruction_follow(struct prologue *prologue, const char *text)
{
	struct cell operands[OPERANDS_MOST];
	size_t count = operands_parse(prologue->abi, text + strcspn(text, " \t"), operands);
	bool is_arm = prologue->abi->machine == EM_AARCH64;
	bool is_store = !strncmp(text, "str", 3) || !strncmp(text, "stur", 4);
	bool is_move = count == 2 && (is_store || !strncmp(text, "mov", 3));
	/* clang masks a bool on its way. */
	bool is_mask = !strncmp(text, "and", 3) && count == 2U + is_arm;

	if (is_mask && !is_arm)
		return;
	if (is_move || is_mask) {
		size_t source = is_arm && !is_store;
		cell_write(prologue, operands[!source], cell_read(prologue, operands[source]));
		return;
	}
	for (size_t i = 0; i < count; i++)
		cell_write(prologue, operands[i], NO_REGISTER);
}

bool prologue_follow(struct program *program, uint64_t start, uint64_t end, struct prologue *ret)
{
	AUTO(instructions) struct instructions code = { 0 };

	ret->abi = program->abi;
	if (program->linker) /* a module's addresses are not those of its file */
		return false;

	AUTO(error)
	struct error *error =
		instructions_read(program->object, start, end - start, SYNTAX_ATT, &code);
	if (error)
		return false;
	VECTOR_EACH(instruction, &code.all) {
		/* A call here is to mcount or for the pc, and keeps the arguments. */
		if (instruction->is_unknown || instruction->flow == FLOW_JUMP)
			return false;
		if (instruction->flow == FLOW_ONWARD)
			instruction_follow(ret, instruction->text);
	}
	return true;
}

void prologue_cleanup(struct prologue *prologue)
{
	free(prologue->cells.items);
}

struct cell prologue_cell(const struct prologue *prologue, const struct value_place *place)
{
	if (place->base != BASE_FETCH || *place->fetch != '%' ||
	    (place->offset && !place->in_memory))
		return no_cell;

	struct cell cell = { register_parse(prologue->abi, place->fetch), place->in_memory,
			     place->offset };
	cell.origin = cell_read(prologue, cell);
	return cell;
}
