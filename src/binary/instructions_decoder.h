/* For this folder alone: what each library that decodes instructions is made to look like. */
#pragma once

#include "binary/instructions.h"

struct decoder {
	/*
	 * Fills in all but the address, which is given, the bytes and the text, which it adds to
	 * the buffer. Returns false if `code` does not begin with an instruction that it knows.
	 */
	bool (*decode)(struct decoder *decoder, struct bytes code, struct instruction *instruction,
		       struct buffer *text);
	void (*free)(struct decoder *decoder);
	uint8_t alignment;
};

struct error *x86_decoder_open(bool is_wide, enum syntax syntax, struct decoder **ret) MUST_CHECK;
struct error *arm64_decoder_open(struct decoder **ret) MUST_CHECK;

/* Pads what the buffer holds, which is a mnemonic, to where operands start. */
static inline void mnemonic_end(struct buffer *text)
{
	buffer_add_spaces(text, 7 - MIN(text->size, 6));
}
