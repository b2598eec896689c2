#include <inttypes.h>

#include "cli/report.h"
#include "cmd/diff.h"

struct recording {
	struct reading_settings settings;
	struct replay *replay;
	struct layout layout;
	struct profile *profile;
	uint64_t unpaired; /* samples of events that the other lacks */
};

struct diff {
	const struct diff_settings *settings;
	struct recording sides[SIDES];
	struct comparison comparison;
};

static void diff_cleanup(struct diff *diff)
{
	comparison_cleanup(&diff->comparison);
	for (enum side side = BEFORE; side < SIDES; side++) {
		profile_cleanup(&diff->sides[side].profile);
		replay_cleanup(&diff->sides[side].replay);
	}
}

static struct error *layout_choose(struct recording *recording, const char *sort)
{
	const struct replay *replay = recording->replay;
	AUTO_FREE char *keys =
		string_format("%s%s", !sort || *sort == '+' ? "dso,sym" : "", sort ?: "");
	const struct layout *layout = &recording->layout;

	TRY(layout_make(&(struct layout_request){ .fields = keys,
						  .events = replay->events,
						  .tracepoints = replay->tracepoints },
			&recording->layout));
	for (const struct column *column = layout->columns;
	     column < layout->columns + layout->count; column++)
		if (!column_is_comparable(column))
			return error_status(
				error_hint(error_new("the key '%s' is not in diff",
						     column->field.name ?: column->kind->name),
					   "'sonde diff -h' lists those that are"),
				STATUS_USAGE);
	return NULL;
}

static struct error *recording_open(struct recording *recording, const char *sort)
{
	TRY(replay_open(&recording->settings.replay, &recording->replay));
	TRY(layout_choose(recording, sort));

	const struct replay *replay = recording->replay;
	recording->profile = profile_new(&(struct profile_settings){ &recording->layout },
					 replay->machine, replay->places, replay->tracepoints);
	return NULL;
}

/* A tracepoint's number changes from one boot to the next, and every dummy has the same. */
static bool events_are_alike(const struct perf_event_attr *a, const struct perf_event_attr *b)
{
	return a->type == b->type && a->config == b->config && a->type != PERF_TYPE_TRACEPOINT &&
	       !(a->type == PERF_TYPE_SOFTWARE && a->config == PERF_COUNT_SW_DUMMY);
}

static bool event_is_paired(const struct diff *diff, enum side side, const struct perf_event *event)
{
	VECTOR_EACH(table, &diff->comparison.tables)
		if (table->events[side] == event)
			return true;
	return false;
}

static bool event_is_wanted(const struct diff *diff, const struct perf_event *event)
{
	const char *name = diff->settings->reading.event;

	return name ? event == reading_event_named(diff->sides[BEFORE].replay->events, name)
		    : perf_event_wall_kind(event) == WALL_EVENTS;
}

static void events_pair(struct diff *diff, bool by_name)
{
	VECTOR_EACH(before, diff->sides[BEFORE].replay->events) {
		VECTOR_EACH(after, diff->sides[AFTER].replay->events) {
			if (!(by_name ? !strcmp((*before)->name, (*after)->name)
				      : events_are_alike(&(*before)->attr, &(*after)->attr)) ||
			    !event_is_wanted(diff, *before) ||
			    event_is_paired(diff, BEFORE, *before) ||
			    event_is_paired(diff, AFTER, *after))
				continue;
			comparison_pair(&diff->comparison, *before, *after);
			if (!by_name)
				report_note("%s is compared with %s, which may not count the same",
					    (*before)->name, (*after)->name);
		}
	}
}

static struct error *diff_open(struct diff *diff)
{
	const struct diff_settings *settings = diff->settings;
	struct recording *before = &diff->sides[BEFORE], *after = &diff->sides[AFTER];

	for (enum side side = BEFORE; side < SIDES; side++) {
		diff->sides[side].settings = diff_side(settings, side);
		TRY(recording_open(&diff->sides[side], settings->sort));
	}
	if (before->replay->weighing != after->replay->weighing)
		return error_hint(
			error_new("only %s has the time that threads waited",
				  settings->paths[before->replay->weighing ? BEFORE : AFTER]),
			"give --no-wall to compare their time on a CPU");
	diff->comparison = (struct comparison){ &before->layout,
						{ before->profile, after->profile },
						settings->style.how.method != METHOD_COST };
	events_pair(diff, true);
	events_pair(diff, false);
	if (!diff->comparison.tables.count)
		return error_hint(error_new("%s and %s have no event%s%s in common",
					    settings->paths[BEFORE], settings->paths[AFTER],
					    settings->reading.event ? " " : "",
					    settings->reading.event ?: ""),
				  "'sonde evlist -i FILE' lists the events of each");
	return NULL;
}

static void samples_gather(struct diff *diff, enum side side)
{
	struct recording *recording = &diff->sides[side];

	for (const struct replayed *next; (next = replay_next(recording->replay));) {
		struct observation sample = { &next->record, next->comm, next->leaf.place,
					      .selected = next->selected };
		if (next->record.header->type == PERF_RECORD_SAMPLE &&
		    !comparison_add(&diff->comparison, side, &sample, next->activity))
			recording->unpaired +=
				perf_event_wall_kind(next->record.event) == WALL_EVENTS;
	}
}

static bool table_is_empty(const struct compared_event *table)
{
	return !table->total.of[BEFORE].samples && !table->total.of[AFTER].samples;
}

/* As in perf's table, a column with one value is left out, unless all would be. */
static void columns_hide(struct diff_view *view, const struct replay_settings *filters)
{
	const struct layout *layout = view->comparison->layout;
	size_t count = 0;

	for (size_t i = 0; i < layout->count; i++)
		count += view->hidden[i] =
			replay_only_value(filters, layout->columns[i].kind->name);
	if (count == layout->count)
		memset(view->hidden, 0, sizeof view->hidden);
}

static struct error *tables_print(struct diff *diff)
{
	const struct diff_settings *settings = diff->settings;
	AUTO(output) struct output output;
	struct diff_view view = { &output, &settings->style, &diff->comparison };

	output_open_paged(&output);
	if (settings->style.how.method != METHOD_COST)
		columns_hide(&view, &settings->reading.replay);
	if (settings->json)
		diff_json_start(&view, settings->paths,
				(uint64_t[]){ replay_lost(diff->sides[BEFORE].replay),
					      replay_lost(diff->sides[AFTER].replay) });
	VECTOR_EACH(table, &diff->comparison.tables) {
		computation_arrange(&settings->style.how, table);
		if (!table_is_empty(table))
			TRY((settings->json ? diff_json : diff_text)(&view, table));
	}
	return output_close(&output);
}

static const struct compared_event *table_first(const struct comparison *comparison)
{
	VECTOR_EACH(table, &comparison->tables)
		if (!table_is_empty(table))
			return table;
	return comparison->tables.items;
}

static struct error *notes_tell(struct diff *diff, enum side side, struct error **damage)
{
	struct recording *recording = &diff->sides[side];
	AUTO(buffer) struct buffer words = { 0 };
	AUTO(buffer) struct buffer notes = { 0 };
	struct diversion diversion;

	TRY(report_divert(&diversion));
	if (recording->unpaired && !diff->settings->reading.event)
		report_note("%" PRIu64 " samples are of events that the other recording lacks",
			    recording->unpaired);
	*damage = replay_finish(recording->replay);
	TRY(report_collect(&diversion, &words));
	report_attribute(&notes, buffer_bytes(&words), diff->settings->paths[side]);
	return buffer_write(&notes, STDERR_FILENO, "standard error");
}

/* A check that has nothing to go on must not pass. */
static struct error *emptiness_check(const struct diff *diff)
{
	bool is_sampled[SIDES] = { false, false }, is_selected = false, is_left = false;

	VECTOR_EACH(table, &diff->comparison.tables) {
		is_sampled[BEFORE] |= table->whole[BEFORE] > 0;
		is_sampled[AFTER] |= table->whole[AFTER] > 0;
		is_selected |= !table_is_empty(table);
		is_left |= table->total.of[AFTER].samples > 0;
	}
	if (!is_sampled[BEFORE] || !is_sampled[AFTER])
		return error_new("%s has no samples to compare",
				 diff->settings->paths[is_sampled[BEFORE] ? AFTER : BEFORE]);
	if (is_left)
		return NULL;
	return replay_advise_on_filters(
		diff->sides[AFTER].replay,
		is_selected ? error_new("no sample of %s is selected", diff->settings->paths[AFTER])
			    : error_new("no sample is selected"));
}

/* At worst, all that one side lost was selected, and like its other samples. */
static struct error *losses_check(const struct diff *diff, const struct compared_event *table)
{
	double limit = diff->settings->fail_above;
	bool regressed = change_exceeds(&table->total, limit);
	enum side side = regressed ? BEFORE : AFTER;
	uint64_t lost = replay_lost(diff->sides[side].replay);
	struct change worst = table->total;
	const struct cost *like = &table->total.of[worst.of[side].samples ? side : !side];

	worst.of[side].period += lost * (like->period / MAX(like->samples, 1));
	if (change_exceeds(&worst, limit) == regressed)
		return NULL;
	return error_hint(error_new("%s lost too many samples to tell whether %s grew by more "
				    "than %g%%",
				    diff->settings->paths[side], table->events[side]->name, limit),
			  "record it again with a larger -m, or at a lower rate");
}

static bool table_regressed(const struct compared_event *table, double limit)
{
	struct change exact = { { { table->total.of[BEFORE].period },
				  { table->total.of[AFTER].period } } };
	bool regressed = change_exceeds(&table->total, limit);
	AUTO(buffer) struct buffer total = { 0 };

	diff_total_text(&total, table);
	if (regressed || change_exceeds(&exact, limit))
		report_note("%s %s by more than %g%%%s: %.*s", table->events[BEFORE]->name,
			    regressed ? "grew" : "may have grown", limit,
			    regressed ? "" : ", but there are too few samples to tell",
			    (int)total.size, total.data);
	return regressed;
}

/* One certain regression is enough, whatever is in doubt. */
static struct error *verdict_reach(const struct diff *diff, int *status)
{
	AUTO(error) struct error *first_doubt = NULL;

	VECTOR_EACH(table, &diff->comparison.tables) {
		AUTO(error) struct error *doubt = losses_check(diff, table);
		if (!doubt && table_regressed(table, diff->settings->fail_above))
			*status = STATUS_REGRESSION;
		first_doubt = first_doubt ?: TAKE(doubt);
	}
	return *status == STATUS_REGRESSION ? NULL : TAKE(first_doubt);
}

struct error *diff_compare(const struct diff_settings *settings, int *status)
{
	AUTO(diff) struct diff diff = { settings };
	AUTO(error) struct error *damage_before = NULL;
	AUTO(error) struct error *damage_after = NULL;

	TRY(diff_open(&diff));
	samples_gather(&diff, BEFORE);
	samples_gather(&diff, AFTER);
	if (settings->html)
		TRY(diff_page(settings, table_first(&diff.comparison)));
	TRY(tables_print(&diff));
	TRY(notes_tell(&diff, BEFORE, &damage_before));
	TRY(notes_tell(&diff, AFTER, &damage_after));
	if (damage_before && damage_after)
		report_error(damage_before);
	if (damage_before || damage_after)
		return TAKE(damage_after) ?: TAKE(damage_before);

	AUTO(error) struct error *emptiness = emptiness_check(&diff);
	if (emptiness && settings->fail_above >= 0)
		return TAKE(emptiness);
	if (emptiness)
		report_error(emptiness);
	return settings->fail_above >= 0 ? verdict_reach(&diff, status) : NULL;
}
