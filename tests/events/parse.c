#include "events/parse.h"

#include "abi/event_names.h"
#include "events/catalog.h"
#include "host/pmu.h"
#include "machines.h"
#include "support/check.h"
#include "support/random.h"

struct example {
	const char *text;
	const char *expected; /* each event after a |, or the error */
};

static void attr_describe(struct buffer *out, const struct perf_event_attr *attr)
{
	buffer_printf(out, " %u:%llx", attr->type, attr->config);
#define SHOW(from, member)  \
	if ((from)->member) \
	buffer_printf(out, " " #member "=%llu", (unsigned long long)(from)->member)
	SHOW(attr, config1);
	SHOW(attr, config2);
	SHOW(attr, bp_type);
	SHOW(attr, sample_period);
	SHOW(attr, freq);
	SHOW(attr, sample_type);
	SHOW(attr, sample_max_stack);
	SHOW(attr, inherit);
	SHOW(attr, write_backward);
	SHOW(attr, precise_ip);
	SHOW(attr, pinned);
	SHOW(attr, exclusive);
	buffer_printf(out, "%s%s%s%s%s%s", attr->exclude_user ? " -u" : "",
		      attr->exclude_kernel ? " -k" : "", attr->exclude_hv ? " -h" : "",
		      attr->exclude_host ? " -H" : "", attr->exclude_guest ? " -G" : "",
		      attr->exclude_idle ? " -I" : "");
}

static void event_describe(struct buffer *out, const struct perf_event *event)
{
	const struct event_terms *terms = &event->terms;

	buffer_printf(out, "|%s", event->name);
	attr_describe(out, &event->attr);
	SHOW(terms, fixes_rate);
	SHOW(terms, fixes_time);
	SHOW(terms, fixes_inherit);
	SHOW(terms, fixes_overwrite);
	SHOW(terms, most_precise);
	SHOW(terms, samples_group);
	SHOW(terms, weak_group);
	SHOW(terms, call_graph);
	SHOW(terms, stack_size);
	SHOW(terms, max_events);
	SHOW(terms, is_uncore);
	VECTOR_EACH(cpu, &terms->cpus)
		buffer_printf(out, "%s%u", cpu == terms->cpus.items ? " @" : ",", *cpu);
	if (terms->unit)
		buffer_printf(out, " %g%s", 1 / terms->scale, terms->unit);
	if (event->group)
		buffer_printf(out, " %s{", event->group);
	if (event->leader != event->index)
		buffer_printf(out, " in %zu", event->leader);
}

static void examples_check(enum machine_kind kind, const struct example *example)
{
	AUTO(tree) char *root = machine_prepare(kind);
	AUTO(buffer) struct buffer out = { 0 };

	for (; example->text; example++) {
		AUTO(perf_events) struct perf_events events = { 0 };
		if (!error_describe(&out, events_parse(root, example->text, &events)))
			VECTOR_EACH(event, &events)
				event_describe(&out, *event);
		ASSERT_TEXT(&out, example->expected, "%s", example->text);
	}
}

#define CHECK(kind, ...) examples_check(kind, (const struct example[]){ __VA_ARGS__, { 0 } })

/* Whatever CPU the tests run on. */
static void vendor_force(void)
{
	setenv("LIBPFM_FORCE_PMU", "hsw", true);
}

TestSuite(events, .init = vendor_force);

/* clang-format off */
Test(events, generic_names)
{
	CHECK(VIRTUAL,
	      { "cycles,cpu-cycles", "|cycles 0:0|cpu-cycles 0:0" },
	      { " Instructions ,\tcs\n", "|Instructions 0:1|cs 1:3" },
	      { "branches,branch-misses", "|branches 0:4|branch-misses 0:5" },
	      { "branch-load-misses,l1d", "|branch-load-misses 3:10005|l1d 3:0" },
	      { "LLC-stores,Data-TLB-miss-write", "|LLC-stores 3:102|Data-TLB-miss-write 3:10103" },
	      { "r1a8:u,r0xC0", "|r1a8:u 4:1a8 -k -h|r0xC0 4:c0" },
	      { "TSC,msr/tsc/,msr//", "|TSC 10:0|msr/tsc/ 10:0|msr// 10:0" });
}

Test(events, modifiers)
{
	CHECK(VIRTUAL,
	      { "cs:k,cs:uk,cs:h:u", "|cs:k 1:3 -u -h|cs:uk 1:3 -h|cs:h:u 1:3 -k" },
	      { "cs:G,cs:H,cs:GH,cs:I", "|cs:G 1:3 -H|cs:H 1:3 -G|cs:GH 1:3|cs:I 1:3 -I" },
	      { "cs:ppp,cs:pG", "|cs:ppp 1:3 precise_ip=3 -G|cs:pG 1:3 precise_ip=1 -H" },
	      { "cs:PDe", "|cs:PDe 1:3 pinned=1 exclusive=1 most_precise=1" },
	      { "cs//u,cs//:k", "|cs//u 1:3 -k -h|cs//:k 1:3 -u -h" });
}

Test(events, groups)
{
	CHECK(VIRTUAL,
	      { "dummy,{cs:k, faults}:uD,{cs}",
		"|dummy 1:9|cs:k 1:3 pinned=1 -h {|faults 1:2 -k -h in 1|cs 1:3" },
	      { "mine{cs,faults}:SW", "|cs 1:3 samples_group=1 weak_group=1 mine{"
				      "|faults 1:2 samples_group=1 weak_group=1 in 0" });
}

Test(events, terms)
{
	CHECK(VIRTUAL,
	      { "cs/name=a,period=0x10/", "|a 1:3 sample_period=16 fixes_rate=1" },
	      { "cs/name = 'a,/b', freq=010/u", "|a,/b 1:3 sample_period=10 freq=1 -k -h fixes_rate=1" },
	      { "cs/name=a,time,inherit,overwrite/", "|a 1:3 sample_type=4 inherit=1 write_backward=1"
						     " fixes_time=1 fixes_inherit=1 fixes_overwrite=1" },
	      { "cs/name=a,time=0,no-inherit,no-overwrite/",
		"|a 1:3 fixes_time=1 fixes_inherit=1 fixes_overwrite=1" },
	      { "cs/name=a,call-graph=dwarf,stack-size=1001,max-stack=9,nr=2/",
		"|a 1:3 sample_max_stack=9 call_graph=3 stack_size=1008 max_events=2" },
	      { "cs/name=a,call-graph=no,config=2,config1=5,config2=6/",
		"|a 1:2 config1=5 config2=6 call_graph=1" });
}

Test(events, breakpoints)
{
	CHECK(VIRTUAL,
	      { "mem:0x10", "|mem:0x10 5:0 config1=16 config2=4 bp_type=3" },
	      { "mem:16:x", "|mem:16:x 5:0 config1=16 config2=8 bp_type=4" },
	      { "mem:16:u", "|mem:16:u 5:0 config1=16 config2=4 bp_type=3 -k -h" },
	      { "mem:16/2:w:k", "|mem:16/2:w:k 5:0 config1=16 config2=2 bp_type=2 -u -h" },
	      { "mem:16/8/name=a/u", "|a 5:0 config1=16 config2=8 bp_type=3 -k -h" });
}

Test(events, tracepoints)
{
	CHECK(INTEL_SERVER,
	      { "sched:*:k", "|sched:sched_switch 2:12c -u -h|sched:sched_wakeup 2:12d -u -h" },
	      { "*:xhci_ur[ab]_?nqueue", "|xhci-hcd:xhci_urb_enqueue 2:12e" },
	      { "probe:up,probe:up:up", "|probe:up 2:12f|probe:up 2:12f precise_ip=1 -k -h -G" },
	      { "{sched:*/nr=1/}", "|sched:sched_switch 2:12c max_events=1 {"
				   "|sched:sched_wakeup 2:12d max_events=1 in 0" });
}

Test(events, formats_and_names_in_sysfs)
{
	CHECK(INTEL_SERVER,
	      { "cpu/event=0xa8,umask=1,cmask=2,inv,name=a/", "|a 4:28001a8" },
	      { "cpu/ldlat=30,MEM-LOADS/P", "|cpu/ldlat=30,MEM-LOADS/P 4:1cd config1=30 most_precise=1" },
	      { "mem-loads:u", "|mem-loads:u 4:1cd config1=3 -k -h" },
	      { "cpu/event=mem-loads/", "|cpu/event=mem-loads/ 4:1cd config1=3" },
	      { "cpu/r1a8,edge/,cpu/cycles/", "|cpu/r1a8,edge/ 4:401a8|cpu/cycles/ 0:0" });
	CHECK(AMD,
	      { "cpu/event=0x28f,umask=3/", "|cpu/event=0x28f,umask=3/ 4:20000038f" },
	      { "ibs_op/cnt_ctl/", "|ibs_op/cnt_ctl/ 11:80000" },
	      { "amd_l3/event=4/", "|amd_l3/event=4/ 12:4 is_uncore=1 @0,8" });
}

Test(events, uncore)
{
	CHECK(INTEL_SERVER,
	      { "imc/cas_count_read/", "|uncore_imc_2/cas_count_read/ 12:304 is_uncore=1 @0,4 16384MiB"
				       "|uncore_imc_10/cas_count_read/ 13:304 is_uncore=1 @0,4 16384MiB" },
	      { "imc_2/clockticks/", "|uncore_imc_2/clockticks/ 12:0 is_uncore=1 @0,4" },
	      { "*free*//", "|uncore_imc_free_running_0// 14:0 is_uncore=1 @0" },
	      { "{clockticks,uncore_imc/event=1/}",
		"|uncore_imc_2/clockticks/ 12:0 is_uncore=1 @0,4 {"
		"|uncore_imc_2/event=1/ 12:1 is_uncore=1 @0,4 in 0"
		"|uncore_imc_10/clockticks/ 13:0 is_uncore=1 @0,4 {"
		"|uncore_imc_10/event=1/ 13:1 is_uncore=1 @0,4 in 2" });
	CHECK(ARM_BIG_LITTLE,
	      { "smmuv3_pmcg/event=1/", "|smmuv3_pmcg_2b420/event=1/ 12:1 is_uncore=1 @0" },
	      { "arm_spe//", "|arm_spe_0// 10:0 @4,5" },
	      { "watch/wp_val=5/", "|watch/wp_val=5/ 11:7770 config1=5 is_uncore=1 @0" },
	      { "watch", "cannot use 'watch': it needs a value for the term 'wp_val'" });
}

Test(events, hybrid)
{
	CHECK(INTEL_HYBRID,
	      { "cycles:u,cs", "|cpu_atom/cycles/u 0:a00000000 -k -h @4,5"
			       "|cpu_core/cycles/u 0:400000000 -k -h @0,1,2,3|cs 1:3" },
	      { "r3c/nr=1/", "|cpu_atom/r3c,nr=1/ 10:3c max_events=1 @4,5"
			     "|cpu_core/r3c,nr=1/ 4:3c max_events=1 @0,1,2,3" },
	      { "cpu_atom/LLC-loads/,slots", "|cpu_atom/LLC-loads/ 3:a00000002 @4,5|slots 4:400 @0,1,2,3" },
	      { "cpu/event=1/", "|cpu_atom/event=1/ 10:1 @4,5|cpu_core/event=1/ 4:1 @0,1,2,3" },
	      { "{slots,cycles,cs}", "|cpu_atom/cycles/ 0:a00000000 @4,5 {|cs 1:3 @4,5 in 0"
				     "|slots 4:400 @0,1,2,3 {|cpu_core/cycles/ 0:400000000 @0,1,2,3 in 2"
				     "|cs 1:3 @0,1,2,3 in 2" });
	CHECK(ARM_BIG_LITTLE,
	      { "L1D_CACHE_REFILL/long/",
		"|armv8_cortex_a53/L1D_CACHE_REFILL,long/ 8:3 config1=1 @0,1,2,3"
		"|armv8_cortex_a72/L1D_CACHE_REFILL,long/ 9:3 config1=1 @4,5" });
}

/* The codes are those in Intel's tables for Haswell. */
Test(events, vendor_names)
{
	CHECK(INTEL_SERVER,
	      { "inst_retired.any_p:u", "|inst_retired.any_p:u 4:c0 -k -h" },
	      { "l2_lines_in.s/cmask=1/", "|l2_lines_in.s/cmask=1/ 4:10002f1" },
	      { "L2_LINES_IN:S", "|L2_LINES_IN:S 4:2f1" },
	      { "l2_lines_in.all:S", "|l2_lines_in.all:S 4:7f1 samples_group=1" },
	      { "hsw::INST_RETIRED:ANY_P:k:c=2", "|hsw::INST_RETIRED:ANY_P:k:c=2 4:20000c0 -u -h" });
}
/* clang-format on */

/* In `marked`, a ^ stands before the place of the mistake. */
struct mistake {
	enum machine_kind kind;
	const char *marked, *message, *advice;
};

static const struct mistake mistakes[] = {
	{ VIRTUAL, "^", "expected the name of an event" },
	{ VIRTUAL, "cs,^,cs", "expected the name of an event" },
	{ VIRTUAL, "cs ^faults", "expected a comma" },
	{ VIRTUAL, "{cs,faults^", "the } that ends the group" },
	{ VIRTUAL, "{cs,^{faults}}", "a group cannot hold a group" },
	{ VIRTUAL, "cs/period=1^", "the / that ends the terms" },
	{ VIRTUAL, "cs/period=^/", "expected a value" },
	{ VIRTUAL, "cs/name='a/^", "a closing quote" },
	{ VIRTUAL, "cs/period=^1k/", "not a whole number" },
	{ VIRTUAL, "cs/period=^-1/", "not a whole number" },
	{ VIRTUAL, "cs/nr=^18446744073709551616/", "is not between" },
	{ VIRTUAL, "cs/stack-size=^65529/", "between 1 and 65528" },
	{ VIRTUAL, "cs/^period/", "needs a value" },
	{ VIRTUAL, "cs/^perod=1/", "no term 'perod'", "did you mean period?" },
	{ VIRTUAL, "cs/^percore/", "not supported" },
	{ VIRTUAL, "cs/call-graph=^yes/", "cannot be 'yes'", "no fp dwarf lbr" },
	{ VIRTUAL, "cs:u^z", "expected a modifier" },
	{ VIRTUAL, "cs:^", "expected a modifier" },
	{ VIRTUAL, "{cs:pp}:p^p", "highest precision" },
	{ VIRTUAL, "mem:^main", "not a whole number" },
	{ VIRTUAL, "mem:1:^wx", "both code and data" },
	{ VIRTUAL, "mem:1:w^u", "expected r, w or x" },
	{ VIRTUAL, "mem:1/^config=1/", "not for this kind" },
	{ VIRTUAL, "cs,^cylces:u", "no event 'cylces'", "did you mean cycles?" },
	{ VIRTUAL, "^fautls", "no event", "did you mean faults?" },
	{ VIRTUAL, "^iTLB-stores", "no event" },
	{ VIRTUAL, "^cpu-clok", "no event", "did you mean cpu-clock?" },
	{ VIRTUAL, "^cpu/event=1/", "no event or PMU 'cpu'", "no hardware counters" },
	{ VIRTUAL, "^mrs/tsc/", "no event or PMU", "did you mean msr?" },
	{ AMD, "cpu/event=^0x1000/", "between 0 and 4095" },
	{ AMD, "cpu/^ldlat=3/", "cpu has no event or term 'ldlat'", "are: event umask" },
	{ AMD, "^sched:sched_swtich", "no tracepoint", "did you mean sched:sched_switch?" },
	{ AMD, "^SCHED:sched_wakeup:u", "no tracepoint", "did you mean sched:sched_wakeup?" },
	{ AMD, "^sched_switch", "no event", "did you mean sched:sched_switch?" },
	{ AMD, "^sched:filter", "no tracepoint" },
	{ AMD, "^nothing:*", "no tracepoint matches" },
	{ INTEL_SERVER, "^cylces:uz", "no", "did you mean cycles?" },
	{ INTEL_SERVER, "cpu/^mem-laods/", "no event or term", "did you mean mem-loads?" },
	{ INTEL_SERVER, "cpu/mem-loads,^cpu-cycles/", "needs its own cpu/" },
	{ INTEL_SERVER, "^cas_count_raed", "no event", "uncore_imc_2/cas_count_read/?" },
	{ INTEL_SERVER, "^inst_retird.any_p", "no event", "did you mean inst_retired.any_p?" },
	{ INTEL_SERVER, "^l2_lines_in.al", "cannot use", "did you mean l2_lines_in.all?" },
	{ INTEL_SERVER, "{cycles,^imc_2/clockticks/}", "both cpu and uncore_imc_2" },
	{ INTEL_HYBRID, "{cpu_atom/cycles/,^slots}", "both cpu_atom and cpu_core" },
	{ ARM_BIG_LITTLE, "arm_spe_0/^inv_event_filter=1/", "config3" },
};

static void mistake_check(const char *root, const struct mistake *mistake)
{
	int place = (int)strcspn(mistake->marked, "^");
	AUTO_FREE char *text =
		string_format("%.*s%s", place, mistake->marked, mistake->marked + place + 1);
	AUTO_FREE char *pointer = string_format("%s\n%*s^", text, place, "");
	AUTO(perf_events) struct perf_events events = { 0 };
	AUTO(error) struct error *error = events_parse(root, text, &events);

	cr_assert(error && error->hint, "%s is accepted, or has no hint", text);
	cr_expect(error->status == STATUS_USAGE && strstr(error->message, mistake->message) &&
			  strstr(error->hint, pointer) &&
			  strstr(error->hint, mistake->advice ?: ""),
		  "%s: %s\n%s", mistake->marked, error->message, error->hint);
}

Test(events, a_mistake_is_pointed_at)
{
	for (enum machine_kind kind = 0; kind < MACHINE_KINDS; kind++) {
		AUTO(tree) char *root = machine_prepare(kind);
		EACH(mistake, mistakes)
			if (mistake->kind == kind)
				mistake_check(root, mistake);
	}
}

Test(events, the_pointer_counts_what_is_shown)
{
	CHECK(VIRTUAL, { "\u00e9\t,\033 x", "expected a comma [\u00e9\\t,\\033 x\n         ^]" },
	      { "dummy,dummy,dummy,dummy,dummy,dummy,dummy,dummy},dummy,dummy,dummy,dummy,dummy,"
		"dummy",
		"expected a comma [...ummy,dummy,dummy,dummy,dummy,dummy,dummy},dummy,dummy,dummy,"
		"dummy,dummy,...\n                                           ^]" });
}

Test(events, without_tracefs)
{
	CHECK(VIRTUAL,
	      { "sched:sched_switch",
		"cannot look for 'sched:sched_switch': tracefs is not mounted, so there are no "
		"tracepoints [as root: mount -t tracefs nodev /sys/kernel/tracing]" });
}

Test(events, too_many_are_refused)
{
	AUTO(perf_events) struct perf_events events = { 0 };
	AUTO(buffer) struct buffer text = { 0 };

	for (int i = 0; i < 20000; i++)
		buffer_add_string(&text, i ? ",cs" : "cs");
	AUTO(error) struct error *error = events_parse("/missing", text_take(&text), &events);
	cr_assert(error && strstr(error->message, "more than 16384 events"));
}

Test(events, every_name_in_the_catalog_is_taken)
{
	AUTO(tree) char *root = machine_prepare(INTEL_SERVER);

	for (enum event_kind kind = 0; kind < EVENT_KINDS; kind++) {
		AUTO(name_list) name_list names = event_catalog(root, kind);
		cr_assert(names.count, "kind %d", kind);
		VECTOR_EACH(name, &names) {
			AUTO(perf_events) struct perf_events events = { 0 };
			AUTO(error) struct error *error = events_parse(root, *name, &events);
			cr_expect(!error, "%s", error ? error->message : "");
		}
	}
}

Test(events, only_real_machines_have_a_core_pmu)
{
	for (enum machine_kind kind = 0; kind < MACHINE_KINDS; kind++) {
		AUTO(tree) char *root = machine_prepare(kind);
		cr_assert_eq(pmu_has_core(root), kind != VIRTUAL);
	}
}

Test(events, the_name_of_an_attr_gives_that_attr)
{
	static const char *const names[] = { "cycles",	   "ref-cycles", "cs",
					     "node-loads", "mem:8:rw",	 "dTLB-load-misses",
					     "mem:0x10:x" };
	static const char *const levels[] = { "", ":u", ":k", ":uh" };
	AUTO(buffer) struct buffer first = { 0 }, second = { 0 };

	EACH(name, names) {
		EACH(level, levels) {
			AUTO(perf_events) struct perf_events events = { 0 };
			AUTO_FREE char *text = string_format("%s%s", *name, *level);
			ASSERT_SUCCESS(events_parse("/missing", text, &events));
			AUTO_FREE char *given = event_name_of(&events.items[0]->attr);
			ASSERT_SUCCESS(events_parse("/missing", given, &events));
			attr_describe(&first, &events.items[0]->attr);
			attr_describe(&second, &events.items[1]->attr);
			ASSERT_TEXT(&second, text_take(&first), "%s", given);
		}
	}
}

/* Groups, name= and a tracepoint's terms are what a name leaves out. */
static void name_check(const char *root, const struct perf_event *event)
{
	AUTO(perf_events) struct perf_events again = { 0 };

	ASSERT_SUCCESS(events_parse(root, event->name, &again));
	cr_assert(again.count == 1 &&
			  !memcmp(&again.items[0]->attr, &event->attr, sizeof event->attr),
		  "%s", event->name);
}

Test(events, random_text_is_refused_or_gives_names_that_parse_back)
{
	static const char *const heads[] = { "cycles",	  "cs",	   "r1a",     "cpu",   "cpu_core",
					     "mem-loads", "mem:8", "mem:8/2", "slots", "LLC",
					     "sched:*",	  "{cs",   "" };
	static const char *const pieces[] = { "/",	    "/",	"//",	 ":",
					      ",",	    ":u",	"p",	 "}",
					      "{",	    "=",	" ",	 "'",
					      "event=0x3c", "/nr=2/",	"/inv/", "/cycles/",
					      ",cycles",    "period=5", ":w" };
	AUTO(tree) char *root = machine_prepare(INTEL_HYBRID);
	AUTO(buffer) struct buffer out = { 0 };
	struct random random = { 0 };
	size_t named = 0;

	for (int i = 0; i < 2000; i++) {
		AUTO(perf_events) struct perf_events events = { 0 };
		buffer_add_string(&out, RANDOM_PICK(&random, heads));
		for (size_t count = random_below(&random, 5); count--;)
			buffer_add_string(&out, RANDOM_PICK(&random, pieces));
		if (out.size && random_one_in(&random, 8))
			random_text(&random, out.data + random_below(&random, out.size), 1);

		const char *text = text_take(&out);
		AUTO(error) struct error *error = events_parse(root, text, &events);
		cr_assert(error ? error->status == STATUS_USAGE : events.count, "%s", text);
		for (size_t j = 0; !error && !strchr(text, '{') && j < events.count; j++)
			if (!events.items[j]->terms.tracepoint && ++named)
				name_check(root, events.items[j]);
	}
	cr_assert_gt(named, 500);
}
