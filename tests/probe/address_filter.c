#include "probe/address_filter.h"

#include "support/check.h"

#define ONE "filter 0xffffffff81000000/0x10"

static const char *outcome(struct buffer *out, const char *text, size_t ranges)
{
	AUTO_FREE char *resolved = NULL;

	if (!error_describe(out, address_filters_resolve(text, ranges, &resolved)))
		buffer_add_string(out, resolved);
	return text_take(out);
}

Test(address_filter, limits_of_the_cpu_and_the_kernel)
{
	AUTO(buffer) struct buffer out = { 0 }, many = { 0 };

	cr_assert_str_eq(outcome(&out, ONE " " ONE, 2), ONE "," ONE);
	cr_assert(strstr(outcome(&out, ONE " " ONE " " ONE, 2), "there are 3 address filters"));
	cr_assert(strstr(outcome(&out, ONE, 0), "no ranges"));
	while (many.size < 5000)
		buffer_add_string(&many, ONE ",");
	cr_assert(strstr(outcome(&out, text_take(&many), SIZE_MAX), "the kernel takes 4095"));
}
