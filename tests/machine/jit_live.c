/* The JIT is this process, which writes its files between one look-up and the next. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>

#include "machine/machine.h"
#include "support/check.h"

enum {
	CODE = 0x10000
};

static const struct module_search live = { .live = true };

static struct module *mapping_announce(struct machine *machine, const char *path, uint64_t start)
{
	static const struct perf_event_header header = { PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER };
	struct perf_record record = { &header, .pid = getpid() };

	record.mapping = (struct mapping_record){
		.start = start, .size = 4096, .protection = PROT_EXEC, .path = path
	};
	machine_apply(machine, &record);
	return machine_mapping(machine, record.pid, false, start)->module;
}

static const char *name_soon(struct module *module, uint64_t address)
{
	usleep(1500);
	module_jit_symbol(module, address, 0);

	/* The first look dates the news, and until that moment they are in doubt. */
	const struct symbol *symbol = module_jit_symbol(module, address, 0);
	return symbol ? symbol->name : "none";
}

Test(jit_live, map_is_followed_as_it_grows)
{
	AUTO(facts) struct facts facts = { 0 };
	AUTO(machine) struct machine *machine = machine_new(&live, &facts);
	struct module *module = mapping_announce(machine, "//anon", CODE);

	cr_assert_str_eq(name_soon(module, CODE), "none");
	AUTO_CLOSE int fd = open(module->path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	dprintf(fd, "10000 10 first\n10010 10 oth");
	cr_expect_str_eq(name_soon(module, CODE), "first");
	cr_expect_str_eq(name_soon(module, CODE + 16), "none");
	dprintf(fd, "er\n10000 10 second\n");
	cr_expect_str_eq(name_soon(module, CODE), "second");
	cr_expect_str_eq(name_soon(module, CODE + 16), "other");
	cr_expect_null(module_fault(module));
	unlink(module->path);
}

Test(jit_live, dump_is_followed_byte_by_byte)
{
	const uint64_t load = 0 | 64UL << 32, move = 1 | 64UL << 32;
	/* clang-format off */
	const uint64_t dump[] = {
		0x4a695444 | 1UL << 32, 40, 0, 0, 0,
		load, 100, 0, CODE, CODE, 8, 7, 'f',
		move, 200, 0, CODE + 64, CODE, CODE + 64, 8, 7,
	};
	/* clang-format on */
	AUTO(facts) struct facts facts = { 0 };
	AUTO(machine) struct machine *machine = machine_new(&live, &facts);
	AUTO_FREE char *path = string_format("/tmp/jit-%d.dump", getpid());
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	struct module *module = mapping_announce(machine, "//anon", CODE);

	mapping_announce(machine, path, 2UL * CODE);
	unlink(path);
	for (size_t size = 1; size <= sizeof dump; size++) {
		cr_assert_eq(write(fd, (const char *)dump + size - 1, 1), 1);
		cr_assert_str_eq(name_soon(module, CODE), size < 40 + 64 ? "none" : "f");
		cr_assert_eq(!module_jit_symbol(module, CODE + 64, 0), size < sizeof dump);
	}
}
