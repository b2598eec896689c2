#include "binary/disassembler.h"

#include "binary/instructions_decoder.h"
#include "binary/parts.h"

#define KNOWN_COUNT 8192

struct known_instruction {
	uint64_t address;
	bool is_wide;
	uint8_t size, bytes[INSTRUCTION_MOST];
	struct buffer text;
};

struct disassembler {
	struct decoder *decoders[2];		     /* by whether the code is 64-bit */
	struct known_instruction known[KNOWN_COUNT]; /* a cache, with one way */
};

struct error *disassembler_open(struct disassembler **ret)
{
	AUTO(disassembler) struct disassembler *disassembler = NEW(struct disassembler);

	TRY(x86_decoder_open(false, SYNTAX_ATT, &disassembler->decoders[false]));
	TRY(x86_decoder_open(true, SYNTAX_ATT, &disassembler->decoders[true]));
	*ret = TAKE(disassembler);
	return NULL;
}

void disassembler_free(struct disassembler *disassembler)
{
	for (size_t i = 0; i < COUNT_OF(disassembler->decoders); i++)
		if (disassembler->decoders[i])
			disassembler->decoders[i]->free(disassembler->decoders[i]);
	for (size_t i = 0; i < KNOWN_COUNT; i++)
		buffer_cleanup(&disassembler->known[i].text);
	free(disassembler);
}

const char *disassembler_text(struct disassembler *disassembler, struct object *object,
			      uint64_t address, struct bytes code)
{
	struct known_instruction *known = &disassembler->known[address % KNOWN_COUNT];
	bool is_wide = !object || object_file(object)->header.e_machine != EM_386;
	struct decoder *decoder = disassembler->decoders[is_wide];

	code.size = MIN(code.size, INSTRUCTION_MOST);
	if (known->text.size && known->address == address && known->is_wide == is_wide &&
	    known->size == code.size && !memcmp(known->bytes, code.data, code.size))
		return known->text.data;

	*known = (struct known_instruction){ address, is_wide, code.size, .text = known->text };
	memcpy(known->bytes, code.data, code.size);
	known->text.size = 0;
	if (!decoder->decode(decoder, code, &(struct instruction){ address }, &known->text)) {
		known->text.size = 0;
		buffer_add_string(&known->text, "(bad)");
	}
	buffer_add_char(&known->text, '\0');
	return known->text.data;
}
