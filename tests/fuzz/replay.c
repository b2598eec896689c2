/* The seeds, and an input for each fault that fuzzing has found. */
#include <fcntl.h>
#include <glob.h>

#include "base/file.h"
#include "fuzz/fuzz.h"
#include "support/check.h"
#include "support/tree.h"

static void replay(const char *name, fuzz_target *target)
{
	AUTO(tree) char *scratch = scratch_prepare();
	AUTO_FREE char *pattern = string_format("%s/%s/*", FUZZ_INPUTS, name);
	glob_t paths;

	cr_assert(!glob(pattern, 0, NULL, &paths), "nothing matches %s", pattern);
	for (char **path = paths.gl_pathv; *path; path++) {
		AUTO_CLOSE int fd = open(*path, O_RDONLY | O_CLOEXEC);
		AUTO(buffer) struct buffer file = { 0 };
		ASSERT_SUCCESS(file_read_whole(fd, UINT64_MAX, &file));

		/* So that the sanitizer sees a read past its end. */
		AUTO_FREE uint8_t *exact = memcpy(memory_new(file.size, 1), file.data, file.size);
		target(scratch, (struct bytes){ exact, file.size });
	}
	globfree(&paths);
}

/* Standard error is full of notes. `./dev fuzz recording` shows what a sanitizer says there. */
static void read_by_each_command(const char *scratch, struct bytes input)
{
	AUTO_CLOSE int standard_error = dup(STDERR_FILENO);
	AUTO_CLOSE int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);

	dup2(nowhere, STDERR_FILENO);
	for (size_t i = 0; i < recording_command_count; i++) {
		*(uint8_t *)input.data = i;
		fuzz_recording(scratch, input);
	}
	dup2(standard_error, STDERR_FILENO);
}

Test(fuzz, cfi)
{
	replay("cfi", fuzz_cfi);
}

Test(fuzz, events)
{
	replay("events", fuzz_events);
}

Test(fuzz, names)
{
	replay("names", fuzz_names);
}

Test(fuzz, probes)
{
	replay("probes", fuzz_probes);
}

Test(fuzz, recording)
{
	replay("recording", read_by_each_command);
}

Test(fuzz, syscalls)
{
	replay("syscalls", fuzz_syscalls);
}
