#include "base/file.h"
#include "binary/instructions_decoder.h"
#include "binary/parts.h"

#define CODE_MOST (16 << 20)

static void decoder_cleanup(struct decoder **decoder)
{
	if (*decoder)
		(*decoder)->free(*decoder);
}

static struct error *decoder_open(const struct elf_file *file, enum syntax syntax,
				  struct decoder **ret)
{
	unsigned machine = file->header.e_machine;

	if (machine == EM_X86_64 || machine == EM_386)
		return x86_decoder_open(machine == EM_X86_64, syntax, ret);
	if (machine == EM_AARCH64)
		return arm64_decoder_open(ret);
	return error_new("its code is not for x86-64, i386 or arm64");
}

/* Only the range is read: libelf would copy the whole section. */
static struct error *code_read(const struct elf_file *file, uint64_t start, uint64_t size,
			       struct buffer *code)
{
	if (size > CODE_MOST)
		return error_new("the function is longer than %d MB", CODE_MOST >> 20);
	VECTOR_EACH(section, &file->sections) {
		const GElf_Shdr *header = &section->header;
		uint64_t at = start - header->sh_addr;
		if (!(header->sh_flags & SHF_EXECINSTR) || at >= header->sh_size)
			continue;
		if (header->sh_type == SHT_NOBITS)
			return error_hint(error_new("it is a debug file, which has no code"),
					  "give the binary itself");
		size = MIN(size, header->sh_size - at);
		TRY(file_read(file->fd, (off_t)(header->sh_offset + at), size, code));
		TRY(elf_file_check(file));
		return code->size < size ? error_new("it is cut short") : NULL;
	}
	return error_new("no section of it has code at that address");
}

static void unknown_decode(const struct decoder *decoder, struct bytes code,
			   struct instruction *instruction, struct buffer *text)
{
	uint32_t word = 0;

	*instruction = (struct instruction){ instruction->address, .is_unknown = true };
	instruction->size = code.size < decoder->alignment ? 1 : decoder->alignment;
	memcpy(&word, code.data, instruction->size);
	text->size = 0;
	buffer_printf(text, instruction->size == 1 ? ".byte  0x%02x" : ".inst  0x%08x", word);
}

struct error *instructions_read(struct object *object, uint64_t start, uint64_t size,
				enum syntax syntax, struct instructions *ret)
{
	AUTO(decoder) struct decoder *decoder = NULL;
	AUTO(buffer) struct buffer code = { 0 };
	AUTO(buffer) struct buffer text = { 0 };

	TRY(code_read(object_file(object), start, size, &code));
	TRY(decoder_open(object_file(object), syntax, &decoder));
	for (size_t at = 0; at < code.size;) {
		struct bytes rest = { (const uint8_t *)code.data + at, code.size - at };
		struct instruction instruction = { start + at };

		text.size = 0;
		if (!decoder->decode(decoder, rest, &instruction, &text))
			unknown_decode(decoder, rest, &instruction, &text);
		memcpy(instruction.bytes, rest.data, instruction.size);
		instruction.text = strings_intern(&ret->texts, text.data, text.size);
		*VECTOR_ADD(&ret->all) = instruction;
		at += instruction.size;
	}
	return NULL;
}

void instructions_cleanup(struct instructions *instructions)
{
	free(instructions->all.items);
	strings_cleanup(&instructions->texts);
}
