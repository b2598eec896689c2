#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

#include "support/check.h"
#include "support/random.h"

static void formats_check(struct buffer *out, uint64_t number, int iteration)
{
	char expected[100];

	snprintf(expected, sizeof expected, "%" PRIu64 " %" PRId64 " %#" PRIx64 " %#03" PRIo64,
		 number, (int64_t)number, number, number);
	buffer_add_unsigned(out, number);
	buffer_add_char(out, ' ');
	buffer_add_signed(out, (int64_t)number);
	buffer_add_spaces(out, 1);
	buffer_add_hex(out, number);
	buffer_add_char(out, ' ');
	buffer_add_octal(out, number);
	ASSERT_TEXT(out, expected, "iteration %d", iteration);

	/* The quarter makes printf round a tie upwards. */
	int width = iteration % 24;
	uint64_t nanoseconds = number >> 16;
	snprintf(expected, sizeof expected, "%*.3Lf", width, (nanoseconds + 0.25L) / 1e6L);
	buffer_add_milliseconds(out, nanoseconds, width);
	ASSERT_TEXT(out, expected, "iteration %d", iteration);
}

Test(buffer, numbers_match_printf)
{
	AUTO(buffer) struct buffer out = { 0 };
	struct random random = { 0 };
	int iteration = 0;

	for (int step = -1; step <= 1; step++) {
		for (uint64_t power = 1, i = 0; i < 20; i++, power *= 10)
			formats_check(&out, power + step, iteration++);
		for (int shift = 0; shift < 64; shift++)
			formats_check(&out, (UINT64_C(1) << shift) + step, iteration++);
	}
	formats_check(&out, UINT64_MAX, iteration++);
	while (iteration < 10000)
		formats_check(&out, random_number(&random), iteration++);
}

Test(buffer, milliseconds_round_and_carry)
{
	static const struct {
		uint64_t nanoseconds;
		const char *expected;
	} cases[] = {
		{ 499, " 0.000" },	 { 500, " 0.001" },
		{ 9999500, "10.000" },	 { 99999499, "99.999" },
		{ 99999500, "100.000" }, { UINT64_MAX, "18446744073709.552" },
	};
	AUTO(buffer) struct buffer out = { 0 };

	EACH(row, cases) {
		buffer_add_milliseconds(&out, row->nanoseconds, 6);
		ASSERT_TEXT(&out, row->expected, "%" PRIu64 " ns", row->nanoseconds);
	}
}

Test(buffer, write_delivers_all_or_says_why)
{
	AUTO(buffer) struct buffer out = { 0 };
	AUTO_FREE char *expected = string_format("%5000s", "end");
	AUTO_CLOSE int full = open("/dev/full", O_WRONLY | O_CLOEXEC);
	int ends[2];

	cr_assert(!pipe(ends));
	buffer_add_spaces(&out, 100);
	buffer_printf(&out, "%4900s", "end");
	ASSERT_SUCCESS(buffer_write(&out, ends[1], "the pipe"));
	cr_assert_eq(out.size, 0);
	out.size = read(ends[0], buffer_reserve(&out, 6000), 6000);
	ASSERT_TEXT(&out, expected, "what the pipe holds");

	buffer_add_string(&out, "dropped");
	error_describe(&out, buffer_write(&out, full, "the disk"));
	ASSERT_TEXT(&out, "cannot write to the disk: No space left on device", "a full disk");
}
