#include <inttypes.h>

#include "view/diff.h"
#include "view/json.h"

static const char *const side_keys[SIDES] = { "before", "after" };

void diff_json_start(struct diff_view *view, const char *const paths[SIDES],
		     const uint64_t lost[SIDES])
{
	struct buffer *out = &view->output->buffer;

	json_open(out, "diff");
	for (enum side side = BEFORE; side < SIDES; side++)
		json_text(out, side_keys[side], paths[side]);
	json_number(out, "lost_before", lost[BEFORE]);
	json_number(out, "lost_after", lost[AFTER]);
	buffer_add_string(out, "}\n");
}

static void change_add(struct buffer *out, const struct change *change)
{
	for (enum side side = BEFORE; side < SIDES; side++) {
		json_key(out, side_keys[side]);
		buffer_printf(out, "{\"samples\":%" PRIu64 ",\"period\":%" PRIu64 "}",
			      change->of[side].samples, change->of[side].period);
	}
	json_key(out, "change");
	buffer_add_signed(out, change_amount(change));
	json_number(out, "noise", (uint64_t)change_noise(change));
	json_flag(out, "within_noise", change_is_noise(change));
	buffer_add_string(out, "}\n");
}

static void keys_add(struct buffer *out, const struct layout *layout,
		     const struct compared_cell *cells)
{
	for (size_t i = 0; i < layout->count; i++) {
		const struct column_kind *kind = layout->columns[i].kind;
		if (kind->type == COLUMN_CPU)
			json_number(out, kind->name, cells[i].number);
		else
			json_text(out, kind->name, cells[i].text);
		if (cells[i].in_kernel)
			json_literal(out, "kernel", "true");
	}
}

struct error *diff_json(struct diff_view *view, const struct compared_event *table)
{
	struct buffer *out = &view->output->buffer;

	json_open(out, "table");
	json_text(out, "event", table->events[BEFORE]->name);
	json_word(out, "unit", perf_event_counts_time(table->events[BEFORE]) ? "ns" : "count");
	change_add(out, &table->total);
	VECTOR_EACH(change, &table->changes) {
		json_open(out, "row");
		keys_add(out, view->comparison->layout,
			 change_cells(view->comparison, table, change));
		change_add(out, change);
		TRY(output_relieve(view->output));
	}
	return NULL;
}
