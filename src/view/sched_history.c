/* The lines of `sched timehist`. */
#include <inttypes.h>

#include "view/sched.h"
#include "view/text.h"

enum {
	TIME_WIDTH = 15,
	NAME_WIDTH = 30,
	TIMES_WIDTH = 34, /* of the three columns */
};

/* perf draws one more CPU than there is. */
static size_t visual_width(const struct sched_style *style)
{
	return style->cpu_count + 1;
}

/* `fill` is for the CPUs' column, which has their numbers if that is 0. */
static void heading_line_add(struct buffer *out, const struct sched_style *style,
			     const char *const titles[7], char fill)
{
	buffer_printf(out, "%15s %6s ", titles[0], titles[1]);
	if (style->visual) {
		buffer_add_char(out, ' ');
		for (size_t i = 0; i < visual_width(style); i++)
			buffer_printf(out, "%c", fill ?: "0123456789abcdef"[i % 16]);
		buffer_add_char(out, ' ');
	}
	buffer_printf(out, " %-30s  %9s  %9s  %9s", titles[2], titles[3], titles[4], titles[5]);
	if (style->state)
		buffer_printf(out, "  %5s", titles[6]);
	buffer_add_char(out, '\n');
}

void sched_heading_text(struct buffer *out, const struct sched_style *style)
{
	static const char *const titles[][7] = {
		{ "time", "cpu", "task name", "wait time", "sch delay", "run time", "state" },
		{ "", "", "[tid/pid]", "(msec)", "(msec)", "(msec)", "" },
		{ "---------------", "------", "------------------------------", "---------",
		  "---------", "---------", "-----" },
	};

	heading_line_add(out, style, titles[0], 0);
	heading_line_add(out, style, titles[1], ' ');
	heading_line_add(out, style, titles[2], '-');
}

static void cpu_add(struct buffer *out, uint32_t cpu)
{
	char text[] = " [0000] ";

	for (char *digit = text + 5; cpu; cpu /= 10)
		*digit-- = (char)('0' + cpu % 10);
	buffer_add(out, text, sizeof text - 1);
}

/* The columns up to the task's name. `mark` is for the CPUs' column. */
static void opening_add(struct buffer *out, const struct sched_style *style,
			const struct sched_step *step, char mark)
{
	const struct sched_event *event = step->event;
	size_t margin = event->kind == SCHED_MOVED ? 2 : 1;

	cpu_add(out, event->cpu);
	if (style->visual) {
		size_t place = out->size + margin + event->cpu;
		buffer_add_spaces(out, visual_width(style) + 2 * margin);
		out->data[place] = mark;
	}
	buffer_add_char(out, ' ');

	size_t start = out->size;
	if (step->current->tid)
		sched_label_add(out, step->current);
	else
		buffer_add_string(out, event->kind == SCHED_SWITCHED ? "<idle>" : "swapper");
	text_align_left(out, start, NAME_WIDTH);
}

static void stack_add(struct buffer *out, const struct sched_style *style, uint32_t stack)
{
	struct sched_frames frames = { style, stack };

	for (const char *name; (name = sched_frames_next(&frames));) {
		buffer_add_string(out, frames.count > 1 ? " <- " : "   ");
		escape_message(out, bytes_of(name));
	}
}

static void switch_add(struct buffer *out, const struct sched_style *style,
		       const struct sched_step *step)
{
	const struct sched_event *event = step->event;
	bool is_idle = !step->current->tid;

	opening_add(out, style, step, is_idle ? 'i' : 's');
	sched_milliseconds_add(out, step->arrival.wait, 11);
	sched_milliseconds_add(out, sched_wakeup_delay(&step->arrival), 11);
	sched_milliseconds_add(out, sched_run_time(event), 11);
	buffer_add_char(out, ' ');
	if (style->state) {
		buffer_add_spaces(out, 5);
		buffer_add(out, is_idle ? "I" : &event->state, 1);
		buffer_add_char(out, ' ');
	}
	if (style->next) {
		size_t start = out->size;
		buffer_add_string(out, " next: ");
		escape_message(out, bytes_of(step->other->name));
		buffer_add_char(out, '[');
		buffer_add_unsigned(out, step->other->tid);
		buffer_add_char(out, ']');
		text_align_left(out, start, 1 + NAME_WIDTH);
	} else if (style->wakeups) {
		buffer_add_spaces(out, 2 + NAME_WIDTH);
	}
	stack_add(out, style, event->stack);
}

void sched_step_text(struct buffer *out, const struct sched_style *style,
		     const struct sched_step *step)
{
	const struct sched_event *event = step->event;

	sched_seconds_add(out, event->time, TIME_WIDTH);
	if (event->kind == SCHED_SWITCHED) {
		switch_add(out, style, step);
	} else if (event->kind == SCHED_LOST) {
		buffer_printf(out, " lost %" PRIu64 " events", event->lost);
		if (event->cpu != NO_ID)
			buffer_printf(out, " on cpu %u", event->cpu);
	} else {
		bool moved = event->kind == SCHED_MOVED;
		opening_add(out, style, step, moved ? 'm' : ' ');
		buffer_add_spaces(out, 1 + TIMES_WIDTH);
		buffer_add_string(out, moved ? "migrated: " : "awakened: ");
		sched_label_add(out, step->other);
		if (moved)
			buffer_printf(out, " cpu %u => %u", event->from, event->to);
	}
	buffer_add_char(out, '\n');
}
