#include "host/system.h"

#include <sys/mman.h>

#include "base/buffer.h"
#include "support/check.h"

Test(system, status_is_read_past_the_most_groups)
{
	AUTO(buffer) struct buffer text = { 0 };
	AUTO_CLOSE int fd = memfd_create("status", 0);

	buffer_add_string(&text, "Name:\tsonde\nGroups:\t");
	for (int group = 0; group < 65536; group++)
		buffer_printf(&text, "%d ", 1000000000 + group);
	buffer_add_string(&text, "\nThreads:\t7\n");
	cr_assert_null(buffer_write(&text, fd, "status"));

	AUTO_FREE char *status = system_read("/proc/self/fd/%d", fd);
	cr_assert_str_eq(system_field(status, "Threads"), "\t7\n");
}

Test(system, fields_of_stat_count_from_the_end_of_the_name)
{
	uint64_t number = 0;

	cr_assert(system_stat_field("10 (a) 1 (b) S 40 50\n", 5, &number));
	cr_assert_eq(number, 50);
	cr_assert_not(system_stat_field("10 (a) S 40 50\n", 6, &number));
	cr_assert_not(system_stat_field(NULL, 4, &number));
}
