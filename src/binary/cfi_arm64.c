/*
 * Rules for arm64 code that has no unwind information: the PLT, the vDSO, .init and .fini, and the
 * compiler's start-up files.
 *
 * Such code is followed to a return, noting where the value of each register came from. A call
 * spoils the link register, so a path that runs past one that never returns, and into the next
 * function, finds no rule.
 */
#include "binary/cfi_rule.h"

#define MOST_INSTRUCTIONS 512
#define MOST_STORES 32

#define FIELD(word, low, width) ((word) >> (low) & ((1U << (width)) - 1))
#define SIGNED_FIELD(word, low, width) \
	((int32_t)((word) << (32 - (low) - (width))) >> (32 - (width)))

enum {
	FP = 29,
	LINK = 30,
	SP = 31, /* or the zero register, by the instruction */
};

/* What a register held at the start, plus an offset; or the word that was at that address then. */
struct value {
	enum {
		UNKNOWN,
		SUM,
		LOADED
	} kind;
	uint32_t base;
	int32_t offset;
};

struct path {
	struct value registers[SP + 1];
	struct {
		struct value address, value;
	} stores[MOST_STORES];
	unsigned store_count;
};

struct search {
	struct code *code;
	struct map seen; /* by address */
	unsigned count;
	struct rule *rule;
};

static uint32_t word_at(struct code *code, uint64_t address)
{
	struct cursor cursor = code_at(code, address);

	return cursor_u32(&cursor);
}

static bool is_call(uint32_t word)
{
	return (word & 0xfc000000) == 0x94000000 || (word & 0xfffffc1f) == 0xd63f0000;
}

/* Or a barrier: neither writes a register that matters here. */
static bool is_hint(uint32_t word)
{
	return (word & 0xffffe01f) == 0xd503201f;
}

/* glibc's makecontext() has its function return here, though no call comes before. */
static bool is_context_start(struct code *code, uint64_t address)
{
	return !is_call(word_at(code, address - 4)) &&
	       word_at(code, address + 4) == 0xaa1303e0 &&		/* mov x0, x19 */
	       (word_at(code, address + 8) & 0xff00001f) == 0xb5000000; /* cbnz x0 */
}

/* The PLT's entries end in `br x17`. Its header first pushes x16 and the link register. */
static bool is_plt_branch(struct code *code, uint64_t address)
{
	return (word_at(code, address - 12) & 0x9f00001f) == 0x90000010 && /* adrp x16 */
	       CODE_IS(code, address, "\x20\x02\x1f\xd6");
}

/* Any other branch to a register may be a switch, which stays in its function. */
static bool is_tail_call(struct code *code, uint64_t address)
{
	return is_plt_branch(code, address) ||
	       ((word_at(code, address - 4) & 0xffe0ffff) == 0xaa0003f0 && /* mov x16 */
		CODE_IS(code, address, "\x00\x02\x1f\xd6"));
}

static bool plt_rule(struct code *code, uint64_t address, struct rule *rule)
{
	for (uint64_t branch = address; branch <= address + 20; branch += 4) {
		if (!is_plt_branch(code, branch))
			continue;

		bool is_header = CODE_IS(code, branch - 16, "\xf0\x7b\xbf\xa9");
		uint64_t start = branch - (is_header ? 16 : 12);
		if (address < start - 4 * CODE_IS(code, start - 4, "\x5f\x24\x03\xd5")) /* bti c */
			return false;
		rule->kind = RULE_OFFSETS;
		rule->kept = code->convention->preserved;
		rule->cfa_register = SP;
		rule->cfa_offset = is_header && address > start ? 16 : 0;
		rule->pc_in_register = true;
		rule->pc_register = LINK;
		return true;
	}
	return false;
}

static struct value value_plus(struct value value, int32_t offset)
{
	if (value.kind != SUM || __builtin_add_overflow(value.offset, offset, &value.offset))
		return (struct value){ UNKNOWN };
	return value;
}

static bool value_is(struct value value, uint32_t base, int32_t offset)
{
	return value.kind == SUM && value.base == base && value.offset == offset;
}

static void path_spoil(struct path *path, unsigned number)
{
	if (number != SP)
		path->registers[number].kind = UNKNOWN;
}

static void path_call(struct path *path)
{
	for (unsigned number = 0; number <= 18; number++)
		path_spoil(path, number);
	path_spoil(path, LINK);
}

/* Compiled code never writes over a saved register, so stores to unknown places do not matter. */
static bool path_transfer(struct path *path, bool loads, unsigned number, struct value address)
{
	unsigned i = 0;

	if (loads)
		path_spoil(path, number);
	if (address.kind != SUM || address.base < FP || number == SP)
		return true;
	while (i < path->store_count &&
	       !value_is(path->stores[i].address, address.base, address.offset))
		i++;
	if (loads) {
		address.kind = LOADED;
		path->registers[number] = i < path->store_count ? path->stores[i].value : address;
	} else if (i < MOST_STORES) {
		path->stores[i].address = address;
		path->stores[i].value = path->registers[number];
		path->store_count += i == path->store_count;
	}
	return i < MOST_STORES;
}

/* Loads and stores of one register, or of a pair. */
static bool path_access(struct path *path, uint32_t word, bool is_pair)
{
	unsigned size = word >> 30, mode = FIELD(word, is_pair ? 23 : 10, 2);
	bool is_vector = FIELD(word, 26, 1), loads = FIELD(word, 22, is_pair ? 1 : 2);
	bool is_whole = !is_vector && (is_pair ? size == 2 : size == 3 && !FIELD(word, 23, 1));
	struct value *base = &path->registers[FIELD(word, 5, 5)];
	int32_t offset = SIGNED_FIELD(word, 12, 9);

	if (is_pair) {
		offset = SIGNED_FIELD(word, 15, 7) * (4 << (is_vector ? size : size / 2));
	} else if (FIELD(word, 24, 1)) {
		offset = (int32_t)FIELD(word, 10, 12) << size;
		mode = 0;
	} else if (FIELD(word, 21, 1)) { /* indexed by a register, or atomic */
		path_spoil(path, loads || !mode ? FIELD(word, 0, 5) : SP);
		return mode % 2 == 0;
	}

	/* The odd modes move the base: 1 after the access, and 3 before it. */
	struct value address = value_plus(*base, mode == 1 ? 0 : offset);
	for (int i = 0; !is_vector && i <= is_pair; i++)
		if (!path_transfer(path, loads, FIELD(word, 10 * i, 5),
				   is_whole ? value_plus(address, 8 * i)
					    : (struct value){ UNKNOWN }))
			return false;
	if (mode % 2)
		*base = value_plus(*base, offset);
	return true;
}

/* For all but branches. Returns false at what it does not understand. */
static bool path_extend(struct path *path, uint32_t word)
{
	unsigned target = FIELD(word, 0, 5);

	if ((word & 0xbf800000) == 0x91000000) { /* add or sub, of a constant */
		int32_t offset = (int32_t)FIELD(word, 10, 12) << 12 * FIELD(word, 22, 1);
		path->registers[target] = value_plus(path->registers[FIELD(word, 5, 5)],
						     FIELD(word, 30, 1) ? -offset : offset);
	} else if ((word & 0x3fe00000) == 0x0b200000 ||
		   ((word & 0x1f800000) == 0x12000000 && FIELD(word, 29, 2) != 3)) {
		path->registers[target].kind = UNKNOWN; /* the others that can write sp */
	} else if ((word & 0x1c000000) == 0x10000000 || (word & 0x0a000000) == 0x0a000000 ||
		   (word & 0x3b000000) == 0x18000000 || (word & 0xfff00000) == 0xd5300000) {
		path_spoil(path, target); /* arithmetic, a literal, or a system register */
	} else if ((word & 0x2a000000) == 0x28000000) {
		return path_access(path, word, !FIELD(word, 28, 1));
	} else if (is_call(word)) {
		path_call(path);
	} else if (word == 0xd4000001) { /* svc */
		path_spoil(path, 0);
	} else {
		return is_hint(word);
	}
	return true;
}

/* Whether the value is in the frame that ends at `cfa`. */
static bool slot_find(struct value value, struct value cfa, int16_t *ret)
{
	return value.kind == LOADED && value.base == cfa.base &&
	       !__builtin_sub_overflow(value.offset, cfa.offset, ret) && *ret < 0;
}

static bool path_finish(const struct path *path, struct rule *rule)
{
	struct value cfa = path->registers[SP], link = path->registers[LINK];
	bool is_linked = value_is(link, LINK, 0);
	int16_t offset = 0;

	if (cfa.kind != SUM || (cfa.base != SP && cfa.base != FP) || cfa.offset < 0 ||
	    !(is_linked || slot_find(link, cfa, &offset)))
		return false;
	rule->kind = RULE_OFFSETS;
	rule->cfa_register = cfa.base;
	rule->cfa_offset = cfa.offset;
	rule->pc_in_register = is_linked;
	rule->pc_register = LINK;
	rule->pc_offset = offset;
	for (unsigned number = 0; number < LINK; number++) {
		if (!(rule->convention->preserved >> number & 1))
			continue;
		if (slot_find(path->registers[number], cfa, &offset))
			rule_add_slot(rule, number, offset);
		else if (value_is(path->registers[number], number, 0))
			rule->kept |= 1U << number;
	}
	return true;
}

/* How far a conditional branch goes, in instructions; 0 for anything else. */
static int64_t branch_distance(uint32_t word)
{
	if ((word & 0xff000000) == 0x54000000 || (word & 0x7e000000) == 0x34000000)
		return SIGNED_FIELD(word, 5, 19);
	return (word & 0x7e000000) == 0x36000000 ? SIGNED_FIELD(word, 5, 14) : 0;
}

/* Tries both ways from each branch, since one may loop or never return. */
static bool path_follow(struct search *search, struct path path, uint64_t address)
{
	while (search->count++ < MOST_INSTRUCTIONS && !map_put(&search->seen, address, search)) {
		uint32_t word = word_at(search->code, address);
		int64_t distance = branch_distance(word);

		if (word == 0xd65f03c0 ||
		    (word & 0xfffffbff) == 0xd65f0bff || /* ret, retaa, retab */
		    is_tail_call(search->code, address))
			return path_finish(&path, search->rule);
		if (distance && path_follow(search, path, address + 4))
			return true;
		if ((word & 0xfc000000) == 0x14000000)
			distance = SIGNED_FIELD(word, 0, 26);
		if (!distance && !path_extend(&path, word))
			return false;
		address += 4 * (distance ?: 1);
	}
	return false;
}

bool arm64_simple_rule(struct code *code, uint64_t address, bool is_return, struct rule *rule)
{
	struct search search = { code, .rule = rule };
	struct path path = { 0 };

	if (!is_return && plt_rule(code, address, rule))
		return true;
	if (is_return && is_context_start(code, address)) {
		rule->kind = RULE_ROOT;
		rule->is_trampoline = true;
		return true;
	}
	for (unsigned number = 0; number <= SP; number++)
		path.registers[number] = (struct value){ SUM, number };
	if (is_return)
		path_call(&path);

	bool found = path_follow(&search, path, address);
	map_cleanup(&search.seen);
	return found;
}

/*
 * The rules of glibc's lazy resolver leave out the two words that the PLT's header has pushed. They
 * alone put a return address above the CFA, from the second instruction on.
 */
void arm64_resolver_mend(struct code *code, uint64_t address, struct rule *rule)
{
	bool is_first = !rule->cfa_offset && is_hint(word_at(code, address)) &&
			word_at(code, address + 4) == 0xa9b327e8; /* stp x8, x9, [sp, #-208]! */

	if (rule->kind != RULE_OFFSETS || rule->cfa_register != SP ||
	    !(rule->pc_in_register ? is_first : rule->pc_offset == 8))
		return;
	rule->cfa_offset += 16;
	rule->pc_offset = -8;
	rule->pc_in_register = !rule->cfa_offset;
	for (struct slot *slot = rule->slots; slot < rule->slots + rule->slot_count; slot++)
		slot->offset -= 16;
}
