#include <sanitizer/asan_interface.h>

/* Leaks are found as a test's process exits, when Criterion heeds a signal but not a status. */
const char *__asan_default_options(void)
{
	return "abort_on_error=1";
}
