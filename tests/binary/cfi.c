#include "binary/cfi.h"

#include <sys/mman.h>

#include "binary/parts.h"
#include "support/check.h"
#include "support/random.h"

extern const unsigned char cfi_x86_64[], cfi_debug_frame[], cfi_arm64[];
extern const unsigned long cfi_x86_64_size, cfi_debug_frame_size, cfi_arm64_size;

enum {
	STACK = 0x7000,
	WORDS = 80,
};

static struct object *object_of(const void *data, size_t size)
{
	struct object *object = NULL;
	int fd = memfd_create("object", 0);

	cr_assert_eq(write(fd, data, size), (ssize_t)size);
	ASSERT_SUCCESS(object_open(fd, "/missing/object", "", &object));
	object_stay_offline(object);
	return object;
}

static uint64_t label_address(struct object *object, const char *label)
{
	Elf *elf = object_elf(object);
	Elf64_Shdr *header;

	for (Elf_Scn *section = NULL;
	     (header = elf64_getshdr(section = elf_nextscn(elf, section)));) {
		const Elf64_Sym *symbols = elf_getdata(section, NULL)->d_buf;
		for (size_t i = 0;
		     header->sh_type == SHT_SYMTAB && i < header->sh_size / sizeof *symbols; i++)
			if (!strcmp(elf_strptr(elf, header->sh_link, symbols[i].st_name), label))
				return symbols[i].st_value;
	}
	cr_assert_fail("no label %s", label);
	return 0;
}

/*
 * Register n starts as 0x100 + n, and word n of the stack as 0x7100 + n. The stack is at 0x7000,
 * and the frame pointer at its word 2. `expected` has the caller's pc, sp, fp and one more
 * register.
 */
struct step_case {
	const char *label, *expected;
	bool is_return, result_is_zero;
};

struct numbers {
	unsigned sp, fp, other;
	uint64_t signature;
};

static void register_describe(struct buffer *out, const struct registers *registers,
			      unsigned number)
{
	if (registers->known >> number & 1)
		buffer_printf(out, " %lx", registers->values[number]);
	else
		buffer_add_string(out, " ?");
}

static void case_check(struct object *object, const struct numbers *numbers,
		       const struct step_case *it)
{
	static const char *const endings[] = { NULL, "root", "no rule", "past the copy", "broken" };
	struct registers registers = { .known = UINT32_MAX, .interrupted = !it->is_return };
	uint64_t words[WORDS];
	AUTO(buffer) struct buffer out = { 0 };

	for (unsigned i = 0; i < WORDS; i++)
		words[i] = 0x7100 + i;
	for (unsigned i = 0; i < REGISTER_LIMIT; i++)
		registers.values[i] = 0x100 + i;
	words[1] |= numbers->signature;
	registers.values[30] |= numbers->signature;
	registers.values[0] *= !it->result_is_zero;
	registers.values[numbers->sp] = STACK;
	registers.values[numbers->fp] = STACK + 16;

	const struct rule *rule = cfi_rule(object, label_address(object, it->label), it->is_return);
	enum step step =
		rule_step(rule, &(struct stack_copy){ STACK, { (uint8_t *)words, sizeof words } },
			  &registers);
	if (step == STEP_TAKEN) {
		buffer_printf(&out, "%s%lx", registers.interrupted ? "at " : "", registers.pc);
		register_describe(&out, &registers, numbers->sp);
		register_describe(&out, &registers, numbers->fp);
		register_describe(&out, &registers, numbers->other);
	} else {
		buffer_add_string(&out, endings[step]);
	}
	ASSERT_TEXT(&out, it->expected, "%s", it->label);
}

Test(cfi, x86_64_from_either_section)
{
	static const struct numbers numbers = { .sp = 7, .fp = 6, .other = 3 };
	static const struct step_case cases[] = {
		{ "framed", "7100 7008 7010 103" },
		{ "framed_pushed", "7101 7010 7100 103" },
		{ "framed_body", "7103 7020 7102 7101" },
		{ "framed_popped", "7100 7008 7010 103" },
		{ "red_zone_body", "7100 7008 7010 ?" },
		{ "vfork_body", "105 7000 7010 103" },
		{ "branching", "7100 7008 7010 103" },
		{ "branching", "7102 7018 7010 103", .result_is_zero = true },
		{ "looping", "broken" },
		{ "huge", "past the copy" },
		{ "in_place_return", "broken", .is_return = true },
		{ "thread_start", "root" },
		{ "in_entry", "root", .is_return = true },
		{ "bare", "no rule" },
		{ "not_clone", "7100 7008 7010 103", .result_is_zero = true },
		{ "after_noreturn", "no rule", .is_return = true },
		{ "pointed_return", "7103 7020 7102 ?", .is_return = true },
		{ "pointed_return", "no rule" },
		{ "restorer", "at 7115 7114 710f 7110", .is_return = true },
	};
	AUTO(object) struct object *eh_frame = object_of(cfi_x86_64, cfi_x86_64_size);
	AUTO(object) struct object *debug_frame = object_of(cfi_debug_frame, cfi_debug_frame_size);

	EACH(it, cases) {
		case_check(eh_frame, &numbers, it);
		case_check(debug_frame, &numbers, it);
	}
	case_check(eh_frame, &numbers, &(struct step_case){ "clone", "7100 7008 7010 103" });
	case_check(eh_frame, &numbers,
		   &(struct step_case){ "clone", "root", .result_is_zero = true });
}

Test(cfi, arm64)
{
	static const struct numbers numbers = { 31, 29, 19, .signature = UINT64_C(0x5a) << 48 };
	static const struct step_case cases[] = {
		{ "signed", "11e 7000 7010 113" },
		{ "signed_body", "7101 7020 7100 7102", .is_return = true },
		{ "signed_popped", "11e 7000 7010 113" },
		{ "_start", "root" },
		{ "bare", "no rule" },
		{ "plt_header", "11e 7000 7010 113" },
		{ "plt_header_pushed", "11e 7010 7010 113" },
		{ "plt_entry", "11e 7000 7010 113" },
		{ "plain", "11e 7000 7010 113" },
		{ "plain_loop", "7103 7030 7102 7104" },
		{ "plain_return", "7103 7030 7102 7104", .is_return = true },
		{ "plain_popped", "11e 7000 7010 113" },
		{ "spoiling", "11e 7000 7010 ?" },
		{ "switching", "no rule" },
		{ "noreturn", "no rule" },
		{ "after_noreturn", "no rule", .is_return = true },
		{ "start_context", "root", .is_return = true },
		{ "resolver", "7101 7010 7010 113" },
		{ "resolver_entered", "7101 7010 7010 113" },
		{ "resolver_return", "711b 70e0 7010 113", .is_return = true },
		{ "resolver_popped", "11e 7000 7010 113" },
		{ "restorer", "at 7147 7146 7144 713a", .is_return = true },
	};
	AUTO(object) struct object *object = object_of(cfi_arm64, cfi_arm64_size);

	EACH(it, cases)
		case_check(object, &numbers, it);
}

static uint64_t garbage(struct random *random)
{
	return random_one_in(random, 4) ? random_number(random)
					: STACK - 64 + 8 * random_below(random, WORDS + 16);
}

/* A walk that stays in the copy must move up it, or it might never end. */
static void garbage_check(struct object *object, unsigned sp, struct random *random, int iteration)
{
	size_t count = random_below(random, WORDS);
	AUTO_FREE uint64_t *words = memory_new(count + !count, sizeof *words);
	struct stack_copy stack = { STACK, { (uint8_t *)words, count * sizeof *words } };
	uint64_t some = random_next(random);
	struct registers before = { .known = some | random_next(random) | 1U << sp,
				    .interrupted = random_one_in(random, 2) };

	for (size_t i = 0; i < count; i++)
		words[i] = garbage(random);
	for (size_t i = 0; i < REGISTER_LIMIT; i++)
		before.values[i] = garbage(random);

	struct registers after = before;
	uint64_t address =
		elf64_getehdr(object_elf(object))->e_entry - 40 + random_below(random, 200);
	if (rule_step(cfi_rule(object, address, !before.interrupted), &stack, &after) != STEP_TAKEN)
		cr_assert(!memcmp(&before, &after, offsetof(struct registers, interrupted)),
			  "iteration %d", iteration);
	else
		cr_assert(after.values[sp] > before.values[sp] || after.values[sp] < STACK ||
				  (after.values[sp] == before.values[sp] && before.interrupted &&
				   !after.interrupted),
			  "iteration %d", iteration);
}

Test(cfi, garbage_stacks_and_damaged_tables)
{
	struct random random = { 0 };

	for (int iteration = 0; iteration < 200; iteration++) {
		bool is_arm64 = iteration % 2;
		size_t size = is_arm64 ? cfi_arm64_size : cfi_x86_64_size, skipped = 0x120;
		AUTO_FREE uint8_t *bytes = memory_new(size, 1);

		memcpy(bytes, is_arm64 ? cfi_arm64 : cfi_x86_64, size);
		size_t end = ((Elf64_Ehdr *)bytes)->e_entry % 0x1000 + 100;
		for (int i = 0; i < iteration / 20; i++)
			bytes[skipped + random_below(&random, end - skipped)] =
				random_next(&random);

		AUTO(object) struct object *object = object_of(bytes, size);
		for (int i = 0; i < 200; i++)
			garbage_check(object, is_arm64 ? 31 : 7, &random, iteration);
	}
}
