#include "fuzz/fuzz.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>

#include "events/machines.h"
#include "support/check.h"
#include "support/json.h"

int memory_file(struct bytes contents)
{
	int fd = memfd_create("input", MFD_CLOEXEC);

	assert(pwrite(fd, contents.data, contents.size, 0) == (ssize_t)contents.size);
	return fd;
}

/* clang-format off */
#define PROGRAM_HEADERS(bits)                                                                    \
	&(struct { Elf##bits##_Ehdr file; Elf##bits##_Phdr segment; char rest[CODE_OFFSET]; }){  \
		{ { ELFMAG0, 'E', 'L', 'F', ELFCLASS##bits, ELFDATA2LSB, EV_CURRENT },           \
		  ET_EXEC, machine, EV_CURRENT, entry, .e_phoff = sizeof(Elf##bits##_Ehdr),      \
		  .e_phentsize = sizeof(Elf##bits##_Phdr), .e_phnum = 1 },                       \
		{ PT_LOAD, .p_flags = PF_R | PF_X, .p_vaddr = CODE_ADDRESS - CODE_OFFSET,        \
		  .p_filesz = CODE_OFFSET + code.size, .p_memsz = CODE_OFFSET + code.size } }
/* clang-format on */

int program_file(uint16_t machine, uint64_t entry, struct bytes code)
{
	const void *narrow = PROGRAM_HEADERS(32), *wide = PROGRAM_HEADERS(64);
	int fd = memory_file((struct bytes){ machine == EM_386 ? narrow : wide, CODE_OFFSET });

	assert(pwrite(fd, code.data, code.size, CODE_OFFSET) == (ssize_t)code.size);
	return fd;
}

/* Each kind of branch, for a hardware trace to follow. */
static void code_install(const char *scratch)
{
	static const struct bytes code = LITERAL("\x90"			  /* 00: nop */
						 "\xe8\x0a\0\0\0"	  /* 01: call 10 */
						 "\x75\xf8"		  /* 06: jne 00 */
						 "\x0f\x05"		  /* 08: syscall */
						 "\xff\xd0"		  /* 0a: call *%rax */
						 "\xff\xe0"		  /* 0c: jmp *%rax */
						 "\xeb\xfe"		  /* 0e: jmp 0e */
						 "\x90\xc3"		  /* 10: nop; ret */
						 "\xe8\xfb\xff\xff\xff"); /* 12: call 12 */
	AUTO_FREE char *path = string_format("%s/code", scratch);
	AUTO_CLOSE int from = program_file(EM_X86_64, CODE_ADDRESS, code);
	AUTO_CLOSE int to = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);

	assert(sendfile(to, from, NULL, CODE_OFFSET + code.size) > 0);
}

char *scratch_prepare(void)
{
	char *scratch = machine_prepare(INTEL_HYBRID);

	code_install(scratch);
	setenv("HOME", scratch, true);
	unsetenv("PERF_BUILDID_DIR");
	unsetenv("DEBUGINFOD_URLS");
	return scratch;
}

char *text_cut(struct cursor *input)
{
	struct bytes rest = input->rest;
	char *text =
		string_format("%.*s", (int)rest.size, rest.size ? (const char *)rest.data : "");

	cursor_bytes(input, strlen(text) + 1);
	return text;
}

void text_check(struct bytes text)
{
	for (const char *control = "\a\b\r\033"; text.size && *control; control++)
		assert(!memchr(text.data, *control, text.size));
}

void json_check(struct buffer *text)
{
	assert(json_is_valid(text_take(text)));
}
