#include <linux/magic.h>

#include "base/escape.h"
#include "support/check.h"
#include "support/script.h"

#define FD 3

static void piece_add(struct script *script, struct piece piece, struct bytes bytes)
{
	piece.size = bytes.size;
	script_add_piece(script, piece, bytes.data);
}

static void name_check(enum piece_kind kind, struct bytes bytes, const char *expected)
{
	AUTO(script) struct script script = { 0 };
	AUTO(buffer) struct buffer out = { 0 };
	char name[FILE_NAME_MAX];

	SCRIPT_ADD(&script, call_record, .head.kind = RECORD_CALL);
	piece_add(&script, (struct piece){ FD, .kind = PIECE_MEMORY }, bytes_of("not a name/"));
	piece_add(&script, (struct piece){ FD, .kind = kind }, bytes);

	const struct snapshot *snapshot = &script_next(&script)->snapshot;
	buffer_add(&out, name, snapshot_file_name(snapshot, FD, false, name));
	ASSERT_TEXT(&out, expected, "a piece of kind %d and %zu bytes", kind, bytes.size);
	cr_assert_eq(snapshot_file_name(snapshot, FD, true, name), 0);
	cr_assert_eq(snapshot_file_name(snapshot, FD + 1, false, name), 0);
}

Test(snapshot, assembles_paths)
{
	AUTO_FREE char *longest = string_format("%*s/", PATH_BYTES - 1, "x");
	AUTO_FREE char *longest_path = string_format("/%*s (deleted)", PATH_BYTES - 1, "x");
	AUTO_FREE char *too_long = string_format("x%s", longest);

	name_check(PIECE_PATH, bytes_of(""), "/");
	name_check(PIECE_PATH, bytes_of("etc/"), "/etc");
	name_check(PIECE_PATH, bytes_of("libc.so.6/lib/usr/"), "/usr/lib/libc.so.6");
	name_check(PIECE_PATH, bytes_of("leaf/unended"), "");
	name_check(PIECE_PATH, bytes_of(too_long), "");
	name_check(PIECE_DELETED_PATH, bytes_of(""), "/ (deleted)");
	name_check(PIECE_DELETED_PATH, bytes_of("a b/tmp/"), "/tmp/a b (deleted)");
	name_check(PIECE_DELETED_PATH, bytes_of(longest), longest_path);
}

Test(snapshot, names_pseudo_files_as_proc_does)
{
	static const struct {
		uint64_t magic;
		const char *name, *expected;
	} cases[] = {
		{ PIPEFS_MAGIC, "", "pipe:[4026531840]" },
		{ SOCKFS_MAGIC, "TCP", "socket:[4026531840]" },
		{ NSFS_MAGIC, "net", "net:[4026531840]" },
		{ ANON_INODE_FS_MAGIC, "[eventfd]", "anon_inode:[eventfd]" },
		{ 0x50494446, "", "anon_inode:[pidfd]" },
		{ TMPFS_MAGIC, "memfd:jit", "/memfd:jit (deleted)" },
		{ EXT4_SUPER_MAGIC, "unknown", "" },
	};

	EACH(row, cases) {
		AUTO(buffer) struct buffer file = { 0 };
		buffer_add(&file, &(struct pseudo_file){ 4026531840, row->magic },
			   sizeof(struct pseudo_file));
		buffer_add_string(&file, row->name);
		name_check(PIECE_PSEUDO_FILE, (struct bytes){ (uint8_t *)file.data, file.size },
			   row->expected);
	}
	name_check(PIECE_PSEUDO_FILE, bytes_of("too short"), "");
}

Test(snapshot, finds_the_longest_copy_of_its_moment)
{
	static const struct {
		struct piece piece;
		const char *text;
	} pieces[] = {
		{ { 0x10 }, "ab" },
		{ { 0x10, .moment = MOMENT_RETRY }, "abcd" },
		{ { 0x10, .moment = MOMENT_RETURN }, "x" },
		{ { 0x20 }, "first" },
		{ { 0x20, .moment = MOMENT_RETRY }, "again" },
		{ { 0x30, .kind = PIECE_PATH }, "file/" },
	};
	static const struct {
		uint64_t address;
		bool returned;
		const char *expected;
	} cases[] = {
		{ 0x10, false, "abcd, late" }, { 0x10, true, "x, late" }, { 0x11, false, "" },
		{ 0x20, false, "first" },      { 0x20, true, "" },	  { 0x30, false, "" },
		{ 0x40, false, "" },
	};
	AUTO(script) struct script script = { 0 };
	AUTO(buffer) struct buffer out = { 0 };

	SCRIPT_ADD(&script, call_record, .head.kind = RECORD_CALL);
	EACH(row, pieces)
		piece_add(&script, row->piece, bytes_of(row->text));
	script_append(&script, &(struct piece){ 0x40, .size = UINT32_MAX }, sizeof(struct piece));

	const struct snapshot *snapshot = &script_next(&script)->snapshot;
	EACH(row, cases) {
		struct memory memory = snapshot_memory(snapshot, row->address, row->returned);
		escape_c(&out, memory.bytes, 0);
		buffer_add_string(&out, memory.late ? ", late" : "");
		ASSERT_TEXT(&out, row->expected, "row %td", row - cases);
	}
}

Test(snapshot, recovers_execve_from_the_new_stack)
{
	/* The path and three arguments. An interpreter does not keep the first. */
	static const struct {
		uint16_t flags;
		struct bytes name, argv;
		const char *expected;
	} cases[] = {
		{ 0, LITERAL("/bin/ls\0"), LITERAL("ls\0\0cut"), "/bin/ls\\0 ls\\0 \\0 cut" },
		{ CALL_EXEC_BY_FD, LITERAL("/dev/fd/5/a/b\0"), LITERAL("b\0"), "a/b\\0 b\\0  " },
		{ CALL_EXEC_BY_FD, LITERAL("/dev/fd/5\0"), LITERAL("b\0"), "\\0 b\\0  " },
		{ CALL_EXEC_SCRIPT, LITERAL("./run\0"), LITERAL("/bin/sh\0-e\0./run\0a\0b\0"),
		  "./run\\0  a\\0 b\\0" },
	};
	AUTO(script) struct script script = { 0 };
	AUTO(buffer) struct buffer out = { 0 };

	EACH(row, cases) {
		SCRIPT_ADD(&script, call_record, .head.flags = CALL_EXECED | row->flags);
		piece_add(&script, (struct piece){ .kind = PIECE_EXEC_NAME }, row->name);
		piece_add(&script, (struct piece){ .kind = PIECE_EXEC_ARGV }, row->argv);

		const struct snapshot *snapshot = &script_next(&script)->snapshot;
		escape_c(&out, snapshot_exec_path(snapshot), 0);
		for (size_t i = 0; i < 3; i++) {
			buffer_add_char(&out, ' ');
			escape_c(&out, snapshot_exec_argument(snapshot, i), 0);
		}
		ASSERT_TEXT(&out, row->expected, "row %td", row - cases);
	}
}
