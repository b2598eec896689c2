#include "support/script.h"

#include "support/check.h"

void script_cleanup(struct script *script)
{
	stream_cleanup(&script->stream);
	VECTOR_EACH(record, &script->records)
		free(*record);
	free(script->records.items);
}

struct record *script_add(struct script *script, const void *record, size_t size)
{
	struct record *copy = memcpy(memory_new(1, size), record, size);

	copy->size = size;
	return *VECTOR_ADD(&script->records) = copy;
}

struct record *script_append(struct script *script, const void *data, size_t size)
{
	struct record **last = &script->records.items[script->records.count - 1];
	size_t start = (*last)->size, span = roundup(size, 8);

	*last = memory_resize(*last, start + span, 1);
	/* The padding is not zero in the ring either. */
	memcpy(memset((char *)*last + start, '#', span), data, size);
	(*last)->size += span;
	return *last;
}

struct record *script_add_piece(struct script *script, struct piece piece, const void *data)
{
	script_append(script, &piece, sizeof piece);
	return script_append(script, data, piece.size);
}

static struct error *record_next(struct source *source, const struct record **ret)
{
	struct script *script = (struct script *)source;

	if (script->played)
		free(TAKE(script->records.items[script->played - 1]));
	*ret = script->played < script->records.count ? script->records.items[script->played++]
						      : NULL;
	return NULL;
}

struct error *script_try_next(struct script *script, const struct event **ret)
{
	script->source.next = record_next;
	script->stream = script->stream ?: stream_new(&script->source);
	return stream_next(script->stream, ret);
}

const struct event *script_next(struct script *script)
{
	const struct event *event;

	ASSERT_SUCCESS(script_try_next(script, &event));
	return event;
}
