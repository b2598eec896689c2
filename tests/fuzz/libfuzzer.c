/* What joins libFuzzer to the one target that TARGET names. */
#include <pthread.h>
#include <sanitizer/common_interface_defs.h>
#include <signal.h>

#include "fuzz/fuzz.h"
#include "support/random.h"
#include "support/tree.h"

fuzz_target TARGET;

static char *scratch; /* libFuzzer passes no context */

static void scratch_remove(void)
{
	tree_free(TAKE(scratch));
}

/* A child that tries a format on libtraceevent is there to crash, so that is no finding. */
static void child_disown(void)
{
	static const int signals[] = { SIGSEGV, SIGBUS, SIGFPE, SIGABRT };

	__sanitizer_set_death_callback(NULL);
	__sanitizer_set_report_fd((void *)STDERR_FILENO);
	for (size_t i = 0; i < COUNT_OF(signals); i++)
		signal(signals[i], SIG_DFL);
}

/* Most of libFuzzer's own mutations move bytes, which a file of offsets and sizes cannot survive.
 */
static void field_mutate(struct random *random, uint8_t *data, size_t size)
{
	size_t width = 1U << random_below(random, 4);
	uint8_t *field = data + random_below(random, size / width) * width;
	uint64_t value = 0, top = UINT64_C(1) << (8 * width - 1);

	memcpy(&value, field, width);

	const uint64_t choices[] = { 0,
				     UINT64_MAX,
				     top,
				     top - 1,
				     value + 1,
				     value - 1,
				     value ^ top >> random_below(random, 8 * width),
				     random_number(random) };
	memcpy(field, &RANDOM_PICK(random, choices), width);
}

/* NOLINTBEGIN: the names are libFuzzer's and the linker's. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed);
struct error *__real_file_open_regular(int folder, const char *path, int flags, int *ret);
struct error *__wrap_file_open_regular(int folder, const char *path, int flags, int *ret);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (!scratch) {
		scratch = scratch_prepare();
		atexit(scratch_remove);
		pthread_atfork(NULL, NULL, child_disown);
	}
	TARGET(scratch, (struct bytes){ data, size });
	return 0;
}

/* The first byte often chooses what is done with the rest, so it changes more than its share. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed)
{
	struct random random = { seed };

	if (size && random_one_in(&random, 16))
		data[0] = random_next(&random);
	if (size < sizeof(uint64_t) || random_one_in(&random, 2))
		return LLVMFuzzerMutate(data, size, most);
	field_mutate(&random, data, size);
	return size;
}

/* Every file that an input names is opened by this. --symfs alone would let ".." lead out. */
struct error *__wrap_file_open_regular(int folder, const char *path, int flags, int *ret)
{
	size_t length = strlen(scratch);

	if (strncmp(path, scratch, length) != 0 || path[length] != '/' || strstr(path, ".."))
		return error_new("it is outside the scratch folder");
	return __real_file_open_regular(folder, path, flags, ret);
}
/* NOLINTEND */
