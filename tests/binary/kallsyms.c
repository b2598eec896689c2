#include <stdio.h>
#include <sys/mman.h>

#include "base/buffer.h"
#include "binary/kallsyms.h"
#include "support/check.h"
#include "support/random.h"

static struct error *kallsyms_parse(const char *text, size_t size, struct kallsyms **ret)
{
	AUTO_CLOSE int fd = memfd_create("kallsyms", MFD_CLOEXEC);
	AUTO_FREE char *path = string_format("/proc/self/fd/%d", fd);

	cr_assert_eq(write(fd, text, size), (ssize_t)size);
	return kallsyms_read(path, ret);
}

static const char listing[] = "0000000000000000 A fixed_percpu_data\n"
			      "ffffffff81000000 T _text\n"
			      "ffffffff81000000 T startup_64\n"
			      "ffffffff81000040 t $x\n"
			      "ffffffff81000100 W long_one\r\n"
			      "ffffffff81008000 t last\n"
			      "ffffffff81008100 T _etext\n"
			      "ffffffff81009000 D data\n"
			      "ffffffff82000000 T _einittext\n"
			      "not a line\n"
			      "ffffffffc0005000 t high\t[one]\n"
			      "ffffffffc0000000 t low\t[one]\n"
			      "ffffffffc0020000 t only\t[two]\n"
			      "ffffffffc0020100 r table\t[two]\n"
			      "ffffffffc0040000 t bpf_prog_1_a\t[bpf]\n"
			      "ffffffffc0050000 t bpf_prog_2_b\t[bpf]\n"
			      "ffffffffc0060000 t cut_sho";

Test(kallsyms, code_reaches_the_next_symbol_but_not_across_gaps)
{
	static const struct {
		uint64_t address;
		const char *name, *owner;
	} cases[] = {
		{ 0, "" },
		{ 0xffffffff80ffffff, "" },
		{ 0xffffffff810000ff, "startup_64" },
		{ 0xffffffff81007fff, "long_one" },
		{ 0xffffffff810080ff, "last" },
		{ 0xffffffff81008100, "" },
		{ 0xffffffff81009000, "" },
		{ 0xffffffffc0004fff, "low", "[one]" },
		{ 0xffffffffc0005fff, "high", "[one]" },
		{ 0xffffffffc0010000, "", "[one]" },
		{ 0xffffffffc00200ff, "only", "[two]" },
		{ 0xffffffffc0020100, "", "[two]" },
		{ 0xffffffffc0040010, "bpf_prog_1_a", "[bpf]" },
		{ 0xffffffffc0048000, "", "[bpf]" },
		{ 0xffffffffc0050010, "bpf_prog_2_b", "[bpf]" },
		{ 0xffffffffc0060000, "" },
	};
	AUTO(kallsyms) struct kallsyms *symbols = NULL;

	ASSERT_SUCCESS(kallsyms_parse(listing, strlen(listing), &symbols));
	EACH(each, cases) {
		const struct symbol *found =
			kallsyms_find(symbols, each->owner ?: "", each->address);
		cr_assert_str_eq(found ? found->name : "", each->name, "%#lx", each->address);
	}
	cr_assert_eq(kallsyms_named(symbols, "_text")->start, 0xffffffff81000000);
}

Test(kallsyms, useless_file_is_explained)
{
	static const char *const cases[][2] = {
		{ "0000000000000000 T _text\n0000000000000000 t a\t[one]\n", "are hidden" },
		{ "", "lists no code" },
		{ "PERFILE2\n", "lists no code" },
	};
	struct kallsyms *symbols = NULL;

	EACH(each, cases) {
		AUTO(error)
		struct error *error = kallsyms_parse((*each)[0], strlen((*each)[0]), &symbols);
		cr_assert(error && strstr(error->message, (*each)[1]), "%s", (*each)[0]);
	}
	AUTO(error) struct error *error = kallsyms_read("/dev/zero", &symbols);
	cr_assert_str_eq(error->message, "/dev/zero: it is not a regular file");
}

Test(kallsyms, damage_spoils_only_its_own_lines)
{
	struct random random = { 0 };
	size_t intact = strstr(listing, "not a line") - listing;

	for (int iteration = 0; iteration < 300; iteration++) {
		AUTO(kallsyms) struct kallsyms *symbols = NULL;
		char text[sizeof listing];
		memcpy(text, listing, sizeof text);
		random_text(&random,
			    text + intact + random_below(&random, sizeof text - intact - 4), 4);
		ASSERT_SUCCESS(kallsyms_parse(text, sizeof text, &symbols));
		cr_assert_str_eq(kallsyms_find(symbols, "", 0xffffffff81008000)->name, "last");
	}
}

/* Long enough to be parsed in parts, unless two halves of it are exchanged. */
Test(kallsyms, long_list_answers_alike_in_any_order)
{
	enum {
		COUNT = 9000,
		STEP = 64
	};
	const uint64_t base = 0xffffffff81000000, module = 0xffffffff80000000;

	for (unsigned turn = 0; turn < COUNT; turn += COUNT / 2) {
		AUTO(buffer) struct buffer text = { 0 };
		AUTO(kallsyms) struct kallsyms *symbols = NULL;
		for (unsigned i = 0; i < COUNT; i++) {
			unsigned n = (i + turn) % COUNT;
			for (unsigned alias = n % 3 + 1; alias--;)
				buffer_printf(&text, "%lx t f%u_%u\n", base + n * STEP, n, alias);
		}
		for (unsigned i = 0; i < 500; i++)
			buffer_printf(&text, "%lx t m%u\t[low]\n", module + i * STEP, i);
		ASSERT_SUCCESS(kallsyms_parse(text.data, text.size, &symbols));
		for (unsigned n = 0; n < COUNT - 1; n++) {
			AUTO_FREE char *name = string_format("f%u_0", n);
			const struct symbol *found =
				kallsyms_find(symbols, "", base + n * STEP + n % STEP);
			cr_assert(found && !strcmp(found->name, name) && found->size == STEP, "%s",
				  name);
		}
		cr_assert_str_eq(kallsyms_find(symbols, "[low]", module + STEP)->name, "m1");
		cr_assert_null(kallsyms_find(symbols, "", module + STEP));
		cr_assert(kallsyms_owner_starts_at(symbols, "[low]", module));
		cr_assert_eq(kallsyms_named(symbols, "f7001_2")->start, base + 7001 * STEP);
	}
}

Test(kallsyms, list_that_is_written_again_gives_no_wrong_names)
{
	const uint64_t base = 0xffffffff81000000;
	AUTO_CLOSE int fd = memfd_create("kallsyms", MFD_CLOEXEC);
	AUTO_FREE char *path = string_format("/proc/self/fd/%d", fd);
	AUTO(kallsyms) struct kallsyms *symbols = NULL;

	for (uint64_t slide = 0; slide <= 64; slide += 64) {
		lseek(fd, 0, SEEK_SET);
		for (unsigned n = 0; n < 9000; n++)
			dprintf(fd, "%lx t f%04u\n", base + slide + n * 64, n);
		if (!slide)
			ASSERT_SUCCESS(kallsyms_read(path, &symbols));
		cr_assert_str_eq(kallsyms_find(symbols, "", base + 64)->name, "f0001");
	}
	cr_assert_null(kallsyms_warning(symbols));
	cr_assert_null(kallsyms_find(symbols, "", base + 5000 * 64));
	cr_assert(strstr(kallsyms_warning(symbols)->message, "changed while it was being read"));
}
