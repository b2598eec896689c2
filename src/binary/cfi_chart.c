#include "binary/cfi_chart.h"

#include <gelf.h>

#include "base/vector.h"
#include "binary/parts.h"
#include "binary/zydis.h"

#define WINDOW (1 << 20) /* bytes that are charted at once: all of a C library */
#define MOST_STEPS (2 * WINDOW)
#define MOST_NESTED 400 /* calls along one path through a function */
#define WORD 8

/* By DWARF's numbers, with the frame pointer first. */
static const struct {
	ZydisRegister name;
	uint8_t number;
} preserved[] = {
	{ ZYDIS_REGISTER_RBP, 6 },  { ZYDIS_REGISTER_RBX, 3 },	{ ZYDIS_REGISTER_R12, 12 },
	{ ZYDIS_REGISTER_R13, 13 }, { ZYDIS_REGISTER_R14, 14 }, { ZYDIS_REGISTER_R15, 15 },
};

/* Distances are down from the CFA, and 0 is for one that is not known. */
struct shape {
	int32_t depth; /* of the stack pointer */
	int16_t saved[COUNT_OF(preserved)];
	bool has_pointer; /* the frame pointer is two words down */
};

static const struct shape entry_shape = { WORD };

struct mark {
	uint64_t address;
	struct shape shape;
};

typedef VECTOR(struct mark) marks;

struct chart {
	struct code *code;
	ZydisDecoder decoder;
	typeof(&ZydisDecoderDecodeFull) decode;
	struct map windows, entries; /* two sets */
	marks marks;		/* before each instruction, and at the last byte of each call */
	struct map by_address;	/* numbers the marks from 1 */
	struct shape at_switch; /* the last that was met */
	marks put_off;		/* what follows a call, and could not be proved */
	bool is_guessing;	/* that a function starts here */
	bool is_lenient;	/* all that can be proved has been */
	long steps_left;
};

struct decoded {
	ZydisDecodedInstruction is;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	uint64_t next;
	uint64_t target; /* of a direct jump or call, or the address that a lea takes; or 0 */
};

enum verdict {
	REFUTED,
	POSSIBLE, /* it never returns */
	PROVED,	  /* it returns with the stack as it was given, or agrees with code that it joins */
};

struct trial {
	size_t first_mark;
	marks branches, calls; /* still to be followed; a call's address is the one after it */
	size_t oldest_met;     /* the number of a mark that it agrees with, or 0 for a return */
	int nested;
	bool has_switch;
};

struct chart *chart_new(struct code *code)
{
	struct chart *chart = NEW(struct chart);
	void *library;
	AUTO(error) struct error *error = zydis_load(&library);

	chart->code = code;
	if (error)
		return chart;
	typeof(&ZydisDecoderInit) start = ZYDIS(library, DecoderInit);
	start(&chart->decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	chart->decode = ZYDIS(library, DecoderDecodeFull);
	return chart;
}

void chart_free(struct chart *chart)
{
	if (!chart)
		return;
	map_cleanup(&chart->windows);
	map_cleanup(&chart->entries);
	map_cleanup(&chart->by_address);
	free(chart->marks.items);
	free(chart->put_off.items);
	free(chart);
}

static bool decode(struct chart *chart, uint64_t address, struct decoded *ret)
{
	struct cursor cursor = code_at(chart->code, address);
	const ZydisDecodedOperand *operands = ret->operands;

	ret->next = address + 1;
	ret->target = 0;
	if (cursor.overrun || !cursor.rest.size ||
	    ZYAN_FAILED(chart->decode(&chart->decoder, cursor.rest.data, cursor.rest.size, &ret->is,
				      ret->operands)))
		return false;
	ret->next = address + ret->is.length;
	if (ret->is.raw.imm[0].is_relative)
		ret->target = ret->next + ret->is.raw.imm[0].value.s;
	else if (ret->is.mnemonic == ZYDIS_MNEMONIC_LEA &&
		 operands[1].mem.base == ZYDIS_REGISTER_RIP)
		ret->target = ret->next + operands[1].mem.disp.value;
	return true;
}

static bool operand_is(const ZydisDecodedOperand *operand, ZydisRegister name)
{
	return operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->reg.value == name;
}

static bool writes(const struct decoded *it, ZydisRegister wide, ZydisRegister narrow)
{
	for (const ZydisDecodedOperand *operand = it->operands;
	     operand < it->operands + it->is.operand_count; operand++)
		if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE &&
		    (operand_is(operand, wide) || operand_is(operand, narrow)))
			return true;
	return false;
}

/* How deep it is at an offset from a register, or 0. */
static int64_t depth_at(const struct shape *shape, ZydisRegister base, int64_t offset)
{
	if (base == ZYDIS_REGISTER_RBP && shape->has_pointer)
		return 2 * WORD - offset;
	return base == ZYDIS_REGISTER_RSP && shape->depth ? shape->depth - offset : 0;
}

/* For an instruction that writes the stack pointer. */
static int64_t depth_after(const struct shape *shape, const struct decoded *it)
{
	const ZydisDecodedOperand *source = &it->operands[1];
	int64_t number = source->imm.value.s;

	switch (it->is.mnemonic) {
	case ZYDIS_MNEMONIC_PUSH:
		return depth_at(shape, ZYDIS_REGISTER_RSP, -WORD);
	case ZYDIS_MNEMONIC_POP:
		return depth_at(shape, ZYDIS_REGISTER_RSP, WORD);
	case ZYDIS_MNEMONIC_LEAVE:
		return depth_at(shape, ZYDIS_REGISTER_RBP, WORD);
	case ZYDIS_MNEMONIC_ADD:
	case ZYDIS_MNEMONIC_SUB:
		if (source->type != ZYDIS_OPERAND_TYPE_IMMEDIATE)
			return 0;
		return depth_at(shape, ZYDIS_REGISTER_RSP,
				it->is.mnemonic == ZYDIS_MNEMONIC_ADD ? number : -number);
	case ZYDIS_MNEMONIC_LEA:
		return source->mem.index
			       ? 0
			       : depth_at(shape, source->mem.base, source->mem.disp.value);
	case ZYDIS_MNEMONIC_MOV:
		return operand_is(source, ZYDIS_REGISTER_RBP)
			       ? depth_at(shape, ZYDIS_REGISTER_RBP, 0)
			       : 0;
	default:
		return 0;
	}
}

/* False if the return address is no longer on the stack. */
static bool stack_move(struct shape *shape, const struct decoded *it)
{
	bool is_push = it->is.mnemonic == ZYDIS_MNEMONIC_PUSH;
	int64_t depth = depth_after(shape, it);

	if (depth < 0 || depth > INT32_MAX)
		return false;
	shape->depth = (int32_t)depth;
	for (size_t i = 0; depth && depth <= INT16_MAX && i < COUNT_OF(preserved); i++)
		if (shape->saved[i] > depth)
			shape->saved[i] = 0;
		else if (is_push && !shape->saved[i] && operand_is(it->operands, preserved[i].name))
			shape->saved[i] = (int16_t)depth;
	return depth || shape->has_pointer;
}

/* For any instruction but a call or a return. False if the frame can no longer be found. */
static bool shape_advance(struct shape *shape, const struct decoded *it)
{
	if (writes(it, ZYDIS_REGISTER_RSP, ZYDIS_REGISTER_ESP) && !stack_move(shape, it))
		return false;
	if (writes(it, ZYDIS_REGISTER_RBP, ZYDIS_REGISTER_EBP))
		shape->has_pointer = it->is.mnemonic == ZYDIS_MNEMONIC_MOV &&
				     operand_is(&it->operands[1], ZYDIS_REGISTER_RSP) &&
				     shape->depth == 2 * WORD && shape->saved[0] == 2 * WORD;
	return shape->depth || shape->has_pointer;
}

static bool shapes_agree(const struct shape *a, const struct shape *b)
{
	return a->has_pointer == b->has_pointer && (a->has_pointer || a->depth == b->depth) &&
	       !memcmp(a->saved, b->saved, sizeof a->saved);
}

static size_t mark_number(const struct chart *chart, uint64_t address)
{
	return (uintptr_t)map_get(&chart->by_address, address);
}

static void mark_add(struct chart *chart, uint64_t address, struct shape shape)
{
	*VECTOR_ADD(&chart->marks) = (struct mark){ address, shape };
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	map_put(&chart->by_address, address, (void *)chart->marks.count);
}

static bool is_entry(const struct chart *chart, uint64_t address)
{
	const struct symbol *symbol = symbols_find(object_symbols(chart->code->object), address);

	return symbol ? symbol->start == address && !strstr(symbol->name, ".cold")
		      : map_get(&chart->entries, address) != NULL;
}

/* By a return, or by a tail call. */
static bool trial_leave(struct trial *trial, const struct shape *shape)
{
	trial->oldest_met = 0;
	return shapes_agree(shape, &entry_shape);
}

/* A branch that cannot be taken has no code of its own, so it may point at another function. */
static void trial_branch(const struct chart *chart, struct trial *trial, struct mark to)
{
	if (!is_entry(chart, to.address) || shapes_agree(&to.shape, &entry_shape))
		*VECTOR_ADD(&trial->branches) = to;
}

/* Follows one straight run. False if it refutes the trial. */
static bool run_follow(struct chart *chart, struct trial *trial, struct mark at, bool may_enter)
{
	for (struct decoded it;; at.address = it.next, may_enter = false) {
		size_t met = mark_number(chart, at.address);

		if (!may_enter && is_entry(chart, at.address))
			return trial_leave(trial, &at.shape);
		if (met) {
			trial->oldest_met = MIN(trial->oldest_met, met);
			return shapes_agree(&at.shape, &chart->marks.items[met - 1].shape);
		}
		if (musl_is_thread_start(chart->code, at.address))
			return true;
		if (--chart->steps_left < 0 || !decode(chart, at.address, &it))
			return false;
		mark_add(chart, at.address, at.shape);

		ZydisInstructionCategory category = it.is.meta.category;
		if (category == ZYDIS_CATEGORY_RET)
			return trial_leave(trial, &at.shape);
		if (category == ZYDIS_CATEGORY_CALL) {
			mark_add(chart, it.next - 1, at.shape);
			*VECTOR_ADD(&trial->calls) = (struct mark){ it.next, at.shape };
			return true;
		}
		if (category == ZYDIS_CATEGORY_UNCOND_BR && !it.target) {
			chart->at_switch = at.shape;
			trial->has_switch = true;
			if (shapes_agree(&at.shape, &entry_shape))
				trial->oldest_met = 0;
			return true;
		}
		if (it.is.mnemonic == ZYDIS_MNEMONIC_HLT || it.is.mnemonic == ZYDIS_MNEMONIC_UD2)
			return true;
		if (category == ZYDIS_CATEGORY_UNCOND_BR)
			it.next = it.target;
		else if (category == ZYDIS_CATEGORY_COND_BR && it.target)
			trial_branch(chart, trial, (struct mark){ it.target, at.shape });
		else if (!shape_advance(&at.shape, &it))
			return false;
	}
}

static bool trial_run(struct chart *chart, struct trial *parent, struct mark start,
		      enum verdict least);

/*
 * What follows a call is tried last and apart, since it is another function's if the call never
 * returns. Such a call must at least have had the stack aligned as the ABI wants.
 */
/* NOLINTNEXTLINE(misc-no-recursion) */
static enum verdict trial_judge(struct chart *chart, struct trial *trial, struct mark start)
{
	bool is_aligned = true;

	if (trial->nested > MOST_NESTED || !run_follow(chart, trial, start, !trial->nested))
		return REFUTED;
	while (trial->branches.count)
		if (!run_follow(chart, trial, trial->branches.items[--trial->branches.count],
				false))
			return REFUTED;
	VECTOR_EACH(call, &trial->calls)
		is_aligned &= call->shape.depth % (2 * WORD) == 0;
	if (chart->is_guessing && !is_aligned)
		return REFUTED;
	VECTOR_EACH(call, &trial->calls)
		if (!trial_run(chart, trial, *call, chart->is_lenient ? POSSIBLE : PROVED) &&
		    !chart->is_lenient)
			*VECTOR_ADD(&chart->put_off) = *call;
	if (trial->oldest_met <= trial->first_mark)
		return PROVED;
	/* What looks like a switch may be a tail call, by a function that was entered wrongly. */
	return is_aligned && !trial->has_switch ? POSSIBLE : REFUTED;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static bool trial_run(struct chart *chart, struct trial *parent, struct mark start,
		      enum verdict least)
{
	struct trial trial = { chart->marks.count, .oldest_met = SIZE_MAX,
			       .nested = parent ? parent->nested + 1 : 0 };
	size_t put_off = chart->put_off.count;
	struct shape at_switch = chart->at_switch;
	enum verdict verdict = trial_judge(chart, &trial, start);

	free(trial.branches.items);
	free(trial.calls.items);
	if (verdict >= least) {
		if (parent)
			parent->oldest_met = MIN(parent->oldest_met, trial.oldest_met);
		return true;
	}
	chart->put_off.count = put_off;
	chart->at_switch = at_switch;
	while (chart->marks.count > trial.first_mark)
		map_remove(&chart->by_address, chart->marks.items[--chart->marks.count].address);
	return false;
}

/* The zeroes between sections may be odd in number, so they are passed one at a time. */
static bool is_filler(struct chart *chart, uint64_t address)
{
	return CODE_IS(chart->code, address, "\0\0") || CODE_IS(chart->code, address - 1, "\0\0");
}

/* Notes what is called or has its address taken. Lists the instructions that are not padding. */
static void range_sweep(struct chart *chart, uint64_t window, uint64_t start, uint64_t end,
			id_list *ret)
{
	struct decoded it;

	for (uint64_t at = start; at < end; at = it.next) {
		it.next = at + 1;
		if (is_filler(chart, at) || !decode(chart, at, &it) ||
		    it.is.mnemonic == ZYDIS_MNEMONIC_NOP)
			continue;
		*VECTOR_ADD(ret) = at - window;
		if (it.target &&
		    (it.is.mnemonic == ZYDIS_MNEMONIC_CALL || it.is.mnemonic == ZYDIS_MNEMONIC_LEA))
			map_number(&chart->entries, it.target);
	}
}

static void window_sweep(struct chart *chart, uint64_t window, id_list *ret)
{
	Elf *elf = object_elf(chart->code->object);
	uint64_t swept = window;
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		uint64_t end = MIN(window + WINDOW, segment.p_vaddr + segment.p_filesz);
		if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_X))
			continue;
		range_sweep(chart, window, MAX(swept, segment.p_vaddr), end, ret);
		swept = MAX(swept, end);
	}
}

/* Code that nothing has led to is a case of the last switch, or is called through a pointer. */
static void place_try(struct chart *chart, uint64_t address, bool may_guess)
{
	bool is_known = is_entry(chart, address);

	if (is_known)
		chart->at_switch = (struct shape){ 0 };
	if (mark_number(chart, address))
		return;
	chart->is_guessing = false;
	if (is_known) {
		trial_run(chart, NULL, (struct mark){ address, entry_shape }, POSSIBLE);
		return;
	}
	chart->is_guessing = chart->at_switch.depth == WORD;
	if (chart->at_switch.depth &&
	    trial_run(chart, NULL, (struct mark){ address, chart->at_switch }, PROVED))
		return;
	chart->is_guessing = true;
	if (may_guess)
		trial_run(chart, NULL, (struct mark){ address, entry_shape }, PROVED);
}

/* The surest goes first, so that it is there to refute the rest. */
static void window_chart(struct chart *chart, uint64_t start)
{
	AUTO(id_list) id_list offsets = { 0 };

	window_sweep(chart, start, &offsets);
	chart->steps_left = MOST_STEPS;
	chart->is_lenient = false;
	for (int may_guess = 0; may_guess < 2; may_guess++) {
		chart->at_switch = (struct shape){ 0 };
		VECTOR_EACH(offset, &offsets)
			place_try(chart, start + *offset, may_guess);
	}
	chart->is_guessing = false;
	chart->is_lenient = true;
	VECTOR_EACH(after, &chart->put_off)
		trial_run(chart, &(struct trial){ 0 }, *after, POSSIBLE);
	chart->put_off.count = 0;
}

bool chart_rule(struct chart *chart, uint64_t address, bool is_return, struct rule *rule)
{
	size_t windows = chart->windows.count;

	address -= is_return;
	if (chart->decode && map_number(&chart->windows, address / WINDOW) > windows)
		window_chart(chart, address - address % WINDOW);

	size_t number = mark_number(chart, address);
	if (!number)
		return false;

	const struct shape *shape = &chart->marks.items[number - 1].shape;
	rule->kind = RULE_OFFSETS;
	rule->cfa_register = shape->has_pointer ? rule->convention->fp : rule->convention->sp;
	rule->cfa_offset = shape->has_pointer ? 2 * WORD : shape->depth;
	rule->pc_offset = -WORD;
	for (size_t i = 0; i < COUNT_OF(preserved); i++)
		if (shape->saved[i])
			rule_add_slot(rule, preserved[i].number, -shape->saved[i]);
		else
			rule->kept |= 1U << preserved[i].number;
	return true;
}
