#include "cmd/time_ranges.h"

#include <ctype.h>

#include "base/parse.h"

#define BILLION UINT64_C(1000000000)

/*
 * Billionths, since a double cannot hold the nanoseconds of a long uptime. Leaves *ret alone if
 * there is no number. A time that was copied from a script may end with a colon.
 */
static bool decimal_take(const char **text, uint64_t *ret)
{
	const char *at = *text;
	size_t digits = strspn(at, "0123456789");

	if (digits > 10 || (!digits && (*at != '.' || !isdigit((unsigned char)at[1]))))
		return false;
	*ret = strtoull(at, NULL, 10) * BILLION;
	at += digits;
	if (*at == '.')
		for (uint64_t unit = BILLION / 10; isdigit((unsigned char)*++at); unit /= 10)
			*ret += (*at - '0') * unit;
	*text = at + (*at == ':');
	return true;
}

static bool mark_take(const char **text, char mark)
{
	const char *at = *text + strspn(*text, BLANKS);

	if (*at == mark)
		*text = at + 1 + strspn(at + 1, BLANKS);
	return *at == mark;
}

static bool seconds_take(const char **text, struct time_range *ret)
{
	*ret = (struct time_range){ 0, UINT64_MAX };
	decimal_take(text, &ret->start);
	if (!mark_take(text, ','))
		return false;
	decimal_take(text, &ret->end);
	*text += strspn(*text, BLANKS);
	/* Only a blank starts another range: 1,5,2,5 has decimal commas. */
	return !**text || isspace((unsigned char)(*text)[-1]);
}

/* 10%-20%, or the second tenth as 10%/2, or the first as 10%. */
static bool share_take(const char **text, struct time_range *ret)
{
	uint64_t first, second = BILLION;

	if (!decimal_take(text, &first) || !mark_take(text, '%') || first > 100 * BILLION)
		return false;
	if (mark_take(text, '-')) {
		if (!decimal_take(text, &second) || !mark_take(text, '%'))
			return false;
		*ret = (struct time_range){ first / 100, second / 100 };
	} else {
		if (mark_take(text, '/') &&
		    (!decimal_take(text, &second) || !second || second % BILLION))
			return false;
		*ret = (struct time_range){ first / 100 * (second / BILLION - 1),
					    first / 100 * (second / BILLION) };
	}
	*text += strspn(*text, LIST_SEPARATORS);
	return ret->end <= BILLION;
}

struct error *time_ranges_set(void *place, const char *text)
{
	struct time_ranges *ranges = place;
	const char *at = text + strspn(text, BLANKS);

	if (ranges->text && ranges->are_shares != !!strchr(text, '%'))
		return error_new("seconds and shares cannot be mixed");
	ranges->text = text;
	ranges->are_shares = strchr(text, '%');
	do {
		struct time_range *range = VECTOR_ADD(&ranges->all);
		if (!(ranges->are_shares ? share_take : seconds_take)(&at, range))
			return error_hint(
				error_new("'%s' is not a range of seconds such as 12.5,13, or "
					  "a share such as 0%%-50%% or 10%%/2",
					  text),
				"'sonde script' shows the times");
		if (range->end < range->start)
			return error_new("the range %s runs backwards", text);
	} while (*at);
	return NULL;
}

void time_ranges_cleanup(struct time_ranges *ranges)
{
	free(ranges->all.items);
}

static uint64_t share_time(const struct facts *facts, uint64_t share)
{
	unsigned __int128 length = facts->last_sample_time - facts->first_sample_time;

	return facts->first_sample_time + (uint64_t)(length * share / BILLION);
}

struct error *time_ranges_resolve(const struct time_ranges *ranges, const struct facts *facts,
				  struct time_ranges *ret)
{
	if (ranges->are_shares && !facts->last_sample_time)
		return error_hint(error_new("--time: the recording does not say how long it is"),
				  "give seconds, which 'sonde script' shows");
	VECTOR_EACH(range, &ranges->all) {
		struct time_range times = *range;
		/* No sample is in two shares that meet. */
		if (ranges->are_shares)
			times = (struct time_range){ share_time(facts, range->start),
						     share_time(facts, range->end) -
							     (range->end < BILLION) };
		*VECTOR_ADD(&ret->all) = times;
	}
	return NULL;
}
