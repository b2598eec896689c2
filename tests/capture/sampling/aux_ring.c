#include "capture/sampling/aux_ring.h"

#include "capture/sampling/aux_buffers.h"
#include "support/check.h"
#include "support/random.h"

#define SIZE 4096

/* Plays the hardware, and keeps all that it wrote. */
struct bench {
	struct perf_event_mmap_page control;
	uint8_t area[SIZE];
	struct aux_ring ring;
	struct random random;
	struct buffer written, read;
};

static void bench_open(struct bench *bench)
{
	bench->ring = (struct aux_ring){ &bench->control, bench->area, SIZE };
}

static void bench_cleanup(struct bench *bench)
{
	buffer_cleanup(&bench->written);
	buffer_cleanup(&bench->read);
}

static void bench_write(struct bench *bench, size_t count, bool overwrites)
{
	while (count--) {
		uint8_t byte = 1 + random_below(&bench->random, 255);
		bench->area[bench->written.size % SIZE] = byte;
		buffer_add_char(&bench->written, (char)byte);
	}
	bench->control.aux_head = overwrites ? bench->written.size % SIZE : bench->written.size;
}

static void latest_assert(struct bench *bench, size_t count)
{
	cr_assert_eq(bench->read.size, count);
	cr_assert(!count || !memcmp(bench->read.data,
				    bench->written.data + bench->written.size - count, count));
	bench->read.size = 0;
}

Test(aux_ring, every_byte_is_read_once_over_many_laps)
{
	AUTO(bench) struct bench bench = { 0 };
	uint64_t fills = 0;

	bench_open(&bench);
	for (int i = 0; i < 300; i++) {
		size_t count = random_one_in(&bench.random, 8)
				       ? SIZE
				       : random_below(&bench.random, SIZE - 1);
		fills += count == SIZE;
		bench_write(&bench, count, false);
		cr_assert_eq(aux_ring_read(&bench.ring, &bench.read), count);
		latest_assert(&bench, count);
		cr_assert_eq(bench.control.aux_tail, bench.written.size);
		cr_assert_eq(bench.ring.fills, fills);
	}
}

Test(aux_ring, a_head_that_has_lapped_gives_only_what_is_left)
{
	AUTO(bench) struct bench bench = { 0 };

	bench_open(&bench);
	bench_write(&bench, 3 * SIZE + 5, false);
	aux_ring_read(&bench.ring, &bench.read);
	latest_assert(&bench, SIZE);
	cr_assert_eq(bench.ring.fills, 1);
}

Test(aux_ring, a_snapshot_is_the_latest_and_never_unwritten_room)
{
	static const size_t steps[] = { 0, 1, 100, 1000, SIZE - 1, SIZE, SIZE + 1, 3 * SIZE };

	for (uint64_t seed = 0; seed < 100; seed++) {
		AUTO(bench) struct bench bench = { .random = { seed } };
		uint64_t most = seed % 3 ? UINT64_MAX : 500;

		bench_open(&bench);
		for (int i = 0; i < 6; i++) {
			size_t count = RANDOM_PICK(&bench.random, steps);
			bench_write(&bench, count, true);
			aux_ring_snapshot(&bench.ring, most, &bench.read);
			latest_assert(
				&bench,
				MIN(count && bench.written.size >= SIZE ? SIZE : count, most));
		}
	}
}

Test(aux_ring, a_truncation_is_counted_and_passed_on_before_its_trace)
{
	const struct {
		struct perf_event_header header;
		uint64_t offset, size, flags;
	} notices[] = { { { PERF_RECORD_AUX, 0, 32 }, 0, 8, PERF_AUX_FLAG_PARTIAL },
			{ { PERF_RECORD_AUX, 0, 32 }, 8, 5, PERF_AUX_FLAG_TRUNCATED } };
	AUTO(bench) struct bench bench = { .control.data_head = sizeof notices };

	bench_open(&bench);
	bench_write(&bench, 13, false);

	struct aux_buffer buffer = {
		{ { SIZE }, -1, &bench.control, (const uint8_t *)notices }, bench.ring, 3, NO_ID
	};
	struct aux_buffers buffers = { { &buffer, 1 }, .bell = -1 };
	aux_buffers_drain(&buffers, NULL, &bench.read);
	cr_assert_eq(aux_buffers_gaps(&buffers), 1);
	cr_assert(buffers.is_partial);

	const struct auxtrace_record *record = (const void *)(bench.read.data + sizeof notices);
	cr_assert_eq(bench.read.size, sizeof notices + sizeof *record + 16);
	cr_assert(!memcmp(bench.read.data, notices, sizeof notices));
	cr_assert(record->size == 16 && record->offset == 0 && record->cpu == 3);
	cr_assert(!memcmp(record + 1, bench.written.data, 13));
	cr_assert(!memcmp((const char *)(record + 1) + 13, "\0\0", 3));
}
