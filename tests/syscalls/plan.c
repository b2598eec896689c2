#include "syscalls/plan.h"

#include "support/calls.h"

static const enum syscall_abi abi_pairs[][2] = { { ABI_X86_64, ABI_I386 }, { ABI_ARM64, ABI_ARM } };

/* What the BPF interpreter relies on: chains end, and no step reads or writes out of bounds. */
static void chain_check(const struct copy_plan *plan, unsigned first, size_t parent_size)
{
	cr_assert_lt(first, PLAN_STEPS);
	for (unsigned at = first; at; at = plan->steps[at].next) {
		const struct copy_step *step = &plan->steps[at];
		const struct copy_field fields[] = { step->value, step->count, step->guard };

		cr_assert(step->next < at && step->children < at, "step %u", at);
		cr_assert(step->value.width == 4 || step->value.width == 8, "step %u", at);
		cr_assert_leq(step->most * step->element_size, plan->longest_piece, "step %u", at);
		EACH(field, fields)
			cr_assert_leq(field->offset + field->width, parent_size, "step %u", at);
		chain_check(plan, step->children, step->element_size);
	}
}

Test(plan, every_plan_fits_and_is_sound)
{
	static const size_t string_limits[] = { 0, 32, 65536 };

	EACH(abis, abi_pairs) {
		EACH(limit, string_limits) {
			AUTO_FREE struct copy_plan *plan = NEW(struct copy_plan);
			ASSERT_SUCCESS(plan_build(&(struct selection){ 0 }, *abis, *limit, plan));
			for (int row = 0; row < 2; row++) {
				EACH(call, plan->calls[row]) {
					cr_assert(call->selected);
					chain_check(plan, call->on_entry, 6 * sizeof(uint64_t));
					chain_check(plan, call->on_return, 6 * sizeof(uint64_t));
				}
			}
		}
	}
}

/* "array@8 of 16x32 by 16" copies up to 32 elements of 16 bytes, counted at offset 16. */
static void chain_describe(struct buffer *out, const struct copy_plan *plan, unsigned at)
{
	static const char *const actions[] = { "file", "string", "array", "vector" };

	for (; at; at = plan->steps[at].next) {
		const struct copy_step *step = &plan->steps[at];
		buffer_printf(out, "%s@%u", actions[step->action], step->value.offset);
		if (step->action == COPY_ARRAY)
			buffer_printf(out, " of %ux%u", step->element_size, step->most);
		if (step->count.width)
			buffer_printf(out, " by %u", step->count.offset);
		if (step->flags & COPY_UP_TO_RESULT)
			buffer_add_string(out, " to result");
		if (step->children) {
			buffer_add_string(out, " (");
			chain_describe(out, plan, step->children);
			buffer_add_char(out, ')');
		}
		buffer_add_string(out, step->next ? ", " : "");
	}
}

Test(plan, copies_what_the_kernel_reads_and_writes)
{
	static const struct {
		enum syscall_abi abi;
		const char *name, *entry, *exit;
	} cases[] = {
		{ ABI_X86_64, "getpid", "", "" },
		{ ABI_X86_64, "openat", "file@0, string@8", "" },
		{ ABI_X86_64, "write", "file@0, array@8 of 1x20 by 16", "" },
		{ ABI_X86_64, "read", "file@0", "array@8 of 1x20 by 16 to result" },
		{ ABI_X86_64, "pipe2", "", "array@0 of 4x2 (file@0)" },
		{ ABI_X86_64, "execve", "string@0, vector@8 (string@0)", "" },
		{ ABI_X86_64, "writev", "file@0, array@8 of 16x32 by 16 (array@0 of 1x20 by 8)",
		  "" },
		{ ABI_I386, "writev", "file@0, array@4 of 8x32 by 8 (array@0 of 1x20 by 4)", "" },
		{ ABI_X86_64, "prctl", "string@8, string@32",
		  "array@8 of 4x1, array@8 of 4x1, array@8 of 1x16" },
		{ ABI_X86_64, "fstat", "file@0", "array@8 of 144x1" },
	};
	AUTO_FREE struct copy_plan *plan = NEW(struct copy_plan);
	AUTO(buffer) struct buffer out = { 0 };
	struct selection selection = { 0 };

	ASSERT_SUCCESS(selection_parse(&selection, "!read"));
	ASSERT_SUCCESS(plan_build(&selection, abi_pairs[0], 20, plan));
	EACH(row, cases) {
		const struct call_plan *call =
			&plan->calls[row->abi == ABI_I386][call_number(row->abi, row->name)];
		chain_describe(&out, plan, call->on_entry);
		ASSERT_TEXT(&out, row->entry, "the entry of %s", row->name);
		chain_describe(&out, plan, call->on_return);
		ASSERT_TEXT(&out, row->exit, "the return of %s", row->name);
		cr_assert_eq(call->selected, strcmp(row->name, "read") != 0, "%s", row->name);
		cr_assert_eq(call->executes, !strcmp(row->name, "execve"), "%s", row->name);
	}
}

Test(plan, takes_shortcuts_only_where_they_copy_the_same)
{
	static const struct {
		enum syscall_abi abi;
		const char *name;
		size_t string_limit;
		enum copy_shortcut shortcut;
	} cases[] = {
		{ ABI_X86_64, "read", 32, SHORTCUT_READS },
		{ ABI_X86_64, "pwrite64", 5, SHORTCUT_WRITES },
		{ ABI_X86_64, "fstat", 32, SHORTCUT_FILE },
		{ ABI_X86_64, "read", 33, SHORTCUT_FILE },
		{ ABI_X86_64, "write", 33, SHORTCUT_NONE },
		{ ABI_X86_64, "dup2", 32, SHORTCUT_NONE },
		{ ABI_X86_64, "mmap", 32, SHORTCUT_NONE },
		{ ABI_X86_64, "sendto", 32, SHORTCUT_NONE },
		{ ABI_I386, "read", 32, SHORTCUT_FILE },
		{ ABI_I386, "write", 32, SHORTCUT_NONE },
	};

	EACH(row, cases) {
		AUTO_FREE struct copy_plan *plan = NEW(struct copy_plan);
		ASSERT_SUCCESS(plan_build(&(struct selection){ 0 }, abi_pairs[0], row->string_limit,
					  plan));
		cr_assert_eq(plan->calls[row->abi == ABI_I386][call_number(row->abi, row->name)]
				     .shortcut,
			     row->shortcut, "row %td", row - cases);
	}
}
