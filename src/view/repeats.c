#include "view/repeats.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#define SLOTS 256

struct repeat {
	uint32_t manner;
	uint16_t substance_size, text_size;
	uint8_t substance[184];
	char text[320];
};

/* The result, the number, the arguments and the pieces. */
static struct bytes call_substance(const struct call_record *call)
{
	return (struct bytes){ (const uint8_t *)call + offsetof(struct call_record, result),
			       call->head.size - offsetof(struct call_record, result) };
}

static uint32_t call_manner(const struct call_record *call)
{
	return call->head.kind | call->head.abi << 8 | (uint32_t)call->head.flags << 16;
}

void repeats_cleanup(struct repeats *repeats)
{
	free(repeats->slots);
}

struct repeat *repeat_of(struct repeats *repeats, const struct call_record *call)
{
	struct bytes substance = call_substance(call);

	if (substance.size > sizeof repeats->slots->substance)
		return NULL;
	if (!repeats->slots)
		repeats->slots = memory_new(SLOTS, sizeof *repeats->slots);

	/* With part of the number in the slot's, a read and a write never evict each other. */
	uint64_t hash = XXH3_64bits(substance.data, substance.size) << 2 | (call->number & 3);
	return &repeats->slots[hash % SLOTS];
}

bool repeat_recall(const struct repeat *repeat, const struct call_record *call, struct buffer *out)
{
	struct bytes substance = call_substance(call);

	if (repeat->substance_size != substance.size || repeat->manner != call_manner(call) ||
	    memcmp(repeat->substance, substance.data, substance.size) != 0)
		return false;
	buffer_add(out, repeat->text, repeat->text_size);
	return true;
}

void repeat_keep(struct repeat *repeat, const struct call_record *call, struct bytes text)
{
	struct bytes substance = call_substance(call);

	if (text.size > sizeof repeat->text)
		return;
	repeat->manner = call_manner(call);
	repeat->substance_size = substance.size;
	repeat->text_size = text.size;
	memcpy(repeat->substance, substance.data, substance.size);
	memcpy(repeat->text, text.data, text.size);
}
