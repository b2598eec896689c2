/* From Intel's names for instructions to those of the GNU tools. */
#include "binary/instructions_x86.h"

static const struct {
	ZydisInstructionAttributes attribute;
	const char *text;
} prefixes[] = {
	{ ZYDIS_ATTRIB_HAS_XACQUIRE, "xacquire " }, { ZYDIS_ATTRIB_HAS_XRELEASE, "xrelease " },
	{ ZYDIS_ATTRIB_HAS_LOCK, "lock " },	    { ZYDIS_ATTRIB_HAS_REP, "rep " },
	{ ZYDIS_ATTRIB_HAS_REPE, "repz " },	    { ZYDIS_ATTRIB_HAS_REPNE, "repnz " },
	{ ZYDIS_ATTRIB_HAS_NOTRACK, "notrack " },   { ZYDIS_ATTRIB_HAS_BND, "bnd " },
};

struct renaming {
	const char *from, *to;
};

static const struct renaming conditions[] = {
	{ "z", "e" },	{ "nz", "ne" }, { "nb", "ae" }, { "nbe", "a" },
	{ "nl", "ge" }, { "nle", "g" }, { 0 },
};

static const struct renaming att_names[] = {
	{ "cbw", "cbtw" },
	{ "cwde", "cwtl" },
	{ "cdqe", "cltq" },
	{ "cwd", "cwtd" },
	{ "cdq", "cltd" },
	{ "cqo", "cqto" },
	{ "pushfq", "pushf" },
	{ "popfq", "popf" },
	{ "pushfd", "pushf" },
	{ "popfd", "popf" },
	{ 0 },
};

/* An ancient assembler had these backwards where st(i) gets the result, and AT&T's still do. */
static const struct renaming att_x87_names[] = {
	{ "fsub", "fsubr" },   { "fsubr", "fsub" },   { "fsubp", "fsubrp" },
	{ "fsubrp", "fsubp" }, { "fdiv", "fdivr" },   { "fdivr", "fdiv" },
	{ "fdivp", "fdivrp" }, { "fdivrp", "fdivp" }, { 0 },
};

static const char *const float_predicates[] = {
	"eq",	 "lt",	   "le",     "unord",	 "neq",	   "nlt",    "nle",    "ord",
	"eq_uq", "nge",	   "ngt",    "false",	 "neq_oq", "ge",     "gt",     "true",
	"eq_os", "lt_oq",  "le_oq",  "unord_s",	 "neq_us", "nlt_uq", "nle_uq", "ord_s",
	"eq_us", "nge_uq", "ngt_uq", "false_os", "neq_os", "ge_oq",  "gt_oq",  "true_us",
};

static const char *renamed(const struct renaming *renaming, const char *name)
{
	while (renaming->from && strcmp(renaming->from, name) != 0)
		renaming++;
	return renaming->to ?: name;
}

/* Each word of the list has a space on both sides. */
static bool list_has(const char *list, const char *word)
{
	for (const char *at = list; (at = strstr(at, word)); at++)
		if (at[-1] == ' ' && at[strlen(word)] == ' ')
			return true;
	return false;
}

static const char *integer_suffix(unsigned bits)
{
	return bits == 8 ? "b" : bits == 16 ? "w" : bits == 32 ? "l" : "q";
}

static const char *x87_suffix(const ZydisDecodedOperand *memory, const char *name)
{
	if (name[1] == 'i')
		return memory->size == 16 ? "s" : memory->size == 32 ? "l" : "ll";
	switch (memory->element_type) {
	case ZYDIS_ELEMENT_TYPE_FLOAT32:
		return "s";
	case ZYDIS_ELEMENT_TYPE_FLOAT64:
		return "l";
	case ZYDIS_ELEMENT_TYPE_FLOAT80:
		return "t";
	default:
		return "";
	}
}

/* The size of the memory, where no register tells it. */
static const char *att_suffix(const struct x86_instruction *x86)
{
	const ZydisDecodedOperand *memory = NULL;
	bool has_register = false;

	for (size_t i = 0; i < x86->count; i++) {
		has_register |= x86->shown[i]->type == ZYDIS_OPERAND_TYPE_REGISTER;
		if (x86->shown[i]->type == ZYDIS_OPERAND_TYPE_MEMORY)
			memory = x86->shown[i];
	}
	if (!memory)
		return "";
	if (x86->decoded.meta.category == ZYDIS_CATEGORY_X87_ALU || !strcmp(x86->name, "fisttp"))
		return x87_suffix(memory, x86->name);
	if (list_has(" shl shr sar rol ror rcl rcr crc32 cvtsi2ss cvtsi2sd vcvtsi2ss vcvtsi2sd "
		     "vcvtusi2ss vcvtusi2sd ",
		     x86->name) ||
	    (!has_register &&
	     list_has(" mov add adc sub sbb and or xor cmp test inc dec neg not mul "
		      "imul div idiv bt bts btr btc nop ",
		      x86->name)))
		return integer_suffix(memory->size);
	if (list_has(" vcvtpd2ps vcvtpd2dq vcvttpd2dq ", x86->name) && x86->shown[0]->size == 128)
		return memory->size == 128 ? "x" : memory->size == 256 ? "y" : "";
	return "";
}

static bool condition_add(struct buffer *text, const char *name)
{
	static const char *const stems[] = { "j", "set", "cmov" };

	for (size_t i = 0; i < COUNT_OF(stems); i++) {
		size_t length = strlen(stems[i]);
		if (strncmp(name, stems[i], length) != 0)
			continue;
		buffer_add(text, name, length);
		buffer_add_string(text, renamed(conditions, name + length));
		return true;
	}
	return false;
}

/* As vcmpltps, for vcmpps with a last operand of 1. */
static bool predicate_add(struct buffer *text, struct x86_instruction *x86)
{
	const ZydisDecodedOperand *last = x86->count ? x86->shown[x86->count - 1] : NULL;
	const char *name = x86->name;

	if (!last || last->type != ZYDIS_OPERAND_TYPE_IMMEDIATE)
		return false;

	uint64_t number = last->imm.value.u;
	bool has_predicate =
		list_has(" cmpps cmppd cmpss cmpsd ", name + (*name == 'v'))
			? number < (*name == 'v' ? COUNT_OF(float_predicates) : 8)
			: list_has(" vpcmpb vpcmpw vpcmpd vpcmpq vpcmpub vpcmpuw vpcmpud vpcmpuq ",
				   name) &&
				  number < 8 && number % 4 != 3;
	if (!has_predicate)
		return false;

	const char *type = strstr(name, "cmp") + strlen("cmp");
	buffer_printf(text, "%.*s%s%s", (int)(type - name), name, float_predicates[number], type);
	x86->count--;
	return true;
}

static void att_name_add(struct buffer *text, const struct x86_instruction *x86)
{
	const ZydisDecodedInstruction *decoded = &x86->decoded;
	const char *name = x86->name;

	if (list_has(" movzx movsx movsxd ", name)) {
		buffer_printf(text, "%.4s%s%s", name, integer_suffix(x86->shown[1]->size),
			      integer_suffix(x86->shown[0]->size));
	} else if (decoded->meta.category == ZYDIS_CATEGORY_STRINGOP) {
		buffer_printf(text, "%.4s%s", name, integer_suffix(decoded->operand_width));
	} else if (decoded->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR) {
		buffer_printf(text, "l%s", name);
	} else {
		bool is_backwards = (decoded->opcode == 0xdc || decoded->opcode == 0xde) &&
				    decoded->raw.modrm.mod == 3;
		buffer_add_string(text, renamed(is_backwards ? att_x87_names : att_names, name));
		buffer_add_string(text, att_suffix(x86));
	}
}

void x86_mnemonic_add(struct buffer *text, struct x86_instruction *x86)
{
	const ZydisDecodedInstruction *decoded = &x86->decoded;

	for (size_t i = 0; i < COUNT_OF(prefixes); i++)
		if (decoded->attributes & prefixes[i].attribute)
			buffer_add_string(text, prefixes[i].text);
	if (condition_add(text, x86->name) || predicate_add(text, x86))
		return;
	if (decoded->raw.imm[0].size == 64 || decoded->raw.disp.size == 64)
		buffer_add_string(text, "movabs");
	else if (x86->syntax == SYNTAX_ATT)
		att_name_add(text, x86);
	else
		buffer_add_string(text, x86->name);
}
