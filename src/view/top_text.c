#include "view/top_text.h"

#include <inttypes.h>
#include <sys/ioctl.h>

#include "base/escape.h"
#include "view/text.h"

enum {
	RULE_WIDTH = 79,
	USUAL_ROWS = 20,
	FRAME_LINES = 8, /* around a table, if its title wraps */
};

static void target_add(struct buffer *out, const struct target *target)
{
	text_add_ids(out, "target_pid: ", &target->pids);
	text_add_ids(out, target->pids.count ? ", target_tid: " : "target_tid: ", &target->tids);
	if (target->by_user)
		buffer_printf(out, "uid: %u", target->uid);
	if (target->everyone)
		buffer_add_string(out, "all");
	text_add_ids(out, target->cpus.count > 1 ? ", CPUs: " : ", CPU: ", &target->cpus);
	if (target->everyone && !target->cpus.count) {
		long cpus = sysconf(_SC_NPROCESSORS_ONLN);
		buffer_printf(out, ", %ld CPU%s", cpus, cpus > 1 ? "s" : "");
	}
}

/* perf drops the samples that it is late for. sonde never does. */
static void title_add(const struct top_text *text, const struct perf_event *event)
{
	const struct top_round *round = &text->round;
	struct buffer *out = &text->output->buffer;

	buffer_printf(out,
		      "\n   PerfTop:%8.0f irqs/sec  kernel:%4.1f%%  exact: %4.1f%% lost: %" PRIu64
		      "/%" PRIu64 " drop: 0/0 [%llu%s ",
		      (double)round->samples * 1e9 / (double)MAX(round->duration, 1),
		      percent_of(round->in_kernel, round->samples),
		      percent_of(round->exact, round->samples), round->lost, text->lost,
		      event->attr.sample_period, event->attr.freq ? "Hz" : "");
	escape_message(out, bytes_of(event->name));
	buffer_add_string(out, "],  (");
	target_add(out, text->target);
	buffer_add_string(out, ")\n");
	text_add_rule(out, RULE_WIDTH);
	buffer_add_char(out, '\n');
}

/* 0 if the output is not a screen. */
static size_t screen_rows(const struct top_text *text)
{
	struct winsize size;
	size_t taken = FRAME_LINES * text->events->count;

	if (!terminal_is_screen(text->output->fd))
		return 0;
	if (ioctl(text->output->fd, TIOCGWINSZ, &size) || !size.ws_row)
		return USUAL_ROWS;
	for (size_t i = 0; i < text->notes.size; i++)
		taken += text->notes.data[i] == '\n';
	return MAX((MAX(size.ws_row, taken) - taken) / text->events->count, 1);
}

struct error *top_text(const struct top_text *text, struct profile *profile)
{
	struct report_style style = *text->style;
	AUTO(report_view) struct report_view view = { text->output, &style, profile };
	size_t rows = screen_rows(text);

	style.quiet = true;
	style.row_limit = style.row_limit ?: rows ?: USUAL_ROWS;
	if (rows)
		buffer_add_string(&text->output->buffer, "\033[H\033[2J");
	VECTOR_EACH(event, text->events) {
		struct histogram_settings table = { (const struct perf_event *const *)event, 1 };
		AUTO(histogram) struct histogram *histogram = histogram_new(profile, &table);
		title_add(text, *event);
		TRY(report_text(&view, histogram));
	}
	if (rows && text->notes.size)
		buffer_add(&text->output->buffer, text->notes.data, text->notes.size);
	return output_flush(text->output);
}
