#include "analysis/lanes.h"

/* A timer is never quite punctual, so less than half a sample is no gap. */
static struct stretch stretch_after(const struct timeline *timeline,
				    const struct timeline_sample *sample, uint64_t last)
{
	uint64_t length =
		timeline->is_time ? sample->weight : attr_interval(&timeline->event->attr);
	uint64_t slack = sample->activity == ACTIVITY_RUNNING ? length / 2 : 0;
	uint64_t start = sample->time - MIN(length, sample->time);

	if (last && start <= last + slack)
		start = last;
	return (struct stretch){ start,
				 timeline->is_time ? start + length : MAX(start, sample->time),
				 sample };
}

struct lanes lanes_make(const struct timeline *timeline)
{
	struct lanes lanes = { memory_new(timeline->threads.count + 1, sizeof *lanes.by_thread),
			       memory_new(timeline->samples.count + 1, sizeof *lanes.stretches) };
	AUTO(map) struct map latest = { 0 }; /* by track, which outlives an execve */

	VECTOR_EACH(sample, &timeline->samples)
		lanes.by_thread[sample->thread].count++;
	for (size_t i = 0, taken = 0; i < timeline->threads.count; i++) {
		size_t count = lanes.by_thread[i].count;
		lanes.by_thread[i] = (struct lane){ lanes.stretches + taken };
		taken += count;
	}
	VECTOR_EACH(sample, &timeline->samples) {
		struct lane *lane = &lanes.by_thread[sample->thread];
		struct stretch *stretch = &lane->items[lane->count++];
		const struct stretch *last =
			map_put(&latest, timeline->threads.items[sample->thread].track, stretch);
		*stretch = stretch_after(timeline, sample, last ? last->end : 0);
	}
	return lanes;
}

void lanes_cleanup(struct lanes *lanes)
{
	free(lanes->by_thread);
	free(lanes->stretches);
}
