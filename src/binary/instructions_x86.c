#include "binary/instructions_x86.h"

struct x86_decoder {
	struct decoder decoder;
	ZydisDecoder zydis;
	typeof(&ZydisDecoderDecodeFull) decode;
	typeof(&ZydisMnemonicGetString) mnemonic_name;
	struct x86_instruction last;
};

static enum flow flow_of(const ZydisDecodedInstruction *decoded)
{
	switch (decoded->meta.category) {
	case ZYDIS_CATEGORY_COND_BR:
	case ZYDIS_CATEGORY_UNCOND_BR:
		return decoded->meta.isa_ext == ZYDIS_ISA_EXT_RTM ? FLOW_ONWARD : FLOW_JUMP;
	case ZYDIS_CATEGORY_CALL:
		return FLOW_CALL;
	case ZYDIS_CATEGORY_RET:
		return FLOW_RETURN;
	default:
		return FLOW_ONWARD;
	}
}

static void target_find(const struct x86_instruction *x86, struct instruction *instruction)
{
	uint64_t next = instruction->address + instruction->size;

	for (size_t i = 0; i < x86->count; i++) {
		const ZydisDecodedOperand *operand = x86->shown[i];
		if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && operand->imm.is_relative) {
			instruction->reference = REFERS_DIRECTLY;
			instruction->target = next + operand->imm.value.s;
		} else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
			   operand->mem.base == ZYDIS_REGISTER_RIP) {
			instruction->reference = REFERS_TO_MEMORY;
			instruction->target = next + operand->mem.disp.value;
		}
	}
	if (x86->decoded.machine_mode != ZYDIS_MACHINE_MODE_LONG_64)
		instruction->target &= UINT32_MAX;
}

/* A mask is written as part of another operand, and a long nop's register means nothing. */
static void operands_choose(struct x86_instruction *x86)
{
	x86->count = 0;
	for (size_t i = 0; i < x86->decoded.operand_count_visible; i++)
		if (x86->all[i].encoding != ZYDIS_OPERAND_ENCODING_MASK &&
		    (!i || x86->decoded.mnemonic != ZYDIS_MNEMONIC_NOP))
			x86->shown[x86->count++] = &x86->all[i];
}

static bool x86_decode(struct decoder *decoder, struct bytes code, struct instruction *instruction,
		       struct buffer *text)
{
	struct x86_decoder *self = (struct x86_decoder *)decoder;
	struct x86_instruction *x86 = &self->last;

	if (ZYAN_FAILED(self->decode(&self->zydis, code.data, code.size, &x86->decoded, x86->all)))
		return false;
	x86->name = self->mnemonic_name(x86->decoded.mnemonic);
	instruction->size = x86->decoded.length;
	instruction->flow = flow_of(&x86->decoded);
	operands_choose(x86);
	target_find(x86, instruction);
	x86_mnemonic_add(text, x86);
	if (x86->count)
		mnemonic_end(text);
	x86_operands_add(text, x86, instruction);
	return true;
}

static void x86_free(struct decoder *decoder)
{
	free(decoder);
}

struct error *zydis_load(void **ret)
{
	/* Its structs change with each minor version. */
	AUTO_FREE char *version = string_format("%d.%d", (int)ZYDIS_VERSION_MAJOR(ZYDIS_VERSION),
						(int)ZYDIS_VERSION_MINOR(ZYDIS_VERSION));
	AUTO_FREE char *name = string_format("libZydis.so.%s", version);
	void *library = dlopen(name, RTLD_LAZY); /* for good, so that only the first call is slow */

	if (!library)
		return error_hint(error_new("%s", dlerror()),
				  "install Zydis (libzydis%s) to read x86 code", version);
	*ret = library;
	return NULL;
}

struct error *x86_decoder_open(bool is_wide, enum syntax syntax, struct decoder **ret)
{
	void *library = NULL;

	TRY(zydis_load(&library));

	typeof(&ZydisDecoderInit) start = ZYDIS(library, DecoderInit);
	struct x86_decoder *x86 = NEW(struct x86_decoder);
	*x86 = (struct x86_decoder){
		{ x86_decode, x86_free, 1 },
		.decode = ZYDIS(library, DecoderDecodeFull),
		.mnemonic_name = ZYDIS(library, MnemonicGetString),
		.last = { .syntax = syntax, .register_name = ZYDIS(library, RegisterGetString) },
	};
	start(&x86->zydis, is_wide ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LEGACY_32,
	      is_wide ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
	*ret = &x86->decoder;
	return NULL;
}
