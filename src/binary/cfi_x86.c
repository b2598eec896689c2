/*
 * Rules for x86 code that toolchains emit without unwind information: the PLT, .init and .fini, the
 * compiler's start-up files, the loader's entry, and the middle of clone().
 *
 * Such code is followed, an instruction at a time, to its return. Whatever is not understood on the
 * way means that there is no rule.
 */
#include "binary/cfi_rule.h"

#define MOST_INSTRUCTIONS 48

enum action {
	UNKNOWN,
	PLAIN,	/* writes at most one register */
	ADJUST, /* adds `number` to the stack pointer */
	PUSH,
	POP,
	ENTER, /* copies the stack pointer to the frame pointer */
	LEAVE,
	CALL,
	JUMP,
	BRANCH,
	JUMP_BY_TABLE, /* through the GOT */
	JUMP_AWAY,
	RETURN,
};

enum {
	MACHINE_SP = 4,
	MACHINE_FP = 5,
	NO_REGISTER = 16,
	JE = 0x74,
	JNE = 0x75,
};

struct instruction {
	enum action action;
	uint8_t target; /* a register, as the processor numbers them */
	uint8_t opcode;
	int32_t number;
	uint64_t next;
};

/* The operands of an opcode, and which of them it writes. */
enum {
	MODRM = 1,
	WRITES_RM = 2 | MODRM,
	WRITES_REG = 4 | MODRM,
	IN_OPCODE = 8,
	BYTE = 16,
	LONG = 32,
};

/* clang-format off */
static const struct {
	uint8_t action, operands;
} opcodes[256] = {
	[0x01] = { PLAIN, WRITES_RM },          [0x29] = { PLAIN, WRITES_RM },
	[0x31] = { PLAIN, WRITES_RM },          [0x39] = { PLAIN, MODRM },
	[0x3d] = { PLAIN, LONG },               [0x50 ... 0x57] = { PUSH, IN_OPCODE },
	[0x58 ... 0x5f] = { POP, IN_OPCODE },   [0x68] = { PUSH, LONG },
	[0x70 ... 0x7f] = { BRANCH, BYTE },     [0x80] = { PLAIN, WRITES_RM | BYTE },
	[0x81] = { PLAIN, WRITES_RM | LONG },   [0x83] = { PLAIN, WRITES_RM | BYTE },
	[0x85] = { PLAIN, MODRM },              [0x89] = { PLAIN, WRITES_RM },
	[0x8b] = { PLAIN, WRITES_REG },         [0x8d] = { PLAIN, WRITES_REG },
	[0xb8 ... 0xbf] = { PLAIN, IN_OPCODE | LONG },
	[0xc1] = { PLAIN, WRITES_RM | BYTE },   [0xc3] = { RETURN },
	[0xc6] = { PLAIN, WRITES_RM | BYTE },   [0xc9] = { LEAVE },
	[0xd1] = { PLAIN, WRITES_RM },          [0xe8] = { CALL, LONG },
	[0xe9] = { JUMP, LONG },                [0xeb] = { JUMP, BYTE },
	[0xc7] = { PLAIN, WRITES_RM | LONG },   [0xff] = { UNKNOWN, MODRM },
};
/* clang-format on */

static void memory_operand_skip(struct cursor *cursor, uint8_t modrm)
{
	unsigned mode = modrm >> 6, base = modrm & 7;

	if (mode != 3 && base == 4)
		base = CURSOR_READ(cursor, uint8_t) & 7;
	cursor_bytes(cursor, mode == 1 ? 1 : mode == 2 || (!mode && base == 5) ? 4 : 0);
}

/* For the opcodes whose meaning depends on their operands. */
static void instruction_refine(struct instruction *it, uint8_t modrm, bool is_64)
{
	unsigned extension = modrm >> 3 & 7;

	if (it->opcode == 0xff && extension == 4)
		it->action = modrm == 0x25 || (!is_64 && modrm == 0xa3) ? JUMP_BY_TABLE : JUMP_AWAY;
	else if (it->opcode == 0xff)
		it->action = extension == 2 ? CALL : extension == 6 ? PUSH : UNKNOWN;
	else if (it->opcode == 0x89 && modrm == 0xe5 && it->target == MACHINE_FP)
		it->action = ENTER;
	else if ((it->opcode | 2) == 0x83 && it->target == MACHINE_SP && extension % 5 == 0)
		it->action = it->number == (int16_t)it->number ? ADJUST : UNKNOWN;
	if (it->action == ADJUST && extension)
		it->number = -it->number;
}

static struct instruction instruction_decode(struct code *code, uint64_t address)
{
	if (CODE_IS(code, address, "\xf3\x0f\x1e\xfa") ||
	    CODE_IS(code, address, "\xf3\x0f\x1e\xfb"))
		return (struct instruction){ PLAIN, NO_REGISTER, .next = address + 4 }; /* endbr */
	if (CODE_IS(code, address, "\x0f\x05") || CODE_IS(code, address, "\xcd\x80"))
		return (struct instruction){ PLAIN, .next = address + 2 }; /* a syscall */

	struct cursor cursor = code_at(code, address);
	size_t left = cursor.rest.size;
	bool is_64 = code->convention->word == 8;
	uint8_t opcode = CURSOR_READ(&cursor, uint8_t), rex = 0, modrm = 0;

	if (opcode == 0xf2 || (is_64 && opcode >> 4 == 4)) { /* bnd, or REX */
		rex = opcode == 0xf2 ? 0 : opcode;
		opcode = CURSOR_READ(&cursor, uint8_t);
	}
	struct instruction it = { opcodes[opcode].action, NO_REGISTER, opcode };
	unsigned operands = opcodes[opcode].operands;
	if (opcode == 0x0f && (it.opcode = CURSOR_READ(&cursor, uint8_t) - 0x10) >> 4 == 7) {
		it.action = BRANCH;
		operands = LONG;
	}
	if (operands & MODRM)
		memory_operand_skip(&cursor, modrm = CURSOR_READ(&cursor, uint8_t));
	if (operands & IN_OPCODE || ((operands & WRITES_RM) == WRITES_RM && modrm >> 6 == 3))
		it.target = ((operands & IN_OPCODE ? opcode : modrm) & 7) | (rex & 1) << 3;
	else if ((operands & WRITES_REG) == WRITES_REG)
		it.target = (modrm >> 3 & 7) | (rex & 4) << 1;
	if (operands & (BYTE | LONG))
		it.number = operands & LONG ? CURSOR_READ(&cursor, int32_t)
					    : (CURSOR_READ(&cursor, uint8_t) ^ 0x80) - 0x80;
	if (operands & MODRM)
		instruction_refine(&it, modrm, is_64);
	if (cursor.overrun || (operands == (IN_OPCODE | LONG) && rex & 8))
		it.action = UNKNOWN;
	it.next = address + (left - cursor.rest.size);
	return it;
}

/* Where the stack pointer has got to, from its first value or from the frame pointer's. */
struct path {
	const struct convention *convention;
	bool from_fp, forks;
	int depth;
	bool entered;
	int entered_at;
	uint32_t changed, pushed, popped; /* by the processor's numbers, as are these: */
	int slots[NO_REGISTER + 1];
	uint16_t call_alignments; /* a bit for each depth, modulo 16, at which it calls */
};

static void path_pop(struct path *path, unsigned target)
{
	uint32_t bit = 1U << target;

	if (path->pushed & bit && path->slots[target] == path->depth) {
		path->changed &= ~bit;
	} else {
		path->changed |= bit;
		path->popped |= path->from_fp || path->depth >= 0 ? bit : 0;
		path->slots[target] = path->depth;
	}
	path->pushed &= ~bit;
	path->depth += path->convention->word;
}

static bool path_leave(struct path *path)
{
	if (!path->entered && (path->changed >> MACHINE_FP & 1 || path->popped))
		return false;
	if (!path->entered)
		*path = (struct path){ path->convention, .from_fp = true, .forks = path->forks,
				       .changed = path->changed };
	path->depth = path->entered_at;
	path->entered = false;
	path_pop(path, MACHINE_FP);
	return true;
}

/* `address` follows the call. On i386, one that is followed by an add fetched its own address. */
static void path_call(struct path *path, struct code *code, uint64_t address)
{
	if (path->convention->word == 8 || !CODE_IS(code, address, "\x81"))
		path->call_alignments |= 1U << (path->depth & 15);
}

static bool path_extend(struct path *path, struct code *code, const struct instruction *it)
{
	uint32_t bit = 1U << it->target;

	switch (it->action) {
	case ENTER:
		path->entered = true;
		path->entered_at = path->depth;
		/* fall through */
	case PLAIN:
		path->changed |= bit;
		path->popped &= ~bit;
		return it->target != MACHINE_SP;
	case ADJUST:
		path->depth += it->number;
		return true;
	case PUSH:
		path->depth -= path->convention->word;
		if (!(path->changed & bit)) {
			path->pushed |= bit;
			path->slots[it->target] = path->depth;
		}
		return true;
	case POP:
		path_pop(path, it->target);
		return it->target != MACHINE_SP;
	case LEAVE:
		return path_leave(path);
	case CALL:
		path_call(path, code, it->next);
		return true;
	default:
		return it->action == JUMP || it->action == BRANCH;
	}
}

/*
 * Either way from a branch would do. In the start-up files, je and jne are the short ways out. In
 * clone(), je is the child's way to its root.
 */
static uint64_t path_next(struct path *path, struct code *code, const struct instruction *it)
{
	uint64_t target = it->next + it->number;

	if (it->action != BRANCH)
		return it->action == JUMP ? target : it->next;
	if (it->opcode == JE && code_is_root(code, target)) {
		path->forks = true;
		return it->next;
	}
	return it->opcode == JE || it->opcode == JNE ? target : it->next;
}

/*
 * The return address is on top. A call that never returns would have led the path into the next
 * function, and then the stack would not have been aligned for that call.
 */
static bool path_finish(const struct path *path, struct rule *rule)
{
	static const uint8_t x86_64_numbers[] = { 0, 2, 1, 3, 7, 6, 4, 5 };
	const struct convention *convention = path->convention;
	int cfa = path->depth + convention->word;

	if (path->depth < 0 || cfa > INT16_MAX || path->call_alignments & ~(1U << (cfa & 15)))
		return false;
	rule->kind = path->forks ? RULE_CLONE : RULE_OFFSETS;
	rule->cfa_register = path->from_fp ? convention->fp : convention->sp;
	rule->cfa_offset = cfa;
	rule->pc_offset = (int16_t)-convention->word;
	for (unsigned i = 0; i < convention->count; i++) {
		unsigned number = convention->word == 8 && i < 8 ? x86_64_numbers[i] : i;
		if (path->popped >> i & 1)
			rule_add_slot(rule, number, path->slots[i] - cfa);
		else if (!(path->changed >> i & 1))
			rule->kept |= convention->preserved & 1U << number;
	}
	return true;
}

bool x86_simple_rule(struct code *code, uint64_t address, bool is_return, struct rule *rule)
{
	struct path path = { code->convention };

	if (is_return)
		path_call(&path, code, address);
	for (int count = 0; count < MOST_INSTRUCTIONS; count++) {
		struct instruction it = instruction_decode(code, address);
		/* The PLT's header pushes a second word, and then jumps to the resolver. */
		if (it.action == JUMP_BY_TABLE && (CODE_IS(code, address - 6, "\xff\x35") ||
						   CODE_IS(code, address - 6, "\xff\xb3")))
			path.depth += 2 * code->convention->word;
		if (it.action == JUMP_BY_TABLE || it.action == RETURN)
			return path_finish(&path, rule);
		if (!path_extend(&path, code, &it))
			return false;
		address = path_next(&path, code, &it);
	}
	return false;
}

bool x86_is_entry(struct code *code, uint64_t entry, uint64_t address)
{
	uint64_t at = entry;

	for (int count = 0; count < MOST_INSTRUCTIONS; count++) {
		if (CODE_IS(code, at, "\xf4")) /* hlt */
			return address >= entry && address <= at;
		struct instruction it = instruction_decode(code, at);
		if (it.action == JUMP_AWAY)
			return address >= entry && address < it.next;
		if (it.action == UNKNOWN || it.action > CALL)
			return false;
		at = it.next;
	}
	return false;
}

bool x86_sets_frame_pointer(struct code *code, uint64_t function)
{
	function += 4 * CODE_IS(code, function, "\xf3\x0f\x1e");
	return CODE_IS(code, function, "\x55") &&
	       instruction_decode(code, function + 1).action == ENTER;
}
