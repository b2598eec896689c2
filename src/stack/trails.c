#include "stack/trails.h"

#define TRAIL_BITS 9
#define MOST_WITNESSES 256
#define NOT_SAVED UINT64_MAX

/* A word of the stack's copy, or a register of the leaf's. */
struct witness {
	uint64_t value;
	uint32_t at; /* an offset, or the register's number */
	bool is_register;
};

struct trail {
	uint64_t version, pc, sp;
	uint32_t pid;
	const struct register_file *file;
	VECTOR(struct witness) witnesses;
	VECTOR(struct frame) frames; /* none until it has ended */

	/* While it is made. */
	size_t steps;
	uint64_t fp_address; /* where the frame pointer was restored from; or NOT_SAVED */
};

struct trails {
	struct trail all[1 << TRAIL_BITS];
};

struct trails *trails_new(void)
{
	return NEW(struct trails);
}

void trails_free(struct trails *trails)
{
	for (size_t i = 0; i < COUNT_OF(trails->all); i++) {
		free(trails->all[i].witnesses.items);
		free(trails->all[i].frames.items);
	}
	free(trails);
}

static size_t trail_index(const struct trailhead *head)
{
	uint64_t key = (head->registers->pc << 20) + head->stack->start + head->pid;

	return key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - TRAIL_BITS);
}

static bool word_get(const struct stack_copy *stack, uint64_t at, uint64_t *ret)
{
	if (at >= stack->bytes.size || stack->bytes.size - at < sizeof *ret)
		return false;
	memcpy(ret, stack->bytes.data + at, sizeof *ret);
	return true;
}

static bool witness_agrees(const struct witness *witness, const struct trailhead *head)
{
	uint64_t word;

	if (witness->is_register)
		return head->registers->known >> witness->at & 1 &&
		       head->registers->values[witness->at] == witness->value;
	return word_get(head->stack, witness->at, &word) && word == witness->value;
}

struct stack trails_recall(const struct trails *trails, const struct trailhead *head)
{
	const struct trail *trail = &trails->all[trail_index(head)];

	if (trail->pc != head->registers->pc || trail->sp != head->stack->start ||
	    trail->version != head->version || trail->pid != head->pid || trail->file != head->file)
		return (struct stack){ 0 };
	VECTOR_EACH(witness, &trail->witnesses)
		if (!witness_agrees(witness, head))
			return (struct stack){ 0 };
	return (struct stack){ trail->frames.items, trail->frames.count };
}

struct trail *trail_begin(struct trails *trails, const struct trailhead *head)
{
	struct trail *trail = &trails->all[trail_index(head)];

	trail->version = head->version;
	trail->pc = head->registers->pc;
	trail->sp = head->stack->start;
	trail->pid = head->pid;
	trail->file = head->file;
	trail->witnesses.count = trail->frames.count = trail->steps = 0;
	trail->fp_address = NOT_SAVED;
	return trail;
}

static void register_witness(struct trail *trail, const struct registers *registers,
			     unsigned number)
{
	*VECTOR_ADD(&trail->witnesses) =
		(struct witness){ registers->values[number], number, true };
}

static bool word_witness(struct trail *trail, const struct stack_copy *stack, uint64_t address)
{
	struct witness *witness = VECTOR_ADD(&trail->witnesses);

	*witness = (struct witness){ .at = address - stack->start };
	return word_get(stack, address - stack->start, &witness->value);
}

struct trail *trail_note(struct trail *trail, const struct rule *rule,
			 const struct registers *registers, const struct stack_copy *stack)
{
	struct step_reads reads;

	if (!rule_reads(rule, registers, &reads) || trail->witnesses.count >= MOST_WITNESSES)
		return NULL;
	if (reads.uses_fp && trail->fp_address == NOT_SAVED)
		register_witness(trail, registers, trail->file->fp);
	else if (reads.uses_fp && !word_witness(trail, stack, trail->fp_address))
		return NULL;
	if (reads.restores_fp)
		trail->fp_address = reads.fp_address;

	bool is_leaf = !trail->steps++;
	if (reads.pc == RETURN_IN_REGISTER && is_leaf)
		register_witness(trail, registers, reads.pc_register);
	else if (reads.pc == RETURN_IN_REGISTER ||
		 (reads.pc == RETURN_ON_STACK && !word_witness(trail, stack, reads.pc_address)))
		return NULL;
	return trail;
}

void trail_end(struct trail *trail, struct stack stack)
{
	for (size_t i = 0; i < stack.count; i++)
		*VECTOR_ADD(&trail->frames) = stack.frames[i];
}
