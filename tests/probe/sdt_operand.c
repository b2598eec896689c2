#include "probe/sdt_operand.h"

#include <elf.h>
#include <inttypes.h>

#include "support/check.h"
#include "support/random.h"

static void operand_describe(struct buffer *out, const char *text, unsigned machine)
{
	struct sdt_operand operand;
	AUTO(error) struct error *error = sdt_operand_parse(text, machine, &operand);

	if (error) {
		buffer_add_string(out, "none");
		return;
	}
	buffer_printf(out, "%c%u ", operand.is_float ? 'f' : "us"[operand.is_signed], operand.size);
	if (operand.kind == SDT_REGISTER)
		buffer_add_string(out, operand.reg);
	else if (operand.kind == SDT_CONSTANT)
		buffer_add_signed(out, operand.number);
	else if (operand.kind == SDT_MEMORY)
		buffer_printf(out, "[%s%+" PRId64 "]", operand.reg, operand.number);
	else
		buffer_printf(out, "[%.*s%+" PRId64 "]", (int)operand.symbol.size,
			      (const char *)operand.symbol.data, operand.number);
}

static const struct {
	unsigned machine;
	const char *text, *expected;
} cases[] = {
	{ EM_X86_64, "-4@%edi", "s4 di" },
	{ EM_X86_64, "1@%dil", "u1 di" },
	{ EM_X86_64, "1@%bl", "u1 bx" },
	{ EM_X86_64, "-2@%r10w", "s2 r10" },
	{ EM_X86_64, "%rsp", "u8 sp" },
	{ EM_X86_64, "-4@$-5", "s4 -5" },
	{ EM_X86_64, "8@-24(%rbp)", "u8 [bp-24]" },
	{ EM_X86_64, "8f@(%r8)", "f8 [r8+0]" },
	{ EM_X86_64, "4@8+table(%rip)", "u4 [table+8]" },
	{ EM_X86_64, "4@count.0-4(%rip)", "u4 [count.0-4]" },
	{ EM_X86_64, "1@%ah", "none" },
	{ EM_X86_64, "8f@%xmm0", "none" },
	{ EM_X86_64, "4@(%rax,%rbx,4)", "none" },
	{ EM_X86_64, "4@table(%rax)", "none" },
	{ EM_X86_64, "8@%fs:16", "none" },
	{ EM_X86_64, "8@$table", "none" },
	{ EM_X86_64, "16@%rax", "none" },
	{ EM_386, "8(%esp)", "u4 [sp+8]" },
	{ EM_AARCH64, "-4@w19", "s4 x19" },
	{ EM_AARCH64, "8@[sp, 16]", "u8 [sp+16]" },
	{ EM_AARCH64, "8@[x29, #-8]", "u8 [x29-8]" },
	{ EM_AARCH64, "-4@7", "s4 7" },
	{ EM_AARCH64, "8@xzr", "u8 0" },
	{ EM_AARCH64, "8@[x0, x1]", "none" },
	{ EM_AARCH64, "8@x31", "none" },
};

Test(sdt_operand, is_read_as_the_assembler_would)
{
	AUTO(buffer) struct buffer out = { 0 };

	EACH(row, cases) {
		AUTO_FREE char *list = string_format("%s 8@next", row->text);

		cr_assert_eq(sdt_operand_length(list), strlen(row->text), "%s", row->text);
		operand_describe(&out, row->text, row->machine);
		ASSERT_TEXT(&out, row->expected, "%s", row->text);
	}
}

/* What is accepted goes into a line for the kernel, so it must be plain. */
Test(sdt_operand, damage_is_refused_or_harmless)
{
	AUTO(buffer) struct buffer out = { 0 };
	struct random random = { 0 };

	for (int round = 0; round < 20000; round++) {
		size_t row = random_below(&random, COUNT_OF(cases));
		AUTO_FREE char *text = string_format("%s", cases[row].text);
		const char *donor = RANDOM_PICK(&random, cases).text;
		char *victim = text + random_below(&random, strlen(text));

		if (random_one_in(&random, 2))
			random_text(&random, victim, 1);
		else
			*victim = donor[random_below(&random, strlen(donor) + 1)];
		operand_describe(&out, text, cases[row].machine);
		cr_assert(text_is_printable(out.data, out.size), "%s", text);
		out.size = 0;
	}
}
