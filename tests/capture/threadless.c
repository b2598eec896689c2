/* What works on a thread of its own does without, where none can be started. */
#include <fcntl.h>

#include "capture/counting/closer.h"
#include "capture/counting/usher.h"
#include "support/check.h"

static void threads_deny(void)
{
	pthread_attr_t attributes;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, SIZE_MAX / 4);
	cr_assert_eq(pthread_setattr_default_np(&attributes), 0);
	pthread_attr_destroy(&attributes);
}

Test(threadless, closer_closes_at_once, .init = threads_deny)
{
	struct closer closer = { 0 };
	int fd = open("/dev/null", O_RDONLY);

	closer_take(&closer, fd);
	cr_assert_not(closer.is_running);
	cr_assert_lt(fcntl(fd, F_GETFD), 0);
	closer_cleanup(&closer);
}

Test(threadless, usher_declines, .init = threads_deny)
{
	struct usher usher = { 0 };

	cr_assert_not(usher_start(&usher, getpid()));
	usher_cleanup(&usher);
}
