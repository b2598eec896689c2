#include "syscalls/names.h"
#include "view/json.h"
#include "view/summary_view.h"

static void json_summary_start(struct output *output, struct summary_totals totals)
{
	json_open(&output->buffer, "summary");
	json_number(&output->buffer, "calls", totals.calls);
	json_number(&output->buffer, "lost_calls", totals.lost_calls);
	buffer_add_string(&output->buffer, "}\n");
}

static void row_add(struct buffer *out, const struct summary_row *row, bool error_counts)
{
	struct name_space space;

	buffer_printf(out, "{\"name\":\"%s\"", row->name);
	json_number(out, "calls", row->calls);
	json_number(out, "errors", row->errors);
	json_number(out, "total_ns", row->total);
	json_number(out, "min_ns", row->least);
	json_number(out, "avg_ns", row->total / row->calls);
	json_number(out, "max_ns", row->most);
	buffer_printf(out, ",\"stddev_percent\":%.2f", row->deviation * 100);
	if (error_counts) {
		json_literal(out, "errnos", "{");
		for (size_t i = 0; i < row->error_kinds; i++) {
			buffer_printf(out, "%s\"%s\":", i ? "," : "",
				      errno_name(row->error_counts[i].error, &space));
			buffer_add_unsigned(out, row->error_counts[i].count);
		}
		buffer_add_char(out, '}');
	}
	buffer_add_char(out, '}');
}

static void json_summary_table(struct output *output, const struct summary_options *options,
			       const struct summary_table *table, struct summary_totals totals)
{
	struct buffer *out = &output->buffer;

	json_open(out, "summary_table");
	if (table->tid) {
		json_number(out, "pid", table->pid);
		json_number(out, "tid", table->tid);
	}
	json_key(out, "comm");
	escape_json(out, bytes_of(table->comm));
	json_number(out, "threads", table->threads);
	json_number(out, "calls", table->calls);
	buffer_printf(out, ",\"percent\":%.2f",
		      100.0 * (double)table->calls / (double)totals.calls);
	json_literal(out, "syscalls", "[");
	for (size_t i = 0; i < table->row_count; i++) {
		if (i)
			buffer_add_char(out, ',');
		row_add(out, &table->rows[i], options->error_counts);
	}
	buffer_add_string(out, "]}\n");
}

const struct summary_view summary_json_view = { json_summary_start, json_summary_table };
