/*
 * For instructions_x86*.c alone. Zydis only decodes: its own AT&T is not that of the GNU tools, and
 * would mislead their users, with no * on an indirect call, and fsub where they have fsubr.
 */
#pragma once

#include "binary/instructions_decoder.h"
#include "binary/zydis.h"

struct x86_instruction {
	ZydisDecodedInstruction decoded;
	ZydisDecodedOperand all[ZYDIS_MAX_OPERAND_COUNT];
	const ZydisDecodedOperand *shown[ZYDIS_MAX_OPERAND_COUNT]; /* in Intel's order */
	size_t count;
	const char *name; /* as Zydis has it */
	enum syntax syntax;
	typeof(&ZydisRegisterGetString) register_name;
};

/* With its prefixes. It takes off an operand that the mnemonic stands for. */
void x86_mnemonic_add(struct buffer *text, struct x86_instruction *x86);
void x86_operands_add(struct buffer *text, const struct x86_instruction *x86,
		      const struct instruction *instruction);
