/* A pack as bytes, which docs/files.md lays out. One description serves both ways. */
#include <zstd.h>

#include "base/intern.h"
#include "datafile/pack.h"

#define LEVEL 1
#define RULE_MEMORY 256 /* about what one takes; its operations take what they do as bytes */

/* It reads if `out` is NULL, and otherwise writes and leaves the pack alone. */
struct codec {
	struct cursor in;
	size_t room; /* how much more memory reading may take */
	bool lacks_room;
	VECTOR(const char *) texts;

	struct buffer *out;
	struct strings written;
	struct map numbers; /* of the texts, by their copies in `written` */
};

static void codec_cleanup(struct codec *codec)
{
	free(codec->texts.items);
	strings_cleanup(&codec->written);
	map_cleanup(&codec->numbers);
}

#define CODE(codec, place) bytes_code(codec, place, sizeof *(place))

static void bytes_code(struct codec *codec, void *place, size_t size)
{
	struct bytes bytes = cursor_bytes(&codec->in, codec->out ? 0 : size);

	if (codec->out)
		buffer_add(codec->out, place, size);
	else if (bytes.size)
		memcpy(place, bytes.data, size);
}

static bool holds(struct codec *codec, bool condition)
{
	codec->in.overrun |= !condition;
	return !codec->in.overrun;
}

static bool room_take(struct codec *codec, size_t size)
{
	codec->lacks_room |= !codec->in.overrun && size > codec->room;
	if (holds(codec, size <= codec->room))
		codec->room -= size;
	return !codec->in.overrun;
}

/* Codes a list's length, and then visits its items, which a reader finds zeroed. */
#define LIST_CODE(codec, item, list)                                                              \
	(list)->items =                                                                           \
		list_start(codec, (list)->items, &(list)->count, sizeof(typeof(*(list)->items))); \
	VECTOR_EACH(item, list)

static void *list_start(struct codec *codec, void *items, size_t *count, size_t item_size)
{
	uint32_t length = *count;

	CODE(codec, &length);
	if (codec->out)
		return items;
	if (!holds(codec, length <= codec->in.rest.size) || !room_take(codec, length * item_size))
		return NULL;
	*count = length;
	return length ? memory_new(length, item_size) : NULL;
}

/* Texts are numbered from 1 as they come, and each is spelled out after its first mention. */
static void text_write(struct codec *codec, const char *text)
{
	const char *copy = text ? strings_intern(&codec->written, text, strlen(text)) : NULL;
	size_t known = codec->numbers.count;
	uint32_t number = text ? map_number(&codec->numbers, (uintptr_t)copy) : 0;

	CODE(codec, &number);
	if (text && number > known)
		buffer_add(codec->out, text, strlen(text) + 1);
}

static const char *text_read(struct codec *codec)
{
	uint32_t number = cursor_u32(&codec->in);

	if (number == codec->texts.count + 1 && room_take(codec, 2 * sizeof(char *)))
		*VECTOR_ADD(&codec->texts) = cursor_string(&codec->in);
	return holds(codec, number <= codec->texts.count) && number ? codec->texts.items[number - 1]
								    : NULL;
}

/* Returns whether there is one. */
static bool text_code(struct codec *codec, const char **text)
{
	if (codec->out)
		text_write(codec, *text);
	else
		*text = text_read(codec);
	return *text;
}

static void places_code(struct codec *codec, struct packed_module *module)
{
	uint64_t previous = 0, frames = 0;

	/* As differences they are mostly the same few bytes, which zstd does well with. */
	LIST_CODE(codec, place, &module->places) {
		uint64_t gap = place->offset - previous, bias = place->address - place->offset;

		CODE(codec, &gap);
		CODE(codec, &bias);
		CODE(codec, &place->symbol);
		CODE(codec, &place->frame_count);
		place->offset = previous += gap;
		place->address = place->offset + bias;
		place->first_frame = frames;
		frames += place->frame_count;
		holds(codec, place->symbol <= module->symbols.count &&
				     place->frame_count <= PACK_INLINES_MAX &&
				     frames <= module->frames.count);
	}
}

static void rules_code(struct codec *codec, struct packed_module *module)
{
	LIST_CODE(codec, rule, &module->rules) {
		if (codec->out)
			rule_store(*rule, codec->out);
		else if (room_take(codec, RULE_MEMORY))
			*rule = rule_load(&codec->in);
	}
	LIST_CODE(codec, step, &module->steps) {
		CODE(codec, &step->key);
		CODE(codec, &step->rule);
		holds(codec, step->rule < module->rules.count);
	}
}

static void module_code(struct codec *codec, struct packed_module *module)
{
	holds(codec, text_code(codec, &module->key));
	text_code(codec, (const char **)&module->warning.message);
	text_code(codec, (const char **)&module->warning.hint);
	LIST_CODE(codec, symbol, &module->symbols) {
		CODE(codec, &symbol->start);
		CODE(codec, &symbol->size);
		holds(codec, text_code(codec, &symbol->name));
	}
	LIST_CODE(codec, frame, &module->frames) {
		text_code(codec, &frame->function);
		text_code(codec, &frame->file);
		CODE(codec, &frame->line);
	}
	places_code(codec, module);
	rules_code(codec, module);
}

static void pack_code(struct codec *codec, struct pack *pack)
{
	LIST_CODE(codec, module, &pack->modules)
		module_code(codec, module);
	LIST_CODE(codec, line, &pack->lines) {
		holds(codec, text_code(codec, &line->file));
		CODE(codec, &line->number);
		holds(codec, text_code(codec, &line->text));
	}
}

struct error *pack_encode(const struct pack *pack, struct buffer *out)
{
	AUTO(buffer) struct buffer plain = { 0 };
	AUTO(codec) struct codec codec = { .out = &plain };
	struct pack copy = *pack;

	pack_code(&codec, &copy);
	if (plain.size > PACK_SIZE_MAX)
		return error_new("its names would take more than %d MB", PACK_SIZE_MAX >> 20);

	size_t room = ZSTD_compressBound(plain.size);
	ZSTD_CCtx *zstd = ZSTD_createCCtx();
	if (!zstd)
		memory_exhausted();
	ZSTD_CCtx_setParameter(zstd, ZSTD_c_compressionLevel, LEVEL);
	/* So that damage cannot pass for another name. */
	ZSTD_CCtx_setParameter(zstd, ZSTD_c_checksumFlag, true);
	size_t size = ZSTD_compress2(zstd, buffer_reserve(out, room), room, plain.data, plain.size);
	ZSTD_freeCCtx(zstd);
	if (ZSTD_isError(size)) /* with room for the worst case, nothing else can fail */
		memory_exhausted();
	out->size += size;
	return NULL;
}

enum pack_outcome pack_decode(struct bytes bytes, struct pack *ret)
{
	unsigned long long size = ZSTD_getFrameContentSize(bytes.data, bytes.size);
	AUTO(codec) struct codec codec = { .room = PACK_MEMORY_MAX };

	*ret = (struct pack){ 0 };
	if (size > PACK_SIZE_MAX)
		return size < ZSTD_CONTENTSIZE_ERROR ? PACK_TOO_LARGE : PACK_DAMAGED;
	if (holds(&codec, size)) {
		ret->inflated = memory_resize(NULL, size, 1);
		codec.in.rest = (struct bytes){ ret->inflated, size };
		if (holds(&codec,
			  ZSTD_decompress(ret->inflated, size, bytes.data, bytes.size) == size))
			pack_code(&codec, ret);
	}
	if (!codec.in.overrun)
		return PACK_SOUND;
	pack_cleanup(ret);
	return codec.lacks_room ? PACK_TOO_LARGE : PACK_DAMAGED;
}
