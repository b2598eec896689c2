#include "capture/tracing/ring.h"

#include "support/check.h"
#include "support/random.h"

enum {
	RING_SIZE = 4096,
	LONGEST_RECORD = 1000,
	MOST_CLAIMS = RING_SIZE / CACHE_LINE,
};

struct claim {
	uint64_t position, end;
	uint32_t size;
	bool sealed, discarded;
};

/* The writers' side, by the protocol in capture/tracing/ring.h, and a queue of what they have
 * claimed. */
struct model {
	struct ring_positions positions;
	struct ring ring;
	uint64_t words[(RING_SIZE + LONGEST_RECORD + CACHE_LINE) / sizeof(uint64_t)];
	struct claim claims[MOST_CLAIMS];
	size_t first, last, batch_end;
	struct random random;
};

static uint64_t *word_at(struct model *model, uint64_t position)
{
	return &model->words[position % RING_SIZE / sizeof(uint64_t)];
}

static struct claim *claim_at(struct model *model, size_t index)
{
	return &model->claims[index % MOST_CLAIMS];
}

/* Until it is sealed, an entry holds whatever an earlier lap left: often that lap's seal. */
static void model_claim(struct model *model)
{
	uint32_t size =
		sizeof(struct record) +
		random_below(&model->random, (LONGEST_RECORD - sizeof(struct record)) / 8) * 8;
	uint64_t position = model->positions.claimed, end = position + ring_span(size);

	if (end - model->positions.consumed > RING_SIZE)
		return;
	model->positions.claimed = end;
	*claim_at(model, model->last++) = (struct claim){ position, end, size };
	if (random_one_in(&model->random, 2))
		*word_at(model, position) = (model->ring.secret ^ (position - RING_SIZE)) +
					    random_below(&model->random, 2);
}

static void model_seal(struct model *model, struct claim *claim)
{
	struct ring_entry *entry = (struct ring_entry *)word_at(model, claim->position);

	if (claim->sealed)
		return;
	claim->sealed = true;
	claim->discarded = random_one_in(&model->random, 4);
	memset(&entry->record, (uint8_t)(claim->position / CACHE_LINE), claim->size);
	entry->record.size = claim->size;
	entry->record.time = claim->position;
	entry->seal = (model->ring.secret ^ claim->position) + claim->discarded;
}

/* The entry that the reader must give next, or NULL. */
static const struct claim *model_next(struct model *model)
{
	while (model->first < model->batch_end && claim_at(model, model->first)->sealed)
		if (!claim_at(model, model->first++)->discarded)
			return claim_at(model, model->first - 1);
	return NULL;
}

static void read_check(struct model *model, int iteration)
{
	const struct record *record = ring_next(&model->ring);
	const struct claim *claim = model_next(model);
	uint64_t unread = model->first < model->last ? claim_at(model, model->first)->position
						     : model->positions.claimed;

	cr_assert_eq(ring_level(&model->ring), model->positions.claimed - unread, "iteration %d",
		     iteration);
	if (!claim) {
		cr_assert(!record && model->positions.consumed == unread, "iteration %d",
			  iteration);
		return;
	}
	cr_assert(record && record->time == claim->position && record->size == claim->size &&
			  ((const uint8_t *)record)[record->size - 1] ==
				  (uint8_t)(claim->position / CACHE_LINE),
		  "iteration %d", iteration);
	/* The record is still borrowed, so writers must not have been given its room. */
	cr_assert_leq(model->positions.consumed, claim->position, "iteration %d", iteration);
}

Test(ring, follows_a_model_writer)
{
	struct model model = { 0 };

	model.ring = (struct ring){ &model.positions, (const uint8_t *)model.words, RING_SIZE,
				    random_next(&model.random) };
	for (int i = 0; i < 100000; i++) {
		uint64_t action = random_below(&model.random, 8);
		if (action < 2) {
			model_claim(&model);
		} else if (action < 5 && model.first < model.last) {
			size_t index = random_below(&model.random, model.last - model.first);
			model_seal(&model, claim_at(&model, model.first + index));
		} else if (action == 5) {
			ring_start_batch(&model.ring);
			model.batch_end = model.last;
		} else {
			read_check(&model, i);
		}
	}
	cr_assert_gt(model.positions.consumed / RING_SIZE, 100, "too few laps");
}
