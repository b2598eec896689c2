#include "capture/sampling/wait_notes.h"

#include <string.h>

#define HELD_BYTES_MOST (256 << 20)

static void holes_fill(struct wait_note *note)
{
	uint8_t *stack = (uint8_t *)(note->words + note->kernel_frames);

	for (uint64_t holes = note->holes; holes; holes &= holes - 1) {
		size_t end = (__builtin_ctzll(holes) + 1) * NOTE_PAGE_BYTES - note->stack_start;
		size_t start = end - MIN(end, NOTE_PAGE_BYTES);
		memset(stack + start, 0xff, MIN(end, note->stack_size) - start);
	}
}

void wait_notes_add(struct wait_notes *notes, const struct wait_note *note)
{
	size_t size = wait_note_size(note), at = notes->held.count;

	if (notes->bytes + size > HELD_BYTES_MOST)
		return;
	notes->bytes += size;
	*VECTOR_ADD(&notes->held) = NULL;

	struct wait_note **held = notes->held.items;
	for (; at > notes->first && held[at - 1]->time > note->time; at--)
		held[at] = held[at - 1];
	held[at] = memcpy(memory_resize(NULL, size, 1), note, size);
	holes_fill(held[at]);
	if (notes->complete && note->until > note->time && note->stack_size)
		notes->complete(notes->context, held[at]);
}

bool wait_notes_reach(const struct wait_notes *notes, uint64_t time)
{
	return notes->first < notes->held.count &&
	       notes->held.items[notes->held.count - 1]->time > time + MILLISECOND;
}

struct wait_note *wait_notes_take(struct wait_notes *notes, uint64_t until)
{
	struct wait_note **held = notes->held.items;

	if (notes->first == notes->held.count || held[notes->first]->time > until)
		return NULL;

	struct wait_note *note = held[notes->first++];
	notes->bytes -= wait_note_size(note);
	if (notes->first > notes->held.count / 2) {
		notes->held.count -= notes->first;
		memmove(held, held + notes->first, notes->held.count * sizeof(struct wait_note *));
		notes->first = 0;
	}
	return note;
}

void wait_notes_cleanup(struct wait_notes *notes)
{
	while (notes->first < notes->held.count)
		free(notes->held.items[notes->first++]);
	free(notes->held.items);
}
