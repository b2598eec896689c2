#include <sanitizer/asan_interface.h>

/* Leaks are found as a test's process exits, when Criterion heeds a signal but not a status. */
const char *__asan_default_options(void)
{
	return "abort_on_error=1";
}

/* libtraceevent 1.7 leaks a token of some formats that it cannot parse. */
const char *__lsan_default_suppressions(void); /* NOLINT */
const char *__lsan_default_suppressions(void)  /* NOLINT */
{
	return "leak:tep_parse_format";
}
