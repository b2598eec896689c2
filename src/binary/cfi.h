/*
 * One step up a stack. A rule says how to find the caller of the code at one address: it comes from
 * the object's call frame information, or else from the code itself. x86-64, i386 and arm64 are
 * known.
 */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "binary/object.h"

enum {
	REGISTER_LIMIT = 32
};

struct registers {
	uint64_t pc;
	uint64_t values[REGISTER_LIMIT]; /* by their DWARF numbers */
	uint32_t known;			 /* a bit for each */
	bool interrupted; /* `pc` is the next instruction to run, and not a return address */
};

/* A copy of the top of a stack. */
struct stack_copy {
	uint64_t start;
	struct bytes bytes;
};

enum step {
	STEP_TAKEN,
	STEP_ROOT,	/* the frame has no caller */
	STEP_NO_RULE,	/* nothing describes this address */
	STEP_PAST_COPY, /* the caller's frame is not in the copy */
	STEP_BROKEN,	/* the rule needs a register that is not known, or cannot be followed */
};

struct rule;

/* `address` is the object's own. The rule lives as long as the object, and is never NULL. */
const struct rule *cfi_rule(struct object *object, uint64_t address, bool is_return);

/* For a rule to be used without its object. Bytes that make no rule set `overrun`. */
void rule_store(const struct rule *rule, struct buffer *out);
const struct rule *rule_load(struct cursor *in);
/* For one that was loaded, soundly or not; or NULL. */
void rule_free(const struct rule *rule);

/* Whether the address was put on the stack as if by a call, as a signal's trampoline is. */
bool rule_is_trampoline(const struct rule *rule);

/*
 * The registers become the caller's if the step is taken, and are left alone if not. A step that is
 * taken moves up the copy or out of it, but for one from an interrupted frame that uses no stack.
 */
enum step rule_step(const struct rule *rule, const struct stack_copy *stack,
		    struct registers *registers);

/* All that decides where a step leads, beside the stack pointer. */
struct step_reads {
	enum {
		RETURN_NOWHERE, /* at the root */
		RETURN_ON_STACK,
		RETURN_IN_REGISTER,
	} pc;
	unsigned pc_register;
	bool uses_fp, restores_fp;
	uint64_t pc_address, fp_address;
};

/* Returns false for a rule that is not so simple, or is not of 64-bit code. */
bool rule_reads(const struct rule *rule, const struct registers *registers, struct step_reads *ret);
