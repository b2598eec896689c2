/* An annotation, in the text of `perf annotate --stdio`, as JSON, or as rows for the browser. */
#pragma once

#include "analysis/annotation.h"
#include "view/output.h"

#define HOT_PERCENT 5
#define WARM_PERCENT 0.5

enum annotation_value {
	SHOWS_PERCENT,
	SHOWS_PERIOD,
	SHOWS_SAMPLES,
	SHOWS_COUNT,
};

struct annotation_style {
	enum annotation_value value;
	bool is_global;	  /* shares are of all samples, and not of the function's */
	bool counts_hits; /* shares are of samples, and not of their periods */
	bool hides_source, shows_bytes, sums_lines, full_paths;
};

struct annotation_view {
	const struct annotation_style *style;
	const struct annotation *annotation;
	const struct heat *heat;
	const struct perf_event *const *events; /* side by side */
	size_t event_count;
};

/* An instruction, or something that is said before one. */
struct annotation_row {
	enum annotation_row_kind {
		ROW_FUNCTION, /* the source moves to another function or file */
		ROW_SOURCE,
		ROW_INSTRUCTION,
	} kind;
	const struct annotated *annotated;
};

typedef VECTOR(struct annotation_row) annotation_rows;

static inline void annotation_rows_cleanup(annotation_rows *rows)
{
	free(rows->items);
}

/* Replaces the rows. */
void annotation_rows_list(const struct annotation_view *view, annotation_rows *rows);

/* The largest share that the weights have of any of the view's events. */
double annotation_percent(const struct annotation_view *view, const struct weight *weights);

/* These add escaped text. A row is its values, and then its body. */
void annotation_values(struct buffer *out, const struct annotation_view *view,
		       const struct annotation_row *row);
void annotation_body(struct buffer *out, const struct annotation_view *view,
		     const struct annotation_row *row);
/* What the values are, as wide as they; and "(12 samples, percent: local period)". */
void annotation_heading(struct buffer *out, const struct annotation_view *view);
void annotation_basis(struct buffer *out, const struct annotation_view *view);
/* As "parse.c:12". */
void annotation_location(struct buffer *out, const struct annotation_style *style,
			 const struct annotated_line *line);

/* What is missing from annotations, with each cause told once. All zeroes is a new one. */
struct annotation_notes {
	struct buffer text; /* as report_compose() has it */
	struct map told;    /* modules and source files */
	size_t file_count, unknown_count;
};

void annotation_notes_add(struct annotation_notes *notes, const struct annotation *annotation,
			  bool of_source);
/* Adds the counts, after the last annotation. */
void annotation_notes_end(struct annotation_notes *notes);
void annotation_notes_cleanup(struct annotation_notes *notes);

struct error *annotation_text(struct output *output, const struct annotation_view *view) MUST_CHECK;

/* The first needs no annotation. */
void annotation_json_start(struct output *output, const struct annotation_view *view);
struct error *annotation_json(struct output *output, const struct annotation_view *view) MUST_CHECK;
