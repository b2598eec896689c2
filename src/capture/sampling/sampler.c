#include "capture/sampling/sampler.h"

#include <sys/ioctl.h>

#include "base/parse.h"
#include "capture/heir.h"
#include "capture/proc.h"
#include "capture/sampling/census.h"
#include "capture/sampling/counters.h"
#include "capture/sampling/heirlooms.h"
#include "capture/sampling/sampler_rings.h"
#include "host/system.h"
#include "host/thread.h"

#define LONGEST_WAIT (100 * MILLISECOND)
#define SETTLING (10 * MILLISECOND)

struct sampler {
	struct perf_source source; /* first, so that one is the other */
	const struct sampler_options *options;
	id_list online, given_up;
	struct perf_event tracker;
	struct counters counters;
	struct drain drain;
	uint64_t ring_size;
	struct buffer batch, last_batch;
	size_t position;
	bool may_take;
	uint64_t losses[RING_KINDS];
	struct {
		uint64_t due; /* or 0 */
		const struct perf_event *only;
		bool on;
	} repeat;
};

/* Unless rings overwrite, a batch ends with a round. So keeping the last batch keeps that round. */
static void batch_take(struct sampler *sampler)
{
	struct buffer taken = sampler->last_batch;

	drain_take(&sampler->drain, &taken);
	sampler->may_take = false;
	sampler->last_batch = taken.size ? sampler->batch : taken;
	if (taken.size) {
		sampler->batch = taken;
		sampler->position = 0;
	}
}

/* The kernel tells of a new thread only if it has inherited the tracker. A census tells of all. */
static void fork_hear(struct sampler *sampler, const struct perf_event_header *record)
{
	const struct {
		struct perf_event_header header;
		uint32_t pid, parent_pid, tid;
	} *fork = (const void *)record;

	if (!(record->misc & PERF_RECORD_MISC_FORK_EXEC))
		coverage_acquit(&sampler->counters.coverage, fork->tid);
}

static struct error *sampler_next(struct perf_source *source, const struct perf_event_header **ret)
{
	struct sampler *sampler = (struct sampler *)source;

	if (sampler->position == sampler->batch.size && sampler->may_take)
		batch_take(sampler);
	*ret = NULL;
	if (sampler->position < sampler->batch.size) {
		*ret = (const void *)(sampler->batch.data + sampler->position);
		sampler->position += auxtrace_whole_size(*ret);
		if ((*ret)->type == PERF_RECORD_FORK)
			fork_hear(sampler, *ret);
	}
	return NULL;
}

static enum ring_kind counter_ring_kind(const struct sampler *sampler,
					const struct counter *counter)
{
	return counter->event == &sampler->tracker || counter->event->terms.aux ? RING_TRACKING
										: RING_SAMPLES;
}

static struct error *counter_connect(void *context, const struct counter *counter)
{
	struct sampler *sampler = context;
	const struct sampler_options *options = sampler->options;
	enum ring_kind kind = counter_ring_kind(sampler, counter);
	size_t index = 0;

	if (counter->event->terms.aux)
		return NULL;
	while (sampler->online.items[index] != counter->cpu)
		index++;
	if (ioctl(counter->fd, PERF_EVENT_IOC_SET_OUTPUT, sampler->drain.rings[kind][index].fd))
		return error_errno("cannot give %s a ring", counter->event->name);
	return options->opened && kind == RING_SAMPLES ? options->opened(options->context, counter)
						       : NULL;
}

static struct error *trace_settle(const struct sampler *sampler, struct perf_event *trace,
				  struct sampling *sampling)
{
	const struct aux_options *aux = &sampler->options->aux;
	bool is_per_cpu = !sampler->counters.target->per_thread;

	if (!sampler->options->takes_trace)
		return error_hint(
			error_new("%s makes a hardware trace, and no samples", trace->name),
			"'sonde record' takes Intel PT's, for 'sonde script' to show");
	TRY(perf_support_find_pmu("", "intel_pt", &(uint32_t){ 0 }));
	sampling->follows_tsc = sampling->identifies = true;
	sampling->cpu |= is_per_cpu;
	trace->attr.aux_watermark = aux->overwrites ? 0 : aux->size / 4;
	return NULL;
}

static struct error *attrs_settle(struct sampler *sampler)
{
	const struct target *target = sampler->counters.target;
	struct perf_events *events = sampler->counters.events;
	struct sampling sampling = sampler->options->sampling;
	bool inherits = !target->everyone && !target->no_inherit;
	uint64_t limit = sampling_frequency_limit();

	sampling.cpu |= target->everyone || target->cpus.count;
	if (perf_events_trace(events))
		TRY(trace_settle(sampler, perf_events_trace(events), &sampling));
	TRY(sampling_apply(&sampling, target->pids.count || target->by_user, events));
	sampler->tracker.attr = sampling_tracker(&sampling, events->items[0]);
	/* Whatever is not sampled, another thread may still map code for those that are. */
	sampler->tracker.attr.inherit = !target->everyone;
	sampler->tracker.attr.inherit_thread = events->items[0]->attr.inherit_thread;
	sampler->tracker.attr.disabled = sampler->tracker.attr.enable_on_exec =
		target->command != 0;

	VECTOR_EACH(each, events) {
		struct perf_event_attr *attr = &(*each)->attr;
		if (!(*each)->terms.fixes_inherit)
			attr->inherit = inherits;
		attr->disabled = (*each)->leader == (*each)->index;
		attr->enable_on_exec =
			attr->disabled && target->command && !sampler->options->paused;
		if (attr->freq && attr->sample_freq > limit)
			attr->sample_freq = sampler->counters.concessions.frequency = limit;
	}
	return NULL;
}

/* The tracker is on by now, so whatever the census misses, the kernel tells. */
static void census_take(struct sampler *sampler)
{
	const struct counters *counters = &sampler->counters;
	struct census census = { &sampler->batch, &sampler->tracker.attr,
				 sampler->options->map_patience, &sampler->given_up };
	AUTO(id_list) id_list everyone = { 0 };
	bool in_kernel = false;

	VECTOR_EACH(event, counters->events)
		in_kernel |= !(*event)->attr.exclude_kernel;
	if (in_kernel)
		census_kernel(&census);
	if (census.tracker->cgroup)
		census_cgroups(&census);
	if (counters->target->command)
		census_command(&census, counters->target->command);
	if (counters->target->everyone)
		everyone = proc_processes();
	VECTOR_EACH(pid, counters->target->everyone ? &everyone : &counters->processes)
		census_process(&census, *pid);
}

struct error *sampler_open(const struct target *target, struct perf_events *events,
			   const struct sampler_options *options, struct sampler **ret)
{
	AUTO(sampler) struct sampler *sampler = NEW(struct sampler);
	AUTO_FREE char *online = system_read("/sys/devices/system/cpu/online");

	*sampler = (struct sampler){
		.source = { sampler_next, events },
		.options = options,
		.tracker = { .name = "threads and mappings" },
		.counters = { target, events, &sampler->tracker, &sampler->online, counter_connect,
			      sampler },
		.drain = { events, .tick = options->tick, options->gauge },
	};
	if (!online)
		return error_errno("cannot read /sys/devices/system/cpu/online");
	TRY(parse_id_list(online, 0, UINT16_MAX, true, &sampler->online));
	TRY(attrs_settle(sampler));
	sampler->source.keeps_round = !events->items[0]->attr.write_backward;
	TRY(rings_open(&sampler->drain, options, &sampler->online, &target->cpus,
		       &sampler->counters.concessions, &sampler->ring_size));
	TRY(counters_open(&sampler->counters));
	if (perf_events_trace(events))
		TRY(aux_buffers_open(&sampler->drain.aux, &sampler->counters,
				     perf_events_trace(events), options->aux, options->ring_size));
	aux_buffers_want(&sampler->drain.aux, target->command && !options->paused);
	/* To whoever reads the records, the first event does the tracker's work. */
	sampling_track(&options->sampling, &events->items[0]->attr);
	sampler->drain.may_double = sampler->counters.may_double;
	TRY(drain_start(&sampler->drain));
	census_take(sampler);
	*ret = TAKE(sampler);
	return NULL;
}

void sampler_free(struct sampler *sampler)
{
	drain_cleanup(&sampler->drain);
	aux_buffers_cleanup(&sampler->drain.aux);

	AUTO(id_list) id_list heirlooms = heirlooms_choose(&sampler->counters);
	AUTO_CLOSE int heir = heir_spawn(&heirlooms);
	counters_cleanup(&sampler->counters);
	rings_cleanup(&sampler->drain);
	buffer_cleanup(&sampler->batch);
	buffer_cleanup(&sampler->last_batch);
	id_list_cleanup(&sampler->online);
	id_list_cleanup(&sampler->given_up);
	free(sampler);
}

const struct concessions *sampler_concessions(const struct sampler *sampler)
{
	return &sampler->counters.concessions;
}

const struct coverage *sampler_coverage(const struct sampler *sampler)
{
	return &sampler->counters.coverage;
}

const id_list *sampler_processes(const struct sampler *sampler)
{
	return &sampler->counters.processes;
}

const id_list *sampler_given_up(const struct sampler *sampler)
{
	return &sampler->given_up;
}

uint64_t sampler_ring_size(const struct sampler *sampler)
{
	return sampler->ring_size;
}

struct perf_source *sampler_source(struct sampler *sampler)
{
	return &sampler->source;
}

const struct aux_buffers *sampler_aux(const struct sampler *sampler)
{
	return sampler->drain.aux.all.count ? &sampler->drain.aux : NULL;
}

void sampler_index_aux(const struct sampler *sampler, struct buffer *out)
{
	aux_buffers_index(&sampler->drain.aux, &sampler->counters, out);
}

void sampler_snapshot(struct sampler *sampler)
{
	drain_snapshot(&sampler->drain);
	sampler->may_take = true;
}

void sampler_begin(struct sampler *sampler)
{
	if (!sampler->options->paused && !sampler->counters.target->command)
		sampler_enable(sampler, NULL, true);
}

/* A thread that is being made just now inherits the old state, so it is said again in a while. */
void sampler_enable(struct sampler *sampler, const struct perf_event *only, bool on)
{
	if (!only || only->terms.aux)
		aux_buffers_want(&sampler->drain.aux, on);
	counters_enable(&sampler->counters, only, on);
	sampler->repeat.due = clock_now() + SETTLING;
	sampler->repeat.only = only;
	sampler->repeat.on = on;
}

void sampler_hurry(struct sampler *sampler, int tick)
{
	sampler->drain.tick = tick;
	thread_hurry();
}

void sampler_wait(struct sampler *sampler, struct pollfd *others, size_t count, uint64_t deadline)
{
	AUTO_FREE struct pollfd *all = memory_new(count + 1, sizeof *all);
	uint64_t now = clock_now();

	deadline = MIN(deadline, sampler->repeat.due ?: now + LONGEST_WAIT);
	for (size_t i = 0; i < count; i++)
		all[i] = (struct pollfd){ others[i].fd, others[i].events };
	all[count] = (struct pollfd){ sampler->drain.bell, POLLIN };
	ppoll(all, count + 1, &(struct timespec){ 0, deadline > now ? (long)(deadline - now) : 0 },
	      NULL);
	for (size_t i = 0; i < count; i++)
		others[i].revents = all[i].revents;
	if (sampler->repeat.due && clock_now() >= sampler->repeat.due) {
		sampler->repeat.due = 0;
		counters_enable(&sampler->counters, sampler->repeat.only, sampler->repeat.on);
	}
	sampler->may_take = true;
}

void sampler_sync(struct sampler *sampler)
{
	drain_sync(&sampler->drain);
	sampler->may_take = true;
}

/* The kernel tells of a loss only with the next record that fits. */
static void losses_settle(struct sampler *sampler, enum ring_kind kind)
{
	struct census census = { &sampler->drain.pending, &sampler->tracker.attr };
	uint64_t told = 0, counted = 0;

	for (size_t i = 0; i < sampler->online.count; i++)
		told += sampler->drain.rings[kind][i].lost;
	VECTOR_EACH(buffer, &sampler->drain.aux.all)
		told += kind == RING_TRACKING ? buffer->records.lost : 0;
	VECTOR_EACH(counter, &sampler->counters.all)
		if (counter_ring_kind(sampler, counter) == kind)
			counted += counter_lost(counter);
	sampler->losses[kind] = MAX(told, counted);

	uint64_t body[] = { 0, counted - told };
	if (counted > told)
		census_add(&census, (struct perf_event_header){ PERF_RECORD_LOST }, BYTES_OF(body),
			   NULL);
}

void sampler_end(struct sampler *sampler)
{
	aux_buffers_want(&sampler->drain.aux, false);
	counters_enable(&sampler->counters, NULL, false);
	counters_enable(&sampler->counters, &sampler->tracker, false);
	drain_stop(&sampler->drain);
	sampler_sync(sampler);
	losses_settle(sampler, RING_TRACKING);
	losses_settle(sampler, RING_SAMPLES);
}

bool sampler_is_deserted(struct sampler *sampler)
{
	return counters_are_deserted(&sampler->counters);
}

uint64_t sampler_count(const struct sampler *sampler, const struct perf_event *event)
{
	uint64_t count = 0, words[8];

	VECTOR_EACH(counter, &sampler->counters.all)
		if (counter->event == event && read(counter->fd, words, sizeof words) > 0)
			count += words[0];
	return sampler->counters.may_double ? 0 : count;
}

struct sampler_losses sampler_losses(const struct sampler *sampler)
{
	return (struct sampler_losses){ sampler->losses[RING_SAMPLES],
					sampler->losses[RING_TRACKING] };
}
