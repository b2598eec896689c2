#include "hwtrace/feed.h"

#include "base/file.h"

#define WINDOW_SIZE (32 << 10)
#define PADDING_MOST 7	   /* a piece is padded to whole words */
#define LIKENESS_SIZE 32   /* a PSB, and the TSC after it */
#define LIKENESSES_MOST 64 /* that are compared in full */

void feed_cleanup(struct feed *feed)
{
	ipt_cleanup(&feed->ipt);
	buffer_cleanup(&feed->window);
}

static const char *psb_find(const struct buffer *trace, size_t from)
{
	return from < trace->size
		       ? memmem(trace->data + from, trace->size - from, PSB_BYTES, PSB_SIZE)
		       : NULL;
}

/* A ring that is overwritten does not count its laps, so only the bytes can show an overlap. */
static bool snapshots_join(int fd, struct trace_piece *first, const struct trace_piece *second,
			   uint64_t *ret_repeated)
{
	AUTO(buffer) struct buffer old = { 0 };
	AUTO(buffer) struct buffer new = { 0 };
	unsigned tries = 0;

	error_free(file_read(fd, (off_t)first->at, first->size, &old));
	error_free(file_read(fd, (off_t)second->at, second->size, &new));
	for (int i = 0; i < PADDING_MOST && old.size && !old.data[old.size - 1]; i++)
		old.size--;

	const char *start = psb_find(&new, 0);
	for (const char *at = psb_find(&old, 0); start && at && tries < LIKENESSES_MOST;
	     at = psb_find(&old, at - old.data + PSB_SIZE)) {
		size_t size = old.data + old.size - at, repeated = start - new.data + size;
		if (repeated > new.size || memcmp(at, start, MIN(size, LIKENESS_SIZE)) != 0)
			continue;
		tries++;
		if (memcmp(at, start, size) != 0)
			continue;
		first->size = old.size;
		*ret_repeated = repeated;
		return true;
	}
	return false;
}

static bool pieces_join(struct trace_piece *first, const struct trace_piece *second)
{
	uint64_t distance = second->offset - first->offset;

	if (second->offset < first->offset || distance > first->size)
		return false;
	if (first->size - distance <= PADDING_MOST)
		first->size = distance;
	return true;
}

static void piece_enter(struct feed *feed)
{
	struct trace_piece *piece = feed->piece, *next = piece + 1;

	feed->is_entered = true;
	feed->reference = piece->reference;
	feed->is_excused |= feed->has_snapshots;
	feed->is_continued =
		next == feed->end ||
		(feed->has_snapshots ? snapshots_join(feed->fd, piece, next, &feed->repeated)
				     : pieces_join(piece, next));
}

/* Adds to what is left in the window. Returns PACKET_PAD if it could, or else why not. */
static enum packet_kind window_fill(struct feed *feed)
{
	struct buffer *window = &feed->window;

	window->size -= feed->used;
	if (window->size)
		memmove(window->data, window->data + feed->used, window->size);
	feed->used = 0;
	while (feed->piece < feed->end) {
		size_t before = window->size;
		if (!feed->is_entered)
			piece_enter(feed);
		if (feed->taken < feed->piece->size)
			error_free(file_read(feed->fd, (off_t)(feed->piece->at + feed->taken),
					     MIN(feed->piece->size - feed->taken, WINDOW_SIZE),
					     window));
		feed->taken += window->size - before;
		if (window->size > before)
			return PACKET_PAD;

		bool is_whole = feed->taken >= feed->piece->size;
		feed->piece++;
		feed->taken = feed->repeated;
		feed->repeated = 0;
		feed->is_entered = false;
		if (!is_whole || !feed->is_continued)
			return PACKET_LOST;
	}
	return PACKET_END;
}

/* Returns whether it passed over anything but padding. The end may be the start of a PSB. */
static bool psb_seek(struct feed *feed)
{
	const struct buffer *window = &feed->window;
	const char *psb = psb_find(window, feed->used);
	size_t end =
		psb ? (size_t)(psb - window->data) : window->size - MIN(window->size, PSB_SIZE - 1);
	bool has_skipped = false;

	for (; feed->used < end; feed->used++)
		has_skipped |= window->data[feed->used] != 0;
	feed->is_synced = psb;
	return has_skipped;
}

void feed_next_slowly(struct feed *feed, struct packet *ret)
{
	for (;;) {
		if (!feed->is_synced && psb_seek(feed) && !feed->is_excused) {
			*ret = (struct packet){ PACKET_BAD };
			break;
		}
		if (feed->is_synced && feed->used < feed->window.size) {
			ipt_start(feed->ipt,
				  (struct bytes){ (uint8_t *)feed->window.data + feed->used,
						  feed->window.size - feed->used });
			if (ipt_next(feed->ipt, ret)) {
				feed->used += ret->size;
				if (ret->kind == PACKET_BAD)
					break;
				return;
			}
		}
		*ret = (struct packet){ window_fill(feed) };
		if (ret->kind != PACKET_PAD) {
			feed->window.size = 0;
			break;
		}
	}
	feed_skip_to_psb(feed);
}
