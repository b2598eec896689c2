/* Follows a rule. The stack, the registers and the rule may all be garbage. */
#include <dwarf.h>

#include "binary/cfi_rule.h"

ALWAYS_INLINE bool word_read(const struct stack_copy *stack, uint64_t address, unsigned size,
			     uint64_t *ret)
{
	uint64_t at = address - stack->start;
	uint32_t half;

	if (stack->bytes.size < size || at > stack->bytes.size - size)
		return false;
	if (size == sizeof *ret) {
		memcpy(ret, stack->bytes.data + at, sizeof *ret);
	} else {
		memcpy(&half, stack->bytes.data + at, sizeof half);
		*ret = half;
	}
	return true;
}

/* Callers lie above, so what is missed below the copy is on no stack of theirs. */
static enum step read_failure(const struct stack_copy *stack, uint64_t address)
{
	return address < stack->start ? STEP_BROKEN : STEP_PAST_COPY;
}

static bool register_is_known(const struct registers *registers, uint64_t number)
{
	return number < REGISTER_LIMIT && registers->known >> number & 1;
}

/* A handler may have had a stack of its own, which can lie anywhere. */
static bool step_advances(const struct rule *rule, const struct stack_copy *stack,
			  const struct registers *from, uint64_t sp)
{
	uint64_t old = from->values[rule->convention->sp];

	if (rule->is_signal)
		return sp > old || (sp < stack->start && old >= stack->start);
	return sp > old || (sp == old && from->interrupted);
}

struct evaluation {
	const struct rule *rule;
	const struct stack_copy *stack;
	const struct registers *registers;
	uint64_t cfa;
	uint64_t values[16];
	size_t depth;
	enum step outcome;
};

static void value_push(struct evaluation *state, uint64_t value)
{
	if (state->depth == COUNT_OF(state->values))
		state->outcome = STEP_BROKEN;
	else
		state->values[state->depth++] =
			state->rule->convention->word == 4 ? (uint32_t)value : value;
}

static uint64_t value_peek(struct evaluation *state, uint64_t down)
{
	if (down < state->depth)
		return state->values[state->depth - 1 - down];
	state->outcome = STEP_BROKEN;
	return 0;
}

static uint64_t value_pop(struct evaluation *state)
{
	uint64_t value = value_peek(state, 0);

	state->depth -= state->depth > 0;
	return value;
}

/* On x86 the program counter is numbered after the general registers. */
static uint64_t register_read(struct evaluation *state, uint64_t number)
{
	if (number == state->rule->convention->count)
		return state->registers->pc;
	if (register_is_known(state->registers, number))
		return state->registers->values[number];
	state->outcome = STEP_BROKEN;
	return 0;
}

static void value_load(struct evaluation *state)
{
	uint64_t address = value_pop(state), value = 0;

	if (!word_read(state->stack, address, state->rule->convention->word, &value))
		state->outcome = state->outcome ?: read_failure(state->stack, address);
	value_push(state, value);
}

static void binary_apply(struct evaluation *state, unsigned atom)
{
	uint64_t b = value_pop(state), a = value_pop(state);

	/* clang-format off */
	switch (atom) {
	case DW_OP_plus:  value_push(state, a + b); break;
	case DW_OP_minus: value_push(state, a - b); break;
	case DW_OP_mul:   value_push(state, a * b); break;
	case DW_OP_and:   value_push(state, a & b); break;
	case DW_OP_or:    value_push(state, a | b); break;
	case DW_OP_xor:   value_push(state, a ^ b); break;
	case DW_OP_shl:   value_push(state, b < 64 ? a << b : 0); break;
	case DW_OP_shr:   value_push(state, b < 64 ? a >> b : 0); break;
	case DW_OP_eq:    value_push(state, a == b); break;
	case DW_OP_ne:    value_push(state, a != b); break;
	case DW_OP_lt:    value_push(state, (int64_t)a < (int64_t)b); break;
	case DW_OP_le:    value_push(state, (int64_t)a <= (int64_t)b); break;
	case DW_OP_gt:    value_push(state, (int64_t)a > (int64_t)b); break;
	case DW_OP_ge:    value_push(state, (int64_t)a >= (int64_t)b); break;
	case DW_OP_swap:  value_push(state, b); value_push(state, a); break;
	default:          state->outcome = STEP_BROKEN;
	}
	/* clang-format on */
}

static void operation_apply(struct evaluation *state, const Dwarf_Op *op)
{
	switch (op->atom) {
	case DW_OP_lit0 ... DW_OP_lit31:
		return value_push(state, op->atom - DW_OP_lit0);
	case DW_OP_const1u ... DW_OP_consts:
		return value_push(state, op->number);
	case DW_OP_breg0 ... DW_OP_breg31:
		return value_push(state, register_read(state, op->atom - DW_OP_breg0) + op->number);
	case DW_OP_bregx:
	case DW_OP_regx:
		return value_push(state, register_read(state, op->number) +
						 (op->atom == DW_OP_bregx ? op->number2 : 0));
	case DW_OP_call_frame_cfa:
		return value_push(state, state->cfa);
	case DW_OP_plus_uconst:
		return value_push(state, value_pop(state) + op->number);
	case DW_OP_neg:
		return value_push(state, -value_pop(state));
	case DW_OP_not:
		return value_push(state, ~value_pop(state));
	case DW_OP_dup:
		return value_push(state, value_peek(state, 0));
	case DW_OP_over:
		return value_push(state, value_peek(state, 1));
	case DW_OP_pick:
		return value_push(state, value_peek(state, op->number));
	case DW_OP_drop:
		return (void)value_pop(state);
	case DW_OP_deref:
		return value_load(state);
	case DW_OP_nop:
	case DW_OP_stack_value:
		return;
	default:
		return binary_apply(state, op->atom);
	}
}

/* A branch counts bytes, from its own end. */
static size_t branch_target(const Dwarf_Op *ops, size_t count, const Dwarf_Op *branch)
{
	size_t at = 0;

	while (at < count && ops[at].offset != branch->offset + 3 + (int16_t)branch->number)
		at++;
	return at;
}

/* The result is left on top. */
static void expression_run(struct evaluation *state, const Dwarf_Op *ops, size_t count)
{
	state->depth = 0;
	state->outcome = STEP_TAKEN;
	for (size_t at = 0, done = 0; at < count && !state->outcome; done++) {
		const Dwarf_Op *op = &ops[at++];
		if (done == MOST_OPERATIONS)
			state->outcome = STEP_BROKEN;
		else if (op->atom != DW_OP_skip && op->atom != DW_OP_bra)
			operation_apply(state, op);
		else if (op->atom == DW_OP_skip || value_pop(state))
			at = branch_target(ops, count, op);
	}
}

/* The caller's value of a register; STEP_NO_RULE if the row does not mention it. */
static enum step register_recover(struct evaluation *state, unsigned number, uint64_t *ret)
{
	const Dwarf_Op *ops;
	size_t count = row_part(state->rule->row, number, &ops);

	if (!count)
		return STEP_NO_RULE;
	expression_run(state, ops, count);
	if (ops[count - 1].atom != DW_OP_stack_value && ops[count - 1].atom != DW_OP_regx)
		value_load(state);
	*ret = value_pop(state);
	return state->outcome;
}

static __attribute__((noinline)) enum step
general_step(const struct rule *rule, const struct stack_copy *stack, struct registers *registers)
{
	const struct convention *convention = rule->convention;
	struct evaluation state = { rule, stack, registers };
	struct registers caller = *registers;
	const Dwarf_Op *ops;
	size_t count = row_part(rule->row, ROW_CFA, &ops);

	expression_run(&state, ops, count);
	caller.values[convention->sp] = state.cfa = value_pop(&state);
	if (state.outcome)
		return state.outcome;

	enum step outcome = register_recover(&state, rule->pc_register, &caller.pc);
	if (outcome == STEP_NO_RULE && register_is_known(registers, rule->pc_register))
		caller.pc = registers->values[rule->pc_register];
	else if (outcome)
		return outcome == STEP_NO_RULE ? STEP_BROKEN : outcome;

	caller.known = (registers->known & rule->kept) | 1U << convention->sp;
	for (uint32_t rest = rule_wanted(rule) & ~rule->kept; rest; rest &= rest - 1) {
		unsigned number = __builtin_ctz(rest);
		outcome = register_recover(&state, number, &caller.values[number]);
		if (number == convention->sp && outcome && outcome != STEP_NO_RULE)
			return outcome;
		caller.known |= (uint32_t)(outcome == STEP_TAKEN) << number;
	}
	if (!step_advances(rule, stack, registers, caller.values[convention->sp]))
		return STEP_BROKEN;
	caller.pc &= convention->code_mask;
	caller.interrupted = rule->is_signal;
	*registers = caller;
	return STEP_TAKEN;
}

ALWAYS_INLINE enum step offsets_step(const struct rule *rule, const struct stack_copy *stack,
				     struct registers *restrict registers, unsigned word)
{
	const struct convention *convention = rule->convention;
	uint64_t cfa = registers->values[rule->cfa_register] + rule->cfa_offset, pc, sp = cfa;

	if (!register_is_known(registers, rule->cfa_register))
		return STEP_BROKEN;
	if (rule->pc_in_register && !register_is_known(registers, rule->pc_register))
		return STEP_BROKEN;
	if (rule->pc_in_register)
		pc = registers->values[rule->pc_register];
	else if (!word_read(stack, cfa + rule->pc_offset, word, &pc))
		return read_failure(stack, cfa + rule->pc_offset);
	if (rule->is_signal && !word_read(stack, cfa + rule->sp_offset, word, &sp))
		return STEP_BROKEN;
	if (!step_advances(rule, stack, registers, sp))
		return STEP_BROKEN;

	uint32_t known = registers->known & rule->kept;
	for (const struct slot *slot = rule->slots; slot < rule->slots + rule->slot_count; slot++)
		if (word_read(stack, cfa + slot->offset, word, &registers->values[slot->number]))
			known |= 1U << slot->number;
	registers->values[convention->sp] = sp;
	registers->known = known | 1U << convention->sp;
	registers->pc = pc & convention->code_mask;
	registers->interrupted = rule->is_signal;
	return STEP_TAKEN;
}

enum step rule_step(const struct rule *rule, const struct stack_copy *stack,
		    struct registers *registers)
{
	if (__builtin_expect(rule->kind != RULE_OFFSETS, 0)) {
		if (rule->kind == RULE_GENERAL)
			return general_step(rule, stack, registers);
		if (rule->kind == RULE_NONE)
			return STEP_NO_RULE;
		if (rule->kind == RULE_CLONE && !register_is_known(registers, 0))
			return STEP_BROKEN;
		if (rule->kind == RULE_ROOT || !registers->values[0])
			return STEP_ROOT;
	}
	return rule->convention->word == 8 ? offsets_step(rule, stack, registers, 8)
					   : offsets_step(rule, stack, registers, 4);
}

bool rule_reads(const struct rule *rule, const struct registers *registers, struct step_reads *ret)
{
	const struct convention *convention = rule->convention;

	*ret = (struct step_reads){ RETURN_NOWHERE };
	if (rule->kind != RULE_OFFSETS)
		return rule->kind == RULE_ROOT;

	uint64_t cfa = registers->values[rule->cfa_register] + rule->cfa_offset;
	*ret = (struct step_reads){ rule->pc_in_register ? RETURN_IN_REGISTER : RETURN_ON_STACK,
				    rule->pc_register, rule->cfa_register == convention->fp,
				    .pc_address = cfa + rule->pc_offset };
	for (const struct slot *slot = rule->slots; slot < rule->slots + rule->slot_count; slot++) {
		if (slot->number != convention->fp)
			continue;
		ret->restores_fp = true;
		ret->fp_address = cfa + slot->offset;
	}
	return convention->word == sizeof(uint64_t) && !rule->is_signal &&
	       (ret->uses_fp || rule->cfa_register == convention->sp);
}

bool rule_is_trampoline(const struct rule *rule)
{
	return rule->is_trampoline;
}
