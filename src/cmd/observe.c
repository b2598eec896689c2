#include "cmd/observe.h"

#include <inttypes.h>

#include <errno.h>

#include "base/parse.h"
#include "capture/tracing/tracer.h"
#include "cli/report.h"
#include "host/system.h"

struct error *option_set_ids(void *list, const char *text)
{
	return parse_id_list(text, 1, INT32_MAX, false, list);
}

struct error *option_set_cpus(void *list, const char *text)
{
	return system_parse_cpus(text, list);
}

struct error *option_set_user(void *place, const char *text)
{
	struct target *target = place;

	target->by_user = true;
	return system_parse_user(text, &target->uid);
}

struct error *option_set_count(void *place, const char *text)
{
	return parse_integer(text, 1, UINT64_MAX, place);
}

struct error *option_set_ring_size(void *place, const char *text)
{
	uint64_t wanted, size = getpagesize();

	TRY(parse_size(text, size, &wanted));
	if (!wanted || wanted > TRACER_BUFFER_MAX)
		return error_hint(error_new("'%s' is not between one page and 256M", text),
				  "a number without B, K, M or G counts pages");
	while (size < wanted)
		size *= 2;
	*(uint64_t *)place = size;
	return NULL;
}

static void cpus_tell(const id_list *cpus, const char *change, const char *what)
{
	AUTO(buffer) struct buffer list = { 0 };

	VECTOR_EACH(cpu, cpus)
		buffer_printf(&list, "%s%u", list.size ? "," : "", *cpu);
	if (cpus->count)
		report_note("CPU%s %.*s %s, and what ran there since is not in %s",
			    cpus->count == 1 ? "" : "s", (int)list.size, list.data, change, what);
}

void notes_of_coverage(const struct coverage *coverage, const char *what)
{
	AUTO(id_list) id_list departed = { 0 };
	AUTO(id_list) id_list arrived = { 0 };
	size_t threads = coverage->latecomers.count;

	coverage_find_gaps(coverage, &departed, &arrived);
	cpus_tell(&departed, "went offline", what);
	cpus_tell(&arrived, "came online after the start", what);
	if (threads)
		report_note("%zu thread%s started during the attach, and may not be in %s", threads,
			    threads == 1 ? "" : "s", what);
}

void notes_of_refused_threads(size_t count)
{
	if (count)
		report_note(
			"%zu of the user's threads are left out: observing them takes privilege",
			count);
}

void notes_of_lost_tracking(uint64_t count)
{
	if (count)
		report_note("%" PRIu64 " records of threads and mappings were lost, so names may "
			    "be missing or out of date",
			    count);
}
