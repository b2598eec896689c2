#include "view/stat_line.h"

#include "base/escape.h"
#include "view/text.h"

enum {
	COUNT_WIDTH = 18,
	NAME_WIDTH = 32,
	SHORT_NAME_WIDTH = 25, /* before a cgroup, or without a count */
	DERIVED_WIDTH = 35,
};

static const struct row_layout {
	const char *key; /* in JSON */
	const char *heading;
	int width;   /* of the label's last number */
	bool is_sum; /* it says how many CPUs it is of */
} row_layouts[] = {
	[AGGREGATE_ALL] = { NULL, "             " },
	[AGGREGATE_CPU] = { "cpu", " CPU                    ", 7 },
	[AGGREGATE_CORE] = { "core", " core            cpus             ", 8, true },
	[AGGREGATE_DIE] = { "die", " die          cpus             ", 8, true },
	[AGGREGATE_SOCKET] = { "socket", " socket cpus             ", 5, true },
	[AGGREGATE_NODE] = { "node", " node   cpus             ", 5, true },
	[AGGREGATE_THREAD] = { "thread", "             comm-pid                  ", 8 },
};

static const struct {
	int width, decimals;
	const char *suffix;
} forms[] = {
	[DERIVED_RATE] = { 8, 3, "" },
	[DERIVED_RATIO] = { 7, 2, " " },
	[DERIVED_PERCENT] = { 7, 2, "%" },
	[DERIVED_FINE_PERCENT] = { 8, 3, " %" },
};

/* What the layouts share. */
struct fields {
	const struct row_layout *layout;
	const struct sheet_cell *cell;
	const char *name, *unit;
	const char *cgroup;  /* or NULL */
	const char *absence; /* what stands in for the count, or NULL */
	long double count;
	int decimals;
	bool has_noise;
	struct derivation derivation;
};

const char *stat_line_heading(enum aggregation aggregation)
{
	return row_layouts[aggregation].heading;
}

static struct fields fields_of(const struct stat_line *line)
{
	const struct sheet *sheet = line->sheet;
	const struct perf_event *event = sheet->events->items[line->event];
	const struct sheet_cell *cell = &line->row->cells[line->event];
	struct fields fields = {
		.layout = &row_layouts[sheet->aggregation],
		.cell = cell,
		.name = event->name,
		.unit = event->terms.unit ?: (event->attr.type == PERF_TYPE_TOOL ? "ns" : ""),
		.cgroup = sheet->cgroups ? sheet->cgroups[line->event] : NULL,
		.has_noise = sheet->durations.count > 1,
		.derivation = derive(sheet, line->row, line->event),
	};
	double scale = event_is_clock(event) ? 1e-6 : event->terms.scale ?: 1;

	if (event_is_clock(event))
		fields.unit = "msec";
	fields.count = cell->value.mean * scale;
	fields.decimals = scale != (double)(uint64_t)scale ? 2 : 0;
	if (!cell->value.count)
		fields.absence =
			cell->kind == COUNT_UNSUPPORTED ? "<not supported>" : "<not counted>";
	return fields;
}

static void padded_add(struct buffer *out, const char *text, size_t width)
{
	size_t start = out->size;

	escape_message(out, bytes_of(text));
	text_align_left(out, start, width);
}

/* A name that someone else chose must not make a field of its own. */
static void field_add(struct buffer *out, const char *text, const char *separator)
{
	size_t start = out->size;

	escape_message(out, bytes_of(text));
	text_mask_separator(out, start, separator, '_');
}

/* As S0-D0-C1, or app-1234. Returns where its last number starts. */
static size_t label_add(struct buffer *out, const struct stat_line *line)
{
	const struct count_place *place = &line->row->place;
	enum aggregation by = line->sheet->aggregation;
	const uint32_t numbers[] = {
		[AGGREGATE_CPU] = place->cpu,	[AGGREGATE_CORE] = place->core,
		[AGGREGATE_DIE] = place->die,	[AGGREGATE_SOCKET] = place->socket,
		[AGGREGATE_NODE] = place->node, [AGGREGATE_THREAD] = place->tid,
	};

	if (by == AGGREGATE_CORE)
		buffer_printf(out, "S%u-D%u-C", place->socket, place->die);
	else if (by == AGGREGATE_DIE)
		buffer_printf(out, "S%u-D", place->socket);
	else if (by == AGGREGATE_SOCKET || by == AGGREGATE_NODE)
		buffer_add_char(out, by == AGGREGATE_NODE ? 'N' : 'S');
	else if (by == AGGREGATE_CPU && !line->style->json)
		buffer_add_string(out, "CPU");
	if (by == AGGREGATE_THREAD) {
		AUTO_FREE char *name = place->sharers
					       ? string_format("%s+%u", place->name, place->sharers)
					       : string_format("%s", place->name);
		if (stat_style_is_text(line->style))
			buffer_add_spaces(out, 16 - MIN(strlen(name), 16));
		if (line->style->json)
			buffer_add_string(out, name);
		else
			field_add(out, name, line->style->separator);
		buffer_add_char(out, '-');
	}

	size_t start = out->size;
	buffer_add_unsigned(out, numbers[by]);
	return start;
}

static void lead_add(struct buffer *out, const struct stat_line *line, const struct fields *fields)
{
	const char *separator = line->style->separator;

	if (line->stamp)
		buffer_printf(out, "%16s%s", line->stamp, separator ?: " ");
	if (!fields->layout->key)
		return;

	size_t number = label_add(out, line);
	if (!separator)
		text_align_left(out, number, fields->layout->width);
	buffer_add_string(out, separator ?: " ");
	if (fields->layout->is_sum)
		buffer_printf(out, "%*u%s", separator ? 0 : 4, fields->cell->places,
			      separator ?: " ");
}

static void text_derived_add(struct buffer *out, struct derived derived)
{
	size_t start = out->size;

	if (derived.unit)
		buffer_printf(out, " # %*.*f%s %s", forms[derived.form].width,
			      forms[derived.form].decimals, derived.value,
			      forms[derived.form].suffix, derived.unit);
	text_align_left(out, start, DERIVED_WIDTH);
}

static void text_add(struct buffer *out, const struct stat_line *line, const struct fields *fields)
{
	const struct sheet_cell *cell = fields->cell;
	size_t unit_width = 4;

	VECTOR_EACH(event, line->sheet->events)
		unit_width = MAX(unit_width, strlen((*event)->terms.unit ?: ""));
	lead_add(out, line, fields);
	if (fields->absence)
		buffer_printf(out, "%*s ", COUNT_WIDTH, fields->absence);
	else
		buffer_printf(out, "%'*.*Lf ", COUNT_WIDTH, fields->decimals, fields->count);
	padded_add(out, fields->unit, unit_width);
	buffer_add_char(out, ' ');
	padded_add(out, fields->name,
		   fields->absence || fields->cgroup ? SHORT_NAME_WIDTH : NAME_WIDTH);
	if (fields->cgroup) {
		buffer_add_char(out, ' ');
		padded_add(out, fields->cgroup, 0);
	}
	text_derived_add(out, fields->derivation.first);
	if (fields->derivation.second.unit) {
		buffer_add_char(out, '\n');
		lead_add(out, line, fields);
		buffer_add_spaces(out, COUNT_WIDTH + 1 + unit_width + 1 + NAME_WIDTH);
		text_derived_add(out, fields->derivation.second);
	}
	if (average_noise(&cell->value))
		buffer_printf(out, "  ( +-%6.2f%% )", average_noise(&cell->value));
	if (cell->running.mean < cell->enabled.mean)
		buffer_printf(out, "  (%.2f%%)", cell_share(cell));
	buffer_add_char(out, '\n');
}

static void values_derived_add(struct buffer *out, struct derived derived, const char *separator)
{
	buffer_add_string(out, separator);
	if (derived.unit)
		buffer_printf(out, "%.*f", forms[derived.form].decimals, derived.value);
	buffer_printf(out, "%s%s\n", separator, derived.unit ?: "");
}

static void values_add(struct buffer *out, const struct stat_line *line,
		       const struct fields *fields)
{
	const char *separator = line->style->separator;

	lead_add(out, line, fields);
	if (fields->absence)
		buffer_add_string(out, fields->absence);
	else
		buffer_printf(out, "%.*Lf", fields->decimals, fields->count);
	buffer_add_string(out, separator);
	padded_add(out, fields->unit, 0);
	buffer_add_string(out, separator);
	padded_add(out, fields->name, 0);
	if (fields->cgroup) {
		buffer_add_string(out, separator);
		field_add(out, fields->cgroup, separator);
	}
	if (fields->has_noise)
		buffer_printf(out, "%s%.2f%%", separator, average_noise(&fields->cell->value));
	buffer_printf(out, "%s%.0Lf%s%.2f", separator, fields->cell->running.mean, separator,
		      cell_share(fields->cell));
	values_derived_add(out, fields->derivation.first, separator);
	if (!fields->derivation.second.unit)
		return;
	lead_add(out, line, fields);
	for (int i = 0; i < 4 + !!fields->cgroup + fields->has_noise; i++)
		buffer_add_string(out, separator);
	values_derived_add(out, fields->derivation.second, separator);
}

static void json_text_add(struct buffer *out, const char *key, struct bytes text)
{
	buffer_printf(out, "\"%s\" : ", key);
	escape_json(out, text);
	buffer_add_string(out, ", ");
}

static void json_lead_add(struct buffer *out, const struct stat_line *line,
			  const struct fields *fields)
{
	AUTO(buffer) struct buffer label = { 0 };

	buffer_add_char(out, '{');
	if (line->stamp)
		buffer_printf(out, "\"interval\" : %s, ", line->stamp);
	if (!fields->layout->key)
		return;
	label_add(&label, line);
	json_text_add(out, fields->layout->key, buffer_bytes(&label));
	if (fields->layout->is_sum)
		buffer_printf(out, "\"aggregate-number\" : %u, ", fields->cell->places);
}

static void json_derived_add(struct buffer *out, struct derived derived)
{
	buffer_printf(out, "\"metric-value\" : %f, \"metric-unit\" : \"%s\"}\n", derived.value,
		      derived.unit ?: "");
}

static void json_add(struct buffer *out, const struct stat_line *line, const struct fields *fields)
{
	json_lead_add(out, line, fields);
	if (fields->absence)
		json_text_add(out, "counter-value", bytes_of(fields->absence));
	else
		buffer_printf(out, "\"counter-value\" : \"%Lf\", ", fields->count);
	json_text_add(out, "unit", bytes_of(fields->unit));
	json_text_add(out, "event", bytes_of(fields->name));
	if (fields->cgroup)
		json_text_add(out, "cgroup", bytes_of(fields->cgroup));
	if (fields->has_noise)
		buffer_printf(out, "\"variance\" : %.2f, ", average_noise(&fields->cell->value));
	buffer_printf(out, "\"event-runtime\" : %.0Lf, \"pcnt-running\" : %.2f, ",
		      fields->cell->running.mean, cell_share(fields->cell));
	json_derived_add(out, fields->derivation.first);
	if (!fields->derivation.second.unit)
		return;
	json_lead_add(out, line, fields);
	json_derived_add(out, fields->derivation.second);
}

void stat_line_add(struct buffer *out, const struct stat_line *line)
{
	struct fields fields = fields_of(line);

	if (line->style->json)
		json_add(out, line, &fields);
	else if (line->style->separator)
		values_add(out, line, &fields);
	else
		text_add(out, line, &fields);
}
