#include "host/kernel.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/cursor.h"
#include "base/file.h"

struct build_id kernel_build_id(void)
{
	AUTO_CLOSE int fd = open("/sys/kernel/notes", O_RDONLY | O_CLOEXEC);
	uint8_t bytes[4096];
	ssize_t size = read(fd, bytes, sizeof bytes);
	struct cursor notes = { { bytes, MAX(size, 0) } };
	struct build_id id = { 0 };

	while (notes.rest.size && !id.size) {
		Elf64_Nhdr note = CURSOR_READ(&notes, Elf64_Nhdr);
		struct bytes owner = cursor_bytes(&notes, roundup((size_t)note.n_namesz, 4));
		struct bytes value = cursor_bytes(&notes, roundup((size_t)note.n_descsz, 4));
		if (note.n_type == NT_GNU_BUILD_ID && owner.size == 4 &&
		    !memcmp(owner.data, "GNU", 4)) {
			id.size = MIN(value.size, BUILD_ID_MAX);
			memcpy(id.bytes, value.data, id.size);
		}
	}
	return id;
}

static int image_file(const void *image, size_t size)
{
	int fd = memfd_create("vdso", MFD_CLOEXEC);

	if (fd >= 0 && write(fd, image, size) != (ssize_t)size)
		fd_cleanup(&fd);
	return fd;
}

int kernel_vdso_open(void)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	const Elf64_Ehdr *image = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
	if (!image)
		return -1;
	return image_file(image, image->e_shoff + (size_t)image->e_shnum * image->e_shentsize);
}

/* Its memory is opened first, so that after an execve it reads as empty, not as other code. */
static int narrow_vdso_of(uint32_t pid)
{
	AUTO_FREE char *memory_path = string_format("/proc/%u/mem", pid);
	AUTO_FREE char *maps_path = string_format("/proc/%u/maps", pid);
	AUTO_CLOSE int memory = open(memory_path, O_RDONLY | O_CLOEXEC);
	AUTO(buffer) struct buffer image = { 0 };
	AUTO_FREE char *line = NULL;
	FILE *maps = fopen(maps_path, "re");

	if (!maps)
		return -1;
	for (size_t room = 0; !image.size && getline(&line, &room, maps) > 0;) {
		char *rest;
		uint64_t start = strtoull(line, &rest, 16), end = strtoull(rest + 1, NULL, 16);
		if (end <= UINT32_MAX && strstr(line, " [vdso]\n") && !strchr(line, '/'))
			error_free(file_read(memory, (off_t)start, end - start, &image));
	}
	fclose(maps);
	return image.size ? image_file(image.data, image.size) : -1;
}

/* An i386 program that writes a byte to fd 0, reads one from it, and exits. */
static int waiter_file(void)
{
	enum {
		BASE = 0x8048000
	};
	const struct image {
		Elf32_Ehdr head;
		Elf32_Phdr segment;
		uint8_t code[32];
	} image = {
		{ ELFMAG "\1\1\1", ET_EXEC, EM_386, EV_CURRENT, BASE + offsetof(struct image, code),
		  offsetof(struct image, segment), .e_phentsize = sizeof image.segment,
		  .e_phnum = 1 },
		{ PT_LOAD, 0, BASE, BASE, sizeof image, sizeof image, PF_R | PF_X },
		"\x31\xdb\x89\xe1\x6a\x01\x5a" /* ebx = 0, ecx = esp, edx = 1 */
		"\x6a\x04\x58\xcd\x80"	       /* write */
		"\x6a\x03\x58\xcd\x80"	       /* read */
		"\x6a\x01\x58\xcd\x80",	       /* exit */
	};

	return image_file(&image, sizeof image);
}

/* The kernel shows it only to a 32-bit process, so this starts one. */
static int narrow_vdso_of_child(void)
{
	AUTO_CLOSE int program = waiter_file();
	AUTO_FREE char *path = string_format("/proc/self/fd/%d", program);
	posix_spawn_file_actions_t actions;
	int ends[2];
	pid_t child;
	char byte;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return -1;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
	bool runs =
		!posix_spawn(&child, path, &actions, NULL, (char *[]){ "sonde", NULL }, environ);
	posix_spawn_file_actions_destroy(&actions);
	close(ends[1]);

	int fd = runs && TEMP_FAILURE_RETRY(read(ends[0], &byte, 1)) == 1 ? narrow_vdso_of(child)
									  : -1;
	close(ends[0]);
	if (runs)
		TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
	return fd;
}

int kernel_narrow_vdso_open(uint32_t pid)
{
	int fd = narrow_vdso_of(pid);

	return fd < 0 ? narrow_vdso_of_child() : fd;
}
