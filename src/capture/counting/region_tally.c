#include "capture/counting/region_tally.h"

static uint64_t *tally_sums(struct region_tally *tally)
{
	tally->sums = tally->sums ?: memory_new(tally->width, sizeof *tally->sums);
	return tally->sums;
}

/* The innermost open call, or one so many further out; or NULL. */
static struct region_call *call_at(const struct region_tally *tally, size_t outwards)
{
	size_t count = tally->calls.count;

	return outwards < count ? &tally->calls.items[count - 1 - outwards] : NULL;
}

static void call_pop(struct region_tally *tally)
{
	tally->calls.count--;
	tally->starts.count -= tally->width;
}

static void call_abandon(struct region_tally *tally)
{
	struct region_call *caller = call_at(tally, 1);

	*(caller ? &caller->abandoned : &tally->abandoned) += 1 + call_at(tally, 0)->abandoned;
	call_pop(tally);
}

/* Its span takes the place of what its callees have added. */
static void call_close(struct region_tally *tally, const uint64_t *reading)
{
	uint64_t *sums = tally_sums(tally);

	call_pop(tally);
	for (size_t i = 0; i < tally->width; i++)
		sums[i] = reading[i] - tally->starts.items[tally->starts.count + i];
}

static bool call_is_at(const struct region_call *call, uint64_t stack)
{
	return call && call->stack == stack;
}

void region_tally_enter(struct region_tally *tally, uint64_t stack, const uint64_t *reading)
{
	const uint64_t *sums = tally_sums(tally);

	while (tally->calls.count && call_at(tally, 0)->stack < stack)
		call_abandon(tally);
	/* Each of a chain of tail calls returns, so the first and the last are enough to keep. */
	if (call_is_at(call_at(tally, 1), stack))
		call_abandon(tally);
	if (call_is_at(call_at(tally, 0), stack))
		call_at(tally, 0)->is_replaced = true;
	*VECTOR_ADD(&tally->calls) = (struct region_call){ stack };
	for (size_t i = 0; i < tally->width; i++)
		*VECTOR_ADD(&tally->starts) = reading[i] - sums[i];
}

void region_tally_return(struct region_tally *tally, uint64_t stack, const uint64_t *reading)
{
	size_t ended = 0;

	while (call_at(tally, ended) && call_at(tally, ended)->stack <= stack)
		ended++;
	if (!ended)
		return;

	uint64_t returning = call_at(tally, ended - 1)->stack;
	while (call_at(tally, 0)->stack != returning)
		call_pop(tally);
	call_close(tally, reading);
}

void region_tally_forget(struct region_tally *tally)
{
	tally->calls.count = tally->starts.count = 0;
}

const uint64_t *region_tally_finish(struct region_tally *tally, const uint64_t *reading)
{
	size_t outermost = 0;

	while (outermost < tally->calls.count && tally->calls.items[outermost].is_replaced)
		tally->abandoned += 1 + tally->calls.items[outermost++].abandoned;
	while (tally->calls.count > outermost + 1)
		call_pop(tally);
	if (tally->calls.count > outermost) {
		call_close(tally, reading);
		tally->unfinished++;
	}
	region_tally_forget(tally);
	return tally_sums(tally);
}

void region_tally_cleanup(struct region_tally *tally)
{
	free(tally->calls.items);
	free(tally->starts.items);
	free(tally->sums);
}
