/* What each key does. They are perf's, where perf has one for the purpose. */
#include "machine/modules.h"
#include "view/browser_code.h"

#define ACTION(name) static void name(struct browser *browser, int how)

enum {
	FAR = 1 << 30,
	SIDESTEP = 8,
	SEARCH_MOST = 256,
};

static size_t position_move(size_t position, int64_t by)
{
	return MAX((int64_t)position + by, 0);
}

ACTION(cursor_move)
{
	struct code_page *code = browser->code;

	if (browser->page != PAGE_ROWS)
		browser->first_text_line = position_move(browser->first_text_line, how);
	else if (code)
		code->cursor = MIN(position_move(code->cursor, how), MAX(code->rows.count, 1) - 1);
	else if (browser->lines.count)
		browser->cursor =
			MIN(position_move(browser->cursor, how), browser->lines.count - 1);
}

ACTION(page_turn)
{
	cursor_move(browser, how * (int)browser->page_size);
}

ACTION(sideways_scroll)
{
	size_t *first = browser->code ? &browser->code->first_column : &browser->first_column;

	*first = position_move(*first, how);
}

ACTION(line_fold)
{
	const struct browser_line *line = browser_line(browser);

	if (line && !line->depth && !line->fold)
		browser->message = "This row is below the threshold of call graphs.";
	else
		browser_fold(browser, how);
}

ACTION(lines_fold)
{
	browser_fold_all(browser, how);
	browser_list(browser);
}

ACTION(graphs_reverse)
{
	browser->is_reversed ^= true;
	browser_sum(browser);
}

ACTION(sort_move)
{
	const struct layout *layout = &browser->layout;
	size_t at = layout->order[0];

	do
		at = (at + layout->count + how) % layout->count;
	while (at != layout->order[0] &&
	       !column_applies(&layout->columns[at], browser->events->items[browser->event]));
	browser->sort_kind = layout->columns[at].kind;
	browser->sort_field = layout->columns[at].field.name;
	browser->cursor = 0;
	browser_sum(browser);
}

ACTION(search_start)
{
	browser->is_searching = true;
	browser->search.size = 0;
	browser_list(browser);
}

ACTION(thread_zoom)
{
	if (browser->thread_name) {
		free(TAKE(browser->thread_name));
		browser_sum(browser);
	} else if (!browser_zoom_thread(browser)) {
		browser->message = "There is no thread here to zoom to.";
	}
}

ACTION(object_zoom)
{
	if (browser->object) {
		free(TAKE(browser->object));
		browser_list(browser);
	} else if (!browser_zoom_object(browser)) {
		browser->message = "There is no object here to zoom to: sort by dso or sym.";
	}
}

ACTION(kernel_zoom)
{
	bool leaves = browser->object && !strcmp(browser->object, KERNEL_NAME);

	free(browser->object);
	browser->object = leaves ? NULL : string_format("%s", KERNEL_NAME);
	browser_list(browser);
}

ACTION(zoom_out)
{
	if (browser->search.size) {
		browser->search.size = 0;
		browser_list(browser);
	} else if (browser->object) {
		object_zoom(browser, 0);
	} else if (browser->thread_name) {
		thread_zoom(browser, 0);
	} else {
		browser->message = "Press q to quit.";
	}
}

ACTION(threads_toggle)
{
	browser->shows_threads ^= true;
	browser_sum(browser);
}

ACTION(event_switch)
{
	const struct perf_events *events = browser->events;
	size_t first = browser->event;

	do
		browser->event = (browser->event + events->count + how) % events->count;
	while (browser->event != first && browser->skips_empty &&
	       !profile_total(browser->view.profile, events->items[browser->event]).was_sampled);
	if (browser->event == first)
		browser->message = "There is no other event.";
	else
		browser->cursor = 0;
	browser_sum(browser);
}

ACTION(zeroing_toggle)
{
	browser->zeroes ^= true;
}

ACTION(freezing_toggle)
{
	browser->is_frozen ^= true;
}

ACTION(page_open)
{
	browser->page = how;
	browser->first_text_line = 0;
}

ACTION(browser_quit)
{
	browser->is_done = true;
}

ACTION(code_enter)
{
	browser->message = code_open_line(browser);
}

ACTION(code_exit)
{
	code_leave(browser);
}

ACTION(branch_follow)
{
	browser->message = code_follow(browser);
}

ACTION(heat_step)
{
	browser->message = code_step_by_heat(browser->code, how);
}

ACTION(code_search_start)
{
	browser->is_searching = true;
	browser->code->search.size = 0;
}

ACTION(code_search_repeat)
{
	browser->message = code_search(browser->code);
}

ACTION(values_cycle)
{
	browser->code_style.value = (browser->code_style.value + 1) % SHOWS_COUNT;
}

#define FLAG(member) offsetof(struct browser, member)

ACTION(code_flag_toggle)
{
	*(bool *)((char *)browser + how) ^= true;
	code_list(browser->code);
}

enum need {
	NEEDS_ROWS,
	NEEDS_CODE,
	NEEDS_EITHER,
	NEEDS_NOTHING, /* so it works on any page */
	NEEDS_GRAPHS,
	NEEDS_LIVE,
};

/* clang-format off */
static const struct binding {
	int keys[3];
	void (*act)(struct browser *browser, int how);
	int how;
	enum need need;
	const char *name, *help; /* NULL if the row above tells of it */
} bindings[] = {
	{ { PRESS_UP },             cursor_move, -1, NEEDS_NOTHING, "Up Down", "Move; so do PgUp, PgDn, Space, Home and End" },
	{ { PRESS_DOWN },           cursor_move, 1, NEEDS_NOTHING },
	{ { PRESS_HOME },           cursor_move, -FAR, NEEDS_NOTHING },
	{ { PRESS_END },            cursor_move, FAR, NEEDS_NOTHING },
	{ { PRESS_PAGE_UP },        page_turn, -1, NEEDS_NOTHING },
	{ { PRESS_PAGE_DOWN, ' ' }, page_turn, 1, NEEDS_NOTHING },
	{ { PRESS_LEFT },           sideways_scroll, -SIDESTEP, NEEDS_EITHER, "Left Right", "Scroll sideways" },
	{ { PRESS_RIGHT },          sideways_scroll, SIDESTEP, NEEDS_EITHER },
	{ { 'a' },                  code_enter, 0, NEEDS_ROWS, "a", "Annotate this function: show its code and source" },
	{ { PRESS_ENTER, '+' },     line_fold, FOLD_UNSET, NEEDS_GRAPHS, "Enter +", "Expand or collapse one level of the call graph" },
	{ { 'e' },                  line_fold, FOLD_DEEP, NEEDS_GRAPHS, "e c", "Expand all that is under this line, or collapse it" },
	{ { 'c' },                  line_fold, FOLD_CLOSED, NEEDS_GRAPHS },
	{ { 'E' },                  lines_fold, FOLD_DEEP, NEEDS_GRAPHS, "E C", "Expand or collapse every row" },
	{ { 'C' },                  lines_fold, FOLD_CLOSED, NEEDS_GRAPHS },
	{ { 'g' },                  graphs_reverse, 0, NEEDS_GRAPHS, "g", "Switch between callees and callers" },
	{ { '<' },                  sort_move, -1, NEEDS_ROWS, "< >", "Sort by the column to the left, or to the right" },
	{ { '>' },                  sort_move, 1 },
	{ { '/' },                  search_start, 0, NEEDS_ROWS, "/", "Show only the rows that have some text" },
	{ { 't' },                  thread_zoom, 0, NEEDS_ROWS, "t", "Zoom to the thread that has most of this row, or back" },
	{ { 'd' },                  object_zoom, 0, NEEDS_ROWS, "d", "Zoom to this row's object, or back" },
	{ { 'k' },                  kernel_zoom, 0, NEEDS_ROWS, "k", "Zoom to the kernel, or back" },
	{ { PRESS_ESCAPE },         zoom_out, 0, NEEDS_ROWS, "Esc", "End the search, or zoom out" },
	{ { 'T' },                  threads_toggle, 0, NEEDS_ROWS, "T", "Show each thread apart, or not" },
	{ { PRESS_TAB },            event_switch, 1, NEEDS_ROWS, "Tab", "Show the next event; with Shift, the one before" },
	{ { PRESS_BACK_TAB },       event_switch, -1 },
	{ { 'H' },                  heat_step, 0, NEEDS_CODE, "H", "Go to the hottest instruction" },
	{ { PRESS_TAB },            heat_step, 1, NEEDS_CODE, "Tab", "Go to the next hottest; with Shift, to the one before" },
	{ { PRESS_BACK_TAB },       heat_step, -1, NEEDS_CODE },
	{ { PRESS_ENTER },          branch_follow, 0, NEEDS_CODE, "Enter", "Follow a jump or a call; on a return, go back" },
	{ { '/' },                  code_search_start, 0, NEEDS_CODE, "/ n", "Search, or search again" },
	{ { 'n' },                  code_search_repeat, 0, NEEDS_CODE },
	{ { 's' },                  code_flag_toggle, FLAG(code_style.hides_source), NEEDS_CODE, "s", "Show the source, or not" },
	{ { 'j' },                  code_flag_toggle, FLAG(hides_arrows), NEEDS_CODE, "j", "Draw an arrow for the jump under the cursor, or not" },
	{ { 't' },                  values_cycle, 0, NEEDS_CODE, "t", "Show shares, periods or samples" },
	{ { 'p' },                  code_flag_toggle, FLAG(code_style.is_global), NEEDS_CODE, "p", "Take shares of this function, or of everything" },
	{ { 'b' },                  code_flag_toggle, FLAG(code_style.counts_hits), NEEDS_CODE, "b", "Take shares of periods, or of samples" },
	{ { 'z' },                  zeroing_toggle, 0, NEEDS_LIVE, "z", "Start from zero at each refresh, or decay" },
	{ { 'f' },                  freezing_toggle, 0, NEEDS_LIVE, "f", "Freeze the profile and stop sampling, or go on" },
	{ { 'n' },                  page_open, PAGE_NOTES, NEEDS_ROWS, "n", "Read the notes: losses, cut stacks and missing names" },
	{ { '?', 'h', PRESS_HELP }, page_open, PAGE_HELP, NEEDS_EITHER, "? h F1", "Show these keys" },
	{ { 'q' },                  browser_quit, 0, NEEDS_ROWS, "q", "Quit" },
	{ { 'q', PRESS_ESCAPE },    code_exit, 0, NEEDS_CODE, "q Esc", "Go back" },
};
/* clang-format on */

/* Why the key does nothing here, or NULL. */
static const char *binding_obstacle(const struct browser *browser, const struct binding *binding)
{
	if (binding->need == NEEDS_GRAPHS && !browser->plan->graph.mode)
		return "There are no call graphs: they take sampling with -g.";
	return binding->need == NEEDS_LIVE && !browser->plan->is_live ? "That key is for top."
								      : NULL;
}

/* The rows and the code each have keys of their own. */
static bool binding_applies(const struct browser *browser, const struct binding *binding)
{
	if (binding->need == NEEDS_ROWS || binding->need == NEEDS_GRAPHS)
		return !browser->code;
	return binding->need != NEEDS_CODE || browser->code;
}

static const struct binding *binding_find(const struct browser *browser, int key)
{
	for (size_t i = 0; i < COUNT_OF(bindings); i++)
		for (size_t j = 0; key && j < COUNT_OF(bindings[i].keys); j++)
			if (bindings[i].keys[j] == key && binding_applies(browser, &bindings[i]))
				return &bindings[i];
	return NULL;
}

static void search_edit(struct browser *browser, int key)
{
	struct buffer *search = browser->code ? &browser->code->search : &browser->search;

	browser->is_searching = key != PRESS_ENTER && key != PRESS_ESCAPE;
	if (key == PRESS_ESCAPE)
		search->size = 0;
	else if (key == PRESS_ERASE)
		while (search->size && (search->data[--search->size] & 0xc0) == 0x80)
			continue;
	else if (key >= ' ' && search->size < SEARCH_MOST)
		buffer_add_char(search, (char)key);
	if (!browser->code) {
		browser->cursor = browser->is_searching ? 0 : browser->cursor;
		browser_list(browser);
	} else if (key == PRESS_ENTER) {
		code_search_repeat(browser, 0);
	}
}

void browser_press(struct browser *browser, int key)
{
	const struct binding *binding = binding_find(browser, key);

	browser->message = NULL;
	if (browser->is_searching && key < PRESS_UP)
		search_edit(browser, key);
	else if (browser->page != PAGE_ROWS && (!binding || binding->need != NEEDS_NOTHING))
		browser->page = PAGE_ROWS;
	else if (!binding)
		browser->message = "That key does nothing; ? lists those that do.";
	else if (binding_obstacle(browser, binding))
		browser->message = binding_obstacle(browser, binding);
	else
		binding->act(browser, binding->how);
}

void browser_help(const struct browser *browser, struct buffer *out)
{
	for (size_t i = 0; i < COUNT_OF(bindings); i++)
		if (bindings[i].name && binding_applies(browser, &bindings[i]) &&
		    !binding_obstacle(browser, &bindings[i]))
			buffer_printf(out, "%-12s%s\n", bindings[i].name, bindings[i].help);
}
