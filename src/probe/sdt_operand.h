/* For this folder alone: an operand of an SDT marker, which is in the assembler's syntax. */
#pragma once

#include "base/error.h"

enum sdt_operand_kind {
	SDT_REGISTER,
	SDT_CONSTANT, /* `number` */
	SDT_MEMORY,   /* at the register plus `number` */
	SDT_GLOBAL,   /* at `symbol` plus `number` */
};

struct sdt_operand {
	enum sdt_operand_kind kind;
	unsigned size; /* 1, 2, 4 or 8 */
	bool is_signed, is_float;
	char reg[8]; /* as tracefs names it, without the % */
	int64_t number;
	struct bytes symbol; /* in the text */
};

/* The length of the first operand in a list of them. On arm64, one may have a blank in it. */
size_t sdt_operand_length(const char *list);

/* "-4@-20(%rbp)" or "8@[sp, 16]". `machine` is the ELF header's. Fails if no probe can read it. */
struct error *sdt_operand_parse(const char *text, unsigned machine,
				struct sdt_operand *ret) MUST_CHECK;
