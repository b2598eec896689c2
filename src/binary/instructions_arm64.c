#include <capstone/capstone.h>
#include <dlfcn.h>
#include <inttypes.h>

#include "binary/instructions_decoder.h"

#define CAPSTONE(library, function) ((typeof(&cs_##function))dlsym(library, "cs_" #function))

struct arm64_decoder {
	struct decoder decoder;
	void *library;
	typeof(&cs_disasm_iter) disassemble;
	csh handle;
	cs_insn *decoded;
};

/* The instructions that branch, or that name an address. */
static const struct form {
	uint32_t mask, bits;
	enum flow flow;
	enum reference reference;
} forms[] = {
	{ 0xfc000000, 0x14000000, FLOW_JUMP, REFERS_DIRECTLY },	  /* b */
	{ 0xff000000, 0x54000000, FLOW_JUMP, REFERS_DIRECTLY },	  /* b.cond */
	{ 0x7c000000, 0x34000000, FLOW_JUMP, REFERS_DIRECTLY },	  /* cbz, tbz */
	{ 0xfc000000, 0x94000000, FLOW_CALL, REFERS_DIRECTLY },	  /* bl */
	{ 0x9f000000, 0x10000000, FLOW_ONWARD, REFERS_DIRECTLY }, /* adr */
	{ 0x3b000000, 0x18000000, FLOW_ONWARD, REFERS_DIRECTLY }, /* ldr of a literal */
	{ 0xfffffc1f, 0xd61f0000, FLOW_JUMP },			  /* br */
	{ 0xfffffc1f, 0xd63f0000, FLOW_CALL },			  /* blr */
	{ 0xfffffc1f, 0xd65f0000, FLOW_RETURN },
};

static struct form form_find(const uint8_t *code)
{
	uint32_t word;

	memcpy(&word, code, sizeof word);
	for (size_t i = 0; i < COUNT_OF(forms); i++)
		if ((word & forms[i].mask) == forms[i].bits)
			return forms[i];
	return (struct form){ 0 };
}

static bool arm64_decode(struct decoder *decoder, struct bytes code,
			 struct instruction *instruction, struct buffer *text)
{
	struct arm64_decoder *arm64 = (struct arm64_decoder *)decoder;
	struct bytes rest = code;
	uint64_t next = instruction->address;

	if (!arm64->disassemble(arm64->handle, &rest.data, &rest.size, &next, arm64->decoded))
		return false;

	struct form form = form_find(code.data);
	const char *operands = arm64->decoded->op_str;
	const char *number = form.reference ? strrchr(operands, '#') : NULL;

	instruction->size = decoder->alignment;
	instruction->flow = form.flow;
	buffer_add_string(text, arm64->decoded->mnemonic);
	if (*operands)
		mnemonic_end(text);
	buffer_add(text, operands, number ? (size_t)(number - operands) : strlen(operands));
	if (number) {
		instruction->reference = form.reference;
		instruction->target = strtoull(number + 1, NULL, 0);
		buffer_printf(text, "%" PRIx64, instruction->target);
	}
	return true;
}

static void arm64_free(struct decoder *decoder)
{
	struct arm64_decoder *arm64 = (struct arm64_decoder *)decoder;

	CAPSTONE(arm64->library, free)(arm64->decoded, 1);
	CAPSTONE(arm64->library, close)(&arm64->handle);
	free(arm64);
}

struct error *arm64_decoder_open(struct decoder **ret)
{
	AUTO_FREE char *name = string_format("libcapstone.so.%d", CS_API_MAJOR);
	void *library = dlopen(name, RTLD_LAZY); /* for good, so that only the first call is slow */
	csh handle;

	if (!library)
		return error_hint(error_new("%s", dlerror()),
				  "install Capstone (libcapstone%d) to read arm64 code",
				  CS_API_MAJOR);
	if (CAPSTONE(library, open)(CS_ARCH_ARM64, CS_MODE_LITTLE_ENDIAN, &handle))
		return error_new("%s was built without arm64", name);

	struct arm64_decoder *arm64 = NEW(struct arm64_decoder);
	*arm64 = (struct arm64_decoder){ { arm64_decode, arm64_free, 4 },
					 library,
					 CAPSTONE(library, disasm_iter),
					 handle,
					 CAPSTONE(library, malloc)(handle) };
	*ret = &arm64->decoder;
	return NULL;
}
