#include "analysis/trace_filter.h"

#include "analysis/function_calls.h"

void trace_filter_cleanup(struct trace_filter *filter)
{
	VECTOR_EACH(rule, &filter->rules)
		payload_filter_cleanup(&rule->filter);
	path_filter_cleanup(&filter->paths);
	free(filter->rules.items);
	map_cleanup(&filter->descendants);
	map_cleanup(&filter->blocked);
}

static bool process_is_picked(const struct trace_filter *filter, uint32_t pid)
{
	return id_list_has(&filter->target->pids, pid) || map_get(&filter->descendants, pid);
}

void trace_filter_follow(struct trace_filter *filter, const struct perf_record *record)
{
	if (!filter->picks_tasks || filter->target->no_inherit ||
	    record->header->type != PERF_RECORD_FORK || record->pid == record->parent.pid ||
	    record->header->misc & PERF_RECORD_MISC_FORK_EXEC)
		return;
	if (process_is_picked(filter, record->parent.pid))
		map_put(&filter->descendants, record->pid, filter);
	else
		map_remove(&filter->descendants, record->pid);
}

static bool task_is_wanted(const struct trace_filter *filter, const struct record *record)
{
	const struct target *target = filter->target;

	if (!target)
		return true;
	if ((filter->own_pid && record->pid == filter->own_pid) ||
	    id_list_has(&target->ignored_pids, record->pid))
		return false;
	if (!filter->picks_tasks)
		return true;
	if (target->cpus.count && !id_list_has(&target->cpus, record->cpu))
		return false;
	return (!target->pids.count && !target->tids.count) ||
	       process_is_picked(filter, record->pid) || id_list_has(&target->tids, record->tid);
}

static bool call_is_wanted(const struct trace_filter *filter, const struct call_record *call)
{
	bool has_result = call->head.kind == RECORD_CALL && !(call->head.flags & CALL_NO_RETURN);

	if (filter->only_failures && !(has_result && result_is_error(call->result)))
		return false;
	if (call->head.flags & CALL_NO_RETURN)
		return !filter->least_duration;
	return call->duration >= filter->least_duration;
}

static bool rule_is_open(const struct event_rule *rule)
{
	return rule->role == ROLE_SHOWN && (!rule->most || rule->shown < rule->most);
}

/* One event may be both switches, and then toggles. */
static bool sample_is_wanted(struct trace_filter *filter, const struct record *record)
{
	const struct perf_record *sample = record_sample(record);
	const struct event_rule *rule = trace_filter_rule(filter, sample);

	if (rule && rule->filter &&
	    !payload_filter_admits(rule->filter, record, sample->sample.raw))
		return false;
	if (rule && (filter->is_off ? rule->turns_on : rule->turns_off)) {
		filter->is_off = !filter->is_off;
		return filter->shows_switches;
	}
	return rule && !filter->is_off && (rule_is_open(rule) || rule->role == ROLE_RUN_TIME);
}

bool trace_filter_admits(struct trace_filter *filter, struct event *event, uint64_t first_time)
{
	const struct record *record = event->record;

	if (filter->blocked.count && (record->kind == RECORD_CALL || record->kind == RECORD_EXIT) &&
	    map_remove(&filter->blocked, record->tid) && event->continued)
		return true;
	event->continued = false;
	if (record->kind == RECORD_LOSS || record->kind == RECORD_TALLIES)
		return true;
	if (!task_is_wanted(filter, record) ||
	    (filter->delay && record_place(record) < first_time + filter->delay))
		return false;
	if (record->kind == RECORD_PERF)
		return sample_is_wanted(filter, record);
	if (filter->is_off)
		return false;
	if (event->snapshot.call)
		return call_is_wanted(filter, event->snapshot.call) &&
		       (!filter->paths.globs.count ||
			path_filter_admits(&filter->paths, &event->snapshot));
	if (record->kind == RECORD_FUNCTION)
		return record_function_call(record)->duration >= filter->least_duration;
	return !filter->only_failures && !filter->least_duration && !filter->paths.globs.count &&
	       !(record->flags & EXIT_UNSELECTED);
}

bool trace_filter_count(struct trace_filter *filter, const struct event *event)
{
	const struct perf_record *sample = record_sample(event->record);
	struct event_rule *rule = sample ? trace_filter_rule(filter, sample) : NULL;

	if (event->record->kind == RECORD_BLOCKED)
		map_put(&filter->blocked, event->record->tid, filter);
	return rule && ++rule->shown == rule->most && !rule->turns_on && !rule->turns_off;
}

bool trace_filter_awaits_samples(const struct trace_filter *filter)
{
	VECTOR_EACH(rule, &filter->rules)
		if (rule_is_open(rule) || rule->role == ROLE_CALL ||
		    (filter->shows_switches && (rule->turns_on || rule->turns_off)))
			return true;
	return false;
}
