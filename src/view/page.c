/* The document is made from view/page/ at build time. This adds what page/data.js reads. */
#include "view/page.h"

#include "view/json.h"

#define MOST_COLUMNS 8

extern const unsigned char page_document[];
extern const unsigned long page_document_size;

struct writer {
	struct output *output;
	VECTOR(const char *) texts;
	struct tuples addresses;      /* of the texts */
	uint64_t above[MOST_COLUMNS]; /* the table's last row */
};

static const char *const kind_names[] = {
	[FRAME_NATIVE] = "native", [FRAME_KERNEL] = "kernel", [FRAME_JIT] = "jit",
	[FRAME_PYTHON] = "python", [FRAME_WAIT] = "wait",     [FRAME_CUT] = "cut",
};

/* The order of STATES in page/profile.js. */
static const uint8_t activity_states[] = {
	[ACTIVITY_RUNNING] = 0,
	[ACTIVITY_UNSAMPLED] = 0,
	[ACTIVITY_RUNNABLE] = 1,
	[ACTIVITY_BLOCKED] = 2,
};

/* A JSON string without a <, which alone could end the element that holds it. */
static void string_add(struct buffer *out, struct bytes text)
{
	AUTO(buffer) struct buffer json = { 0 };

	escape_json(&json, text);
	for (size_t i = 0; i < json.size; i++) {
		if (json.data[i] == '<')
			buffer_add_string(out, "\\u003c");
		else
			buffer_add_char(out, json.data[i]);
	}
}

void page_add_name(struct buffer *out, const char *name)
{
	AUTO(buffer) struct buffer visible = { 0 };

	escape_message(&visible, bytes_of(name ?: ""));
	string_add(out, buffer_bytes(&visible));
}

static uint32_t text_number(struct writer *writer, const char *text)
{
	uint32_t number = tuples_intern(&writer->addresses, &(uint64_t){ (uintptr_t)text });

	if (number == writer->texts.count)
		*VECTOR_ADD(&writer->texts) = text;
	return number;
}

/* The sign is the lowest bit. A digit has five bits, lowest first, and a sixth if more follow. */
static void difference_add(struct buffer *out, uint64_t value, uint64_t above)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	uint64_t rest = value < above ? (above - value) << 1 | 1 : (value - above) << 1;

	for (; rest >= 32; rest >>= 5)
		buffer_add_char(out, digits[32 | (rest & 31)]);
	buffer_add_char(out, digits[rest]);
}

/* A table is one string. Each cell is its difference from the one above, which is mostly small. */
static void table_open(struct writer *writer, const char *key, size_t rows)
{
	json_key(&writer->output->buffer, key);
	buffer_printf(&writer->output->buffer, "{\"rows\":%zu,\"cells\":\"", rows);
	memset(writer->above, 0, sizeof(writer->above));
}

static struct error *row_write(struct writer *writer, const uint64_t *cells, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		difference_add(&writer->output->buffer, cells[i], writer->above[i]);
		writer->above[i] = cells[i];
	}
	return output_relieve(writer->output);
}

static void table_close(struct writer *writer)
{
	buffer_add_string(&writer->output->buffer, "\"}");
}

static struct error *frames_write(struct writer *writer, const struct timeline *timeline)
{
	table_open(writer, "frames", timeline->frames.count);
	VECTOR_EACH(frame, &timeline->frames) {
		const uint64_t row[] = { text_number(writer, frame->label),
					 text_number(writer, frame->module),
					 text_number(writer, frame->file),
					 frame->line,
					 text_number(writer, kind_names[frame->kind]),
					 frame->is_inlined };
		TRY(row_write(writer, row, COUNT_OF(row)));
	}
	table_close(writer);

	table_open(writer, "stacks", timeline->stacks.count);
	VECTOR_EACH(stack, &timeline->stacks)
		TRY(row_write(writer, (uint64_t[]){ stack->parent, stack->frame }, 2));
	table_close(writer);
	return NULL;
}

static struct error *samples_write(struct writer *writer, const struct timeline *timeline)
{
	table_open(writer, "threads", timeline->threads.count);
	VECTOR_EACH(thread, &timeline->threads) {
		const uint64_t row[] = { text_number(writer, thread->name), thread->pid,
					 thread->tid };
		TRY(row_write(writer, row, COUNT_OF(row)));
	}
	table_close(writer);

	table_open(writer, "samples", timeline->samples.count);
	VECTOR_EACH(sample, &timeline->samples) {
		const uint64_t row[] = { sample->time - timeline->start,
					 sample->weight,
					 sample->stack,
					 sample->thread,
					 activity_states[sample->activity],
					 sample->waker };
		TRY(row_write(writer, row, COUNT_OF(row)));
	}
	table_close(writer);

	table_open(writer, "wakers", timeline->wakers.count);
	VECTOR_EACH(waker, &timeline->wakers)
		TRY(row_write(writer, (uint64_t[]){ waker->stack, waker->thread }, 2));
	table_close(writer);
	return NULL;
}

/* A loss may be reported outside the samples. One that is found only at the end has no time. */
static struct error *losses_write(struct writer *writer, const struct timeline *timeline)
{
	table_open(writer, "losses", timeline->losses.count);
	VECTOR_EACH(loss, &timeline->losses) {
		uint64_t time = MIN(MAX(loss->time ?: UINT64_MAX, timeline->start), timeline->end);
		TRY(row_write(writer, (uint64_t[]){ time - timeline->start, loss->count }, 2));
	}
	table_close(writer);
	return NULL;
}

static struct error *timeline_write(struct writer *writer, const char *key,
				    const struct timeline *timeline)
{
	struct buffer *out = &writer->output->buffer;

	json_literal(out, key, "{\"event\":");
	page_add_name(out, timeline->event->name);
	json_flag(out, "isTime", timeline->is_time);
	json_flag(out, "isWall", timeline->is_wall);
	json_number(out, "duration", timeline->end - timeline->start);
	json_number(out, "interval", attr_interval(&timeline->event->attr));
	TRY(frames_write(writer, timeline));
	TRY(samples_write(writer, timeline));
	TRY(losses_write(writer, timeline));
	buffer_add_char(out, '}');
	return NULL;
}

static struct error *texts_write(struct writer *writer)
{
	struct buffer *out = &writer->output->buffer;

	json_literal(out, "texts", "[");
	for (size_t i = 0; i < writer->texts.count; i++) {
		if (i)
			buffer_add_char(out, ',');
		page_add_name(out, writer->texts.items[i]);
		TRY(output_relieve(writer->output));
	}
	buffer_add_char(out, ']');
	return NULL;
}

static void writer_cleanup(struct writer *writer)
{
	free(writer->texts.items);
	tuples_cleanup(&writer->addresses);
}

struct error *page_write(struct output *output, const struct page *page)
{
	AUTO(writer) struct writer writer = { output, .addresses = { 1 } };
	struct buffer *out = &output->buffer;

	buffer_add(out, page_document, page_document_size);
	buffer_add_string(out, "<script type=\"application/json\" id=\"data\">{\"title\":");
	page_add_name(out, page->title);
	json_key(out, "notes");
	string_add(out, page->notes);
	TRY(timeline_write(&writer, "timeline", page->timeline));
	if (page->baseline)
		TRY(timeline_write(&writer, "baseline", page->baseline));
	if (page->code)
		page_add_code(out, page->code);
	TRY(texts_write(&writer));
	buffer_add_string(out, "}</script>\n");
	return NULL;
}
