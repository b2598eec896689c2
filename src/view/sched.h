/* A schedule in perf's layouts, as JSON, and as a timeline. A time that is unknown is ? or null. */
#pragma once

#include "analysis/schedule_sums.h"
#include "view/json.h"

struct sched_style {
	const struct schedule *schedule;
	struct places *places;
	uint32_t cpu_count;
	uint64_t max_stack; /* 0 for no stacks */
	bool next, state, visual, wakeups;
};

/* The frames that are shown of a stack, leaf first. */
struct sched_frames {
	const struct sched_style *style;
	uint32_t stack;
	uint64_t count;
};

/* A name, which is not escaped; or NULL past the last. */
const char *sched_frames_next(struct sched_frames *frames);

/* NAME[TID], or NAME[TID/PID] for a thread that does not lead its process. */
void sched_label_add(struct buffer *out, const struct sched_task *task);

/* With the digits past the microsecond dropped, as perf drops them. */
void sched_seconds_add(struct buffer *out, uint64_t time, size_t width);
void sched_milliseconds_add(struct buffer *out, uint64_t time, size_t width);

void sched_latency_text(struct buffer *out, const struct schedule *schedule,
			const latency_rows *rows);
void sched_latency_json(struct buffer *out, const struct schedule *schedule,
			const latency_rows *rows);

void sched_heading_text(struct buffer *out, const struct sched_style *style);
/* For a switch, a wakeup, a migration or a loss. */
void sched_step_text(struct buffer *out, const struct sched_style *style,
		     const struct sched_step *step);
void sched_step_json(struct buffer *out, const struct sched_style *style,
		     const struct sched_step *step);

/* The sums are sorted. */
void sched_summary_text(struct buffer *out, const struct sched_style *style,
			const struct run_sums *sums);
void sched_summary_json(struct buffer *out, const struct sched_style *style,
			const struct run_sums *sums);

/* Events of Trace Event JSON, with a track for each CPU. All zeroes is empty. */
struct sched_slices {
	struct buffer text;
	id_list named; /* by CPU: whether its track is */
	uint64_t flows;
};

/* Draws a run, with the wakeup that led to it, or a loss. Other steps add nothing. */
void sched_slices_add(struct sched_slices *slices, const struct sched_step *step);
void sched_slices_cleanup(struct sched_slices *slices);
