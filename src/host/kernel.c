#include "host/kernel.h"

#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/mman.h>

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
int kernel_narrow_vdso_open(uint32_t pid)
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
