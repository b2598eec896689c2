/* Which lines there are: the rows that pass the zoom and the search, and their open branches. */
#include "view/browser_code.h"

void browser_cleanup(struct browser *browser)
{
	code_close(browser);
	browser_fold_all(browser, FOLD_UNSET);
	buffer_cleanup(&browser->notes);
	buffer_cleanup(&browser->search);
	free(browser->object);
	free(browser->thread_name);
	report_view_cleanup(&browser->view);
	histogram_cleanup(&browser->histogram);
	free(browser->lines.items);
}

static uint64_t id_extend(uint64_t id, const struct buffer *name)
{
	for (size_t i = 0; i <= name->size; i++)
		id = (id ^ (i < name->size ? (uint8_t)name->data[i] : '\n')) *
		     UINT64_C(0x100000001b3);
	return id;
}

static enum fold fold_of(const struct browser *browser, uint64_t id, enum fold otherwise)
{
	const enum fold *chosen = map_get(&browser->folds, id);

	return chosen ? *chosen : otherwise;
}

static struct browser_line line_under(struct browser *browser, struct browser_line above,
				      const struct branch *branch)
{
	struct buffer *name = &browser->view.scratch;

	name->size = 0;
	report_label(name, browser->view.profile, branch->site);

	struct browser_line line = { id_extend(above.id, name), above.row, above.depth + 1,
				     .label = branch->site };
	name->size = 0;
	report_tally(name, call_tree_tally(&browser->view.tree, branch));
	*buffer_reserve(name, 1) = '\0';
	line.tally = name->size ? profile_text(browser->view.profile, name->data) : NULL;
	return line;
}

/* Lists what is under an open line: the frames that follow without a fork, and then the fork. */
static void branches_list(struct browser *browser, struct browser_line above,
			  const struct branch *branch)
{
	bool is_fractal = browser->plan->graph.mode == GRAPH_FRACTAL;

	for (const struct branch *next; (next = report_sequel(&browser->view, branch));
	     branch = next) {
		struct browser_line line = line_under(browser, above, next);
		*VECTOR_ADD(&browser->lines) = line;
		above.id = line.id;
	}
	for (size_t i = 0; i < report_print_limit(&browser->view, branch->child_count); i++) {
		const struct branch *child =
			&browser->view.tree.branches.items[branch->first_child + i];
		struct browser_line line = line_under(browser, above, child);

		line.weight = child->weight;
		line.whole =
			is_fractal ? branch->weight.period : histogram_total(browser->histogram, 0);
		if (child->child_count)
			line.fold = fold_of(browser, line.id,
					    above.fold == FOLD_DEEP ? FOLD_DEEP : FOLD_CLOSED);
		*VECTOR_ADD(&browser->lines) = line;
		if (line.fold >= FOLD_OPEN)
			branches_list(browser, line, child);
	}
}

static const char *row_object(const struct browser *browser, const struct row *row)
{
	const struct histogram *histogram = browser->histogram;
	const struct column *column = layout_find(&browser->layout, "dso");

	if (column)
		return row_cell(histogram, row, column).text ?: column->kind->absent;
	if (!histogram->symbol)
		return NULL;

	const struct module *module = row_site(histogram, row, histogram->symbol)->place->module;
	return module ? module->name : "[unknown]";
}

static bool row_is_in_zoom(const struct browser *browser, const struct row *row)
{
	const struct column *thread =
		browser->thread_name ? layout_find(&browser->layout, "pid") : NULL;

	return (!thread || row_cell(browser->histogram, row, thread).number == browser->thread) &&
	       (!browser->object || !strcmp(row_object(browser, row) ?: "", browser->object));
}

void browser_cell(struct browser *browser, const struct row *row, const struct column *column)
{
	report_cell(&browser->view, column, row_cell(browser->histogram, row, column));
	if (column->kind->type == COLUMN_SYMBOL &&
	    row_site(browser->histogram, row, column)->inlined)
		buffer_add_string(&browser->view.scratch, INLINED_SUFFIX);
}

/* Finds the row's id, and widens the columns for it. Returns whether it matches the search. */
static bool row_read(struct browser *browser, const struct row *row, uint64_t *ret_id)
{
	struct buffer *text = &browser->view.scratch, *search = &browser->search;
	bool matches = !search->size;

	*ret_id = 1;
	*buffer_reserve(search, 1) = '\0';
	for (size_t i = 0; i < browser->layout.count; i++) {
		const struct column *column = &browser->layout.columns[i];
		if (column->kind->type == COLUMN_MEASURE)
			continue;
		browser_cell(browser, row, column);
		*buffer_reserve(text, 1) = '\0';
		*ret_id = id_extend(*ret_id, text);
		matches = matches || strcasestr(text->data, search->data);
		if (text->size > browser->widths[i])
			browser->widths[i] =
				MAX(browser->widths[i], text_width(buffer_bytes(text)));
	}
	return matches;
}

static void graph_list(struct browser *browser, struct browser_line line)
{
	const struct histogram *histogram = browser->histogram;
	const struct sites *sites = &histogram->profile->sites;

	call_tree_build(&browser->view.tree, histogram, line.row);

	const struct branch *root = browser->view.tree.branches.items,
			    *first = report_sequel(&browser->view, root);
	const char *name =
		histogram->symbol
			? site_name(sites, row_site(histogram, line.row, histogram->symbol))
			: NULL;
	/* The row has said its own name already. */
	if (first && first->child_count && name && browser->plan->graph.grain == GRAIN_FUNCTION &&
	    name == site_name(sites, &sites->all.items[first->site]))
		root = first;
	branches_list(browser, line, root);
}

void browser_list(struct browser *browser)
{
	const struct histogram *histogram = browser->histogram;
	/* At the very top the cursor stays there, so that a live list is seen from its start. */
	uint64_t followed =
		browser->cursor && browser_line(browser) ? browser_line(browser)->id : 0;
	size_t room = browser->style->row_limit ?: SIZE_MAX;

	browser->lines.count = 0;
	memset(browser->widths, 0, sizeof browser->widths);
	for (size_t rank = 0; rank < histogram->order.count && room; rank++) {
		struct browser_line line = { .row = histogram_row(histogram, rank) };
		if (!row_is_shown(histogram, line.row) || !row_is_in_zoom(browser, line.row) ||
		    !row_read(browser, line.row, &line.id))
			continue;
		room--;
		if (line.row->spans.count)
			line.fold = fold_of(browser, line.id, browser->usual_fold ?: FOLD_CLOSED);
		*VECTOR_ADD(&browser->lines) = line;
		if (line.fold >= FOLD_OPEN)
			graph_list(browser, line);
	}
	if (browser_line(browser) && browser_line(browser)->id == followed)
		return;
	browser->cursor = MIN(browser->cursor, MAX(browser->lines.count, 1) - 1);
	for (size_t i = 0; i < browser->lines.count; i++) {
		if (browser->lines.items[i].id == followed) {
			browser->cursor = i;
			break;
		}
	}
}

void browser_sum(struct browser *browser)
{
	struct profile *profile = browser->view.profile;
	struct layout *layout = &browser->layout;
	struct histogram_settings settings = {
		(const struct perf_event *const *)&browser->events->items[browser->event], 1,
		browser->percent_limit, .graphs_start_at_row = true
	};

	*layout = *browser->plan->layout;
	if (browser->shows_threads || browser->thread_name)
		layout_add_threads(layout);
	for (size_t i = 0; i < layout->count; i++)
		if (layout->columns[i].kind == browser->sort_kind &&
		    layout->columns[i].field.name == browser->sort_field)
			layout_order_by(layout, i);
	profile->settings.layout = layout;
	profile->settings.graph.from_callers =
		browser->plan->graph.from_callers != browser->is_reversed;
	histogram_cleanup(&browser->histogram);
	browser->histogram = histogram_new(profile, &settings);
	browser_list(browser);
}

void browser_show(struct browser *browser, struct profile *profile)
{
	report_view_cleanup(&browser->view);
	browser->view = (struct report_view){ .style = browser->style, .profile = profile };
	while (browser->skips_empty && browser->event + 1 < browser->events->count &&
	       !profile_total(profile, browser->events->items[browser->event]).was_sampled)
		browser->event++;
	browser_sum(browser);
	if (browser->code)
		code_renew(browser);
}

const struct browser_line *browser_line(const struct browser *browser)
{
	return browser->cursor < browser->lines.count ? &browser->lines.items[browser->cursor]
						      : NULL;
}

/* A line with nothing to fold stands for the nearest one that it is under. */
void browser_fold(struct browser *browser, enum fold fold)
{
	const struct browser_line *line = browser_line(browser);

	if (!line)
		return;
	for (uint32_t depth = line->fold ? UINT32_MAX : line->depth; depth && line->depth >= depth;)
		line--;
	browser->cursor = line - browser->lines.items;

	enum fold *chosen = NEW(enum fold);
	*chosen = fold ?: line->fold == FOLD_CLOSED ? FOLD_OPEN : FOLD_CLOSED;
	free(map_put(&browser->folds, line->id, chosen));
	browser_list(browser);
}

void browser_fold_all(struct browser *browser, enum fold fold)
{
	map_free_values(&browser->folds);
	browser->folds = (struct map){ 0 };
	browser->usual_fold = fold;
	while (browser_line(browser) && browser_line(browser)->depth)
		browser->cursor--;
}

bool browser_zoom_thread(struct browser *browser)
{
	const struct browser_line *line = browser_line(browser);
	size_t size = browser->layout.key_count * sizeof(uint64_t);
	bool showed_threads = browser->shows_threads;
	uint64_t key[MOST_COLUMNS], most = 0;

	if (!line)
		return false;
	memcpy(key,
	       tuples_get(&browser->histogram->keys, line->row - browser->histogram->rows.items),
	       size);
	browser->shows_threads = true;
	browser_sum(browser);
	browser->shows_threads = showed_threads;

	const struct histogram *histogram = browser->histogram;
	const struct column *column = layout_find(&browser->layout, "pid");
	if (!column)
		return false;
	VECTOR_EACH(row, &histogram->rows) {
		if (row_period(histogram, row) < most ||
		    memcmp(key, tuples_get(&histogram->keys, row - histogram->rows.items), size) !=
			    0)
			continue;
		most = row_period(histogram, row);
		browser->thread = row_cell(histogram, row, column).number;
	}
	browser->thread_name =
		string_format("%s", profile_thread_name(histogram->profile, browser->thread));
	browser->cursor = 0;
	browser_list(browser);
	return true;
}

bool browser_zoom_object(struct browser *browser)
{
	const struct browser_line *line = browser_line(browser);
	const char *name = line ? row_object(browser, line->row) : NULL;

	if (!name)
		return false;
	browser->object = string_format("%s", name);
	browser_list(browser);
	return true;
}
