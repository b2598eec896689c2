#include "cmd/trace_summary.h"

#include "analysis/run_time.h"

static const char *cgroup_name(void *context, uint64_t id)
{
	struct trace_summary *summary = context;
	const char *path = machine_cgroup(summary->machine, id);

	return path || summary->settings->input ? path : cgroup_path(&summary->cgroups, id);
}

void trace_summary_open(struct trace_summary *summary, const struct trace_settings *settings,
			struct machine *machine)
{
	summary->settings = settings;
	summary->machine = machine;
	if (settings->summary)
		summary->calls = call_summary_new(settings->summary_options, cgroup_name, summary);
	/* One may be removed before its tallies come. */
	if (settings->summary_options.mode == SUMMARY_CGROUP && !settings->input)
		cgroup_paths_read(&summary->cgroups);
}

void trace_summary_cleanup(struct trace_summary *summary)
{
	call_summary_cleanup(&summary->calls);
	cgroup_paths_cleanup(&summary->cgroups);
}

/* perf's record of an exit may come before the thread's last tallies, so ours is preferred. */
void trace_summary_follow(struct trace_summary *summary, const struct record *record)
{
	const struct perf_envelope *envelope = (const struct perf_envelope *)record;

	if (summary->calls &&
	    (record->kind == RECORD_EXIT ||
	     (record->kind == RECORD_PERF && summary->settings->syscalls == CHOICE_OFF &&
	      envelope->perf->header->type == PERF_RECORD_EXIT)))
		call_summary_end_thread(summary->calls, record->tid);
}

void trace_summary_add(struct trace_summary *summary, const struct event *event)
{
	if (summary->calls)
		call_summary_add(summary->calls, event);
	if (summary->settings->tool_stats && event->record->kind == RECORD_CALL) {
		summary->stats.from_kernel += snapshot_file_count(&event->snapshot, false);
		summary->stats.from_proc += snapshot_file_count(&event->snapshot, true);
	}
}

void trace_summary_add_run(struct trace_summary *summary, struct tracepoints *tracepoints,
			   const struct record *sample)
{
	struct run_time run;

	if (run_time_read(tracepoints, record_sample(sample), &run))
		call_summary_add_run(summary->calls, sample, run.tid, run.time);
}

static struct error *tables_show(struct trace_summary *summary, const struct summary_view *view,
				 struct output *output)
{
	struct summary_totals totals = call_summary_finish(summary->calls);
	const struct summary_table *table;

	view->start(output, totals);
	for (size_t i = 0; (table = call_summary_table(summary->calls, i)); i++) {
		view->table(output, &summary->settings->summary_options, table, totals);
		TRY(output_relieve(output));
	}
	return NULL;
}

struct error *trace_summary_show(struct trace_summary *summary, struct output *output)
{
	const struct summary_view *view =
		summary->settings->json ? &summary_json_view : &summary_text_view;

	if (summary->calls)
		TRY(tables_show(summary, view, output));
	if (summary->settings->tool_stats)
		view->stats(output, summary->stats);
	return NULL;
}

struct error *trace_summary_check(const struct trace_settings *settings,
				  const struct perf_events *events)
{
	if (settings->summary_options.mode != SUMMARY_CGROUP)
		return NULL;
	VECTOR_EACH(event, events)
		if ((*event)->attr.sample_type & PERF_SAMPLE_CGROUP)
			return NULL;
	return error_hint(error_new("--summary-mode cgroup: the recording does not say which "
				    "cgroup each event was in"),
			  "record with --all-cgroups");
}
