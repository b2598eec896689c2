/* --region: which function it is, and what its counts leave out. */
#include <inttypes.h>
#include <signal.h>

#include "capture/child.h"
#include "cli/report.h"
#include "cmd/stat.h"
#include "probe/probe.h"

/* A colon that is not half of C++'s "::". */
static bool region_names_binary(const char *text)
{
	const char *colon = strchr(text, ':');

	return colon && colon[1] != ':';
}

/* That of the attached tasks, or else the command's. The caller frees it. */
static struct error *program_find(const struct stat_settings *settings, char **ret)
{
	const id_list *pids = &settings->target.pids, *tids = &settings->target.tids;
	AUTO_FREE char *path = NULL;

	if (!pids->count && !tids->count)
		return child_find(settings->command, ret);
	for (size_t i = 0; i < pids->count + tids->count; i++) {
		uint32_t id = i < pids->count ? pids->items[i] : tids->items[i - pids->count];
		AUTO_FREE char *link = string_format("/proc/%u/exe", id);
		AUTO_FREE char *program = realpath(link, NULL);
		if (!program)
			return error_errno("cannot find the program of %u", id);
		if (path && strcmp(path, program) != 0)
			return error_hint(error_new("the targets run different programs"),
					  "say which, as BINARY:FUNCTION");
		path = path ?: TAKE(program);
	}
	*ret = TAKE(path);
	return NULL;
}

static struct error *sites_find(const struct stat_settings *settings, probe_sites *sites)
{
	const char *name = settings->region.name;
	AUTO_FREE char *path = NULL;

	if (region_names_binary(name))
		return probe_resolve_call(name, sites);
	TRY(program_find(settings, &path));
	return probe_resolve(name, &(struct probe_search){ path, .wants_calls = true }, sites);
}

/* A pattern may match several names of one function. */
static void entry_add(struct region *region, struct probe_site *site)
{
	VECTOR_EACH(entry, &region->entries)
		if (entry->offset == site->offset)
			return;
	*VECTOR_ADD(&region->entries) = (struct region_entry){ TAKE(site->path), site->offset };
}

static struct error *entries_find(struct stat_settings *settings)
{
	AUTO(probe_sites) probe_sites sites = { 0 };
	struct region *region = &settings->region;

	TRY(sites_find(settings, &sites));
	VECTOR_EACH(site, &sites) {
		if (!site->path || site->is_return)
			return error_new("'%s' is not a function of a program", region->name);
		if (site->is_entry && site->no_return)
			return TAKE(site->no_return);
		if (site->is_entry)
			entry_add(region, site);
		else
			region->inlined_copies++;
	}
	if (!region->entries.count)
		return error_hint(error_new("'%s' is inlined everywhere or is no whole function, so "
					    "it has no return to stop at",
					    region->name),
				  "choose its caller, or mark it noinline");
	return NULL;
}

/* The last event stands for the entries. It counts nothing, and any machine has it. */
static void events_gather(struct perf_events *events)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					.size = sizeof attr,
					.config = PERF_COUNT_SW_DUMMY };

	perf_events_add(events, &attr)->name = string_format("region-entries");
	VECTOR_EACH(event, events)
		(*event)->leader = 0;
}

struct error *stat_region_settle(struct stat_settings *settings)
{
	struct region *region = &settings->region;

	VECTOR_EACH(each, &settings->events) {
		const struct perf_event *event = *each;
		if (event->attr.type == PERF_TYPE_TOOL || event->terms.weak_group)
			return error_status(error_new("%s cannot be read with the others at each "
						      "entry, so it cannot go with --region",
						      event->name),
					    STATUS_USAGE);
	}
	events_gather(&settings->events);

	struct error *error = entries_find(settings);
	return error ? error_prefix(error, "--region")
		     : perf_support_find_pmu("", "uprobe", &region->pmu);
}

void stat_region_cleanup(struct region *region)
{
	VECTOR_EACH(entry, &region->entries)
		free(entry->path);
	free(region->entries.items);
}

void stat_region_note_sites(const struct meter *meter)
{
	size_t copies = meter->region->inlined_copies;
	uint64_t entries = 0;

	for (size_t place = 0; place < meter->counts.places.count; place++)
		entries += counts_at(&meter->counts, place, meter->events->count - 1)->value;
	if (copies)
		report_note("%s is also inlined, and those copies are not counted: there are %zu",
			    meter->region->name, copies);
	if (!entries)
		report_note("%s of %s was not entered while sonde counted", meter->region->name,
			    meter->region->entries.items[0].path);
}

void stat_region_note_doubts(const struct meter *meter)
{
	const struct region_doubts *doubts = &meter->region_doubts;
	const char *name = meter->region->name;

	if (doubts->lost)
		report_note("%" PRIu64 " entries and returns of %s were lost, so the counts are too "
			    "low: choose a function that is called less often",
			    doubts->lost, name);
	if (doubts->took_turns)
		report_note("the events had to take turns on the CPU's counters, so calls of %s "
			    "were missed: count fewer",
			    name);
	if (doubts->abandoned)
		report_note("calls of %s that were left without a return, as by longjmp, are not "
			    "counted: there were %" PRIu64,
			    name, doubts->abandoned);
	if (doubts->unfinished)
		report_note("calls of %s that had not returned are counted to the end of their "
			    "thread or of the run, which is too much if longjmp left them: there "
			    "were %" PRIu64,
			    name, doubts->unfinished);
}

void stat_region_note_status(const struct meter *meter, int status)
{
	if (status == 128 + SIGABRT && meter->region_doubts.unfinished)
		report_note("the command aborted inside %s: if an exception was leaving it, the "
			    "cause is --region, whose return probe no exception can pass",
			    meter->region->name);
}
