/* --region: which function it is, and what its counts leave out. */
#include <inttypes.h>
#include <signal.h>

#include "capture/child.h"
#include "capture/proc.h"
#include "cli/report.h"
#include "cmd/stat.h"
#include "probe/exits.h"
#include "probe/spec.h"

/* That of the attached tasks, or else the command's. The caller frees it. */
static struct error *program_find(const struct stat_settings *settings, char **ret)
{
	const id_list *pids = &settings->target.pids, *tids = &settings->target.tids;
	AUTO_FREE char *path = NULL;

	if (!pids->count && !tids->count)
		return child_find(settings->command, ret);
	for (size_t i = 0; i < pids->count + tids->count; i++) {
		uint32_t id = i < pids->count ? pids->items[i] : tids->items[i - pids->count];
		AUTO_FREE char *program = proc_program(id);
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
	const char *name = settings->region.name, *function = probe_after_binary(name);
	AUTO_FREE char *path = NULL;
	AUTO(probe_spec) struct probe_spec spec;

	TRY(probe_spec_parse(function ?: name, &spec));
	if (spec.requests.count || spec.name || !spec.function)
		return error_new("'%s' is not a function's name alone", name);
	if (function)
		return probe_resolve_call(name, sites);
	TRY(program_find(settings, &path));
	return probe_resolve(name, &(struct probe_search){ path, .wants_calls = true }, sites);
}

/* A pattern may match several names of one function. */
static void mark_add(struct region *region, enum mark_kind kind, uint64_t offset)
{
	VECTOR_EACH(mark, &region->marks)
		if (mark->kind == kind && mark->offset == offset)
			return;
	*VECTOR_ADD(&region->marks) = (struct region_mark){ kind, offset };
}

static struct error *function_mark(struct region *region, struct exit_finder *finder,
				   struct probe_site *site)
{
	AUTO(probe_exits) struct probe_exits exits = { 0 };

	TRY(TAKE(site->no_return));
	TRY(probe_exits_find(finder, site, &exits));
	if (exits.fault)
		return error_prefix(TAKE(exits.fault), "%s", site->function);
	region->note = region->note ?: TAKE(site->note);
	region->path = region->path ?: string_format("%s", site->path);
	mark_add(region, MARK_ENTRY, site->offset);
	if (!exits.may_unwind)
		mark_add(region, MARK_RETURN, site->offset);
	VECTOR_EACH(offset, &exits.offsets)
		mark_add(region, MARK_EXIT, *offset);
	return NULL;
}

static struct error *marks_find(struct stat_settings *settings)
{
	AUTO(probe_sites) probe_sites sites = { 0 };
	AUTO(exit_finder) struct exit_finder finder = { 0 };
	struct region *region = &settings->region;

	TRY(sites_find(settings, &sites));
	VECTOR_EACH(site, &sites) {
		if (!site->path || site->is_return)
			return error_new("'%s' is not a function of a program", region->name);
		if (site->is_entry)
			TRY(function_mark(region, &finder, site));
		else
			region->inlined_copies++;
	}
	if (!region->marks.count)
		return error_hint(
			error_new("'%s' is inlined everywhere or is no whole function, so "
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

	struct error *error = marks_find(settings);
	return error ? error_prefix(error, "--region")
		     : perf_support_find_pmu("", "uprobe", &region->pmu);
}

void stat_region_cleanup(struct region *region)
{
	error_free(region->note);
	free(region->path);
	free(region->marks.items);
}

void stat_region_note_sites(const struct meter *meter)
{
	size_t copies = meter->region->inlined_copies;
	uint64_t entries = 0;

	for (size_t place = 0; place < meter->counts.places.count; place++)
		entries += counts_at(&meter->counts, place, meter->events->count - 1)->value;
	if (meter->region->note)
		report_error(meter->region->note);
	if (copies)
		report_note("%s is also inlined, and those copies are not counted: there are %zu",
			    meter->region->name, copies);
	if (!entries)
		report_note("%s of %s was not entered while sonde counted", meter->region->name,
			    meter->region->path);
}

static bool region_has_exits(const struct region *region)
{
	VECTOR_EACH(mark, &region->marks)
		if (mark->kind == MARK_EXIT)
			return true;
	return false;
}

/* The ways out that no mark sees. */
static const char *region_escapes(const struct region *region)
{
	return region_has_exits(region) ? "an exception, a tail call or longjmp" : "longjmp";
}

void stat_region_note_doubts(const struct meter *meter)
{
	const struct region_doubts *doubts = &meter->region_doubts;
	const char *name = meter->region->name;

	if (doubts->lost)
		report_note("%" PRIu64
			    " entries and returns of %s were lost, so the counts are too "
			    "low: choose a function that is called less often",
			    doubts->lost, name);
	if (doubts->took_turns)
		report_note("the events had to take turns on the CPU's counters, so calls of %s "
			    "were missed: count fewer",
			    name);
	if (doubts->abandoned)
		report_note("calls of %s that were left by %s are not counted: there were %" PRIu64,
			    name, region_escapes(meter->region), doubts->abandoned);
	if (doubts->unfinished)
		report_note(
			"calls of %s that had not returned are counted to the end of their "
			"thread or of the run, which is too much if they were left by %s: there "
			"were %" PRIu64,
			name, region_escapes(meter->region), doubts->unfinished);
}

void stat_region_note_status(const struct meter *meter, int status)
{
	if (status == 128 + SIGABRT && meter->region_doubts.unfinished &&
	    !region_has_exits(meter->region))
		report_note("the command aborted inside %s: if an exception was leaving it, the "
			    "cause is --region, whose return probe no exception can pass",
			    meter->region->name);
}
