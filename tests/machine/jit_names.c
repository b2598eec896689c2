#include "machine/jit_names.h"

#include <inttypes.h>

#include "abi/jit_code.h"
#include "support/check.h"
#include "support/random.h"

static struct bytes text_bytes(const char *text)
{
	return (struct bytes){ (const uint8_t *)text, strlen(text) };
}

static const char *name_at(struct jit_names *names, uint64_t address, uint64_t time)
{
	const struct symbol *symbol = jit_names_find(names, address, time);

	return symbol ? symbol->name : "none";
}

Test(jit, map_is_read_as_people_save_it)
{
	AUTO(buffer) struct buffer codes = { 0 };
	AUTO(buffer) struct buffer out = { 0 };
	size_t strays = jit_map_parse(text_bytes("\xef\xbb\xbf"
						 "10 8 plain\n"
						 "0x0020 0X00A long Hot.fib(int) \r\n"
						 "\n"
						 "  AB\t1\ttabs\n"
						 "30 8\n"
						 "50 8 a\rb\r60 8 c\n"
						 "start size name\n"
						 "10000000000000000 1 overflows\n"
						 "40 8 unended"),
				      JIT_ANY_MOMENT, &codes);
	struct cursor cursor = { buffer_bytes(&codes) };

	for (struct jit_code code; jit_code_take(&cursor, &code);)
		buffer_printf(&out, "%" PRIx64 "+%" PRIx64 "=%.*s;", code.start, code.size,
			      (int)code.name.size, code.name.data);
	ASSERT_TEXT(&out,
		    "10+8=plain;20+a=long Hot.fib(int);ab+1=tabs;50+8=a\rb;60+8=c;40+8=unended;",
		    "map");
	cr_assert_eq(strays, 3);
}

Test(jit, name_that_is_cut_says_so)
{
	for (size_t length = 4096; length <= 4097; length++) {
		struct {
			uint32_t header[10], kind, size;
			uint64_t time, ids, unused, start, code_size, index;
			char name[4104];
		} dump = { { 0x4a695444, 1, sizeof dump.header },
			   .size = sizeof dump - sizeof dump.header };
		AUTO(buffer) struct buffer codes = { 0 };
		struct jit_code code;

		memset(dump.name, 'x', length);
		cr_assert_null(jit_dump_parse((struct bytes){ (uint8_t *)&dump, sizeof dump }, true,
					      &codes));
		cr_assert(jit_code_take(&(struct cursor){ buffer_bytes(&codes) }, &code));
		cr_assert_eq(code.name.size, length == 4096 ? 4096 : 4099);
		cr_assert_arr_eq(code.name.data + code.name.size - 3,
				 length == 4096 ? "xxx" : "...", 3);
	}
}

Test(jit, finished_map_admits_what_it_cannot_tell)
{
	AUTO(strings) struct strings strings = { 0 };
	AUTO(jit_names) struct jit_names *names = jit_names_new(&strings);
	AUTO(buffer) struct buffer codes = { 0 };

	jit_map_parse(text_bytes("10 10 a\n18 10 b\n40 8 c\n40 8 c\n50 8 d\n50 8 e\n50 8 d\n"),
		      JIT_ANY_MOMENT, &codes);
	jit_names_add(names, buffer_bytes(&codes));
	cr_assert_str_eq(name_at(names, 0x17, 5), "a");
	cr_assert_str_eq(name_at(names, 0x18, 5), "[reused: a or b]");
	cr_assert_str_eq(name_at(names, 0x20, 5), "b");
	cr_assert_str_eq(name_at(names, 0x28, 5), "none");
	cr_assert_str_eq(name_at(names, 0x40, 5), "c");
	cr_assert_str_eq(name_at(names, 0x50, 5), "[reused: d or others]");
}

enum {
	ADDRESSES = 32,
	NAMINGS = 40,
	GAP = 10
};

/* The name that an address truly had, when naming `i` happened at (i + 1) * GAP. */
static const char *true_name(const struct jit_code *codes, uint64_t address, uint64_t time)
{
	const char *name = NULL;

	for (uint64_t i = 0; i < NAMINGS; i++)
		if (address - codes[i].start < codes[i].size && (!name || (i + 1) * GAP <= time))
			name = (const char *)codes[i].name.data;
	return name ?: "none";
}

Test(jit, name_is_true_or_doubtful_and_never_doubtful_if_dated)
{
	static const char *const choices[] = { "a", "b", "c", "d" };
	struct random random = { 0 };

	for (int iteration = 0; iteration < 200; iteration++) {
		AUTO(strings) struct strings strings = { 0 };
		AUTO(jit_names) struct jit_names *names = jit_names_new(&strings);
		AUTO(buffer) struct buffer list = { 0 };
		struct jit_code codes[NAMINGS];
		uint64_t blur = iteration % 2 ? random_below(&random, 3UL * GAP) : 0;

		for (uint64_t i = 0, at = GAP; i < NAMINGS; i++, at += GAP) {
			codes[i] = (struct jit_code){ random_below(&random, ADDRESSES),
						      random_below(&random, 6),
						      { at - MIN(at, blur), at + blur },
						      text_bytes(RANDOM_PICK(&random, choices)) };
			jit_code_add(&list, &codes[i]);
		}
		jit_names_add(names, buffer_bytes(&list));
		for (uint64_t time = 1; time < (NAMINGS + 5UL) * GAP; time += 2) {
			uint64_t address = random_below(&random, ADDRESSES);
			const struct symbol *symbol = jit_names_find(names, address, time);
			if (!blur || !symbol || !jit_name_is_doubtful(symbol))
				cr_assert_str_eq(name_at(names, address, time),
						 true_name(codes, address, time), "iteration %d",
						 iteration);
		}
	}
}

Test(jit, dump_gives_loads_and_moves_and_survives_damage)
{
	const uint64_t load = 0 | 64UL << 32, move = 1 | 64UL << 32, unknown = 9 | 16UL << 32;
	/* clang-format off */
	const uint64_t dump[] = {
		0x4a695444 | 1UL << 32, 40, 0, 0, 0,
		load, 100, 0, 0x10, 0x10, 8, 7, 'f',
		unknown, 150,
		move, 200, 0, 0x40, 0x10, 0x40, 8, 7,
		load, 300,
	};
	/* clang-format on */
	AUTO(buffer) struct buffer codes = { 0 };
	AUTO(buffer) struct buffer out = { 0 };
	struct random random = { 0 };

	ASSERT_SUCCESS(jit_dump_parse((struct bytes){ (void *)dump, sizeof dump }, true, &codes));
	struct cursor cursor = { buffer_bytes(&codes) };
	for (struct jit_code code; jit_code_take(&cursor, &code);)
		buffer_printf(&out, "%" PRIx64 "=%.*s@%" PRIu64 ";", code.start,
			      (int)code.name.size, code.name.data, code.moment.latest);
	ASSERT_TEXT(&out, "10=f@100;40=f@200;", "dump");

	for (int iteration = 0; iteration < 2000; iteration++) {
		size_t size = 1 + random_below(&random, sizeof dump);
		AUTO_FREE uint8_t *damaged = memcpy(memory_new(size, 1), dump, size);
		damaged[random_below(&random, size)] = random_next(&random);
		codes.size = 0;
		error_free(jit_dump_parse((struct bytes){ damaged, size }, true, &codes));
		cr_assert_leq(codes.size, 2 * size);
	}
}
