#include "cmd/trace_events.h"

#include <fnmatch.h>

#include "analysis/filter_expand.h"
#include "events/parse.h"
#include "events/terms.h"
#include "syscalls/plan.h"

#define RUN_TIME_EVENT "sched:sched_stat_runtime"

struct maker {
	struct trace_settings *settings;
	struct perf_events *events;
	rule_list *rules;
};

bool trace_event_is_fault(const struct perf_event *event)
{
	return event->attr.type == PERF_TYPE_SOFTWARE &&
	       (event->attr.config == PERF_COUNT_SW_PAGE_FAULTS_MIN ||
		event->attr.config == PERF_COUNT_SW_PAGE_FAULTS_MAJ);
}

void trace_event_settle(struct perf_event *event)
{
	struct perf_event_attr *attr = &event->attr;

	if (attr->type == PERF_TYPE_SOFTWARE && attr->config > PERF_COUNT_SW_TASK_CLOCK &&
	    !event->terms.fixes_rate) {
		event->terms.fixes_rate = true;
		attr->sample_period = 1;
	}
}

static struct error *wish_make(const struct maker *maker, const struct event_wish *wish,
			       enum event_role role)
{
	struct trace_settings *settings = maker->settings;

	TRY(events_parse("", wish->text, maker->events));
	while (maker->rules->count < maker->events->count) {
		struct perf_event *event = maker->events->items[maker->rules->count];
		if (wish->filter && event->attr.type != PERF_TYPE_TRACEPOINT)
			return error_status(
				error_hint(
					error_new("--filter: %s is not a tracepoint", event->name),
					"a filter is for every event of the -e before it"),
				STATUS_USAGE);
		event->filter = wish->filter ? string_format("%s", wish->filter) : NULL;
		trace_event_settle(event);
		*VECTOR_ADD(&settings->target.cgroups) =
			string_format("%s", wish->cgroup ?: settings->tracer.cgroup ?: "");
		*VECTOR_ADD(maker->rules) =
			(struct event_rule){ role, .most = event->terms.max_events,
					     .most_levels = event->attr.sample_max_stack };
		if (event->attr.sample_max_stack && !event->terms.call_graph &&
		    !settings->sampling.call_graph)
			event->terms.call_graph = EVENT_CALL_GRAPH_WHOLE;
		if (role != ROLE_SHOWN)
			event->terms.call_graph = EVENT_CALL_GRAPH_NONE;
		event->attr.sample_max_stack = 0; /* which the kernel may refuse; the rule has it */
	}
	return NULL;
}

/* By its name, with or without its terms and modifiers. */
static bool event_is_named(const struct perf_event *event, const char *glob)
{
	AUTO_FREE char *bare = string_format("%.*s", (int)strcspn(event->name, "/"), event->name);
	bool is_named = !fnmatch(glob, event->name, 0) || !fnmatch(glob, bare, 0);
	char *colon = strrchr(bare, ':');

	if (colon)
		*colon = '\0';
	return is_named ||
	       (colon && event->attr.type != PERF_TYPE_TRACEPOINT && !strcmp(glob, bare));
}

/* Returns whether any event has that name. */
static bool switch_mark(const struct perf_events *events, rule_list *rules, const char *name,
			bool turns_on)
{
	bool any = false;

	for (size_t i = 0; name && i < rules->count; i++)
		if (event_is_named(events->items[i], name))
			*(turns_on ? &rules->items[i].turns_on : &rules->items[i].turns_off) = any =
				true;
	return any || !name;
}

/* A switch need not be among the events of -e. */
static struct error *switch_make(const struct maker *maker, const char *name, bool turns_on)
{
	size_t first = maker->rules->count;

	if (switch_mark(maker->events, maker->rules, name, turns_on))
		return NULL;
	struct error *error = wish_make(maker, &(struct event_wish){ (char *)name }, ROLE_UNWANTED);
	for (size_t i = first; i < maker->rules->count; i++)
		*(turns_on ? &maker->rules->items[i].turns_on : &maker->rules->items[i].turns_off) =
			true;
	return error ? error_prefix(error, "--switch-%s", turns_on ? "on" : "off") : NULL;
}

static struct error *filter_blame(struct error *error)
{
	return error ? error_status(error_prefix(error, "--filter"), STATUS_USAGE) : NULL;
}

struct error *trace_events_make(struct trace_settings *settings, struct trace_probes *probes,
				struct perf_events *events, rule_list *rules)
{
	const struct maker maker = { settings, events, rules };

	VECTOR_EACH(wish, &settings->wishes)
		TRY(wish_make(&maker, wish, ROLE_SHOWN));
	TRY(filter_blame(filters_expand(events)));
	TRY(trace_probes_make(probes, settings, events, rules));
	if (settings->faults & FAULT_MAJOR)
		TRY(wish_make(&maker, &(struct event_wish){ "major-faults" }, ROLE_SHOWN));
	if (settings->faults & FAULT_MINOR)
		TRY(wish_make(&maker, &(struct event_wish){ "minor-faults" }, ROLE_SHOWN));
	TRY(switch_make(&maker, settings->switch_on, true));
	TRY(switch_make(&maker, settings->switch_off, false));
	if (!settings->summary_options.run_times)
		return NULL;

	struct error *error =
		wish_make(&maker, &(struct event_wish){ RUN_TIME_EVENT }, ROLE_RUN_TIME);
	return error ? error_prefix(error, "--sched") : NULL;
}

static struct error *event_missing(const char *option, const char *name)
{
	return error_hint(error_new("%s: the recording has no %s", option, name),
			  "'sonde evlist' lists its events");
}

static struct error *written_match(const struct syntax *syntax, const struct written_event *written,
				   const struct perf_events *events, rule_list *rules)
{
	AUTO(perf_events) struct perf_events scratch = { 0 };
	struct perf_event *terms = perf_events_add(&scratch, &(struct perf_event_attr){ 0 });
	bool any = false;

	for (size_t i = 0; i < events->count; i++) {
		bool is_whole = !strcmp(events->items[i]->name, written->whole.text);
		if (!is_whole && !event_is_named(events->items[i], written->head.text))
			continue;
		VECTOR_EACH(term, &written->terms)
			TRY(is_whole && !strstr("nr max-stack", term->name.text)
				    ? NULL
				    : term_apply(syntax, term, NULL, terms));
		rules->items[i] =
			(struct event_rule){ ROLE_SHOWN, .most = terms->terms.max_events,
					     .most_levels = terms->attr.sample_max_stack };
		any = true;
	}
	return any ? NULL : event_missing("-e", written->head.text);
}

static struct error *wish_match(const struct event_wish *wish, const struct perf_events *events,
				rule_list *rules)
{
	AUTO(syntax) struct syntax syntax = { wish->text };

	TRY(syntax_read_list(&syntax));
	VECTOR_EACH(group, &syntax.groups)
		VECTOR_EACH(written, &group->events)
			TRY(written_match(&syntax, written, events, rules));
	return NULL;
}

struct error *trace_events_match(const struct trace_settings *settings,
				 const struct perf_events *events, rule_list *rules)
{
	bool wants_all = !settings->wishes.count && !settings->faults &&
			 !settings->tracer.selection.narrowed;
	bool lacks_run_times = settings->summary_options.run_times;
	enum fault faults = FAULT_NONE;

	VECTOR_EACH(event, events) {
		bool is_shown = wants_all || perf_event_fault(*event) & settings->faults;
		bool is_run_time = lacks_run_times && event_is_named(*event, RUN_TIME_EVENT);
		*VECTOR_ADD(rules) = (struct event_rule){ is_run_time ? ROLE_RUN_TIME
							  : is_shown  ? ROLE_SHOWN
								      : ROLE_UNWANTED };
		lacks_run_times &= !is_run_time;
		faults |= perf_event_fault(*event);
	}
	if (settings->faults && !(faults & settings->faults))
		return error_hint(error_new("-F: the recording has no such faults, with addresses"),
				  "record with 'sonde trace -F all record'");
	if (lacks_run_times)
		return error_hint(error_new("--sched: the recording has no run times"),
				  "record with -e " RUN_TIME_EVENT);
	VECTOR_EACH(wish, &settings->wishes)
		TRY(wish_match(wish, events, rules));
	if (!switch_mark(events, rules, settings->switch_on, true))
		return event_missing("--switch-on", settings->switch_on);
	if (!switch_mark(events, rules, settings->switch_off, false))
		return event_missing("--switch-off", settings->switch_off);
	return NULL;
}

/* Any wish's filter admits a sample, so `text` is left empty if a wish for the event has none. */
static struct error *filters_join(const struct trace_settings *settings,
				  const struct perf_events *events, size_t index,
				  struct buffer *text)
{
	AUTO_FREE struct event_rule *marks = memory_new(events->count, sizeof *marks);

	VECTOR_EACH(wish, &settings->wishes) {
		marks[index].role = ROLE_UNWANTED;
		TRY(wish_match(wish, events, &(rule_list){ marks, events->count }));
		if (marks[index].role == ROLE_UNWANTED)
			continue;
		if (!wish->filter) {
			text->size = 0;
			break;
		}
		buffer_printf(text, "%s%s", text->size ? " || " : "", wish->filter);
	}
	return NULL;
}

struct error *trace_events_filter(const struct trace_settings *settings,
				  const struct perf_events *events, struct payload_plans *plans,
				  rule_list *rules)
{
	for (size_t i = 0; i < rules->count; i++) {
		const struct perf_event *event = events->items[i];
		AUTO(buffer) struct buffer text = { 0 };
		if (rules->items[i].role == ROLE_SHOWN)
			TRY(filters_join(settings, events, i, &text));
		if (!text.size)
			continue;

		bool has_payload = event->attr.type == PERF_TYPE_TRACEPOINT &&
				   event->attr.sample_type & PERF_SAMPLE_RAW;
		const struct payload_plan *plan =
			has_payload ? payload_plan(plans, event->attr.config) : NULL;
		if (!plan)
			return filter_blame(
				error_new("the recording has no fields for %s", event->name));
		buffer_add_char(&text, '\0');
		TRY(filter_blame(payload_filter_new(plan, text.data, &rules->items[i].filter)));
	}
	return NULL;
}
