/* A sample's branch records. AutoFDO and BOLT parse the text. */
#include "view/json.h"
#include "view/script_parts.h"
#include "view/text.h"

#define TYPE_EXTENDED 15

/* NULL if the recording does not say. */
static const char *branch_type(const struct perf_branch_entry *branch, const char *arch)
{
	/* clang-format off */
	static const char *const types[16] = {
		[1] = "COND", "UNCOND", "IND", "CALL", "IND_CALL", "RET", "SYSCALL", "SYSRET",
		"COND_CALL", "COND_RET", "ERET", "IRQ", "SERROR", "NO_TX",
	};
	static const char *const extended[16] = {
		"FAULT_ALGN", "FAULT_DATA", "FAULT_INST", "ARCH_1", "ARCH_2", "ARCH_3", "ARCH_4",
		"ARCH_5",
	};
	static const char *const of_arm64[16] = {
		[3] = "ARM64_FIQ", "ARM64_DEBUG_HALT", "ARM64_DEBUG_EXIT", "ARM64_DEBUG_INST",
		"ARM64_DEBUG_DATA",
	};
	/* clang-format on */

	if (branch->type != TYPE_EXTENDED)
		return types[branch->type];
	if (of_arm64[branch->new_type] && arch && !strcmp(arch, "aarch64"))
		return of_arm64[branch->new_type];
	return extended[branch->new_type];
}

/* The kernel's places keep their addresses, which change at each boot. */
static uint64_t end_offset(const struct script_view *view, const struct perf_record *record,
			   struct frame end)
{
	const struct mapping *kernel =
		end.place->in_kernel && end.place->offset == end.address
			? machine_mapping(view->machine, record->pid, true, end.address)
			: NULL;

	return kernel ? end.address - kernel->start : end.place->offset;
}

static void end_add(struct script_view *view, field_set fields, const struct perf_record *record,
		    uint64_t address)
{
	bool is_named = !(fields & FIELD(BRSTACK)) || fields & FIELD(DSO);
	struct frame end = is_named ? script_frame(view, record, address) : (struct frame){ 0 };

	if (fields & FIELD(BRSTACK))
		text_add_hex(view->out, address);
	else if (fields & FIELD(BRSTACKSYM))
		script_symbol_add(view, (struct level){ end }, true);
	else
		text_add_hex(view->out, end_offset(view, record, end));
	if (fields & FIELD(DSO))
		script_module_add(view->out, end.place);
}

static void outcome_add(struct buffer *out, const struct perf_branch_entry *branch,
			const char *arch)
{
	char marks[] = "/-/-/-/";

	if (branch->predicted || branch->mispred)
		marks[1] = branch->predicted ? 'P' : 'M';
	if (branch->in_tx)
		marks[3] = 'X';
	if (branch->abort)
		marks[5] = 'A';
	buffer_add(out, marks, sizeof marks - 1);
	buffer_add_unsigned(out, branch->cycles);
	buffer_add_char(out, '/');
	if (branch->type)
		buffer_add_string(out, branch_type(branch, arch) ?: "");
	buffer_add_char(out, ' ');
}

void script_branches_text(struct script_view *view, field_set fields,
			  const struct perf_record *record)
{
	struct branches branches = sample_branches(&record->sample);
	bool as_names = (fields & (FIELD(BRSTACK) | FIELD(BRSTACKSYM))) == FIELD(BRSTACKSYM);
	struct buffer *out = view->out;

	/* perf runs the first name into whatever came before it. */
	if (as_names && branches.count && out->size && !strchr(" \n", out->data[out->size - 1]))
		buffer_add_char(out, ' ');
	for (size_t i = 0; i < branches.count; i++) {
		if (!as_names)
			buffer_add_char(out, ' ');
		end_add(view, fields, record, branches.items[i].from);
		buffer_add_char(out, '/');
		end_add(view, fields, record, branches.items[i].to);
		outcome_add(out, &branches.items[i], view->arch);
	}
}

static void branch_json(struct script_view *view, field_set fields,
			const struct perf_record *record, const struct perf_branch_entry *branch)
{
	static const char *const speculations[] = { NULL, "wrong_path", "not_speculated",
						    "correct_path" };
	struct buffer *out = view->out;
	size_t start = out->size;

	script_frame_json(view, fields, "from", script_frame(view, record, branch->from));
	script_frame_json(view, fields, "to", script_frame(view, record, branch->to));
	json_literal(out, "predicted",
		     branch->predicted ? "true"
		     : branch->mispred ? "false"
				       : "null");
	json_flag(out, "in_transaction", branch->in_tx);
	json_flag(out, "abort", branch->abort);
	json_number(out, "cycles", branch->cycles);
	json_text(out, "kind", branch_type(branch, view->arch));
	json_text(out, "speculation", speculations[branch->spec]);
	json_enclose(out, start);
}

void script_branches_json(struct script_view *view, field_set fields,
			  const struct perf_record *record)
{
	struct branches branches = sample_branches(&record->sample);

	fields |= fields & FIELD(BRSTACKSYM) ? FIELD(SYM) | FIELD(SYMOFF) : 0;
	fields |= fields & FIELD(BRSTACKOFF) ? FIELD(DSO) : 0;
	json_literal(view->out, "branches", "[");
	for (size_t i = 0; i < branches.count; i++) {
		if (i)
			buffer_add_char(view->out, ',');
		branch_json(view, fields, record, &branches.items[i]);
	}
	buffer_add_char(view->out, ']');
}
