#include "syscalls/names.h"
#include "view/json.h"
#include "view/summary_view.h"

static void json_summary_start(struct output *output, struct summary_totals totals)
{
	json_open(&output->buffer, "summary");
	json_number(&output->buffer, "calls", totals.counts.calls);
	json_number(&output->buffer, "lost_calls", totals.lost_calls);
	if (totals.lost_samples)
		json_number(&output->buffer, "lost_samples", totals.lost_samples);
	buffer_add_string(&output->buffer, "}\n");
}

static void histogram_add(struct buffer *out, const struct summary_row *row)
{
	json_number(out, "p50_ns", row->p50);
	json_number(out, "p99_ns", row->p99);
	json_literal(out, "histogram", "[");
	VECTOR_EACH(bin, &row->bins) {
		buffer_add_string(out, bin == row->bins.items ? "" : ",");
		size_t start = out->size;
		json_number(out, "min_ns", bucket_start(bin->bucket));
		json_number(out, "max_ns", bucket_start(bin->bucket + 1) - 1);
		json_number(out, "calls", bin->count);
		json_enclose(out, start);
	}
	buffer_add_char(out, ']');
}

static void times_add(struct buffer *out, const struct summary_row *row)
{
	json_number(out, "total_ns", row->total);
	json_number(out, "min_ns", row->least);
	json_number(out, "avg_ns", row->total / (row->calls - row->untimed));
	json_number(out, "max_ns", row->most);
	buffer_printf(out, ",\"stddev_percent\":%.2f", row->deviation * 100);
}

static void row_add(struct buffer *out, const struct summary_row *row,
		    const struct summary_options *options)
{
	struct name_space space;

	buffer_printf(out, "{\"name\":\"%s\"", row->name.text);
	json_number(out, "calls", row->calls);
	json_number(out, "errors", row->errors);
	times_add(out, row);
	if (options->error_counts) {
		json_literal(out, "errnos", "{");
		for (size_t i = 0; i < row->error_counts.count; i++) {
			buffer_printf(out, "%s\"%s\":", i ? "," : "",
				      errno_name(row->error_counts.items[i].error, &space));
			buffer_add_unsigned(out, row->error_counts.items[i].count);
		}
		buffer_add_char(out, '}');
	}
	if (options->histograms)
		histogram_add(out, row);
	buffer_add_char(out, '}');
}

static void functions_add(struct buffer *out, const struct summary_table *table,
			  const struct summary_options *options)
{
	json_literal(out, "functions", "[");
	for (size_t i = 0; i < table->function_count; i++) {
		const struct summary_row *row = &table->functions[i];
		buffer_add_string(out, i ? "," : "");

		size_t start = out->size;
		json_text(out, "name", row->function);
		json_number(out, "calls", row->calls);
		json_number(out, "untimed", row->untimed);
		if (row->calls > row->untimed)
			times_add(out, row);
		if (row->calls > row->untimed && options->histograms)
			histogram_add(out, row);
		json_enclose(out, start);
	}
	buffer_add_char(out, ']');
}

static void subject_add(struct buffer *out, enum summary_mode mode,
			const struct summary_table *table)
{
	if (table->tid) {
		json_number(out, "pid", table->pid);
		json_number(out, "tid", table->tid);
	}
	if (mode == SUMMARY_THREAD) {
		json_text(out, "comm", table->name);
		json_number(out, "threads", table->threads);
	} else if (mode == SUMMARY_CGROUP) {
		json_text(out, "cgroup", table->name);
		json_number(out, "cgroup_id", table->cgroup);
	}
}

static void json_summary_table(struct output *output, const struct summary_options *options,
			       const struct summary_table *table, struct summary_totals totals)
{
	struct buffer *out = &output->buffer;

	json_open(out, "summary_table");
	subject_add(out, options->mode, table);
	json_number(out, "calls", table->counts.calls);
	buffer_printf(out, ",\"percent\":%.2f", summary_percent(table, totals));
	if (totals.counts.major_faults || totals.counts.minor_faults) {
		json_number(out, "major_faults", table->counts.major_faults);
		json_number(out, "minor_faults", table->counts.minor_faults);
	}
	if (options->run_times)
		json_number(out, "run_time_ns", table->counts.run_time);
	json_literal(out, "syscalls", "[");
	for (size_t i = 0; i < table->row_count; i++) {
		if (i)
			buffer_add_char(out, ',');
		row_add(out, &table->rows[i], options);
	}
	buffer_add_char(out, ']');
	if (table->function_count)
		functions_add(out, table, options);
	buffer_add_string(out, "}\n");
}

static void json_summary_stats(struct output *output, struct tool_stats stats)
{
	json_open(&output->buffer, "tool_stats");
	json_number(&output->buffer, "vfs_getname", stats.from_kernel);
	json_number(&output->buffer, "proc_getname", stats.from_proc);
	buffer_add_string(&output->buffer, "}\n");
}

const struct summary_view summary_json_view = { json_summary_start, json_summary_table,
						json_summary_stats };
