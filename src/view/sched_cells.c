/* What the views of a schedule share. */
#include "view/sched.h"

/* Every switch has these on its stack, so they tell nothing. */
static bool function_is_switching(const char *name)
{
	static const char *const names[] = { "__schedule", "schedule", "preempt_schedule",
					     "perf_trace_sched_switch",
					     "__traceiter_sched_switch" };

	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (!strcmp(name, names[i]))
			return true;
	return false;
}

const char *sched_frames_next(struct sched_frames *frames)
{
	const struct sched_style *style = frames->style;

	while (frames->stack && frames->count < style->max_stack) {
		const struct sched_stack *top = &style->schedule->stacks.items[frames->stack];
		struct function *function = place_function(style->places, top->place);
		const char *name = function ? function_name(style->places, function) : "[unknown]";

		frames->stack = top->callers;
		if (frames->count || !top->place->in_kernel || !function_is_switching(name)) {
			frames->count++;
			return name;
		}
	}
	return NULL;
}

void sched_label_add(struct buffer *out, const struct sched_task *task)
{
	escape_message(out, bytes_of(task->name));
	buffer_add_char(out, '[');
	buffer_add_unsigned(out, task->tid);
	if (task->pid != task->tid && task->pid != NO_ID) {
		buffer_add_char(out, '/');
		buffer_add_unsigned(out, task->pid);
	}
	buffer_add_char(out, ']');
}

static void microseconds_add(struct buffer *out, uint64_t time, int places, size_t width)
{
	char text[24], *end = text + sizeof text, *at = end;

	if (time == UNKNOWN_TIME)
		*--at = '?';
	for (uint64_t rest = time / 1000; time != UNKNOWN_TIME && (rest || places >= 0);
	     rest /= 10) {
		*--at = (char)('0' + rest % 10);
		if (!--places)
			*--at = '.';
	}
	buffer_add_spaces(out, width - MIN(width, (size_t)(end - at)));
	buffer_add(out, at, end - at);
}

void sched_seconds_add(struct buffer *out, uint64_t time, size_t width)
{
	microseconds_add(out, time, 6, width);
}

void sched_milliseconds_add(struct buffer *out, uint64_t time, size_t width)
{
	microseconds_add(out, time, 3, width);
}
