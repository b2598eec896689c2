#include "probe/sdt_operand.h"

#include <ctype.h>
#include <elf.h>
#include <stdio.h>
#include <string.h>

size_t sdt_operand_length(const char *list)
{
	const char *at = list;

	for (bool in_brackets = false; *at && (*at != ' ' || in_brackets); at++)
		in_brackets = *at == '[' || (in_brackets && *at != ']');
	return at - list;
}

static bool text_takes(const char **text, const char *wanted)
{
	if (strncmp(*text, wanted, strlen(wanted)) != 0)
		return false;
	*text += strlen(wanted);
	return true;
}

/* Adds to the operand's number. It wraps, as the assembler's sums do. */
static bool number_take(const char **text, struct sdt_operand *operand)
{
	char *end;

	if (!isdigit((unsigned char)(*text)[**text == '-' || **text == '+']))
		return false;
	operand->number = (int64_t)((uint64_t)operand->number + strtoull(*text, &end, 0));
	*text = end;
	return true;
}

/* Any part of a register that starts at its lowest bit is the whole, cut to the operand's size. */
static bool x86_register_take(const char **text, struct sdt_operand *operand)
{
	static const char *const old[][4] = {
		{ "ax", "rax", "eax", "al" },  { "bx", "rbx", "ebx", "bl" },
		{ "cx", "rcx", "ecx", "cl" },  { "dx", "rdx", "edx", "dl" },
		{ "si", "rsi", "esi", "sil" }, { "di", "rdi", "edi", "dil" },
		{ "bp", "rbp", "ebp", "bpl" }, { "sp", "rsp", "esp", "spl" },
	};

	if (!text_takes(text, "%"))
		return false;
	for (size_t i = 0; i < COUNT_OF(old); i++)
		for (size_t part = COUNT_OF(old[i]); part--;)
			if (text_takes(text, old[i][part]))
				return snprintf(operand->reg, sizeof operand->reg, "%s", old[i][0]);
	for (unsigned number = 8; number <= 15; number++) {
		snprintf(operand->reg, sizeof operand->reg, "r%u", number);
		if (text_takes(text, operand->reg)) {
			*text += **text && strchr("dwb", **text);
			return true;
		}
	}
	return false;
}

/* "8+table", "table+8" or "-8": numbers, and at most one symbol. */
static bool displacement_take(const char **text, struct sdt_operand *operand)
{
	while (**text && **text != '(') {
		if (number_take(text, operand))
			continue;
		text_takes(text, "+");

		size_t length = 0;
		while (isalnum((unsigned char)(*text)[length]) || (*text)[length] == '_' ||
		       (*text)[length] == '.')
			length++;
		if (!length || operand->symbol.size)
			return false;
		operand->symbol = (struct bytes){ (const uint8_t *)*text, length };
		*text += length;
	}
	return true;
}

static bool x86_take(const char **text, struct sdt_operand *operand)
{
	operand->kind = **text == '$' ? SDT_CONSTANT : SDT_REGISTER;
	if (text_takes(text, "$"))
		return number_take(text, operand);
	if (**text == '%')
		return x86_register_take(text, operand);
	if (!displacement_take(text, operand))
		return false;
	operand->kind = operand->symbol.size ? SDT_GLOBAL : SDT_MEMORY;
	if (operand->symbol.size)
		return !**text || text_takes(text, "(%rip)");
	return text_takes(text, "(") && x86_register_take(text, operand) && text_takes(text, ")");
}

static bool arm64_register_take(const char **text, struct sdt_operand *operand)
{
	char *end;

	if (text_takes(text, "sp"))
		return snprintf(operand->reg, sizeof operand->reg, "sp");
	if ((**text != 'x' && **text != 'w') || !isdigit((unsigned char)(*text)[1]))
		return false;

	unsigned long number = strtoul(*text + 1, &end, 10);
	*text = end;
	return number <= 30 && snprintf(operand->reg, sizeof operand->reg, "x%lu", number);
}

static bool arm64_take(const char **text, struct sdt_operand *operand)
{
	if (text_takes(text, "[")) {
		operand->kind = SDT_MEMORY;
		if (!arm64_register_take(text, operand))
			return false;
		if (text_takes(text, ",")) {
			*text += strspn(*text, " #");
			if (!number_take(text, operand))
				return false;
		}
		return text_takes(text, "]");
	}
	text_takes(text, "#");
	operand->kind =
		number_take(text, operand) || text_takes(text, "xzr") || text_takes(text, "wzr")
			? SDT_CONSTANT
			: SDT_REGISTER;
	return operand->kind == SDT_CONSTANT || arm64_register_take(text, operand);
}

struct error *sdt_operand_parse(const char *text, unsigned machine, struct sdt_operand *ret)
{
	char *end;
	long size = strtol(text, &end, 10);
	const char *place = end + (*end == 'f');

	/* The first version of the notes gave no sizes. */
	*ret = (struct sdt_operand){ .size = machine == EM_386 ? 4 : 8 };
	if (end > text && text_takes(&place, "@")) {
		if (size < -8 || size > 8 || !size || !powerof2(labs(size)))
			return error_new("its size is not 1, 2, 4 or 8 bytes: '%s'", text);
		*ret = (struct sdt_operand){ .size = labs(size), size < 0, *end == 'f' };
	} else {
		place = text;
	}

	const char *rest = place;
	if ((machine == EM_AARCH64 ? arm64_take : x86_take)(&rest, ret) && !*rest)
		return NULL;
	return error_new("it is in '%s', and a probe reads only a general register, a constant, or "
			 "memory at a fixed distance from a register or a symbol",
			 place);
}
