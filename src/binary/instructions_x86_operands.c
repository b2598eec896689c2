#include <inttypes.h>

#include "binary/instructions_x86.h"

static const char *const roundings[] = {
	[ZYDIS_ROUNDING_MODE_INVALID] = "{sae}", [ZYDIS_ROUNDING_MODE_RN] = "{rn-sae}",
	[ZYDIS_ROUNDING_MODE_RD] = "{rd-sae}",	 [ZYDIS_ROUNDING_MODE_RU] = "{ru-sae}",
	[ZYDIS_ROUNDING_MODE_RZ] = "{rz-sae}",
};

static const uint8_t broadcasts[ZYDIS_BROADCAST_MODE_MAX_VALUE + 1] = {
	[ZYDIS_BROADCAST_MODE_1_TO_2] = 2,   [ZYDIS_BROADCAST_MODE_1_TO_4] = 4,
	[ZYDIS_BROADCAST_MODE_1_TO_8] = 8,   [ZYDIS_BROADCAST_MODE_1_TO_16] = 16,
	[ZYDIS_BROADCAST_MODE_1_TO_32] = 32, [ZYDIS_BROADCAST_MODE_1_TO_64] = 64,
};

static const char *const intel_sizes[] = {
	[1] = "BYTE",	[2] = "WORD",	  [4] = "DWORD",    [8] = "QWORD",
	[10] = "TBYTE", [16] = "XMMWORD", [32] = "YMMWORD", [64] = "ZMMWORD",
};

static void number_add(struct buffer *text, uint64_t number, unsigned bits)
{
	buffer_printf(text, "0x%" PRIx64,
		      bits < 64 ? number & ((UINT64_C(1) << bits) - 1) : number);
}

static void distance_add(struct buffer *text, int64_t distance, const char *plus)
{
	buffer_add_string(text, distance < 0 ? "-" : plus);
	number_add(text, distance < 0 ? -(uint64_t)distance : (uint64_t)distance, 64);
}

static void register_add(struct buffer *text, const struct x86_instruction *x86,
			 ZydisRegister which)
{
	if (which == ZYDIS_REGISTER_NONE)
		return;
	if (x86->syntax == SYNTAX_ATT)
		buffer_add_char(text, '%');
	if (which >= ZYDIS_REGISTER_ST0 && which <= ZYDIS_REGISTER_ST7)
		buffer_printf(text, "st(%d)", which - ZYDIS_REGISTER_ST0);
	else
		buffer_add_string(text, x86->register_name(which));
}

static void att_address_add(struct buffer *text, const struct x86_instruction *x86,
			    const ZydisDecodedOperandMem *memory)
{
	if (x86->decoded.raw.disp.size)
		distance_add(text, memory->disp.value, "");
	buffer_add_char(text, '(');
	register_add(text, x86, memory->base);
	if (memory->index) {
		buffer_add_char(text, ',');
		register_add(text, x86, memory->index);
		buffer_printf(text, ",%u", MAX(memory->scale, 1));
	}
	buffer_add_char(text, ')');
}

static void intel_address_add(struct buffer *text, const struct x86_instruction *x86,
			      const ZydisDecodedOperandMem *memory)
{
	buffer_add_char(text, '[');
	register_add(text, x86, memory->base);
	if (memory->index) {
		buffer_add_string(text, memory->base ? "+" : "");
		register_add(text, x86, memory->index);
		buffer_printf(text, "*%u", MAX(memory->scale, 1));
	}
	if (x86->decoded.raw.disp.size)
		distance_add(text, memory->disp.value, "+");
	buffer_add_char(text, ']');
}

static void memory_add(struct buffer *text, const struct x86_instruction *x86,
		       const ZydisDecodedOperand *operand)
{
	const ZydisDecodedOperandMem *memory = &operand->mem;
	const ZydisDecodedInstruction *decoded = &x86->decoded;
	bool is_intel = x86->syntax == SYNTAX_INTEL, is_absolute = !memory->base && !memory->index;
	size_t bytes = memory->type == ZYDIS_MEMOP_TYPE_AGEN ? 0 : operand->size / 8;

	if (is_intel && bytes < COUNT_OF(intel_sizes) && intel_sizes[bytes])
		buffer_printf(text, "%s PTR ", intel_sizes[bytes]);
	if (decoded->attributes & ZYDIS_ATTRIB_HAS_SEGMENT || (is_intel && is_absolute)) {
		register_add(text, x86, memory->segment);
		buffer_add_char(text, ':');
	}
	if (is_absolute)
		number_add(text, memory->disp.value, decoded->address_width);
	else
		(is_intel ? intel_address_add : att_address_add)(text, x86, memory);
	if (!decoded->avx.broadcast.is_static && broadcasts[decoded->avx.broadcast.mode])
		buffer_printf(text, "{1to%u}", broadcasts[decoded->avx.broadcast.mode]);
}

static void operand_add(struct buffer *text, const struct x86_instruction *x86,
			const ZydisDecodedOperand *operand, const struct instruction *instruction)
{
	const char *dollar = x86->syntax == SYNTAX_ATT ? "$" : "";

	if (operand->type == ZYDIS_OPERAND_TYPE_POINTER) {
		buffer_printf(text, "%s%#x%s%#x", dollar, operand->ptr.segment,
			      *dollar ? ",$" : ":", operand->ptr.offset);
	} else if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && operand->imm.is_relative) {
		buffer_printf(text, "%" PRIx64, instruction->target);
	} else if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
		buffer_add_string(text, dollar);
		number_add(text, operand->imm.value.u,
			   operand->imm.is_signed ? x86->decoded.operand_width : 64);
	} else {
		buffer_add_string(text, *dollar && instruction->flow ? "*" : "");
		if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
			memory_add(text, x86, operand);
		else if (operand->reg.value == ZYDIS_REGISTER_ST0 &&
			 operand->visibility == ZYDIS_OPERAND_VISIBILITY_IMPLICIT)
			buffer_add_string(text, *dollar ? "%st" : "st");
		else
			register_add(text, x86, operand->reg.value);
	}
}

static void mask_add(struct buffer *text, const struct x86_instruction *x86)
{
	const ZydisDecodedInstructionAvx *avx = &x86->decoded.avx;

	if (avx->mask.reg <= ZYDIS_REGISTER_K0)
		return;
	buffer_add_char(text, '{');
	register_add(text, x86, avx->mask.reg);
	buffer_add_string(text, x86->decoded.raw.evex.z ? "}{z}" : "}");
}

/* The operand that a rounding goes with, which is the last vector; or SIZE_MAX. */
static size_t rounded_operand(const struct x86_instruction *x86)
{
	for (size_t i = x86->count; x86->decoded.avx.has_sae && i--;)
		if (x86->shown[i]->type == ZYDIS_OPERAND_TYPE_REGISTER &&
		    x86->shown[i]->reg.value >= ZYDIS_REGISTER_XMM0 &&
		    x86->shown[i]->reg.value <= ZYDIS_REGISTER_ZMM31)
			return i;
	return SIZE_MAX;
}

void x86_operands_add(struct buffer *text, const struct x86_instruction *x86,
		      const struct instruction *instruction)
{
	size_t rounded = rounded_operand(x86);
	const char *rounding = roundings[x86->decoded.avx.rounding.mode];
	bool is_reversed =
		x86->syntax == SYNTAX_ATT && x86->decoded.mnemonic != ZYDIS_MNEMONIC_ENTER;

	for (size_t i = 0; i < x86->count; i++) {
		size_t at = is_reversed ? x86->count - 1 - i : i;
		buffer_add_string(text, i ? "," : "");
		if (at == rounded && is_reversed)
			buffer_printf(text, "%s,", rounding);
		operand_add(text, x86, x86->shown[at], instruction);
		if (!at)
			mask_add(text, x86);
		if (at == rounded && !is_reversed)
			buffer_add_string(text, rounding);
	}
}
