/*
 * The browser of `top` and `report`, without its terminal: keys in, and lines of text out.
 *
 * What the user has chosen is kept by name, so it carries over from one profile to the next.
 */
#pragma once

#include "view/annotation.h"
#include "view/report.h"

/* A key is a byte, or one of these. */
enum press {
	PRESS_TAB = '\t',
	PRESS_ENTER = '\n',
	PRESS_ESCAPE = 27,
	PRESS_ERASE = 127,
	PRESS_UP = 256,
	PRESS_DOWN,
	PRESS_LEFT,
	PRESS_RIGHT,
	PRESS_PAGE_UP,
	PRESS_PAGE_DOWN,
	PRESS_HOME,
	PRESS_END,
	PRESS_BACK_TAB,
	PRESS_HELP,
};

enum fold {
	FOLD_UNSET,
	FOLD_CLOSED,
	FOLD_OPEN,
	FOLD_DEEP, /* open, with all that is under it */
};

/* A row, or a branch of its call graph. */
struct browser_line {
	uint64_t id; /* a hash of its names, and of those that it is under */
	const struct row *row;
	uint32_t depth; /* 0 for the row itself */
	enum fold fold; /* unset if there is nothing to fold */
	uint32_t label;
	struct weight weight; /* none if it only continues the line above */
	uint64_t whole;
	const char *tally; /* what follows the label in a branch history, or NULL */
};

enum browser_page {
	PAGE_ROWS, /* or the code, while that is open */
	PAGE_HELP,
	PAGE_NOTES,
};

/* Set the members up to the gap; the rest starts as zero. What they point to is borrowed. */
struct browser {
	const struct perf_events *events;
	const struct report_style *style;
	const struct profile_settings *plan; /* which keeps threads apart, and heat */
	double percent_limit;
	bool skips_empty;    /* events */
	struct buffer notes; /* escaped lines; one that starts with a space is a hint */
	uint64_t lost;
	bool zeroes, is_frozen; /* of a live profile; keys change them, for the caller to obey */
	bool shows_threads;
	struct annotator annotator; /* its settings alone */
	struct annotation_style code_style;

	size_t event;
	bool is_reversed;		     /* call graphs run the other way than was planned */
	const struct column_kind *sort_kind; /* or NULL */
	const char *sort_field;
	struct buffer search;
	char *object;	   /* that is zoomed to, or NULL */
	char *thread_name; /* likewise */
	uint32_t thread;
	enum fold usual_fold;
	struct map folds; /* by id: an enum fold */

	struct layout layout;
	struct report_view view;
	struct histogram *histogram;
	VECTOR(struct browser_line) lines;
	size_t widths[MOST_COLUMNS]; /* that the keys need */

	struct code_page *code; /* or NULL */
	bool hides_arrows;

	enum browser_page page;
	bool is_searching, is_done;
	const char *message; /* the answer to the last key, or NULL */
	size_t cursor, first_line, first_column, first_text_line;
	size_t page_size; /* as it was last drawn */
};

void browser_cleanup(struct browser *browser);

/* The profile is borrowed until the next one. It gains no more samples, and its settings change. */
void browser_show(struct browser *browser, struct profile *profile);
/* After a change of the event, the columns, their order, or the way of the graphs. */
void browser_sum(struct browser *browser);
/* After a change of the folds, the search or the zoom. The cursor stays with its line. */
void browser_list(struct browser *browser);

/* Leaves a key's text in the view's scratch buffer. */
void browser_cell(struct browser *browser, const struct row *row, const struct column *column);
/* Under the cursor, or NULL. */
const struct browser_line *browser_line(const struct browser *browser);
/* FOLD_UNSET opens what is closed, and closes what is open. */
void browser_fold(struct browser *browser, enum fold fold);
/* To be followed by browser_list(). */
void browser_fold_all(struct browser *browser, enum fold fold);
/* To the thread that has most of the cursor's row, or to its object. False if there is none. */
bool browser_zoom_thread(struct browser *browser);
bool browser_zoom_object(struct browser *browser);

/* Opens the code of the function that has the offset, if one has. */
bool browser_annotate(struct browser *browser, struct module *module, uint64_t offset);

void browser_press(struct browser *browser, int key);
/* Adds a line for each key that applies. */
void browser_help(const struct browser *browser, struct buffer *out);

enum ink {
	INK_PLAIN,
	INK_BAR,
	INK_HEADING,
	INK_HOT,
	INK_WARM,
	INK_NOTE,
	INK_SOURCE,
	INK_COUNT,
};

/* Calls `put` for each line of a screen, with text that fills it, in the locale's encoding. */
void browser_screen(struct browser *browser, size_t width, size_t height,
		    void (*put)(size_t y, enum ink ink, const char *text));
/* In a terminal's columns. */
size_t text_width(struct bytes text);
