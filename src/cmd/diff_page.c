/* The table needs only a sample's leaf. The page needs whole stacks, from a pass of its own. */
#include "cli/report.h"
#include "cmd/diff.h"
#include "view/page.h"
#include "view/replacement.h"

struct error *diff_page(const struct diff_settings *settings, const struct compared_event *table)
{
	struct reading_settings sides[SIDES];
	AUTO(reading) struct reading before = { 0 };
	AUTO(reading) struct reading after = { 0 };
	struct reading *const readings[SIDES] = { &before, &after };
	AUTO(buffer) struct buffer notes = { 0 };
	AUTO(replacement) struct replacement file = { 0 };

	for (enum side side = BEFORE; side < SIDES; side++) {
		sides[side] = diff_side(settings, side);
		sides[side].event = table->events[side]->name;
		/* The default depends on who recorded, and the two must agree. */
		sides[side].inlines = CHOICE_OFF;
		TRY(reading_make(readings[side], &sides[side]));
		report_attribute(&notes, buffer_bytes(&readings[side]->notes),
				 settings->paths[side]);
	}

	AUTO_FREE char *title =
		string_format("From %s to %s", settings->paths[BEFORE], settings->paths[AFTER]);
	TRY(replacement_open(&file, settings->html));
	TRY(page_write(&file.output, &(struct page){ title, &after.timeline, &before.timeline,
						     buffer_bytes(&notes) }));
	return replacement_close(&file);
}
