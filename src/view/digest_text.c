#include "view/digest_text.h"

#include <inttypes.h>

#include "analysis/histogram.h"
#include "base/escape.h"

#define ROWS_SHOWN 8
/* In bytes. The page has every name whole. */
#define NAME_WIDTH 70
#define SHORT_NAME_WIDTH 36

static double seconds(uint64_t nanoseconds)
{
	return (double)nanoseconds / 1e9;
}

static void text_add(struct buffer *out, struct bytes text, size_t width)
{
	size_t size = text.size > width ? width - strlen("...") : text.size;

	while (size && size < text.size && (text.data[size] & 0xc0) == 0x80)
		size--;
	escape_message(out, (struct bytes){ text.data, size });
	if (size < text.size)
		buffer_add_string(out, "...");
}

static void name_add(struct buffer *out, const char *name)
{
	text_add(out, bytes_of(name), SHORT_NAME_WIDTH);
}

static void function_print(struct buffer *out, const struct digest_function *function,
			   uint64_t whole)
{
	const struct timeline_frame *frame = function->frame;

	buffer_printf(out, " %5.1f%%  %5.1f%%  ", percent_of(function->self, whole),
		      percent_of(function->total, whole));
	text_add(out, bytes_of(frame->name), NAME_WIDTH);
	buffer_add_string(out, frame->is_inlined ? "  (inlined in " : "  (");
	name_add(out, *frame->module ? frame->module : "unknown");
	buffer_add_string(out, ")\n");

	for (size_t i = 0; i < DIGEST_CALLERS && function->callers[i].depth; i++) {
		const struct digest_path *path = &function->callers[i];
		buffer_printf(out, "%22.0f%% from ", percent_of(path->weight, function->self));
		for (size_t depth = 0; depth < path->depth; depth++) {
			buffer_add_string(out, depth ? " < " : "");
			name_add(out, path->frames[depth]->label);
		}
		buffer_add_char(out, '\n');
	}
}

/* What has under a hundredth of the time is not where to start. */
static void functions_print(struct buffer *out, const char *heading,
			    const digest_functions *functions, uint64_t whole)
{
	if (functions->count)
		buffer_printf(out, "\n   Self   Total  %s\n", heading);
	VECTOR_EACH(function, functions)
		if (function == functions->items || function->self >= whole / 100)
			function_print(out, function, whole);
}

static void threads_print(struct buffer *out, const struct digest *digest)
{
	buffer_add_string(out, "\n    Elapsed  Running  Runnable  Blocked  Thread\n");
	for (size_t i = 0; i < MIN(digest->threads.count, ROWS_SHOWN); i++) {
		const struct digest_threads *row = &digest->threads.items[i];
		buffer_printf(out, "%9.3f s  %6.1f%%  %7.1f%%  %6.1f%%  ", seconds(row->elapsed),
			      percent_of(row->running, row->elapsed),
			      percent_of(row->runnable, row->elapsed),
			      percent_of(row->blocked, row->elapsed));
		name_add(out, row->first->name);
		if (row->count > 1)
			buffer_printf(out, " (%zu threads)\n", row->count);
		else
			buffer_printf(out, "/%u\n", row->first->tid);
	}
	if (digest->threads.count > ROWS_SHOWN)
		buffer_printf(out, "%41sand %zu more names\n", "",
			      digest->threads.count - ROWS_SHOWN);
}

static void site_add(struct buffer *out, const struct timeline_frame *site)
{
	if (site) {
		buffer_add_string(out, " in ");
		name_add(out, site->label);
	}
}

/* A reason's frame is named as "[blocked: lock db_lock]" or "[waiting for a CPU]". */
static void reason_add(struct buffer *out, const char *name)
{
	static const struct {
		const char *start, *words;
	} phrases[] = {
		{ "[waiting for ", " for " },
		{ "[blocked: lock ", " on " },
		{ "[blocked: ", ": " },
		{ "[", ": " },
	};

	for (size_t i = 0; i < COUNT_OF(phrases); i++) {
		size_t length = strlen(phrases[i].start);
		if (strncmp(name, phrases[i].start, length) != 0 || !name[length])
			continue;
		struct bytes rest = bytes_of(name + length);
		rest.size--;
		buffer_add_string(out, phrases[i].words);
		text_add(out, rest, NAME_WIDTH);
		return;
	}
}

static void waits_print(struct buffer *out, const struct digest *digest)
{
	if (digest->waits.count)
		buffer_add_string(out, "\n       Time  Worst waits\n");
	for (size_t i = 0; i < MIN(digest->waits.count, ROWS_SHOWN); i++) {
		const struct digest_wait *wait = &digest->waits.items[i];
		if (wait->weight < digest->waits.items->weight / 100)
			break;
		buffer_printf(out, "%9.3f s  ", seconds(wait->weight));
		name_add(out, wait->waiter.thread);
		buffer_add_string(out, " waits");
		site_add(out, wait->waiter.site);
		reason_add(out, wait->reason->name);
		if (wait->waker.thread) {
			buffer_add_string(out, ", woken by ");
			name_add(out, wait->waker.thread);
			site_add(out, wait->waker.site);
		}
		buffer_add_char(out, '\n');
	}
}

void digest_print(struct buffer *out, const struct digest *digest, uint64_t elapsed)
{
	size_t threads = digest->thread_count;

	buffer_printf(out, "\n%.3f s elapsed, and %.3f s sampled on CPUs, in %zu thread%s\n",
		      seconds(elapsed), seconds(digest->running), threads, threads == 1 ? "" : "s");
	functions_print(out, "Hottest Python functions", &digest->python, digest->running);
	functions_print(out, "Hottest functions", &digest->functions, digest->running);
	if (digest->timeline->is_wall) {
		threads_print(out, digest);
		waits_print(out, digest);
	}
	buffer_add_char(out, '\n');
}
