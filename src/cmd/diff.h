/* What the files of `sonde diff` share. */
#pragma once

#include "cmd/reading.h"
#include "view/diff.h"

#define STATUS_REGRESSION 2

struct diff_settings {
	struct reading_settings reading; /* of both sides, but for the two below */
	const char *paths[SIDES];
	struct time_ranges times[SIDES];
	char *time_text; /* which the times point into */

	struct diff_style style;
	bool wants_perfs_table;
	const char *sort, *html;
	double fail_above; /* negative for never */
	bool json;
};

/* It borrows from the settings. */
static inline struct reading_settings diff_side(const struct diff_settings *settings,
						enum side side)
{
	struct reading_settings own = settings->reading;

	own.replay.input = settings->paths[side];
	own.replay.time = settings->times[side];
	return own;
}

struct error *diff_compare(const struct diff_settings *settings, int *status) MUST_CHECK;
/* Writes the file of --html, for the events of one table. */
struct error *diff_page(const struct diff_settings *settings,
			const struct compared_event *table) MUST_CHECK;
