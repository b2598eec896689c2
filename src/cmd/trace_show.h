/* From a trace's source to its output. A live trace and a replay share all of this. */
#pragma once

#include "analysis/trace_filter.h"
#include "cmd/trace_summary.h"
#include "stream/translator.h"
#include "view/line_sorter.h"

/* All zeroes may be cleaned up. It must not move. */
struct show {
	/* Set by the caller, before show_open(). */
	struct trace_settings *settings;
	struct trace_filter filter;	 /* its rules */
	uint64_t usual_levels;		 /* the most of a stack, without --max-stack */
	struct sampler *sampler;	 /* or NULL; its events stop at their /nr=N/ */
	struct tracepoints *tracepoints; /* or NULL; it becomes the show's */

	struct sighter sighter;
	struct payload_plans payloads;
	struct kernel_structs *kernel_structs; /* or NULL */
	struct translator *translator;
	struct source *source;
	struct stream *stream;
	struct trace_summary summary;
	struct frame_texts frame_texts;
	struct repeats repeats;
	struct output output;
	struct line_sorter sorter;
	uint64_t latest, released; /* times of events: the last, and how far sorting has got */
	uint64_t events_left;

	uint64_t shown, lost;
	uint64_t cuts[CUT_COUNT];
};

/* Both are borrowed. */
void show_open(struct show *show, const struct module_search *search, const struct facts *facts);
/* A source of those records, which are borrowed, and whose syscalls are `arch`'s. */
struct source *show_translate(struct show *show, struct perf_stream *records, const char *arch);
/* Opens the output last, so that a run that cannot start leaves an earlier trace as it was. */
struct error *show_start(struct show *show, struct source *source) MUST_CHECK;
void show_cleanup(struct show *show);

/* Shows all that the source has ready. `now` is the time up to which that is all there is, or 0. */
struct error *show_drain(struct show *show, uint64_t now) MUST_CHECK;
/* Whether --max-events, or every event's /nr=N/, has been reached. */
bool show_is_full(const struct show *show);
/* Adds the summary, closes the output, and says what makes it less than true. */
struct error *show_finish(struct show *show) MUST_CHECK;
