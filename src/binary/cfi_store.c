/* Rules that stand without their object: rows that are copied from libdw, and rules as bytes. */
#include "binary/cfi_rule.h"

enum {
	PC_IN_REGISTER = 1,
	IS_SIGNAL = 2,
	IS_TRAMPOLINE = 4,
};

/* Its slots follow, and then for RULE_GENERAL each part of its row: a count, and operations. */
struct stored_rule {
	uint16_t machine;
	uint8_t kind, flags;
	uint32_t kept;
	int32_t cfa_offset;
	int16_t pc_offset, sp_offset;
	uint8_t pc_register, cfa_register;
	uint16_t slot_count;
};

struct stored_op {
	uint64_t atom, number, number2, offset;
};

/* Parts are added in their order. Returns where the operations go. */
static Dwarf_Op *row_extend(struct cfi_row **row, size_t part, size_t count)
{
	size_t start = (*row)->starts[part];

	*row = memory_resize(*row, 1, sizeof **row + (start + count) * sizeof(Dwarf_Op));
	(*row)->starts[part + 1] = start + count;
	return (*row)->ops + start;
}

struct cfi_row *row_copy(Dwarf_Frame *frame)
{
	struct cfi_row *row = NEW(struct cfi_row);

	for (int part = 0; part < ROW_PARTS; part++) {
		Dwarf_Op space[3], *ops;
		size_t count;
		int failed = part == ROW_CFA
				     ? dwarf_frame_cfa(frame, &ops, &count)
				     : dwarf_frame_register(frame, part, space, &ops, &count);

		if (failed ||
		    count > MOST_OPERATIONS) /* 0 is no operation, so it breaks the step */
			*row_extend(&row, part, 1) = (Dwarf_Op){ 0 };
		else
			memcpy(row_extend(&row, part, count), ops ?: space, count * sizeof *ops);
	}
	return row;
}

void rule_store(const struct rule *rule, struct buffer *out)
{
	struct stored_rule stored = {
		.machine = rule->convention ? rule->convention->machine : 0,
		.kind = rule->kind,
		.flags = rule->pc_in_register * PC_IN_REGISTER | rule->is_signal * IS_SIGNAL |
			 rule->is_trampoline * IS_TRAMPOLINE,
		.kept = rule->kept,
		.cfa_offset = rule->cfa_offset,
		.pc_offset = rule->pc_offset,
		.sp_offset = rule->sp_offset,
		.pc_register = rule->pc_register,
		.cfa_register = rule->cfa_register,
		.slot_count = rule->slot_count,
	};

	buffer_add(out, &stored, sizeof stored);
	buffer_add(out, rule->slots, rule->slot_count * sizeof *rule->slots);
	for (size_t part = 0; rule->kind == RULE_GENERAL && part < ROW_PARTS; part++) {
		const Dwarf_Op *ops;
		uint16_t count = row_part(rule->row, part, &ops);

		buffer_add(out, &count, sizeof count);
		for (const Dwarf_Op *op = ops; op < ops + count; op++)
			buffer_add(out,
				   &(struct stored_op){ op->atom, op->number, op->number2,
							op->offset },
				   sizeof(struct stored_op));
	}
}

static struct cfi_row *row_load(struct cursor *in)
{
	struct cfi_row *row = NEW(struct cfi_row);

	for (size_t part = 0; part < ROW_PARTS && !in->overrun; part++) {
		uint16_t count = CURSOR_READ(in, uint16_t);
		in->overrun |= count > MOST_OPERATIONS;

		Dwarf_Op *ops = row_extend(&row, part, count);
		for (size_t i = 0; i < count; i++) {
			struct stored_op op = CURSOR_READ(in, struct stored_op);
			ops[i] = (Dwarf_Op){ op.atom, op.number, op.number2, op.offset };
		}
	}
	return row;
}

/* A step checks all else for itself. */
static bool rule_is_sound(const struct rule *rule)
{
	for (size_t i = 0; i < rule->slot_count; i++)
		if (rule->slots[i].number >= REGISTER_LIMIT)
			return false;
	return rule->kind <= RULE_GENERAL && (rule->convention || rule->kind == RULE_NONE) &&
	       rule->cfa_register < REGISTER_LIMIT && rule->pc_register <= REGISTER_LIMIT;
}

const struct rule *rule_load(struct cursor *in)
{
	struct stored_rule stored = CURSOR_READ(in, struct stored_rule);
	struct rule *rule = NEW(struct rule);

	*rule = (struct rule){
		.convention = convention_find(stored.machine),
		.kind = stored.kind,
		.pc_in_register = stored.flags & PC_IN_REGISTER,
		.is_signal = stored.flags & IS_SIGNAL,
		.is_trampoline = stored.flags & IS_TRAMPOLINE,
		.kept = stored.kept,
		.cfa_offset = stored.cfa_offset,
		.pc_offset = stored.pc_offset,
		.sp_offset = stored.sp_offset,
		.pc_register = stored.pc_register,
		.cfa_register = stored.cfa_register,
	};
	while (rule->slot_count < MIN(stored.slot_count, REGISTER_LIMIT))
		rule->slots[rule->slot_count++] = CURSOR_READ(in, struct slot);
	if (rule->kind == RULE_GENERAL)
		rule->row = row_load(in);
	in->overrun |= stored.slot_count > REGISTER_LIMIT || !rule_is_sound(rule);
	return rule;
}

void rule_free(const struct rule *rule)
{
	if (rule)
		free(rule->row);
	free((struct rule *)rule);
}
