#include "events/listing.h"

#include "events/parse.h"
#include "machines.h"
#include "support/check.h"
#include "view/listing.h"

/* The kinds from `first` to `last`. What is missing is described in `out`. */
static listing machine_list(const char *root, enum listed_kind first, enum listed_kind last,
			    struct buffer *out)
{
	const struct listing_query query = { root, .reads_tracepoints = true };
	listing events = { 0 };

	for (enum listed_kind kind = first; kind <= last; kind++)
		error_describe(out, listing_add(&events, &query, kind));
	return events;
}

static void names_check(const char *root, const listing *events)
{
	VECTOR_EACH(event, events) {
		AUTO(perf_events) struct perf_events parsed = { 0 };
		if (event->is_form)
			continue;
		ASSERT_SUCCESS(events_parse_counted(root, event->name, &parsed));
		if (event->alias)
			ASSERT_SUCCESS(events_parse_counted(root, event->alias, &parsed));
		if (!event->encoding || strncmp(event->encoding, "type=", 5) != 0 ||
		    parsed.count > 1)
			continue;

		const struct perf_event_attr *attr = &parsed.items[0]->attr;
		AUTO_FREE char *given =
			string_format("type=%u,config=0x%llx", attr->type, attr->config);
		cr_assert(strstr(event->encoding, given), "%s is %s, not %s", event->name, given,
			  event->encoding);
	}
}

Test(listing, every_name_is_taken_on_every_machine)
{
	for (enum machine_kind kind = 0; kind < MACHINE_KINDS; kind++) {
		AUTO(tree) char *root = machine_prepare(kind);
		AUTO(buffer) struct buffer missing = { 0 };
		AUTO(listing) listing named = machine_list(root, 0, LISTED_PMU, &missing);
		AUTO(listing)
		listing others = machine_list(root, LISTED_RAW, LISTED_TRACEPOINT, &missing);

		cr_assert_eq(missing.size > 0, kind == VIRTUAL);
		cr_assert_geq(named.count, kind == VIRTUAL ? 16 : 57);
		names_check(root, &named);
		names_check(root, &others);
	}
}

static void vendor_check_as(const char *cpu, const char *one_name)
{
	AUTO(tree) char *root = machine_prepare(AMD);
	AUTO(buffer) struct buffer missing = { 0 };
	size_t found = 0;

	setenv("LIBPFM_FORCE_PMU", cpu, true);
	AUTO(listing) listing events = machine_list(root, LISTED_VENDOR, LISTED_VENDOR, &missing);
	ASSERT_TEXT(&missing, "", "%s", cpu);
	names_check(root, &events);
	VECTOR_EACH(event, &events)
		found += !strcmp(event->name, one_name) && event->description;
	cr_assert_eq(found, 1);
}

#ifdef __x86_64__ /* libpfm4 is built with the tables of its own architecture */
Test(listing, every_name_of_intel_is_taken)
{
	vendor_check_as("icl", "mem_load_retired.l3_miss");
}

Test(listing, every_name_of_amd_is_taken)
{
	vendor_check_as("amd64_fam19h_zen3", "retired_instructions");
}
#else
Test(listing, every_name_of_arm_is_taken)
{
	vendor_check_as("arm_ac57", "inst_retired");
}
#endif

static void text_check(enum machine_kind machine, enum listed_kind kind, const char *part)
{
	AUTO(tree) char *root = machine_prepare(machine);
	AUTO(buffer) struct buffer out = { 0 };
	AUTO(listing) listing events = machine_list(root, kind, kind, &out);

	listing_text(&out, &events,
		     (struct listing_style){ .descriptions = true, .details = true });
	const char *text = text_take(&out);
	cr_assert(strstr(text, part), "no '%s' in:\n%s", part, text);
}

Test(listing, says_what_it_knows)
{
	text_check(AMD, LISTED_HARDWARE,
		   "  cpu-cycles OR cycles                               [Hardware event]\n");
	text_check(AMD, LISTED_CACHE,
		   "[Writes that missed the last-level cache]\n        type=3,config=0x10102\n");
	text_check(INTEL_SERVER, LISTED_PMU,
		   "uncore_imc_2/event=0x04,umask=0x03/, each count is 6.103515625e-05MiB\n");
	text_check(ARM_BIG_LITTLE, LISTED_PMU, "  arm_cmn_0/watch,wp_val=?/ ");
	text_check(AMD, LISTED_RAW, "[Its terms: event, umask]");
	text_check(AMD, LISTED_TRACEPOINT,
		   "sched:sched_switch                                 [Tracepoint event]\n        "
		   "type=2,config=0x12c\n");
	text_check(VIRTUAL, LISTED_VENDOR, "no PMU");
	text_check(VIRTUAL, LISTED_TRACEPOINT, "tracefs is not mounted");
}

Test(listing, names_from_the_kernel_stay_text)
{
	AUTO(tree) char *root = machine_prepare(AMD);
	AUTO(buffer) struct buffer out = { 0 };

	machine_add_tracepoint(root, "probe/\033[2J", 9, "");
	AUTO(listing)
	listing events = machine_list(root, LISTED_TRACEPOINT, LISTED_TRACEPOINT, &out);
	listing_text(&out, &events, (struct listing_style){ 0 });
	listing_names(&out, &events);
	listing_json(&out, &events);
	const char *text = text_take(&out);
	cr_assert(strstr(text, "[2J") && !strchr(text, '\033'));
}
