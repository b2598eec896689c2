/* Files that name code. The first byte says which kind the rest is. */
#include <fcntl.h>

#include "abi/jit_code.h"
#include "abi/jit_label.h"
#include "binary/kallsyms.h"
#include "fuzz/fuzz.h"
#include "machine/jit_names.h"

static void codes_try(struct bytes codes)
{
	AUTO(strings) struct strings strings = { 0 };
	AUTO(jit_names) struct jit_names *names = jit_names_new(&strings);
	struct cursor cursor = { codes };
	uint64_t time = 0;

	jit_names_add(names, codes);
	for (struct jit_code code; jit_code_take(&cursor, &code);) {
		uint64_t address = code.start + code.size / 2;
		time = MAX(time, code.moment.earliest);

		const struct symbol *symbol = jit_names_find(names, address, time);
		if (symbol) {
			jit_name_function(symbol);
			jit_label_parse(symbol->name);
		}
	}
}

/* A dump that is read as it grows must give what it does when it is read whole. */
static void dump_try(struct bytes dump)
{
	AUTO(buffer) struct buffer whole = { 0 }, pieces = { 0 };
	AUTO(jit_dump) struct jit_dump growing = { 0 };
	AUTO(error) struct error *error = jit_dump_parse(dump, true, &whole);

	for (size_t end = dump.size % 64; !error && end <= dump.size; end += 64) {
		struct cursor known = { { dump.data, end } };

		cursor_bytes(&known, growing.taken);
		error_free(jit_dump_continue(&growing, known.rest, true, &pieces));
	}
	assert(error || whole.size == pieces.size);
	codes_try(buffer_bytes(&whole));
}

static void kallsyms_try(const char *scratch, struct bytes text)
{
	AUTO_FREE char *path = string_format("%s/kallsyms", scratch);
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	AUTO(kallsyms) struct kallsyms *kallsyms = NULL;

	assert(write(fd, text.data, text.size) == (ssize_t)text.size);

	AUTO(error) struct error *error = kallsyms_read(path, &kallsyms);
	const struct symbol *symbol = error ? NULL : kallsyms_named(kallsyms, "_text");
	for (uint64_t offset = 0; symbol && offset < 0x4000; offset += 0x400) {
		kallsyms_find(kallsyms, "", symbol->start + offset);
		kallsyms_find(kallsyms, "[bpf]", symbol->start + offset);
	}
	unlink(path);
}

void fuzz_names(const char *scratch, struct bytes input)
{
	AUTO(buffer) struct buffer codes = { 0 };
	struct cursor cursor = { input };

	switch (CURSOR_READ(&cursor, uint8_t) % 4) {
	case 0:
		jit_map_parse(cursor.rest, JIT_ANY_MOMENT, &codes);
		codes_try(buffer_bytes(&codes));
		break;
	case 1:
		dump_try(cursor.rest);
		break;
	case 2: /* as a recording stores them */
		codes_try(jit_logs_find(cursor.rest, 1));
		break;
	default:
		kallsyms_try(scratch, cursor.rest);
	}
}
