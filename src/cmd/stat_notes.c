/* What the counts leave out, and why. */
#include <inttypes.h>

#include "cli/report.h"
#include "cmd/observe.h"
#include "cmd/stat.h"
#include "host/perf_support.h"

/* A CPU that has counters commonly lacks some generic events, which needs no remark. */
static void unsupported_note(const struct meter *meter)
{
	bool lacks_generic = false, has_generic = false;

	VECTOR_EACH(each, meter->events) {
		const struct gauge *gauge = &meter->gauges[(*each)->index];
		if (event_is_of_cpu(*each))
			*(gauge->refusal ? &lacks_generic : &has_generic) = true;
		else if (gauge->refusal && (*each)->terms.is_uncore && !meter->target->everyone)
			report_note("%s counts for whole CPUs, so it needs -a", (*each)->name);
		else if (gauge->refusal)
			report_error(gauge->refusal);
	}
	if (!lacks_generic || has_generic)
		return;
	if (!counter_refuses_cycles()) {
		report_note("this CPU's counters lack the events that are not supported");
		return;
	}

	AUTO(error) struct error *reason = perf_support_explain_counters("");
	report_note("hardware events are not supported: %s", reason->message);
}

/* Whether its task ran, and yet it never had a counter. */
static bool event_starved(const struct meter *meter, size_t event)
{
	struct count sum = { 0 };

	for (size_t place = 0; place < meter->counts.places.count; place++)
		count_add(&sum, counts_at(&meter->counts, place, event));
	return sum.enabled && !sum.running;
}

static void groups_note(const struct meter *meter)
{
	const struct perf_events *events = meter->events;
	bool starved = false;

	for (size_t first = 0, end = 1; first < events->count; first = end++) {
		bool is_crowded = meter->gauges[first].state == GAUGE_CROWDED;
		bool is_starved = event_starved(meter, first);
		for (; end < events->count && events->items[end]->leader == first; end++)
			is_crowded |= meter->gauges[end].state == GAUGE_CROWDED;
		if (is_crowded || (is_starved && end - first > 1))
			report_note("the group of %zu that %s leads %s: split it, or let it split "
				    "with :W",
				    end - first, events->items[first]->name,
				    is_crowded ? "does not fit in the CPU's counters"
					       : "never found that many counters free");
		else
			starved |= is_starved;
	}
	if (starved)
		report_note("some events never had their turn on a counter: count fewer, or for "
			    "longer");
	if (meter->concessions.grouping)
		report_note("a weak group did not fit, so its events were counted apart");
}

void stat_notes_print_losses(const struct meter *meter)
{
	uint64_t lost = follower_lost(&meter->follower);
	size_t sharers = 0;

	VECTOR_EACH(place, &meter->counts.places)
		sharers += place->sharers;
	VECTOR_EACH(station, &meter->stations)
		METER_SLOT_EACH(slot, meter, station)
	lost += slot->ring.lost;
	notes_of_coverage(&meter->coverage, "the counts");
	if (meter->unfollowed)
		report_note("switches and migrations are not counted: %s",
			    meter->unfollowed->message);
	if (lost)
		report_note("%" PRIu64 " records of threads were lost, so %s", lost,
			    meter->threads ? "some threads' counts are wrong or missing"
					   : "switches and migrations are too low");
	if (sharers)
		report_note("a row NAME+N also holds N newer threads that had not ended; -I counts "
			    "running threads apart");
	if (meter->late_threads)
		report_note("a new thread was counted from when it was noticed, about 1 ms "
			    "late; of %zu, %zu were missed",
			    meter->late_threads, meter->missed_threads);
	if (meter->region)
		stat_region_note_doubts(meter);
}

void stat_notes_print(const struct meter *meter, bool all)
{
	if (all)
		unsupported_note(meter);
	groups_note(meter);
	if (meter->region)
		stat_region_note_sites(meter);
	stat_notes_print_losses(meter);
}
