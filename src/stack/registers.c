#include "stack/registers.h"

#include <stdio.h>

/* clang-format off */
static const struct register_file x86_64 = {
	0xff0fff, .pc = 8, .sp = 7, .fp = 6, .word = 8,
	{ 0, 3, 2, 1, 4, 5, 6, 7, -1, -1, -1, -1, -1, -1, -1, -1,
	  8, 9, 10, 11, 12, 13, 14, 15, -1, -1, -1, -1, -1, -1, -1, -1 },
}, i386 = {
	0xfff, .pc = 8, .sp = 4, .fp = 5, .word = 4,
	{ 0, 3, 1, 2, 6, 7, 5, 4, -1, -1, -1, -1, -1, -1, -1, -1,
	  -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1 },
}, arm64 = {
	0x1ffffffff, .pc = 32, .sp = 31, .fp = 29, .word = 8,
	{ 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15,
	  16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31 },
};
/* clang-format on */

static bool arch_is_x86(const char *arch)
{
	return arch && strstr(arch, "86");
}

static bool arch_is_arm64(const char *arch)
{
	return arch && (!strcmp(arch, "aarch64") || !strcmp(arch, "arm64"));
}

const struct register_file *register_file_find(const char *arch, uint64_t abi)
{
	if (arch_is_x86(arch))
		return abi == PERF_SAMPLE_REGS_ABI_32 ? &i386 : &x86_64;
	return arch_is_arm64(arch) && abi != PERF_SAMPLE_REGS_ABI_32 ? &arm64 : NULL;
}

bool registers_load(const struct register_file *file, const struct sample_registers *sampled,
		    struct registers *ret)
{
	uint64_t mask = sampled->mask;

	*ret = (struct registers){ .interrupted = true };
	for (size_t i = 0; i < sampled->values.count; i++, mask &= mask - 1) {
		unsigned number = __builtin_ctzll(mask);
		if (number == file->pc) {
			ret->pc = sampled->values.items[i];
		} else if (number < REGISTER_LIMIT && file->dwarf[number] >= 0) {
			ret->values[file->dwarf[number]] = sampled->values.items[i];
			ret->known |= 1U << file->dwarf[number];
		}
	}
	return sampled->mask >> file->pc & 1 && ret->known >> file->sp & 1;
}

const char *register_name(const char *arch, unsigned number, char space[static 8])
{
	static const char *const x86[] = { "AX", "BX",	  "CX", "DX", "SI", "DI", "BP", "SP",
					   "IP", "FLAGS", "CS", "SS", "DS", "ES", "FS", "GS" };
	static const char *const arm[] = { "lr", "sp", "pc" };

	if (arch_is_x86(arch) && number < COUNT_OF(x86))
		return x86[number];
	if (arch_is_arm64(arch) && number - 30 < COUNT_OF(arm))
		return arm[number - 30];
	if (arch_is_x86(arch) && number < 24)
		snprintf(space, 8, "R%u", number - 8);
	else
		snprintf(space, 8, "%c%u", arch_is_arm64(arch) ? 'x' : '#', number % 64);
	return space;
}
