/* Why the filters have left nothing, and what to try. */
#include <inttypes.h>
#include <math.h>

#include "cli/report.h"
#include "cmd/replay.h"

static struct error *range_explain(const struct replay *replay)
{
	const struct replay_settings *settings = replay->settings;
	const struct facts *facts = replay->facts;
	struct error *note =
		error_new("no sample is within %s", !settings->time.text   ? "--cpu"
						    : settings->cpus.count ? "--time and --cpu"
									   : "--time");

	if (!settings->time.text || !facts->last_sample_time)
		return error_hint(note, "'sonde script' shows when and where they were taken");
	return error_hint(
		note, "they are from %.3f to %.3f; for a share of that, give one such as 0%%-50%%",
		floor((double)facts->first_sample_time / 1e6) / 1e3,
		ceil((double)facts->last_sample_time / 1e6) / 1e3);
}

struct error *replay_advise_on_filters(const struct replay *replay, struct error *error)
{
	const struct replay_settings *settings = replay->settings;

	if (settings->pids.count || settings->tids.count)
		return error_hint(error, "'sonde script -F comm,pid,tid' shows whose they are");
	if (settings->symbols)
		return error_hint(error,
				  "names must be whole, as they are shown without filters; "
				  "-S takes no sample of a function's callees or inlined copies");
	return error_hint(error, "names must be whole, as they are shown without filters");
}

bool replay_explain_emptiness(const struct replay *replay, uint64_t samples)
{
	const struct replay_settings *settings = replay->settings;
	AUTO(error) struct error *note = NULL;

	if (samples)
		note = replay_advise_on_filters(
			replay, error_new("none of the %" PRIu64 " samples is selected", samples));
	else if (settings->time.text || settings->cpus.count)
		note = range_explain(replay);
	if (note)
		report_error(note);
	return note;
}
