/* The browser's screen: a title, headings, the lines, the first notes, and a footer. */
#include <inttypes.h>
#include <wchar.h>

#include "base/escape.h"
#include "view/browser_code.h"
#include "view/text.h"

enum {
	SHARE_WIDTH = 7,
	COUNT_WIDTH = 12,
	LEAST_KEY_WIDTH = 14,
	MOST_NOTES = 3,
};

struct screen {
	struct browser *browser;
	size_t width, height, y;
	void (*put)(size_t y, enum ink ink, const char *text);
	struct buffer line, fitted;
	size_t last_column;
};

static void screen_cleanup(struct screen *screen)
{
	buffer_cleanup(&screen->line);
	buffer_cleanup(&screen->fitted);
}

/* Takes a character off the text, and returns its width. One that the locale lacks becomes a ?. */
static size_t character_take(struct bytes *text, struct bytes *ret)
{
	wchar_t wide = 0;
	size_t size = mbrtowc(&wide, (const char *)text->data, text->size, &(mbstate_t){ 0 });
	int width = wcwidth(wide);

	size = size && size <= text->size ? size : 1;
	*ret = wide && width >= 0 ? (struct bytes){ text->data, size } : bytes_of("?");
	*text = (struct bytes){ text->data + size, text->size - size };
	return wide && width >= 0 ? width : 1;
}

size_t text_width(struct bytes text)
{
	size_t width = 0;

	for (struct bytes character; text.size;)
		width += character_take(&text, &character);
	return width;
}

/* Adds exactly `width` columns, which start `skipped` into the text. Returns what is left of it. */
static struct bytes text_fit(struct buffer *out, struct bytes text, size_t skipped, size_t width)
{
	size_t at = 0, end = skipped + width;

	for (struct bytes rest = text, character; rest.size; text = rest) {
		size_t next = at + character_take(&rest, &character);
		if (next > end)
			break;
		if (at >= skipped)
			buffer_add(out, character.data, character.size);
		else if (next > skipped)
			buffer_add_spaces(out, next - skipped);
		at = next;
	}
	buffer_add_spaces(out, end - MAX(at, skipped));
	return text;
}

static struct bytes text_put(struct screen *screen, enum ink ink, struct bytes text, size_t skipped)
{
	screen->fitted.size = 0;
	text = text_fit(&screen->fitted, text, skipped, screen->width);
	buffer_add_char(&screen->fitted, '\0');
	if (screen->y < screen->height)
		screen->put(screen->y++, ink, screen->fitted.data);
	return text;
}

static void line_put(struct screen *screen, enum ink ink, size_t skipped)
{
	text_put(screen, ink, buffer_bytes(&screen->line), skipped);
	screen->line.size = 0;
}

static void blanks_put(struct screen *screen, size_t until)
{
	while (screen->y < until)
		line_put(screen, INK_PLAIN, 0);
}

static void fact_add(struct buffer *out, const char *label, struct bytes value)
{
	buffer_add_string(out, label);
	escape_message(out, value);
}

static void title_put(struct screen *screen)
{
	const struct browser *browser = screen->browser;
	const struct perf_event *event = browser->events->items[browser->event];
	const struct profile *profile = browser->view.profile;
	struct buffer *out = &screen->line;

	buffer_printf(out, "Samples: %" PRIu64, profile_total(profile, event).weight.samples);
	fact_add(out, " of ", bytes_of(event->name));
	if (browser->events->count > 1)
		buffer_printf(out, " (%zu/%zu)", browser->event + 1, browser->events->count);
	if (profile->settings.is_live && event->attr.freq)
		buffer_printf(out, ", %llu Hz", event->attr.sample_freq);
	if (profile->settings.is_live)
		buffer_printf(out, ", lost: %" PRIu64 "%s%s", browser->lost,
			      browser->zeroes ? " [z]" : "", browser->is_frozen ? " [frozen]" : "");
	if (browser->thread_name) {
		fact_add(out, ", Thread: ", bytes_of(browser->thread_name));
		buffer_printf(out, " (%u)", browser->thread);
	}
	if (browser->object)
		fact_add(out, ", Object: ", bytes_of(browser->object));
	if (browser->search.size)
		fact_add(out, ", Search: ", buffer_bytes(&browser->search));
	line_put(screen, INK_BAR, 0);
}

static bool column_is_shown(const struct browser *browser, size_t index)
{
	return column_applies(&browser->layout.columns[index],
			      browser->events->items[browser->event]);
}

/* A long key leaves room for the last, until the user scrolls sideways to read it. */
static size_t column_width(const struct screen *screen, size_t index)
{
	const struct browser *browser = screen->browser;
	const struct column *column = &browser->layout.columns[index];
	size_t heading = strlen(report_heading(&browser->layout, column)) + 1;
	size_t most = browser->first_column ? SIZE_MAX : MAX(screen->width / 4, LEAST_KEY_WIDTH);

	if (column->kind->type == COLUMN_MEASURE)
		return MAX(heading, column->kind->is_share ? SHARE_WIDTH : COUNT_WIDTH);
	return MAX(heading, MIN(browser->widths[index], most));
}

/* Adds the scratch buffer, as a cell. One that is cut ends with a ~. */
static void cell_add(struct screen *screen, size_t index)
{
	struct bytes text = buffer_bytes(&screen->browser->view.scratch);
	size_t width = column_width(screen, index), needed = text_width(text);
	struct buffer *out = &screen->line;

	if (screen->browser->layout.columns[index].kind->type == COLUMN_MEASURE) {
		buffer_add_spaces(out, width - MIN(needed, width));
		width = needed;
	}
	if (index == screen->last_column)
		width = needed;
	text_fit(out, text, 0, width - (needed > width));
	buffer_add_string(out, needed > width ? "~  " : "  ");
}

static void headings_put(struct screen *screen)
{
	struct browser *browser = screen->browser;
	struct buffer *text = &browser->view.scratch;

	buffer_add_char(&screen->line, ' ');
	for (size_t i = 0; i < browser->layout.count; i++) {
		if (!column_is_shown(browser, i))
			continue;
		text->size = 0;
		escape_message(text, bytes_of(report_heading(&browser->layout,
							     &browser->layout.columns[i])));
		if (i == browser->layout.order[0])
			buffer_add_char(text, '*');
		cell_add(screen, i);
	}
	line_put(screen, INK_HEADING, browser->first_column);
}

static void row_add(struct screen *screen, const struct row *row)
{
	struct browser *browser = screen->browser;
	const struct histogram *histogram = browser->histogram;
	struct buffer *text = &browser->view.scratch;

	for (size_t i = 0; i < browser->layout.count; i++) {
		const struct column *column = &browser->layout.columns[i];
		uint64_t sum = row_sums(histogram, row, 0)[column->kind->measure];
		if (!column_is_shown(browser, i))
			continue;
		text->size = 0;
		if (column->kind->type != COLUMN_MEASURE)
			browser_cell(browser, row, column);
		else if (column->kind->is_share)
			report_percent(text, percent_of(sum, histogram_total(histogram, 0)), 0);
		else
			buffer_add_unsigned(text, sum);
		cell_add(screen, i);
	}
}

static enum ink ink_of(double percent)
{
	return percent >= HOT_PERCENT ? INK_HOT : percent >= WARM_PERCENT ? INK_WARM : INK_PLAIN;
}

static void browser_line_put(struct screen *screen, size_t index)
{
	const struct browser *browser = screen->browser;
	const struct browser_line *line = &browser->lines.items[index];
	enum ink ink = ink_of(percent_of(row_period(browser->histogram, line->row),
					 histogram_total(browser->histogram, 0)));
	struct buffer *out = &screen->line;

	buffer_add_spaces(out, 3 * (size_t)line->depth);
	buffer_add_char(out, " +--"[line->fold]);
	if (line->depth) {
		ink = INK_PLAIN;
		buffer_add_char(out, ' ');
		if (line->weight.samples) {
			report_value(out, browser->style, line->weight, line->whole);
			buffer_add_char(out, ' ');
		}
		report_label(out, browser->view.profile, line->label);
		buffer_add_string(out, line->tally ?: "");
	} else {
		row_add(screen, line->row);
	}
	line_put(screen, index == browser->cursor ? INK_BAR : ink, browser->first_column);
}

/*
 * Shows the first few, and returns how many there are. Those of the rows go without their hints,
 * since they have a page of their own.
 */
static size_t notes_put(struct screen *screen, size_t shown)
{
	const struct code_page *code = screen->browser->code;
	size_t count = 0;

	for (struct bytes rest = buffer_bytes(code ? &code->notes.text : &screen->browser->notes);
	     rest.size;) {
		struct bytes note = text_next_note(&rest);
		if (note.size && (code || *note.data != ' ') && count++ < shown)
			text_put(screen, INK_NOTE, note, 0);
	}
	return count;
}

static void footer_put(struct screen *screen, size_t notes)
{
	const struct browser *browser = screen->browser;
	const struct profile_settings *settings = &browser->view.profile->settings;
	struct buffer *out = &screen->line;

	if (browser->is_searching) {
		fact_add(out, "Search: ",
			 buffer_bytes(browser->code ? &browser->code->search : &browser->search));
		buffer_add_char(out, '_');
	} else if (browser->message) {
		buffer_add_string(out, browser->message);
	} else if (browser->code) {
		buffer_add_string(out,
				  "?: help  q: back  Tab: next hottest  Enter: follow  s: source");
	} else {
		if (notes)
			buffer_printf(out, "n: %zu note%s  ", notes, notes > 1 ? "s" : "");
		buffer_add_string(out, "?: help  q: quit  a: annotate");
		if (settings->graph.mode)
			buffer_printf(out, "  Enter: expand %s  g: reverse",
				      !settings->graph.from_callers ? "callers"
				      : settings->children	    ? "callees"
								    : "from the root");
	}
	line_put(screen, INK_BAR, 0);
}

/* Scrolls as little as keeps the cursor in sight, and the room full. */
static void window_follow(size_t *first, size_t room, size_t cursor, size_t count)
{
	*first = MIN(MIN(*first, cursor), MAX(count, room) - room);
	if (cursor >= *first + room)
		*first = cursor + 1 - room;
}

static void rows_put(struct screen *screen)
{
	struct browser *browser = screen->browser;
	size_t notes = notes_put(screen, 0),
	       shown = MIN(MIN(notes, MOST_NOTES), screen->height / 6);
	size_t room = browser->page_size = MAX(screen->height - shown, 4) - 3,
	       count = browser->lines.count;

	window_follow(&browser->first_line, room, browser->cursor, count);
	for (size_t i = 0; i < browser->layout.count; i++)
		if (column_is_shown(browser, i))
			screen->last_column = i;

	title_put(screen);
	headings_put(screen);
	for (size_t i = browser->first_line; i < MIN(count, browser->first_line + room); i++)
		browser_line_put(screen, i);
	if (!count)
		text_put(screen, INK_PLAIN,
			 bytes_of(browser->histogram->rows.count
					  ? " No row matches."
					  : " No samples: a thread is sampled only while it runs."),
			 0);
	blanks_put(screen, screen->height - shown - 1);
	notes_put(screen, shown);
	footer_put(screen, notes);
}

static void code_title_put(struct screen *screen)
{
	const struct browser *browser = screen->browser;
	const struct code_page *code = browser->code;
	struct buffer *out = &screen->line;

	annotation_heading(out, &code->view);
	fact_add(out, "    ", bytes_of(code->annotation->name));
	fact_add(out, " in ", bytes_of(code->annotation->module->name));
	buffer_add_string(out, browser->thread_name ? ", of all threads " : " ");
	annotation_basis(out, &code->view);
	line_put(screen, INK_HEADING, code->first_column);
}

static void code_put(struct screen *screen)
{
	struct browser *browser = screen->browser;
	struct code_page *code = browser->code;
	size_t shown = MIN(MIN(notes_put(screen, 0), MOST_NOTES), screen->height / 6);
	size_t room = browser->page_size = MAX(screen->height - shown, 4) - 3;

	/* A step scrolls by a line. After a leap, both sides of the cursor matter. */
	if (code->cursor + 1 < code->first_line || code->cursor > code->first_line + room)
		code->first_line = code->cursor - MIN(code->cursor, room / 2);
	window_follow(&code->first_line, room, code->cursor, code->rows.count);

	title_put(screen);
	code_title_put(screen);
	for (size_t i = code->first_line; i < MIN(code->rows.count, code->first_line + room); i++) {
		enum ink ink = ink_of(code_row_add(&screen->line, browser, i));
		if (code->rows.items[i].kind != ROW_INSTRUCTION)
			ink = INK_SOURCE;
		line_put(screen, i == code->cursor ? INK_BAR : ink, code->first_column);
	}
	blanks_put(screen, screen->height - shown - 1);
	notes_put(screen, shown);
	footer_put(screen, 0);
}

/* Wraps the text, and shows it from a line on. Returns how many lines it takes. */
static size_t paragraphs_put(struct screen *screen, struct bytes text, size_t first)
{
	size_t count = 0;

	while (text.size) {
		for (struct bytes rest = text_next_note(&text); rest.size; count++) {
			if (count >= first && screen->y + 1 < screen->height)
				text_put(screen, INK_PLAIN, rest, 0);
			rest = text_fit(&screen->fitted, rest, 0, MAX(screen->width, 2));
		}
	}
	return count;
}

static void page_put(struct screen *screen)
{
	struct browser *browser = screen->browser;
	AUTO(buffer) struct buffer help = { 0 };
	bool is_help = browser->page == PAGE_HELP;

	browser_help(browser, &help);

	struct bytes text = buffer_bytes(is_help ? &help : &browser->notes);
	if (!text.size)
		text = bytes_of("Nothing is lost, cut or without its names.");

	size_t room = browser->page_size = MAX(screen->height, 3) - 2;
	size_t count = paragraphs_put(screen, text, SIZE_MAX);
	browser->first_text_line = MIN(browser->first_text_line, MAX(count, room) - room);
	text_put(screen, INK_BAR, bytes_of(is_help ? "Keys" : "Notes"), 0);
	paragraphs_put(screen, text, browser->first_text_line);
	blanks_put(screen, screen->height - 1);
	text_put(screen, INK_BAR, bytes_of(count > room ? "Up Down: scroll  q: back" : "q: back"),
		 0);
}

void browser_screen(struct browser *browser, size_t width, size_t height,
		    void (*put)(size_t y, enum ink ink, const char *text))
{
	AUTO(screen) struct screen screen = { browser, width, height, .put = put };

	if (height)
		(browser->page != PAGE_ROWS ? page_put
		 : browser->code	    ? code_put
					    : rows_put)(&screen);
}
