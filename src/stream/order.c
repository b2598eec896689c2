#include "stream/order.h"

#include "base/buffer.h"

#define LOOK_AHEAD 2 /* records, whose first lines are fetched early */

struct held {
	uint64_t time;
	uint32_t round, offset;		      /* in its round's room */
	const struct perf_event_header *kept; /* by the source, or NULL */
};

struct order {
	struct perf_source *source;
	struct buffer rounds[2]; /* the records of this round and of the last */
	uint32_t round;
	size_t round_size;
	VECTOR(struct held) held;
	struct held *spare; /* to merge into */
	size_t spare_capacity;
	size_t next, ready; /* held[next] up to held[ready] may go out */
	uint64_t latest, latest_before;
	bool round_ends;
	bool ended, overflowed;
	struct error *error;
};

static const struct perf_event_header round_end = { PERF_TYPE_FINISHED_ROUND, 0, sizeof round_end };

struct order *order_new(struct perf_source *source)
{
	struct order *order = NEW(struct order);

	order->source = source;
	return order;
}

void order_free(struct order *order)
{
	buffer_cleanup(&order->rounds[0]);
	buffer_cleanup(&order->rounds[1]);
	free(order->held.items);
	free(order->spare);
	error_free(order->error);
	free(order);
}

static struct held *run_end(struct held *at, const struct held *end)
{
	if (at < end)
		do
			at++;
		while (at < end && at[-1].time <= at->time);
	return at;
}

/* Of two records with one time, that which came first stays first. */
static void runs_merge(const struct held *left, const struct held *middle, const struct held *end,
		       struct held *out)
{
	const struct held *right = middle;

	while (left < middle && right < end) {
		bool takes_right = right->time < left->time;
		*out++ = *(takes_right ? right : left);
		right += takes_right;
		left += !takes_right;
	}
	out = mempcpy(out, left, (middle - left) * sizeof *out);
	memcpy(out, right, (end - right) * sizeof *out);
}

/* Each CPU's records are a run that is in order already, so a few passes merge them all. */
static void held_sort(struct order *order)
{
	while (order->held.count) {
		struct held *first = order->held.items, *end = first + order->held.count;
		if (run_end(first, end) == end)
			break;
		if (order->spare_capacity < order->held.capacity) {
			order->spare_capacity = order->held.capacity;
			order->spare =
				memory_resize(order->spare, order->spare_capacity, sizeof *first);
		}
		for (struct held *left = first, *next; left < end; left = next) {
			struct held *middle = run_end(left, end);
			next = run_end(middle, end);
			runs_merge(left, middle, next, order->spare + (left - first));
		}
		order->held.items = order->spare;
		order->spare = first;
		order->spare_capacity = order->held.capacity;
	}
}

static void order_release(struct order *order, uint64_t up_to)
{
	held_sort(order);
	while (order->ready < order->held.count && order->held.items[order->ready].time <= up_to)
		order->ready++;
}

static void round_end_take(struct order *order)
{
	order->round_ends = true;
	order_release(order, order->latest_before);
}

/* All of the last round has gone out, so its room serves the next. */
static void round_start(struct order *order)
{
	order->held.count -= order->ready;
	if (order->held.count)
		memmove(order->held.items, order->held.items + order->ready,
			order->held.count * sizeof(struct held));
	order->next = order->ready = 0;
	order->rounds[++order->round % 2].size = order->round_size = 0;
	order->latest_before = order->latest;
	order->round_ends = false;
}

static void order_hold(struct order *order, const struct perf_event_header *record, uint64_t time)
{
	struct buffer *room = &order->rounds[order->round % 2];
	bool is_kept = order->source->keeps_round;

	*VECTOR_ADD(&order->held) =
		(struct held){ time, order->round, order->round_size, is_kept ? record : NULL };
	order->round_size += roundup(record->size, 8);
	if (!is_kept) {
		buffer_add(room, record, record->size);
		buffer_add_spaces(room, -room->size % 8);
	}
	order->latest = MAX(order->latest, time);
}

static const struct perf_event_header *held_record(const struct order *order, size_t index)
{
	const struct held *held = &order->held.items[index];

	return held->kept ?: (const void *)(order->rounds[held->round % 2].data + held->offset);
}

struct error *order_next(struct order *order, bool live, const struct perf_event_header **ret)
{
	while (order->next == order->ready) {
		if (order->round_ends) {
			round_start(order);
			*ret = &round_end;
			return NULL;
		}
		*ret = NULL;
		if (order->ended)
			return TAKE(order->error);

		order->error = order->source->next(order->source, ret);
		if (order->error || (!*ret && !live)) {
			order->ended = true;
			order_release(order, UINT64_MAX);
		} else if (*ret && (*ret)->type == PERF_TYPE_FINISHED_ROUND) {
			round_end_take(order);
		} else {
			uint64_t time = *ret ? perf_record_time(order->source->events, *ret) : 0;
			if (!time || time == UINT64_MAX)
				return NULL;
			order_hold(order, *ret, time);
			if (order->round_size > ORDER_ROUND_MOST) {
				order->overflowed = true;
				round_end_take(order);
			}
		}
	}

	*ret = held_record(order, order->next++);
	if (order->next + LOOK_AHEAD < order->held.count)
		for (size_t at = 0; at < 3 * 64; at += 64)
			PREFETCH((char *)held_record(order, order->next + LOOK_AHEAD) + at);
	return NULL;
}

bool order_overflowed(const struct order *order)
{
	return order->overflowed;
}
