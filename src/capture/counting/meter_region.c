/*
 * Counts inside one function.
 *
 * A thread's counters make one group, which is joined by marks: probes on the function's entries
 * and returns. Each hit of a mark samples the whole group. The marks come from the uprobe PMU, so
 * they go with their fds; but they cannot be inherited, so each thread needs its own.
 */
#include <asm/perf_regs.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <time.h>

#include "capture/counting/meter.h"
#include "capture/counting/region_tally.h"

#ifdef __x86_64__
#define REGISTER_SP PERF_REG_X86_SP
#define RETURN_POPS 1 /* at least so many bytes */
#else
#define REGISTER_SP PERF_REG_ARM64_SP
#define RETURN_POPS 0
#endif

#define UPROBE_AT_RETURN 1

/* A thread that does nothing but call the function fills the first in about 30 ms. */
#define LARGE_RING (4 << 20)
#define SMALL_RING (512 << 10)
#define MOST_LARGE_RINGS 16

/* What a mark reads. The values are the counters', and then the marks'. */
struct group_reading {
	uint64_t count, enabled, running;
	uint64_t values[];
};

/* One thread's. */
struct region_watch {
	VECTOR(int) marks;
	struct perf_ring ring;
	size_t counters;
	int leader;
	struct region_tally tally;	   /* of the running time, and then of each counter */
	uint64_t hits[MARK_KINDS], waited; /* as of the last reading */
	const uint64_t *sums;		   /* once it has finished */
};

static struct error *mark_open(struct region_watch *watch, const struct region *region,
			       const struct region_mark *where, pid_t tid)
{
	struct perf_event mark = {
		.name = "a uprobe",
		.attr = { .type = region->pmu,
			  .size = sizeof mark.attr,
			  .config = where->kind == MARK_RETURN ? UPROBE_AT_RETURN : 0,
			  .uprobe_path = (uintptr_t)region->path,
			  .probe_offset = where->offset,
			  .sample_period = 1,
			  .sample_type = PERF_SAMPLE_READ | PERF_SAMPLE_REGS_USER,
			  .sample_regs_user = UINT64_C(1) << REGISTER_SP,
			  .read_format = PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED |
					 PERF_FORMAT_TOTAL_TIME_RUNNING,
			  .watermark = true,
			  .wakeup_watermark = SMALL_RING / 8,
			  .use_clockid = true,
			  .clockid = CLOCK_MONOTONIC },
	};
	struct counter counter = { &mark, ANY_CPU, tid };

	TRY(counter_open(&counter, watch->leader, -1, NULL));
	*VECTOR_ADD(&watch->marks) = counter.fd;
	return NULL;
}

static struct error *ring_open(struct meter *meter, struct region_watch *watch)
{
	struct perf_ring_shape shape = { meter->region_rings < MOST_LARGE_RINGS ? LARGE_RING
										: SMALL_RING };
	int first = watch->marks.items[0];

	TRY(perf_ring_map(&watch->ring, dup(first), shape));
	meter->region_rings++;
	VECTOR_EACH(mark, &watch->marks)
		if (*mark != first && ioctl(*mark, PERF_EVENT_IOC_SET_OUTPUT, first))
			return error_errno("cannot hear the returns of %s", meter->region->name);
	epoll_ctl(meter->bell, EPOLL_CTL_ADD, first, &(struct epoll_event){ EPOLLIN | EPOLLET });
	return NULL;
}

struct error *meter_open_region(struct meter *meter, size_t place)
{
	struct station *station = &meter->stations.items[place];
	pid_t tid = (pid_t)meter->counts.places.items[place].tid;
	struct region_watch *watch = station->watch = NEW(struct region_watch);

	METER_SLOT_EACH(slot, meter, station)
	if (slot->fd >= 0 && !watch->counters++)
		watch->leader = slot->fd;
	watch->tally.width = 1 + watch->counters;
	if (!watch->counters)
		return error_hint(
			error_new("these events do not fit in the CPU's counters at once"),
			"--region cannot let them take turns: choose fewer with -e");
	VECTOR_EACH(mark, &meter->region->marks)
		TRY(mark_open(watch, meter->region, mark, tid));
	return ring_open(meter, watch);
}

/*
 * Notes a reading, before which the marks should have been hit `expected` times since the last.
 * They were hit more often if records were lost, and not at all while the group waited for its
 * turn. Returns the kind that was hit, or MARK_KINDS if that cannot be told.
 */
static enum mark_kind reading_note(struct meter *meter, struct region_watch *watch,
				   const struct group_reading *reading, uint64_t expected)
{
	uint64_t hits[MARK_KINDS] = { 0 }, news = 0, waited = reading->enabled - reading->running;
	const uint64_t *value = reading->values + watch->counters;
	enum mark_kind hit = MARK_KINDS;

	VECTOR_EACH(mark, &meter->region->marks)
		hits[mark->kind] += *value++;
	for (enum mark_kind kind = 0; kind < MARK_KINDS; kind++) {
		hit = hits[kind] != watch->hits[kind] ? kind : hit;
		news += hits[kind] - watch->hits[kind];
		watch->hits[kind] = hits[kind];
	}
	if (news != expected || waited != watch->waited)
		region_tally_forget(&watch->tally);
	meter->region_doubts.lost += news - expected;
	meter->region_doubts.took_turns |= waited != 0;
	watch->waited = waited;
	return news == 1 ? hit : MARK_KINDS;
}

static void sample_take(struct meter *meter, struct region_watch *watch,
			const struct group_reading *reading)
{
	uint64_t stack = reading->values[reading->count + 1]; /* after the registers' ABI */
	enum mark_kind kind = reading_note(meter, watch, reading, 1);

	if (kind == MARK_ENTRY)
		region_tally_enter(&watch->tally, stack, &reading->running);
	else if (kind != MARK_KINDS)
		region_tally_return(&watch->tally,
				    kind == MARK_RETURN ? stack - RETURN_POPS : stack,
				    &reading->running);
}

void meter_serve_region(struct meter *meter, size_t place)
{
	struct region_watch *watch = meter->stations.items[place].watch;
	uint64_t spare[(64 << 10) / sizeof(uint64_t)];

	if (!watch || watch->sums)
		return;
	perf_ring_start_batch(&watch->ring);
	for (const struct perf_event_header *record;
	     (record = perf_ring_next(&watch->ring, spare));)
		if (record->type == PERF_RECORD_SAMPLE)
			sample_take(meter, watch, (const void *)(record + 1));
}

static void watch_finish(struct meter *meter, size_t place)
{
	struct region_watch *watch = meter->stations.items[place].watch;
	size_t size = sizeof(struct group_reading) +
		      (watch->counters + watch->marks.count) * sizeof(uint64_t);
	AUTO_FREE struct group_reading *reading = memory_new(1, size);

	ioctl(watch->leader, PERF_EVENT_IOC_DISABLE, 0);
	meter_serve_region(meter, place);
	if (read(watch->marks.items[0], reading, size) == (ssize_t)size) {
		reading_note(meter, watch, reading, 0);
	} else { /* it is pinned, and has lost its counters */
		region_tally_forget(&watch->tally);
		meter->region_doubts.took_turns = true;
	}
	watch->sums = region_tally_finish(&watch->tally, &reading->running);
	meter->region_doubts.abandoned += watch->tally.abandoned;
	meter->region_doubts.unfinished += watch->tally.unfinished;
}

void meter_read_region(struct meter *meter, size_t place)
{
	const struct region_watch *watch = meter->stations.items[place].watch;
	size_t last = meter->events->count - 1, counter = 0;

	if (!watch->sums)
		watch_finish(meter, place);
	for (size_t i = 0; i <= last; i++) {
		struct count *count = counts_at(&meter->counts, place, i);
		if (meter_slot(meter, place, 0, i)->fd < 0 || (count->enabled && !count->running))
			continue;
		count->value = i == last ? watch->hits[MARK_ENTRY] : watch->sums[++counter];
		count->enabled = count->running = watch->sums[0];
	}
}

void meter_close_region(struct meter *meter, size_t place)
{
	AUTO_FREE struct region_watch *watch = TAKE(meter->stations.items[place].watch);

	if (!watch)
		return;
	meter->region_rings -= watch->ring.control != NULL;
	perf_ring_cleanup(&watch->ring);
	VECTOR_EACH(mark, &watch->marks)
		closer_take(&meter->closer, *mark);
	free(watch->marks.items);
	region_tally_cleanup(&watch->tally);
}
