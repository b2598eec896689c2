/* A stored rule, or code to make rules of; and steps by them, on a stack that is the input too. */
#include "binary/cfi.h"

#include <elf.h>

#include "fuzz/fuzz.h"

/* The rule or the code follows it. */
struct head {
	uint8_t machine; /* in `machines` */
	uint8_t is_interrupted : 1, has_wild_registers : 1, starts_at_entry : 1;
	uint16_t offset; /* in the code */
	uint32_t unknown_registers;
	uint64_t stack_start;
};

static const uint16_t machines[] = { EM_NONE /* for a stored rule */, EM_X86_64, EM_386,
				     EM_AARCH64 };

enum {
	MOST_STEPS = 4,
	MOST_ADDRESSES = 8,
};

static bool registers_equal(const struct registers *a, const struct registers *b)
{
	return a->pc == b->pc && a->known == b->known &&
	       !memcmp(a->values, b->values, sizeof a->values);
}

/* A rule does the same after it has been stored and loaded. */
static void rule_try(const struct rule *rule, const struct head *head, struct bytes input)
{
	const struct stack_copy stack = { head->stack_start, input };
	struct registers registers = { CODE_ADDRESS, .known = ~head->unknown_registers,
				       .interrupted = head->is_interrupted };
	AUTO(buffer) struct buffer stored = { 0 };
	size_t wild_size = head->has_wild_registers ? MIN(input.size, sizeof registers.values) : 0;

	for (size_t i = 0; i < REGISTER_LIMIT; i++)
		registers.values[i] = stack.start + i % 8 * 8;
	memcpy(registers.values, input.data + input.size - wild_size, wild_size);
	rule_store(rule, &stored);

	struct cursor cursor = { buffer_bytes(&stored) };
	const struct rule *loaded = rule_load(&cursor);
	assert(!cursor.overrun);
	for (int i = 0; i < MOST_STEPS; i++) {
		struct registers before = registers, other = registers;
		enum step step = rule_step(rule, &stack, &registers);

		assert(step == STEP_TAKEN || registers_equal(&registers, &before));
		assert(rule_step(loaded, &stack, &other) == step);
		assert(registers_equal(&registers, &other));
	}
	rule_free(loaded);
}

void fuzz_cfi(const char *scratch, struct bytes input)
{
	struct cursor cursor = { input };
	struct head head = CURSOR_READ(&cursor, struct head);
	uint16_t machine = machines[head.machine % COUNT_OF(machines)];

	if (machine == EM_NONE) {
		const struct rule *rule = rule_load(&cursor);
		if (!cursor.overrun)
			rule_try(rule, &head, input);
		rule_free(rule);
		return;
	}

	AUTO(object) struct object *object = NULL;
	int fd = program_file(machine, head.starts_at_entry ? CODE_ADDRESS : 0, cursor.rest);
	AUTO(error) struct error *error = object_open(fd, "code", scratch, &object);
	assert(!error);
	for (uint64_t i = 0; i < MOST_ADDRESSES; i++)
		rule_try(cfi_rule(object, CODE_ADDRESS + head.offset + i / 2 * 4, i % 2), &head,
			 input);
}
