#include <Zydis/Zydis.h>
#include <dlfcn.h>
#include <inttypes.h>

#include "binary/instructions_decoder.h"

#define ZYDIS(library, function) ((typeof(&Zydis##function))dlsym(library, "Zydis" #function))

struct x86_decoder {
	struct decoder decoder;
	enum syntax syntax;
	ZydisDecoder zydis;
	ZydisFormatter formatter;
	typeof(&ZydisDecoderDecodeFull) decode;
	typeof(&ZydisFormatterTokenizeInstruction) tokenize;
	typeof(&ZydisFormatterTokenGetValue) token_value;
	typeof(&ZydisFormatterTokenNext) token_next;

	ZydisDecodedInstruction decoded;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

static enum flow flow_of(const ZydisDecodedInstruction *decoded)
{
	switch (decoded->meta.category) {
	case ZYDIS_CATEGORY_COND_BR:
	case ZYDIS_CATEGORY_UNCOND_BR:
		return decoded->operand_count_visible ? FLOW_JUMP : FLOW_ONWARD;
	case ZYDIS_CATEGORY_CALL:
		return FLOW_CALL;
	case ZYDIS_CATEGORY_RET:
		return FLOW_RETURN;
	default:
		return FLOW_ONWARD;
	}
}

static void target_find(const struct x86_decoder *x86, struct instruction *instruction)
{
	uint64_t next = instruction->address + instruction->size;

	for (size_t i = 0; i < x86->decoded.operand_count_visible; i++) {
		const ZydisDecodedOperand *operand = &x86->operands[i];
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

static bool text_write(const struct x86_decoder *x86, const struct instruction *instruction,
		       struct buffer *text)
{
	_Alignas(max_align_t) char room[1024];
	ZydisFormatterTokenConst *token;
	ZydisTokenType type, last = ZYDIS_TOKEN_INVALID;
	const char *value;

	if (ZYAN_FAILED(x86->tokenize(&x86->formatter, &x86->decoded, x86->operands,
				      x86->decoded.operand_count_visible, room, sizeof room,
				      instruction->address, &token, NULL)))
		return false;
	do {
		x86->token_value(token, &type, &value);
		if (type == ZYDIS_TOKEN_WHITESPACE && last == ZYDIS_TOKEN_MNEMONIC)
			mnemonic_end(text);
		else if (type == ZYDIS_TOKEN_ADDRESS_ABS &&
			 instruction->reference == REFERS_DIRECTLY)
			buffer_printf(text, "%" PRIx64, instruction->target);
		else if (type != ZYDIS_TOKEN_WHITESPACE || last != ZYDIS_TOKEN_DELIMITER)
			buffer_add_string(text, value);
		last = type;
	} while (ZYAN_SUCCESS(x86->token_next(&token)));
	return true;
}

static bool x86_decode(struct decoder *decoder, struct bytes code, struct instruction *instruction,
		       struct buffer *text)
{
	struct x86_decoder *x86 = (struct x86_decoder *)decoder;

	if (ZYAN_FAILED(
		    x86->decode(&x86->zydis, code.data, code.size, &x86->decoded, x86->operands)))
		return false;
	instruction->size = x86->decoded.length;
	instruction->flow = flow_of(&x86->decoded);
	target_find(x86, instruction);
	return text_write(x86, instruction, text);
}

static void x86_free(struct decoder *decoder)
{
	free(decoder);
}

static void formatter_open(void *library, enum syntax syntax, ZydisFormatter *formatter)
{
	static const struct {
		ZydisFormatterProperty property;
		ZyanUPointer value;
	} properties[] = {
		{ ZYDIS_FORMATTER_PROP_FORCE_RELATIVE_RIPREL, true },
		{ ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, false },
		{ ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE, ZYDIS_PADDING_DISABLED },
		{ ZYDIS_FORMATTER_PROP_ADDR_PADDING_RELATIVE, ZYDIS_PADDING_DISABLED },
		{ ZYDIS_FORMATTER_PROP_DISP_PADDING, ZYDIS_PADDING_DISABLED },
		{ ZYDIS_FORMATTER_PROP_IMM_PADDING, ZYDIS_PADDING_DISABLED },
	};
	typeof(&ZydisFormatterInit) start = ZYDIS(library, FormatterInit);
	typeof(&ZydisFormatterSetProperty) set = ZYDIS(library, FormatterSetProperty);

	start(formatter,
	      syntax == SYNTAX_INTEL ? ZYDIS_FORMATTER_STYLE_INTEL : ZYDIS_FORMATTER_STYLE_ATT);
	for (size_t i = 0; i < COUNT_OF(properties); i++)
		set(formatter, properties[i].property, properties[i].value);
}

struct error *x86_decoder_open(bool is_wide, enum syntax syntax, struct decoder **ret)
{
	/* Its structs change with each minor version. */
	AUTO_FREE char *version = string_format("%d.%d", ZYDIS_VERSION_MAJOR(ZYDIS_VERSION),
						ZYDIS_VERSION_MINOR(ZYDIS_VERSION));
	AUTO_FREE char *name = string_format("libZydis.so.%s", version);
	void *library = dlopen(name, RTLD_LAZY); /* for good, so that only the first call is slow */

	if (!library)
		return error_hint(error_new("%s", dlerror()),
				  "install Zydis (libzydis%s) to read x86 code", version);

	typeof(&ZydisDecoderInit) start = ZYDIS(library, DecoderInit);
	struct x86_decoder *x86 = NEW(struct x86_decoder);
	*x86 = (struct x86_decoder){
		{ x86_decode, x86_free, 1 },
		syntax,
		.decode = ZYDIS(library, DecoderDecodeFull),
		.tokenize = ZYDIS(library, FormatterTokenizeInstruction),
		.token_value = ZYDIS(library, FormatterTokenGetValue),
		.token_next = ZYDIS(library, FormatterTokenNext),
	};
	start(&x86->zydis, is_wide ? ZYDIS_MACHINE_MODE_LONG_64 : ZYDIS_MACHINE_MODE_LEGACY_32,
	      is_wide ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
	formatter_open(library, syntax, &x86->formatter);
	*ret = &x86->decoder;
	return NULL;
}
