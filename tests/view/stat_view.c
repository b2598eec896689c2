/* Made-up counts, and the lines that perf 6.1 gives for such. */
#include "view/stat_view.h"

#include "datafile/totals.h"
#include "events/parse.h"
#include "support/check.h"

struct bench {
	struct perf_events events;
	struct counts counts;
	struct sheet sheet;
	struct buffer out;
};

static void bench_cleanup(struct bench *bench)
{
	perf_events_cleanup(&bench->events);
	counts_cleanup(&bench->counts);
	sheet_cleanup(&bench->sheet);
	buffer_cleanup(&bench->out);
}

static void bench_open(struct bench *bench, const char *events)
{
	ASSERT_SUCCESS(events_parse("/missing", events, &bench->events));
	bench->counts.events = bench->sheet.events = &bench->events;
	bench->counts.times.of[TOOL_DURATION] = 2000000;
}

static struct count whole(uint64_t value)
{
	return (struct count){ value, 1000, 1000, 1000, COUNT_OPEN };
}

static void place_add(struct bench *bench, struct count_place place, const struct count *counts)
{
	memcpy(counts_at(&bench->counts, counts_add_place(&bench->counts, place), 0), counts,
	       bench->events.count * sizeof *counts);
}

static void print(struct bench *bench, struct stat_style style)
{
	if (!bench->sheet.rows.count)
		sheet_add_run(&bench->sheet, &bench->counts);
	stat_totals_add(&bench->out, &style, &bench->sheet, "'app'", false);
}

static const struct stat_style commas = { "," };

/* clang-format off */
Test(stat_view, derives_each_column)
{
	AUTO(bench) struct bench bench = { 0 };

	bench_open(&bench, "task-clock,faults,cycles,stalled-cycles-frontend,instructions,branches,"
			   "branch-misses,cache-references,cache-misses,LLC-loads,LLC-load-misses");
	place_add(&bench, (struct count_place){ 0 }, (struct count[]){
		whole(1000000), whole(5), whole(3000000), whole(750000), whole(1500000), whole(200000),
		whole(5000), whole(800), whole(100), whole(40), whole(10) });
	print(&bench, (struct stat_style){ 0 });
	ASSERT_TEXT(&bench.out,
"\n Performance counter stats for 'app':\n\n"
"              1.00 msec task-clock                       #    0.500 CPUs utilized          \n"
"                 5      faults                           #    5.000 K/sec                  \n"
"           3000000      cycles                           #    3.000 GHz                    \n"
"            750000      stalled-cycles-frontend          #   25.00% frontend cycles idle   \n"
"           1500000      instructions                     #    0.50  insn per cycle         \n"
"                                                         #    0.50  stalled cycles per insn\n"
"            200000      branches                         #  200.000 M/sec                  \n"
"              5000      branch-misses                    #    2.50% of all branches        \n"
"               800      cache-references                 #  800.000 K/sec                  \n"
"               100      cache-misses                     #   12.500 % of all cache refs    \n"
"                40      LLC-loads                        #   40.000 K/sec                  \n"
"                10      LLC-load-misses                  #   25.00% of all LL-cache accesses\n"
"\n       0.002000000 seconds time elapsed\n\n", "text");
}

Test(stat_view, sets_a_count_only_against_its_like)
{
	AUTO(bench) struct bench bench = { 0 };

	bench_open(&bench, "cycles:u,instructions:k,{cycles:u,instructions:u}");
	place_add(&bench, (struct count_place){ 0 },
		  (struct count[]){ whole(100), whole(50), whole(200), whole(50) });
	print(&bench, commas);
	ASSERT_TEXT(&bench.out, "100,,cycles:u,1000,100.00,,\n"
				"50,,instructions:k,1000,100.00,,\n"
				"200,,cycles:u,1000,100.00,,\n"
				"50,,instructions:u,1000,100.00,0.25,insn per cycle\n", "-x");
}

Test(stat_view, scales_and_tells_absences_apart)
{
	AUTO(bench) struct bench bench = { 0 };

	bench_open(&bench, "r1,r2,r3,r4,r5,r6");
	place_add(&bench, (struct count_place){ 0 }, (struct count[]){
		{ 100, 1000, 1000, 250, COUNT_OPEN }, { .kind = COUNT_UNSUPPORTED },
		{ 0, 1000, 1000, 0, COUNT_OPEN }, { .kind = COUNT_OPEN },
		{ 0, 1000, 0, 0, COUNT_OPEN }, whole(UINT64_MAX) });
	print(&bench, commas);
	ASSERT_TEXT(&bench.out, "400,,r1,250,25.00,,\n"
				"<not supported>,,r2,0,100.00,,\n"
				"<not counted>,,r3,0,0.00,,\n"
				"<not counted>,,r4,0,100.00,,\n"
				"0,,r5,0,100.00,,\n"
				"18446744073709551615,,r6,1000,100.00,,\n", "-x");
	print(&bench, (struct stat_style){ 0 });
	cr_assert(strstr(text_take(&bench.out), "   (25.00%)\n   <not supported>      r2"));

	AUTO(sheet) struct sheet unscaled = { &bench.events, .unscaled = true };
	sheet_add_run(&unscaled, &bench.counts);
	cr_assert(unscaled.rows.items[0].cells[0].value.mean == 100);
}

Test(stat_view, sums_cpus_by_their_topology)
{
	static const char *const expected[] = {
		[AGGREGATE_ALL] = "15,,r1,4000,100.00,,\n",
		[AGGREGATE_CORE] = "S0-D0-C0,2,5,,r1,2000,100.00,,\nS0-D1-C3,1,8,,r1,1000,100.00,,\n"
				   "S1-D0-C0,1,2,,r1,1000,100.00,,\n",
		[AGGREGATE_DIE] = "S0-D0,2,5,,r1,2000,100.00,,\nS0-D1,1,8,,r1,1000,100.00,,\n"
				  "S1-D0,1,2,,r1,1000,100.00,,\n",
		[AGGREGATE_SOCKET] = "S0,3,13,,r1,3000,100.00,,\nS1,1,2,,r1,1000,100.00,,\n",
		[AGGREGATE_NODE] = "N0,2,5,,r1,2000,100.00,,\nN2,2,10,,r1,2000,100.00,,\n",
	};
	static const struct count_place cpus[] = {
		{ 0, 0, 0, 0, 0 }, { 1, 0, 0, 2, 1 }, { 0, 0, 0, 0, 2 }, { 0, 1, 3, 2, 3 },
	};

	for (size_t by = 0; by < COUNT_OF(expected); by++) {
		AUTO(bench) struct bench bench = { .sheet.aggregation = by };
		if (!expected[by])
			continue;
		bench_open(&bench, "r1");
		EACH(cpu, cpus)
			place_add(&bench, *cpu, (struct count[]){ whole(1U << cpu->cpu) });
		print(&bench, commas);
		ASSERT_TEXT(&bench.out, expected[by], "aggregation %zu", by);
	}
}
/* clang-format on */

Test(stat_view, keeps_a_threads_name_in_its_field)
{
	AUTO(bench) struct bench bench = { .sheet.aggregation = AGGREGATE_THREAD };

	bench_open(&bench, "r1");
	place_add(&bench, (struct count_place){ .tid = 7, .name = "a,\"b\n" },
		  (struct count[]){ whole(1) });
	print(&bench, commas);
	ASSERT_TEXT(&bench.out, "a_\"b\\n-7,1,,r1,1000,100.00,,\n", "-x");
	print(&bench, (struct stat_style){ .json = true });
	cr_assert(strstr(text_take(&bench.out), "{\"thread\" : \"a,\\\"b\\n-7\", "));
}

Test(stat_view, gives_the_error_of_the_mean)
{
	AUTO(bench) struct bench bench = { 0 };

	bench_open(&bench, "r1");
	place_add(&bench, (struct count_place){ 0 }, (struct count[]){ whole(0) });
	for (uint64_t value = 90; value <= 110; value += 10) {
		counts_at(&bench.counts, 0, 0)->value = value;
		sheet_add_run(&bench.sheet, &bench.counts);
	}
	print(&bench, commas);
	ASSERT_TEXT(&bench.out, "100,,r1,5.77%,1000,100.00,,\n", "10 / sqrt(3)");
}

Test(stat_view, stored_totals_print_alike_and_a_cut_is_seen)
{
	AUTO(bench) struct bench bench = { 0 };
	AUTO(buffer) struct buffer stored = { 0 };

	bench_open(&bench, "task-clock,cycles:u,instructions:u,branches");
	place_add(&bench, (struct count_place){ 0 },
		  (struct count[]){ whole(5000),
				    whole(70),
				    { 9, 9, 8, 4, COUNT_OPEN },
				    { .kind = COUNT_UNSUPPORTED } });
	print(&bench, commas);
	AUTO_FREE char *live = string_format("%s", text_take(&bench.out));
	totals_encode(&bench.counts, "'app'", &stored);

	for (size_t size = 0; size <= stored.size; size++) {
		AUTO(totals) struct totals totals = { 0 };
		AUTO(sheet) struct sheet sheet = { &totals.events };
		cr_assert_eq(totals_decode((struct bytes){ (uint8_t *)stored.data, size }, &totals),
			     size == stored.size);
		if (size < stored.size)
			continue;
		sheet_add_run(&sheet, &totals.counts);
		stat_totals_add(&bench.out, &commas, &sheet, totals.subject, false);
		ASSERT_TEXT(&bench.out, live, "read back");
	}
}

Test(stat_view, keeps_a_cgroup_in_one_field)
{
	AUTO(bench) struct bench bench = { 0 };

	bench_open(&bench, "cycles");
	bench.sheet.cgroups = (char *[]){ "jobs/a,b" };
	place_add(&bench, (struct count_place){ 0 }, (struct count[]){ whole(100) });
	print(&bench, commas);
	ASSERT_TEXT(&bench.out, "100,,cycles,jobs/a_b,1000,100.00,,\n", "-x");
}
