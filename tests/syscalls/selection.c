#include "syscalls/selection.h"

#include "support/calls.h"

Test(selection, lists)
{
	static const char *const watched[] = { "read",	 "readv", "write", "openat",
					       "socket", "mmap",  "kill",  "execve" };
	/* An error, or the watched calls that are selected; "?" is an unknown call. */
	static const struct {
		const char *lists[2], *outcome;
	} cases[] = {
		{ { NULL }, "read readv write openat socket mmap kill execve ?" },
		{ { "read" }, "read " },
		{ { " write, read\tkill,\r\n" }, "read write kill " },
		{ { "trace=read,write" }, "read write " },
		{ { "read", "write" }, "read write " },
		{ { "read*,?ill,[mn]map" }, "read readv mmap kill " },
		{ { "%file" }, "openat execve " },
		{ { "%net,%memory" }, "socket mmap " },
		{ { "%network,%signal" }, "socket kill " },
		{ { "%process,!kill" }, "execve " },
		{ { "!read,write" }, "readv openat socket mmap kill execve ?" },
		{ { "! read*" }, "write openat socket mmap kill execve ?" },
		{ { "\\!%file" }, "read readv write socket mmap kill ?" },
		{ { "read*", "!readv" }, "read " },
		{ { "!read*", "readv" }, "readv write openat socket mmap kill execve ?" },
		{ { "" }, "the list names no syscall" },
		{ { "trace=!," }, "the list names no syscall" },
		{ { "read,opnat" }, "there is no syscall 'opnat' [did you mean 'openat'?]" },
		{ { "!WRITE" }, "there is no syscall 'WRITE' [did you mean 'write'?]" },
		{ { "%files" }, "there is no class '%files' [did you mean '%file'?]" },
		{ { "network" }, "there is no syscall 'network' [did you mean '%network'?]" },
		{ { "zz*" }, "no syscall matches 'zz*'" },
		{ { "%" },
		  "there is no class '%' [give names, globs such as 'open*', or the classes %file, "
		  "%desc, %net, %process, %memory and %signal]" },
	};
	AUTO(buffer) struct buffer out = { 0 };

	EACH(row, cases) {
		struct selection selection = { 0 };
		struct error *error = NULL;

		EACH(list, row->lists)
			if (*list && !error)
				error = selection_parse(&selection, *list);
		if (!error_describe(&out, error)) {
			EACH(name, watched)
				if (selection_has(&selection, ABI_ARM64,
						  call_number(ABI_ARM64, *name)))
					buffer_printf(&out, "%s ", *name);
			if (selection_has(&selection, ABI_ARM64, UINT32_MAX))
				buffer_add_char(&out, '?');
		}
		ASSERT_TEXT(&out, row->outcome, "row %td", row - cases);
	}
}

Test(selection, each_abi_has_its_own_numbers)
{
	static const int openat[ABI_COUNT] = { [ABI_X86_64] = 257,
					       [ABI_I386] = 295,
					       [ABI_ARM64] = 56,
					       [ABI_ARM] = -1,
					       [ABI_UNKNOWN] = -1 };
	struct selection common = { 0 }, old = { 0 };

	ASSERT_SUCCESS(selection_parse(&common, "openat"));
	ASSERT_SUCCESS(selection_parse(&old, "stat64"));
	for (int abi = 0; abi < ABI_COUNT; abi++) {
		for (int number = 0; number < 1000; number++)
			cr_assert_eq(selection_has(&common, abi, number), number == openat[abi],
				     "call %d of ABI %d", number, abi);
		cr_assert_eq(selection_is_empty(&old, abi), abi != ABI_I386, "ABI %d", abi);
	}
}
