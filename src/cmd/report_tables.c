#include <inttypes.h>
#include <poll.h>

#include "analysis/memory_keys.h"
#include "base/escape.h"
#include "cli/report.h"
#include "cmd/interrupt.h"
#include "cmd/report.h"
#include "view/facts_text.h"
#include "view/terminal.h"

#define USUAL_PARENT "^sys_|^do_page_fault"

struct report {
	const struct report_settings *settings;
	struct replay *replay;
	struct walker *branch_walker; /* under SUBJECT_BRANCHES */
	struct layout layout;
	regex_t parent;
	struct profile_settings plan;
	struct profile *profile;
	struct output output;
	struct report_view view;
	uint64_t samples, selected, branchless;
	bool has_exits;
};

static void report_cleanup(struct report *report)
{
	report_view_cleanup(&report->view);
	output_cleanup(&report->output);
	profile_cleanup(&report->profile);
	walker_cleanup(&report->branch_walker);
	if (report->plan.parent)
		regfree(&report->parent);
	replay_cleanup(&report->replay);
}

static struct error *parent_compile(struct report *report)
{
	const char *pattern = report->settings->parent ?: USUAL_PARENT;
	int fault = regcomp(&report->parent, pattern, REG_EXTENDED | REG_NOSUB);
	char reason[128];

	if (!fault) {
		report->plan.parent = &report->parent;
		return NULL;
	}
	regerror(fault, &report->parent, reason, sizeof reason);
	return error_status(error_new("-p: '%s' is not a regular expression: %s", pattern, reason),
			    STATUS_USAGE);
}

/* An option that only stacks or samples can answer keeps branches from being the default. */
static bool wants_samples(const struct report *report)
{
	const struct report_settings *settings = report->settings;

	return settings->starts_at_code || settings->children == CHOICE_ON || settings->parent ||
	       settings->needs_parent || settings->inverted || report->replay->weighing ||
	       (settings->graph.was_given && settings->graph.settings.mode);
}

static struct error *subject_choose(const struct report *report, enum subject *ret)
{
	const struct report_settings *settings = report->settings;
	bool has_branches = false, has_taken = false;

	VECTOR_EACH(event, report->replay->events) {
		bool has = (*event)->attr.sample_type & PERF_SAMPLE_BRANCH_STACK;
		has_branches |= has;
		has_taken |= has && !attr_has_call_branches(&(*event)->attr);
	}
	if (!has_branches &&
	    (settings->branches == CHOICE_ON || settings->replay.wants_branch_history))
		return error_hint(error_new("the samples have no branch stacks"),
				  "record with -b or -j");
	*ret = SUBJECT_SAMPLES;
	if (settings->memory_mode) {
		*ret = SUBJECT_ACCESSES;
		return accesses_check(report->replay->events);
	}
	if (settings->replay.wants_branch_history)
		return NULL;
	if (settings->branches == CHOICE_ON && wants_samples(report))
		return error_status(error_hint(error_new("a report of branches has no call graphs, "
							 "parents, Children or wall time"),
					       "leave out -b, or use --branch-history"),
				    STATUS_USAGE);
	if (choice_or(settings->branches, has_taken && !wants_samples(report)))
		*ret = SUBJECT_BRANCHES;
	return NULL;
}

static void idle_options_note(const struct report *report)
{
	const struct report_settings *settings = report->settings;
	uint64_t fields = 0;

	VECTOR_EACH(event, report->replay->events)
		fields |= (*event)->attr.sample_type;
	/* Where there are branches, each of these asks for a report of samples instead. */
	if (!(fields &
	      (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER | PERF_SAMPLE_BRANCH_STACK)) &&
	    (settings->children == CHOICE_ON || settings->inverted))
		report_note("%s has no effect: the samples have no stacks; record with -g",
			    settings->inverted ? "--inverted" : "--children");
	else if (settings->branch_history && settings->children == CHOICE_ON &&
		 !layout_find(&report->layout, "overhead_children"))
		report_note("--children has no effect: the samples have branches, but no callers");
	if (settings->replay.max_stack && fields & PERF_SAMPLE_CALLCHAIN &&
	    report->layout.subject == SUBJECT_BRANCHES)
		report_note("--max-stack has no effect: a report of branches has no stacks");
	if (settings->time_quantum && !layout_find(&report->layout, "time"))
		report_note("--time-quantum has no effect: rows are not by time; add -s +time");
}

/* Settles the defaults that depend on the recording. */
static struct error *report_plan(struct report *report)
{
	const struct report_settings *settings = report->settings;
	const struct replay *replay = report->replay;
	struct layout_request request = settings->layout;
	struct graph_settings graph = settings->graph.settings;
	bool has_stacks = false, children = choice_or(settings->children, true);

	TRY(subject_choose(report, &request.subject));
	VECTOR_EACH(event, replay->events)
		has_stacks |= request.subject != SUBJECT_BRANCHES && perf_event_has_stacks(*event);
	children &= request.subject == SUBJECT_SAMPLES || settings->children == CHOICE_ON;
	request.children = children && has_stacks;
	has_stacks |= settings->replay.wants_branch_history;
	request.parent = settings->parent;
	request.is_latency = replay->weighing == WEIGH_LATENCY;
	request.events = replay->events;
	request.tracepoints = replay->tracepoints;
	TRY(layout_make(&request, &report->layout));

	bool sums_children = layout_find(&report->layout, "overhead_children");
	bool finds_parents = settings->needs_parent || layout_find(&report->layout, "parent");
	if (finds_parents)
		TRY(parent_compile(report));
	if (!has_stacks && (finds_parents || (settings->graph.was_given && graph.mode)))
		return error_hint(error_new("the samples have no stacks to find %s in",
					    finds_parents ? "a parent" : "call graphs"),
				  "record with -g");
	idle_options_note(report);
	graph.mode = has_stacks ? graph.mode : GRAPH_NONE;
	graph.from_callers =
		settings->inverted || choice_or(settings->graph.from_callers, children);
	report->plan = (struct profile_settings){
		.layout = &report->layout,
		.graph = graph,
		.children = request.children || sums_children,
		.inlines = choice_or(settings->inlines, replay->shows_inlines),
		.relative = settings->relative,
		.full_paths = settings->full_paths,
		.time_quantum = settings->time_quantum ?: TIME_QUANTUM_USUAL,
		.parent = report->plan.parent,
		.needs_parent = settings->needs_parent,
		.keeps_notes = settings->replay.wants_branch_history && graph.mode,
		.keeps_threads = settings->tui,
		.keeps_heat = settings->tui && request.subject != SUBJECT_BRANCHES,
	};
	return NULL;
}

static void branches_add(struct report *report, struct observation sample)
{
	struct branches branches = sample_branches(&sample.record->sample);
	struct walker *walker = report->branch_walker;
	struct taken_branch taken;

	/* Code is annotated with the samples, since a branch says nothing of time. */
	if (report->settings->tui && (sample.selected || !report->plan.relative))
		heat_add(&report->profile->heat, report->replay->machine, sample.record,
			 sample.selected ? sample.leaf : NULL);
	report->branchless += !(sample.record->event->attr.sample_type & PERF_SAMPLE_BRANCH_STACK);
	sample.branch = &taken;
	for (size_t i = 0; i < branches.count; i++) {
		const struct perf_branch_entry *entry = &branches.items[i];
		taken = (struct taken_branch){
			entry, walker_branch_end(walker, sample.record, entry->from).place,
			walker_branch_end(walker, sample.record, entry->to).place
		};
		sample.leaf = taken.to;
		profile_add(report->profile, &sample);
	}
}

static void samples_gather(struct report *report)
{
	bool uses_stacks = profile_uses_stacks(report->profile);
	bool wants_history = report->settings->replay.wants_branch_history;

	if (report->layout.subject == SUBJECT_BRANCHES)
		report->branch_walker = walker_new(report->replay->machine, report->replay->places,
						   report->replay->facts->arch);
	for (const struct replayed *next; (next = replay_next(report->replay));) {
		const struct perf_record *record = &next->record;
		if (record->header->type == PERF_RECORD_LOST_SAMPLES)
			report->view.lost_samples += record->lost;
		report->has_exits |= record->header->type == PERF_RECORD_EXIT;
		if (record->header->type != PERF_RECORD_SAMPLE)
			continue;

		struct observation sample = { record, next->comm, next->leaf.place,
					      .selected = next->selected };
		if (sample.selected && uses_stacks &&
		    (wants_history || perf_event_has_stacks(record->event)))
			sample.stack = replay_stack(report->replay);
		if (report->branch_walker)
			branches_add(report, sample);
		else
			profile_add(report->profile, &sample);
		report->samples++;
		report->selected += sample.selected;
	}
}

/* Filters go by where a sample was taken, but its callers and branches may be anywhere. */
static const char *only_value(const struct report *report, const struct column_kind *kind)
{
	if (kind->of_site && (report->plan.children || report->branch_walker))
		return NULL;
	return replay_only_value(&report->settings->replay, kind->name);
}

static void view_open(struct report *report)
{
	const struct report_settings *settings = report->settings;
	struct report_view *view = &report->view;

	view->output = &report->output;
	view->style = &settings->style;
	view->profile = report->profile;
	view->rows_start_with_symbol = !settings->layout.fields && settings->layout.sort &&
				       !strncmp(settings->layout.sort, "sym", 3) &&
				       layout_find(&report->layout, "symbol");
	for (size_t i = 0; i < report->layout.count; i++)
		view->only[i] = only_value(report, report->layout.columns[i].kind);
	view->time_range = settings->replay.time.text;
	output_open_paged(&report->output);
}

static void preamble_print(struct report *report)
{
	const struct report_settings *settings = report->settings;
	struct buffer *out = &report->output.buffer;

	if (settings->json) {
		report_json_start(&report->view);
		return;
	}
	if (settings->header)
		facts_text(out, report->replay->facts, report->replay->events);
	else if (!settings->style.quiet)
		buffer_add_string(out, "# To display the perf.data header info, please use "
				       "--header/--header-only options.\n#\n");
	report_text_start(&report->view);
}

size_t report_table_size(const struct perf_events *events, enum choice groups, size_t first)
{
	bool has_groups = false;
	size_t end = first + 1;

	if (groups == CHOICE_OFF)
		return 1;
	VECTOR_EACH(event, events)
		has_groups |= (*event)->leader != (*event)->index;
	if (!has_groups && groups == CHOICE_ON)
		return events->count;
	while (end < events->count && events->items[end]->leader == first)
		end++;
	return end - first;
}

static struct error *table_print(struct report *report, const struct histogram_settings *table)
{
	bool is_shown = !report->settings->skips_empty;

	for (size_t i = 0; i < table->event_count; i++)
		is_shown |= profile_total(report->profile, table->events[i]).was_sampled;
	if (!is_shown)
		return NULL;

	AUTO(histogram) struct histogram *histogram = histogram_new(report->profile, table);
	return (report->settings->json ? report_json : report_text)(&report->view, histogram);
}

static struct error *tables_print(struct report *report)
{
	const struct perf_events *events = report->replay->events;
	struct histogram_settings table = { .percent_limit = report->settings->percent_limit };

	view_open(report);
	preamble_print(report);
	for (size_t first = 0; first < events->count; first += table.event_count) {
		table.events = (const struct perf_event *const *)&events->items[first];
		table.event_count = report_table_size(events, report->settings->groups, first);
		TRY(table_print(report, &table));
	}
	return output_close(&report->output);
}

static const char *emptiness_cause(const struct report *report)
{
	const struct perf_events *events = report->replay->events;
	const struct perf_event_attr *attr = events->count ? &events->items[0]->attr : NULL;

	if (report->replay->has_trace)
		return "none were made of its hardware trace: --itrace says which to make";
	if (!attr || !attr->sample_period)
		return "its events were counted, and not sampled: record with -F or -c";
	if (attr->type == PERF_TYPE_TRACEPOINT || attr->type == PERF_TYPE_BREAKPOINT)
		return "the event never fired in what was recorded: check its filter, or record "
		       "with -a";
	if (!attr->freq && !attr_is_clock(attr))
		return "the event happened fewer times than its period: record with a smaller -c";
	if (report->has_exits)
		return "the command probably ended before its first sample: give it more work, or "
		       "record with a higher -F";
	return "what was recorded was probably asleep: a thread is sampled only while it runs";
}

static void emptiness_explain(const struct report *report)
{
	struct error *note;

	if (report->profile->paths.has_any)
		return;
	if (report->selected && report->branch_walker)
		note = error_hint(error_new("the samples' branch stacks are empty"),
				  "--no-branch-stack shows the samples themselves");
	else if (report->selected)
		note = error_hint(error_new("no sample has a caller that matches -p"),
				  "-p takes a regular expression, such as '^main$'");
	else if (replay_explain_emptiness(report->replay, report->samples))
		return;
	else
		note = error_hint(error_new("the recording has no samples"), "%s",
				  emptiness_cause(report));
	report_error(note);
	error_free(note);
}

static struct error *notes_tell(struct report *report)
{
	emptiness_explain(report);
	if (report->branchless)
		report_note("%" PRIu64 " samples are of events without branch stacks: "
			    "--no-branch-stack shows them",
			    report->branchless);
	return replay_finish(report->replay);
}

static struct error *browser_serve(struct browser *browser)
{
	AUTO(terminal) struct terminal *terminal = NULL;

	interrupt_catch();
	TRY(terminal_open(&terminal));
	for (terminal_draw(browser); !interrupt_arrived() && terminal_serve(browser);)
		poll(&(struct pollfd){ STDIN_FILENO, POLLIN }, 1, 250);
	return NULL;
}

/* If there is none, the notes may say why. */
static struct error *first_function_find(struct report *report, size_t *ret_event,
					 struct hot_function *ret)
{
	AUTO(error)
	struct error *absence = annotating_find(&report->settings->annotating, report->replay,
						&report->profile->heat, ret_event, ret);

	if (absence)
		TRY(notes_tell(report));
	return TAKE(absence);
}

/* The notes are in the browser, and are said again when it has gone. */
static struct error *report_browse(struct report *report)
{
	const struct report_settings *settings = report->settings;
	AUTO(browser)
	struct browser browser = { report->replay->events, &settings->style, &report->plan,
				   settings->percent_limit, settings->skips_empty };
	struct hot_function first = { 0 };
	struct diversion diversion;

	browser.annotator = annotating_start(&settings->annotating, report->replay->facts,
					     &settings->replay.search);
	browser.code_style = settings->annotating.style;
	browser.code_style.full_paths |= settings->full_paths;
	if (settings->starts_at_code)
		TRY(first_function_find(report, &browser.event, &first));
	TRY(report_divert(&diversion));
	AUTO(error) struct error *damage = notes_tell(report);
	TRY(report_collect(&diversion, &browser.notes));

	size_t told = browser.notes.size;
	if (damage) {
		escape_message(&browser.notes, bytes_of(damage->message));
		buffer_add_char(&browser.notes, '\n');
	}
	browser_show(&browser, report->profile);
	if (first.function)
		browser_annotate(&browser, first.function->module, first.offset);
	TRY(browser_serve(&browser));
	browser.notes.size = told;
	TRY(buffer_write(&browser.notes, STDERR_FILENO, "standard error"));
	return TAKE(damage);
}

struct error *report_tables(const struct report_settings *settings)
{
	AUTO(report) struct report report = { settings };

	TRY(replay_open(&settings->replay, &report.replay));
	TRY(report_plan(&report));
	report.profile = profile_new(&report.plan, report.replay->machine, report.replay->places,
				     report.replay->tracepoints);
	samples_gather(&report);
	if (settings->starts_at_code || (settings->tui && report.profile->paths.has_any))
		return report_browse(&report);
	TRY(tables_print(&report));
	return notes_tell(&report);
}
