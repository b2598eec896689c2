#include "abi/jit_code.h"

#include <ctype.h>
#include <fnmatch.h>

struct stored_code {
	uint64_t start, size;
	struct jit_moment moment;
	uint64_t name_size;
};

void jit_code_add(struct buffer *codes, const struct jit_code *code)
{
	struct stored_code stored = { code->start, code->size, code->moment, code->name.size };

	buffer_add(codes, &stored, sizeof stored);
	buffer_add(codes, code->name.data, code->name.size);
}

bool jit_code_take(struct cursor *codes, struct jit_code *ret)
{
	struct stored_code stored = CURSOR_READ(codes, struct stored_code);

	*ret = (struct jit_code){ stored.start, stored.size, stored.moment,
				  cursor_bytes(codes, stored.name_size) };
	return !codes->overrun;
}

static struct bytes trimmed(const uint8_t *start, const uint8_t *end)
{
	while (start < end && isspace(*start))
		start++;
	while (start < end && isspace(end[-1]))
		end--;
	return (struct bytes){ start, end - start };
}

/* A number with or without 0x, and the spaces that must follow it. */
static bool hex_take(struct bytes *line, uint64_t *ret)
{
	const uint8_t *at = line->data, *end = at + line->size;

	if (line->size > 2 && at[0] == '0' && tolower(at[1]) == 'x')
		at += 2;
	const uint8_t *digits = at;
	for (*ret = 0; at < end && isxdigit(*at) && !(*ret >> 60); at++)
		*ret = *ret << 4 | (isdigit(*at) ? *at - '0' : tolower(*at) - 'a' + 10);
	*line = trimmed(at, end);
	return at > digits && line->data > at;
}

static bool code_parse(struct bytes line, struct jit_code *ret)
{
	ret->name = line;
	return hex_take(&ret->name, &ret->start) && hex_take(&ret->name, &ret->size);
}

/*
 * Takes the first of the lines that CR alone parts. Where lines end in LF, a name may hold a CR,
 * so there it is an end only if a code follows.
 */
static struct bytes cr_line_take(struct bytes *rest, bool has_newlines)
{
	const uint8_t *start = rest->data, *end = start + rest->size;

	for (const uint8_t *at = start; (at = memchr(at, '\r', end - at)); at = rest->data) {
		*rest = trimmed(at, end);
		const uint8_t *next = memchr(rest->data, '\r', rest->size) ?: end;
		if (!has_newlines || code_parse(trimmed(rest->data, next), &(struct jit_code){ 0 }))
			return trimmed(start, at);
	}
	rest->size = 0;
	return (struct bytes){ start, end - start };
}

size_t jit_map_parse(struct bytes text, struct jit_moment moment, struct buffer *codes)
{
	static const char byte_order_mark[3] = { '\xef', '\xbb', '\xbf' };
	struct cursor lines = { text };
	bool has_newlines = text.size && memchr(text.data, '\n', text.size);
	size_t strays = 0;

	if (text.size >= 3 && !memcmp(text.data, byte_order_mark, 3))
		cursor_bytes(&lines, 3);
	while (lines.rest.size) {
		const uint8_t *end = memchr(lines.rest.data, '\n', lines.rest.size);
		struct bytes line = cursor_bytes(&lines, end ? (size_t)(end + 1 - lines.rest.data)
							     : lines.rest.size);
		for (line = trimmed(line.data, line.data + line.size); line.size;) {
			struct jit_code code = { .moment = moment };
			if (code_parse(cr_line_take(&line, has_newlines), &code))
				jit_code_add(codes, &code);
			else
				strays++;
		}
	}
	return strays;
}

enum {
	DUMP_MAGIC = 0x4a695444,
	DUMP_HAS_CYCLE_TIMES = 1,
	DUMP_LOAD = 0,
	DUMP_MOVE = 1,
	DUMP_NAME_MOST = 4096,
};

struct dump_header {
	uint32_t magic, version, size, machine, padding, pid;
	uint64_t time, flags;
};

struct dump_record {
	uint32_t kind, size;
	uint64_t time;
};

static bool dump_code_take(struct jit_dump *dump, struct cursor *body, uint32_t kind,
			   struct jit_code *code)
{
	/* Past the pid, the tid, an address that nobody uses, and a move's old address. */
	cursor_bytes(body, kind == DUMP_MOVE ? 24 : 16);
	code->start = cursor_u64(body);
	code->size = cursor_u64(body);

	uint64_t index = cursor_u64(body);
	const char *name = kind == DUMP_MOVE ? map_get(&dump->names, index) : cursor_string(body);
	if (!name || body->overrun)
		return false;

	/* Each move copies the name, so its length is bounded. */
	bool is_cut = strnlen(name, DUMP_NAME_MOST + 1) > DUMP_NAME_MOST;
	AUTO_FREE char *cut = is_cut ? string_format("%.*s...", DUMP_NAME_MOST, name) : NULL;
	name = strings_intern(&dump->strings, cut ?: name, strlen(cut ?: name));
	code->name = (struct bytes){ (const uint8_t *)name, strlen(name) };
	map_put(&dump->names, index, (char *)name);
	return true;
}

static struct error *dump_header_take(struct jit_dump *dump, struct cursor *cursor, bool monotonic)
{
	struct dump_header header = CURSOR_READ(cursor, struct dump_header);

	if (header.magic != DUMP_MAGIC || header.size < sizeof header)
		return error_new("it is not a jitdump");
	cursor_bytes(cursor, header.size - sizeof header);
	dump->taken = header.size;
	dump->is_timed = monotonic && !(header.flags & DUMP_HAS_CYCLE_TIMES);
	return NULL;
}

struct error *jit_dump_continue(struct jit_dump *dump, struct bytes rest, bool monotonic,
				struct buffer *codes)
{
	struct cursor cursor = { rest };

	if (!dump->taken)
		TRY(dump_header_take(dump, &cursor, monotonic));
	for (;;) {
		struct dump_record record = CURSOR_READ(&cursor, struct dump_record);
		struct cursor body = { cursor_bytes(&cursor, record.size - sizeof record) };
		struct jit_code code = { .moment = { record.time, record.time } };
		if (cursor.overrun)
			return NULL;
		dump->taken += record.size;
		if (!dump->is_timed)
			code.moment = JIT_ANY_MOMENT;
		if (record.kind <= DUMP_MOVE && dump_code_take(dump, &body, record.kind, &code))
			jit_code_add(codes, &code);
	}
}

void jit_dump_cleanup(struct jit_dump *dump)
{
	map_cleanup(&dump->names);
	strings_cleanup(&dump->strings);
	*dump = (struct jit_dump){ 0 };
}

struct error *jit_dump_parse(struct bytes dump, bool monotonic, struct buffer *codes)
{
	AUTO(jit_dump) struct jit_dump reader = { 0 };

	return jit_dump_continue(&reader, dump, monotonic, codes);
}

bool jit_dump_is_path(const char *path)
{
	return !fnmatch("jit-[0-9]*.dump", basename(path), 0);
}

void jit_logs_add(struct buffer *logs, uint32_t pid, struct bytes codes)
{
	buffer_add(logs, (uint64_t[]){ pid, codes.size }, 2 * sizeof(uint64_t));
	if (codes.size)
		buffer_add(logs, codes.data, codes.size);
}

struct jit_log jit_logs_take(struct cursor *logs)
{
	uint64_t pid = cursor_u64(logs);

	return (struct jit_log){ pid, cursor_bytes(logs, cursor_u64(logs)) };
}

struct bytes jit_logs_find(struct bytes logs, uint32_t pid)
{
	for (struct cursor cursor = { logs }; cursor.rest.size;) {
		struct jit_log log = jit_logs_take(&cursor);
		if (log.pid == pid)
			return log.codes;
	}
	return (struct bytes){ 0 };
}
