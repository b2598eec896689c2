/* pprof's profile.proto, gzipped. The fields of a message may come in any order. */
#define ZLIB_CONST
#include <zlib.h>

#include "base/escape.h"
#include "view/export.h"
#include "view/text.h"

/* The numbers of the fields, a message to a line. */
/* clang-format off */
enum {
	PROFILE_SAMPLE_TYPE = 1, PROFILE_SAMPLE, PROFILE_MAPPING, PROFILE_LOCATION, PROFILE_FUNCTION,
		PROFILE_STRING, PROFILE_DURATION = 10, PROFILE_COMMENT = 13,
	TYPE_NAME = 1, TYPE_UNIT,
	SAMPLE_LOCATIONS = 1, SAMPLE_VALUE, SAMPLE_LABEL,
	LABEL_KEY = 1, LABEL_STRING,
	MAPPING_ID = 1, MAPPING_FILE = 5, MAPPING_HAS_FUNCTIONS = 7,
	LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_LINE = 4,
	LINE_FUNCTION = 1, LINE_NUMBER,
	FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_FILE = 4,
};
/* clang-format on */

enum {
	WIRE_VARINT = 0,
	WIRE_SIZED = 2,
};

struct encoder {
	const struct timeline *timeline;
	struct buffer profile;
	struct buffer message, part; /* under construction: one in the profile, and one in that */
	struct buffer text;
	struct strings strings;
	struct tuples string_numbers, mappings, functions;
};

static void encoder_cleanup(struct encoder *encoder)
{
	buffer_cleanup(&encoder->profile);
	buffer_cleanup(&encoder->message);
	buffer_cleanup(&encoder->part);
	buffer_cleanup(&encoder->text);
	strings_cleanup(&encoder->strings);
	tuples_cleanup(&encoder->string_numbers);
	tuples_cleanup(&encoder->mappings);
	tuples_cleanup(&encoder->functions);
}

static void varint_add(struct buffer *out, uint64_t number)
{
	for (; number > 0x7f; number >>= 7)
		buffer_add_char(out, (char)(number | 0x80));
	buffer_add_char(out, (char)number);
}

static void number_add(struct buffer *out, unsigned field, uint64_t number)
{
	varint_add(out, field << 3 | WIRE_VARINT);
	varint_add(out, number);
}

/* Empties `content`. */
static void sized_add(struct buffer *out, unsigned field, struct buffer *content)
{
	varint_add(out, field << 3 | WIRE_SIZED);
	varint_add(out, content->size);
	if (content->size)
		buffer_add(out, content->data, content->size);
	content->size = 0;
}

/* Escaped, since protobuf's strings must be UTF-8 and pprof prints them as they are. */
static uint32_t string_number(struct encoder *encoder, struct bytes text)
{
	const char *own = strings_intern(&encoder->strings, (const char *)text.data, text.size);
	size_t known = encoder->string_numbers.count;
	uint32_t number = tuples_intern(&encoder->string_numbers, &(uint64_t){ (uintptr_t)own });

	if (number == known) {
		escape_message(&encoder->text, text);
		sized_add(&encoder->profile, PROFILE_STRING, &encoder->text);
	}
	return number;
}

static void string_add(struct encoder *encoder, struct buffer *out, unsigned field,
		       const char *text)
{
	number_add(out, field, string_number(encoder, bytes_of(text)));
}

static void sample_type_add(struct encoder *encoder, const char *name, const char *unit)
{
	string_add(encoder, &encoder->message, TYPE_NAME, name);
	string_add(encoder, &encoder->message, TYPE_UNIT, unit);
	sized_add(&encoder->profile, PROFILE_SAMPLE_TYPE, &encoder->message);
}

/* A binary's mapping is only its name: every location is named already, and has no address. */
static uint32_t mapping_of(struct encoder *encoder, const char *path)
{
	size_t known = encoder->mappings.count;
	uint64_t file = string_number(encoder, bytes_of(path));
	uint32_t id = 1 + tuples_intern(&encoder->mappings, &file);

	if (id > known) {
		number_add(&encoder->message, MAPPING_ID, id);
		number_add(&encoder->message, MAPPING_FILE, file);
		number_add(&encoder->message, MAPPING_HAS_FUNCTIONS, true);
		sized_add(&encoder->profile, PROFILE_MAPPING, &encoder->message);
	}
	return id;
}

static uint32_t function_of(struct encoder *encoder, const struct timeline_frame *frame)
{
	size_t known = encoder->functions.count;
	const uint64_t strings[] = { string_number(encoder, bytes_of(frame->label)),
				     string_number(encoder, bytes_of(frame->file ?: "")) };
	uint32_t id = 1 + tuples_intern(&encoder->functions, strings);

	if (id > known) {
		number_add(&encoder->message, FUNCTION_ID, id);
		number_add(&encoder->message, FUNCTION_NAME, strings[0]);
		number_add(&encoder->message, FUNCTION_FILE, strings[1]);
		sized_add(&encoder->profile, PROFILE_FUNCTION, &encoder->message);
	}
	return id;
}

static void locations_add(struct encoder *encoder)
{
	const struct timeline *timeline = encoder->timeline;

	/* The first mapping is taken for the program's. */
	VECTOR_EACH(frame, &timeline->frames)
		if (frame->kind == FRAME_NATIVE && *frame->path == '/' &&
		    !strstr(frame->module, ".so"))
			mapping_of(encoder, frame->path);
	VECTOR_EACH(frame, &timeline->frames) {
		uint32_t mapping = *frame->path ? mapping_of(encoder, frame->path) : 0;
		number_add(&encoder->part, LINE_FUNCTION, function_of(encoder, frame));
		number_add(&encoder->part, LINE_NUMBER, frame->line);
		number_add(&encoder->message, LOCATION_ID, frame - timeline->frames.items + 1);
		number_add(&encoder->message, LOCATION_MAPPING, mapping);
		sized_add(&encoder->message, LOCATION_LINE, &encoder->part);
		sized_add(&encoder->profile, PROFILE_LOCATION, &encoder->message);
	}
}

static void label_add(struct encoder *encoder, const char *key, const char *value)
{
	string_add(encoder, &encoder->part, LABEL_KEY, key);
	string_add(encoder, &encoder->part, LABEL_STRING, value);
	sized_add(&encoder->message, SAMPLE_LABEL, &encoder->part);
}

/* pprof takes a numeric label for a quantity, and would round it. */
static void id_label_add(struct encoder *encoder, const char *key, uint32_t id)
{
	char text[sizeof "-2147483648"];

	snprintf(text, sizeof text, "%d", (int)id);
	label_add(encoder, key, text);
}

struct sum {
	const struct timeline_sample *first;
	uint64_t samples, weight;
};

static void sample_add(struct encoder *encoder, const struct sum *sum)
{
	const struct timeline *timeline = encoder->timeline;
	const struct timeline_thread *thread = &timeline->threads.items[sum->first->thread];

	for (uint32_t at = sum->first->stack; at; at = timeline->stacks.items[at].parent)
		varint_add(&encoder->part, timeline->stacks.items[at].frame + 1);
	sized_add(&encoder->message, SAMPLE_LOCATIONS, &encoder->part);
	number_add(&encoder->message, SAMPLE_VALUE, sum->samples);
	number_add(&encoder->message, SAMPLE_VALUE, sum->weight);
	label_add(encoder, "comm", sum->first->comm);
	id_label_add(encoder, "pid", thread->pid);
	id_label_add(encoder, "tid", thread->tid);
	sized_add(&encoder->profile, PROFILE_SAMPLE, &encoder->message);
}

static void samples_add(struct encoder *encoder)
{
	const struct timeline *timeline = encoder->timeline;
	AUTO(tuples) struct tuples distinct = { .width = 2 };
	AUTO_FREE struct sum *sums = memory_new(timeline->samples.count + 1, sizeof *sums);

	VECTOR_EACH(sample, &timeline->samples) {
		const uint64_t key[] = { (uint64_t)sample->thread << 32 | sample->stack,
					 (uintptr_t)sample->comm };
		struct sum *sum = &sums[tuples_intern(&distinct, key)];
		*sum = (struct sum){ sum->first ?: sample, sum->samples + 1,
				     sum->weight + sample->weight };
	}
	for (size_t i = 0; i < distinct.count; i++)
		sample_add(encoder, &sums[i]);
}

static struct error *gzip_add(struct buffer *out, struct bytes plain)
{
	const int gzip_wrapper = 16;
	z_stream stream = { plain.data, plain.size };

	if (plain.size > INT32_MAX)
		return error_hint(error_new("the profile is beyond protobuf's limit of 2 GB"),
				  "select less of it, as with --time");
	if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + gzip_wrapper, MAX_MEM_LEVEL,
			 Z_DEFAULT_STRATEGY) != Z_OK)
		memory_exhausted();
	stream.avail_out = deflateBound(&stream, plain.size);
	stream.next_out = (uint8_t *)buffer_reserve(out, stream.avail_out);

	int status = deflate(&stream, Z_FINISH);
	out->size += stream.total_out;
	deflateEnd(&stream);
	return status == Z_STREAM_END ? NULL : error_new("cannot compress: %s", zError(status));
}

struct error *export_pprof(struct output *output, const struct export_input *export)
{
	const struct timeline *timeline = export->timeline;
	AUTO(encoder)
	struct encoder encoder = { timeline, .string_numbers = { 1 }, .mappings = { 1 },
				   .functions = { 2 } };

	string_number(&encoder, bytes_of("")); /* which must be the first */
	sample_type_add(&encoder, "samples", "count");
	sample_type_add(&encoder, timeline->event->name,
			timeline->is_time ? "nanoseconds" : "count");
	locations_add(&encoder);
	samples_add(&encoder);
	number_add(&encoder.profile, PROFILE_DURATION, timeline->end - timeline->start);
	string_add(&encoder, &encoder.profile, PROFILE_COMMENT, export->title);
	for (struct bytes notes = export->notes; notes.size;)
		number_add(&encoder.profile, PROFILE_COMMENT,
			   string_number(&encoder, text_next_note(&notes)));
	return gzip_add(&output->buffer, buffer_bytes(&encoder.profile));
}
