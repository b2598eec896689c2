#include "view/repeats.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "syscalls/snapshot.h"

#define SLOTS 256

struct repeat {
	uint32_t manner;
	uint16_t size;
	uint16_t text_size;	/* 0 until it is kept */
	uint8_t substance[184]; /* the result, the number, the arguments and the pieces */
	char text[320];
};

void repeats_cleanup(struct repeats *repeats)
{
	free(repeats->slots);
}

bool repeats_recall(struct repeats *repeats, const struct call_record *call, struct buffer *out)
{
	const uint8_t *substance = (const uint8_t *)call + offsetof(struct call_record, result);
	size_t size = call_size_before_stack(call) - offsetof(struct call_record, result);
	uint32_t manner = call->head.kind | call->head.abi << 8 | (uint32_t)call->head.flags << 16;

	repeats->missed = NULL;
	if (size > sizeof repeats->slots->substance)
		return false;
	if (!repeats->slots)
		repeats->slots = memory_new(SLOTS, sizeof *repeats->slots);

	/* With part of the number in the slot's, a read and a write never evict each other. */
	uint64_t hash = XXH3_64bits(substance, size) << 2 | (call->number & 3);
	struct repeat *repeat = &repeats->slots[hash % SLOTS];
	if (repeat->text_size && repeat->size == size && repeat->manner == manner &&
	    !memcmp(repeat->substance, substance, size)) {
		buffer_add(out, repeat->text, repeat->text_size);
		return true;
	}
	repeat->manner = manner;
	repeat->size = size;
	repeat->text_size = 0;
	memcpy(repeat->substance, substance, size);
	repeats->missed = repeat;
	return false;
}

void repeats_keep(struct repeats *repeats, struct bytes text)
{
	struct repeat *repeat = repeats->missed;

	if (repeat && text.size <= sizeof repeat->text) {
		repeat->text_size = text.size;
		memcpy(repeat->text, text.data, text.size);
	}
}
