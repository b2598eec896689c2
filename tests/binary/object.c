/* The objects are copies of a workload that was built beside this program. */
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "base/file.h"
#include "binary/parts.h"
#include "support/check.h"
#include "support/random.h"

static struct buffer workload_read(void)
{
	AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
	AUTO_FREE char *path =
		string_format("%.*sworkloads/stacks", (int)(basename(self) - self), self);
	struct buffer image = { 0 };
	AUTO_CLOSE int fd = -1;

	ASSERT_SUCCESS(file_open_regular(AT_FDCWD, path, 0, &fd));
	ASSERT_SUCCESS(file_read_whole(fd, 1 << 20, &image));
	return image;
}

static struct error *image_open(const struct buffer *image, struct object **ret)
{
	int fd = memfd_create("image", MFD_CLOEXEC);

	cr_assert_eq(write(fd, image->data, image->size), (ssize_t)image->size);
	TRY(object_open(fd, "/missing/image", "", ret));
	object_stay_offline(*ret);
	return NULL;
}

Test(object, what_was_read_outlives_the_file_and_the_rest_is_missing)
{
	AUTO(buffer) struct buffer image = workload_read();
	AUTO(object) struct object *early = NULL;
	AUTO(object) struct object *late = NULL;
	const struct source_frame *frames;

	ASSERT_SUCCESS(image_open(&image, &early));
	ASSERT_SUCCESS(object_open(dup(object_fd(early)), "/missing/image", "", &late));
	uint64_t spin = symbols_named(object_symbols(early), "spin")->start;
	cr_assert_not_null(object_dwarf(early));

	cr_assert_eq(ftruncate(object_fd(early), 0), 0);
	cr_assert_str_eq(symbols_find(object_symbols(early), spin)->name, "spin");
	cr_assert_geq(object_source(early, spin, &frames), 1);
	cr_assert_str_eq(frames[0].function, "spin");
	cr_assert_null(object_warning(early));

	memcpy(memmem(image.data, image.size, "\0spin", 6), "\0evil", 6);
	cr_assert_eq(pwrite(object_fd(late), image.data, image.size + 1, 0),
		     (ssize_t)image.size + 1);
	object_stay_offline(late);
	cr_assert_null(symbols_find(object_symbols(late), spin));
	cr_assert_null(object_dwarf(late));
	cr_assert_str_eq(object_warning(late)->message,
			 "/missing/image was overwritten while it was in use");
}

Test(object, holds_one_descriptor_until_it_is_freed)
{
	AUTO(buffer) struct buffer image = workload_read();
	struct object *object = NULL;
	int lowest = dup(0);

	close(lowest);
	ASSERT_SUCCESS(image_open(&image, &object));
	cr_assert(object_symbols(object) && object_dwarf(object));
	cr_assert_eq(object_fd(object), lowest);
	object_free(object);
	cr_assert_eq(fcntl(lowest, F_GETFD), -1);

	image.data[0] = '#';
	AUTO(error) struct error *error = image_open(&image, &object);
	cr_assert_str_eq(error->message, "/missing/image is not an ELF file");
	cr_assert_eq(fcntl(lowest, F_GETFD), -1);
}

Test(object, sections_cannot_claim_more_than_the_file_holds)
{
	AUTO(buffer) struct buffer image = workload_read();
	AUTO(object) struct object *object = NULL;
	Elf64_Ehdr *header = (Elf64_Ehdr *)image.data;
	Elf64_Shdr notes = { .sh_type = SHT_NOTE, .sh_size = 1000000, .sh_offset = 1 << 20 };
	struct rusage before, after;

	header->e_shoff = 1 << 20;
	header->e_shnum = 20000;
	buffer_add_spaces(&image, (1 << 20) - image.size);
	for (int i = 0; i < 20000; i++)
		buffer_add(&image, &notes, sizeof notes);
	getrusage(RUSAGE_SELF, &before);
	ASSERT_SUCCESS(image_open(&image, &object));
	getrusage(RUSAGE_SELF, &after);
	cr_assert_lt(after.ru_maxrss - before.ru_maxrss, 100 << 10);
	cr_assert_gt(object_build_id(object)->size, 0, "its segments still give one");
}

/* The headers and the dynamic tables are at one end, and the sections' and symbols' at the other.
 */
static void image_damage(struct random *random, struct buffer *image)
{
	for (int i = 0; i < 12; i++) {
		uint64_t value = random_number(random);
		size_t size = 1 << random_below(random, 4);
		size_t distance = random_below(random, 4096 / size) * size;
		memcpy(image->data + (i % 4 ? image->size - size - distance : distance), &value,
		       size);
	}
	if (random_one_in(random, 10))
		image->size = random_below(random, image->size);
}

Test(object, damaged_files_are_survived)
{
	struct random random = { 0 };
	int named = 0;

	for (int iteration = 0; iteration < 1500; iteration++) {
		AUTO(buffer) struct buffer image = workload_read();
		AUTO(object) struct object *object = NULL;
		image_damage(&random, &image);
		AUTO(error) struct error *error = image_open(&image, &object);
		if (error)
			continue;

		const struct symbols *symbols = object_symbols(object);
		for (uint64_t offset = 0x1000, address; offset < 0x1800; offset += 16) {
			const struct symbol *symbol = object_address(object, offset, &address)
							      ? symbols_find(symbols, address)
							      : NULL;
			if (symbol &&
			    (address - symbol->start >= symbol->size || !strlen(symbol->name)))
				cr_assert_fail("iteration %d", iteration);
		}
		named += symbols_named(symbols, "spin") && object_dwarf(object);
	}
	cr_assert_gt(named, 500);
}
