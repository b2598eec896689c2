/* Numbers and layouts are written out, because the host's headers describe only one ABI. */
#include "syscalls/decode.h"

#include <errno.h>

#include "support/check.h"
#include "support/script.h"
#include "syscalls/names.h"
#include "view/value_text.h"

#define CWD ((uint64_t)-100)
#define BUFFER 0x1000

/* What lies at BUFFER. */
#define GIVEN(text) .memory = LITERAL(text)
#define RETURNED(...)                                                   \
	.memory = { (const uint8_t *)(const uint32_t[]){ __VA_ARGS__ }, \
		    sizeof((const uint32_t[]){ __VA_ARGS__ }) },        \
	.moment = MOMENT_RETURN

struct example {
	const char *expected;
	int32_t number;
	uint64_t arguments[6];
	int64_t result;
	struct bytes memory;
	enum piece_moment moment;
};

static void example_check(enum syscall_abi abi, const struct example *example)
{
	struct call_record call = { .head.abi = abi,
				    .number = example->number,
				    .result = example->result };
	AUTO(script) struct script script = { 0 };
	AUTO(buffer) struct buffer out = { 0 };
	struct value_text text;
	struct decoder decoder = { .sink = &text.sink, .string_limit = 8 };
	struct name_space space;

	for (size_t i = 0; i < 6; i++) {
		if (abi == ABI_I386 || abi == ABI_ARM)
			call.arguments.narrow[i] = example->arguments[i];
		else
			call.arguments.wide[i] = example->arguments[i];
	}
	script_add(&script, &call, sizeof call);
	if (example->memory.size)
		script_add_piece(
			&script,
			(struct piece){ BUFFER, example->memory.size, .moment = example->moment },
			example->memory.data);

	value_text_init(&text, &out, false);
	text.first = true;
	decoder_start(&decoder, &script_next(&script)->snapshot);
	buffer_printf(&out, "%s(", syscall_name(abi, call.number, &space).text);
	for (size_t i = 0; i < decoder.argument_count; i++)
		decode_argument(&decoder, i);
	buffer_add_char(&out, ')');
	ASSERT_TEXT(&out, example->expected, "call %d of %s", call.number, decoder.table->abi);
}

Test(decode, arm64)
{
	const struct example examples[] = {
		{ "openat(dfd: CWD, filename: \"/\", flags: RDONLY|DIRECTORY)",
		  56,
		  { CWD, BUFFER, 040000, 0777 },
		  GIVEN("/\0") },
		{ "openat(dfd: 3, filename: 0x1000, flags: RDWR|CREAT|DIRECT, mode: 0644)",
		  56,
		  { 3, BUFFER, 0200102, 0644 } },
		{ "openat(dfd: 3, filename: NULL, flags: WRONLY|LARGEFILE|NOFOLLOW)",
		  56,
		  { 3, 0, 0500001 } },
		{ "openat(dfd: 3, filename: NULL, flags: RDWR|TMPFILE, mode: 0600)",
		  56,
		  { 3, 0, 020040002, 0600 } },
		{ "fstat(fd: 3, statbuf: {st_mode: IFREG|0644, st_size: 4294967301, st_ino: 77, "
		  "st_nlink: 2, st_uid: 1000, st_gid: 100, st_mtime: 1700000000})",
		  80,
		  { 3, BUFFER },
		  RETURNED([2] = 77, [4] = 0100644, 2, 1000, 100, [12] = 5,
			   1, [22] = 1700000000, [31] = 0) },
		{ "epoll_pwait(epfd: 4, events: [{events: IN, data: 0x700000005}, "
		  "{events: OUT|HUP, data: 0x6}], maxevents: 8, timeout: -1, "
		  "sigmask: NULL, sigsetsize: 8)",
		  22,
		  { 4, BUFFER, 8, -1, 0, 8 },
		  2,
		  RETURNED(0x1, 0xdead, 5, 7, 0x14, 0xdead, 6, 0) },
		{ "clone(clone_flags: VM|SETTLS|CHLD, newsp: 0xa, parent_tidptr: 0xb, tls: 0xc, "
		  "child_tidptr: 0xd)",
		  220,
		  { 0x80111, 0xa, 0xb, 0xc, 0xd } },
	};

	EACH(example, examples)
		example_check(ABI_ARM64, example);
}

/* The same numbers as for arm64, with other meanings. */
Test(decode, x86_64)
{
	const struct example examples[] = {
		{ "openat(dfd: CWD, filename: NULL, flags: RDONLY|DIRECT)",
		  257,
		  { CWD, 0, 040000 } },
		{ "openat(dfd: CWD, filename: NULL, flags: RDONLY|DIRECTORY)",
		  257,
		  { CWD, 0, 0200000 } },
		{ "epoll_wait(epfd: 4, events: [{events: IN, data: 0x700000005}, "
		  "{events: OUT|HUP, data: 0x6}], maxevents: 8, timeout: -1)",
		  232,
		  { 4, BUFFER, 8, -1 },
		  2,
		  RETURNED(0x1, 5, 7, 0x14, 6, 0) },
		{ "clone(clone_flags: VM|SETTLS|CHLD, newsp: 0xa, parent_tidptr: 0xb, "
		  "child_tidptr: 0xc, tls: 0xd)",
		  56,
		  { 0x80111, 0xa, 0xb, 0xc, 0xd } },
	};

	EACH(example, examples)
		example_check(ABI_X86_64, example);
}

Test(decode, shows_only_what_is_known)
{
	const struct example examples[] = {
		{ "write(fd: 1, buf: \"12345678\"..., count: 9)",
		  64,
		  { 1, BUFFER, 9 },
		  GIVEN("123456789") },
		{ "write(fd: 1, buf: \"12\"..., count: 3)", 64, { 1, BUFFER, 3 }, GIVEN("12") },
		{ "write(fd: 1, buf: \"\", count: 0)", 64, { 1, BUFFER, 0 } },
		{ "read(fd: 0, buf: \"aa\", count: 9)",
		  63,
		  { 0, BUFFER, 9 },
		  2,
		  RETURNED(0x61616161) },
		{ "read(fd: 0, buf: 0x1000, count: 9)",
		  63,
		  { 0, BUFFER, 9 },
		  -EAGAIN,
		  RETURNED(0x61616161) },
		{ "read(fd: 0, buf: 0x1000, count: 9)", 63, { 0, BUFFER, 9 }, 2, GIVEN("stale") },
		{ "chdir(filename: \"unended\"...)", 49, { BUFFER }, GIVEN("unended") },
		{ "close(fd: -1)", 57, { 0x12345678ffffffff } },
	};

	EACH(example, examples)
		example_check(ABI_ARM64, example);
}

#define WAIT4(status, meaning)                                                          \
	{                                                                               \
		"wait4(upid: -1, stat_addr: {" meaning "}, options: 0, ru: NULL)", 260, \
			{ -1, BUFFER }, 9, RETURNED(status)                             \
	}

Test(decode, wait_statuses)
{
	const struct example examples[] = {
		WAIT4(0x0300, "exited: 3"),
		WAIT4(0x0009, "killed: KILL"),
		WAIT4(0x008b, "killed: SEGV, core: 1"),
		WAIT4(0x137f, "stopped: STOP"),
		WAIT4(0x4057f, "stopped: TRAP, event: 4"),
		WAIT4(0xffff, "continued: 1"),
	};

	EACH(example, examples)
		example_check(ABI_ARM64, example);
}

Test(decode, unknown_calls_have_six_raw_arguments)
{
	static const struct example wide = { "syscall_999(arg0: 0, arg1: 0x1000, arg2: "
					     "0xffffffffffffffff, arg3: 0x3, arg4: 0x4, arg5: 0x5)",
					     999,
					     { 0, BUFFER, -1, 3, 4, 5 },
					     GIVEN("unused") };
	static const struct example narrow = { "syscall_4(arg0: 0, arg1: 0x1000, arg2: 0xffffffff, "
					       "arg3: 0x3, arg4: 0x4, arg5: 0x5)",
					       4,
					       { 0, BUFFER, -1, 3, 4, 5 } };

	example_check(ABI_ARM64, &wide);
	example_check(ABI_X86_64, &wide);
	example_check(ABI_ARM, &narrow);
}
