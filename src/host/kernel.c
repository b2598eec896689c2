#include "host/kernel.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "base/cursor.h"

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

int kernel_vdso_open(void)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	const Elf64_Ehdr *image = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
	if (!image)
		return -1;

	size_t size = image->e_shoff + image->e_shnum * image->e_shentsize;
	int fd = memfd_create("vdso", MFD_CLOEXEC);
	if (fd >= 0 && write(fd, image, size) != (ssize_t)size)
		fd_cleanup(&fd);
	return fd;
}
