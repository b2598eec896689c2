#include "cmd/record_notes.h"

#include <inttypes.h>

#include "analysis/histogram.h"
#include "cli/report.h"
#include "cmd/observe.h"
#include "cmd/record_aux.h"
#include "host/perf_support.h"

#define FAULTS_SHOWN 5

static const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

static void events_describe(const struct record_settings *settings, const struct sampler *sampler)
{
	VECTOR_EACH(event, &settings->events) {
		const struct perf_event_attr *attr = &(*event)->attr;
		AUTO_FREE char *stack =
			string_format(", with %u bytes of stack", attr->sample_stack_user);
		if ((*event)->terms.aux)
			continue;
		if ((*event)->terms.tells_waits)
			report_note("noting each wait with BPF");
		else if (attr->sample_period)
			report_note("sampling %s %s %llu%s%s", (*event)->name,
				    attr->freq ? "at" : "with a period of", attr->sample_period,
				    attr->freq ? " Hz" : "", attr->sample_stack_user ? stack : "");
		else
			report_note("counting %s", (*event)->name);
	}
	if (settings->events.count > 1 || !sampler_aux(sampler))
		report_note("each CPU's ring holds %" PRIu64 " KB",
			    sampler_ring_size(sampler) >> 10);
}

void notes_of_start(const struct record_settings *settings, const struct sampler *sampler)
{
	const struct concessions *made = sampler ? sampler_concessions(sampler) : NULL;

	if (settings->quiet || !made)
		return;
	if (settings->lacks_pmu)
		report_note("this machine has no PMU to count cycles, so sampling cpu-clock");
	if (made->kernel)
		report_obstacle("the kernel is left out", perf_support_explain_kernel(""));
	if (made->frequency)
		report_note("sampling at %" PRIu64
			    " Hz, which is kernel.perf_event_max_sample_rate",
			    made->frequency);
	if (made->inheritance)
		report_note("new threads and processes are left out: this kernel cannot follow "
			    "them with :S");
	if (made->grouping)
		report_note("a weak group could not be opened whole, and was split");
	notes_of_refused_threads(made->threads);
	if (made->ring_size)
		report_note("each CPU's ring is only %" PRIu64 " KB; for more, raise ulimit -l",
			    made->ring_size >> 10);
	if (made->stack_bytes)
		report_note("the rings have room for only %u bytes of each stack; %s",
			    made->stack_bytes,
			    settings->sampler.ring_size && !made->ring_size ? "raise -m"
									    : "raise ulimit -l");
	record_aux_tell_start(settings, sampler);
	if (settings->verbose && !settings->only_tracks)
		events_describe(settings, sampler);
}

void notes_of_file(const struct record_settings *settings, const char *path, uint64_t samples,
		   uint64_t traced, uint64_t size, const struct error *uncached)
{
	bool is_large = size >= 1000000;
	AUTO(buffer) struct buffer what = { 0 };

	if (settings->quiet)
		return;
	if (samples || !traced)
		buffer_printf(&what, "%" PRIu64 " %s%s%s", samples,
			      settings->traces ? "event" : "sample", plural(samples),
			      traced ? " and " : "");
	if (traced)
		buffer_printf(&what, "%" PRIu64 " bytes of trace", traced);
	report_note("wrote %.*s to %s (%.1f %s)", (int)what.size, what.data, path,
		    (double)size / (is_large ? 1e6 : 1e3), is_large ? "MB" : "kB");
	if (uncached)
		report_note("%s, so a binary loses its names if it changes; set PERF_BUILDID_DIR, "
			    "or give -N",
			    uncached->message);
}

static struct sampler_losses losses_of(const struct recorder *recorder)
{
	return recorder->sampler ? sampler_losses(recorder->sampler) : (struct sampler_losses){ 0 };
}

/* These gaps leave no mark among the records. */
static void doubts_tell(const struct recorder *recorder, bool has_ended)
{
	struct sampler_losses lost = losses_of(recorder);

	if (recorder->sampler)
		notes_of_coverage(sampler_coverage(recorder->sampler), "the perf events");
	if (has_ended && !lost.samples && !recorder->tally.throttles && !recorder->is_full)
		audit_tell(&recorder->audit, recorder->sampler);
	notes_of_lost_tracking(lost.tracking);
	if (recorder->calls && recorder->calls->tracer)
		backend_doubts_report(recorder->calls->tracer);
}

struct error *notes_store(struct recorder *recorder, bool has_ended)
{
	struct diversion diversion;

	TRY(report_divert(&diversion));
	doubts_tell(recorder, has_ended);
	return report_collect(&diversion, &recorder->facts.doubts);
}

static void losses_tell(const struct recorder *recorder)
{
	struct sampler_losses lost = losses_of(recorder);
	const struct record_tally *tally = &recorder->tally;

	if (recorder->calls && recorder->calls->lost)
		report_note(
			"%" PRIu64
			" events were lost; select fewer with -e, or enlarge the buffer with -m",
			recorder->calls->lost);
	if (tally->hurried)
		report_note(
			"%.1f MB of calls came too fast to compress, and are stored as they are",
			(double)tally->hurried / 1e6);
	if (lost.samples)
		report_note("%" PRIu64
			    " samples were lost (%.1f%%); lower the rate, or enlarge the "
			    "rings with -m%s",
			    lost.samples, percent_of(lost.samples, lost.samples + tally->samples),
			    geteuid() ? " and ulimit -l" : "");
	if (order_overflowed(recorder->order))
		report_note(
			"over %d MB of records waited to be put in order, so some stacks may have "
			"been unwound by later mappings",
			ORDER_ROUND_MOST >> 20);
	if (tally->throttles)
		report_note("the kernel throttled the sampling %" PRIu64 " time%s, and took fewer "
			    "samples than were asked for; lower the rate",
			    tally->throttles, plural(tally->throttles));
}

static void stacks_tell(const struct record_tally *tally)
{
	uint64_t total = 0;

	for (enum cut cut = CUT_NONE; cut < CUT_COUNT; cut++)
		total += tally->stacks[cut];
	for (enum cut cut = CUT_NONE + 1; cut < CUT_COUNT; cut++)
		if (tally->stacks[cut])
			report_note("%" PRIu64 " of %" PRIu64
				    " stacks (%.1f%%) are cut, because %s",
				    tally->stacks[cut], total,
				    percent_of(tally->stacks[cut], total), cut_reason(cut));
	/* Even a program that keeps frame pointers spends some time in libraries that do not. */
	if (tally->broken_stacks >= 20 && tally->broken_stacks > tally->pointer_stacks / 4)
		report_note("%.0f%% of the stacks look broken, as they do without frame pointers; "
			    "-g alone needs none",
			    percent_of(tally->broken_stacks, tally->pointer_stacks));
}

static void waits_tell(struct wait_feed *feed)
{
	const struct lives *lives = &feed->lives;

	if (feed->peeks.refusal)
		report_obstacle("waits have no stacks or reasons", TAKE(feed->peeks.refusal));
	else if (lives->unseen > lives->blocked / 1000)
		report_note("%.1f%% of the blocked time has no stack or reason, because %s",
			    percent_of(lives->unseen, lives->blocked),
			    feed->hooks ? "threads switched faster than they could be unwound, or "
					  "the kernel skipped the hook"
					: "those waits ended before they could be looked at");
}

static void faults_tell(const struct recorder *recorder)
{
	const struct module *module;
	size_t count = 0;

	for (size_t i = 0; (module = machine_module(recorder->machine, i)); i++)
		if (module->fault && module->has_samples && count++ < FAULTS_SHOWN)
			report_note("%s could not be read while recording: %s", module->path,
				    module->fault->message);
	if (count > FAULTS_SHOWN)
		report_note("nor could %zu more", count - FAULTS_SHOWN);
}

void notes_of_end(const struct recorder *recorder)
{
	if (recorder->settings->quiet)
		return;
	if (recorder->is_full)
		report_note("the recording was stopped at --max-size");
	losses_tell(recorder);
	doubts_tell(recorder, true);
	record_aux_tell_end(recorder->sampler);

	struct record_tally tally = recorder->tally;
	for (enum cut cut = CUT_NONE; recorder->calls && cut < CUT_COUNT; cut++)
		tally.stacks[cut] += recorder->calls->stacks[cut];
	stacks_tell(&tally);
	python_feed_tell(&recorder->python);
	if (recorder->waits)
		waits_tell(recorder->waits);
	if (recorder->runtimes)
		runtimes_advise(recorder->runtimes, recorder->jits, recorder->machine);
	faults_tell(recorder);
}
