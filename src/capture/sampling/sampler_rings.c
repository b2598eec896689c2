#include "capture/sampling/sampler_rings.h"

#include <errno.h>

#include "host/perf_support.h"
#include "host/system.h"

enum {
	KB = 1 << 10,
	MB = 1 << 20,
	RING_UNPACED = 4 * MB, /* for events that come at no known rate */
	RING_MOST = 16 * MB,
	RINGS_MOST = 512 * MB, /* over all CPUs */
	BRANCHES_USUAL = 32 * sizeof(struct perf_branch_entry),
	STACK_USUAL = 32 * KB,
	STACK_MOST = 60 * KB,
};

/* Room for a quarter second. */
static uint64_t size_wanted(const struct drain *drain, const struct sampling *sampling)
{
	uint64_t needed = 0, size = RING_USUAL;

	VECTOR_EACH(event, drain->events) {
		const struct perf_event_attr *attr = &(*event)->attr;
		bool whole = sampling_call_graph(sampling, *event) == CALL_GRAPH_WHOLE;
		if ((*event)->terms.tells_waits || (*event)->terms.aux)
			continue;
		uint64_t each = (whole ? STACK_MOST : attr->sample_stack_user) +
				(attr->sample_type & PERF_SAMPLE_CALLCHAIN ? 384 : 64) +
				(attr->branch_sample_type ? BRANCHES_USUAL : 0);
		needed += attr->freq ? attr->sample_freq * each / 4
				     : MAX(RING_UNPACED, FREQUENCY_DEFAULT * each / 4);
	}
	while (size < needed && size < RING_MOST && 2 * size * drain->cpu_count <= RINGS_MOST)
		size *= 2;
	return size;
}

static void rings_close(struct drain *drain)
{
	for (int kind = 0; kind < RING_KINDS; kind++)
		for (size_t i = 0; i < drain->cpu_count; i++)
			perf_ring_cleanup(&drain->rings[kind][i]);
}

static struct error *rings_try(struct drain *drain, const id_list *online, const id_list *sampled,
			       uint64_t size, uint64_t tracking_size)
{
	const struct perf_event_attr *attr = &drain->events->items[0]->attr;
	struct perf_ring_shape tracking = { tracking_size, 1, attr->clockid, false,
					    !attr->use_clockid };
	struct perf_ring_shape samples = { size, MIN(size / 4, 4 * MB), attr->clockid,
					   attr->write_backward, !attr->use_clockid };

	for (size_t i = 0; i < online->count; i++) {
		uint32_t cpu = online->items[i];
		TRY(perf_ring_open(&drain->rings[RING_TRACKING][i], cpu, tracking));
		if (!sampled->count || id_list_has(sampled, cpu))
			TRY(perf_ring_open(&drain->rings[RING_SAMPLES][i], cpu, samples));
	}
	return NULL;
}

/* A sample takes the room of its whole copy, however little of that the kernel fills. */
static struct error *stacks_fit(const struct drain *drain, const struct sampling *sampling,
				uint64_t size, struct concessions *concessions)
{
	uint32_t copy = size >= RING_MOST ? STACK_MOST : MIN(STACK_USUAL, size / 8);

	VECTOR_EACH(event, drain->events) {
		struct perf_event_attr *attr = &(*event)->attr;
		if (sampling_call_graph(sampling, *event) == CALL_GRAPH_WHOLE) {
			attr->sample_stack_user = copy;
			concessions->stack_bytes = copy < STACK_USUAL ? copy : 0;
		} else if (attr->sample_stack_user >= size) {
			return error_hint(error_new("a copy of %u bytes does not fit a ring of %zu",
						    attr->sample_stack_user, (size_t)size),
					  "enlarge the ring with -m, or ask for a shorter copy");
		}
	}
	return NULL;
}

/* The limit is shared with the user's other programs, so the only way to know it is to try. */
struct error *rings_open(struct drain *drain, const struct sampler_options *options,
			 const id_list *online, const id_list *sampled,
			 struct concessions *concessions, uint64_t *ret)
{
	uint64_t page = getpagesize(), tracking = TRACKING_RING;

	TRY(system_allow_files(RING_KINDS * online->count + 8));
	drain->cpu_count = online->count;
	for (int kind = 0; kind < RING_KINDS; kind++)
		drain->rings[kind] = memory_new(online->count, sizeof(struct perf_ring));

	*ret = options->ring_size ?: size_wanted(drain, &options->sampling);
	if (drain->events->count == 1 && drain->events->items[0]->terms.aux)
		*ret = page; /* a trace has rings of its own, and needs the locked memory */
	for (;; *ret = MAX(*ret / 2, page)) {
		AUTO(error) struct error *error = rings_try(drain, online, sampled, *ret, tracking);
		if (!error)
			return stacks_fit(drain, &options->sampling, *ret, concessions);
		if (error->cause != ENOMEM)
			return TAKE(error);
		if (*ret == page && tracking == page)
			return error_prefix(perf_support_explain_ring(""),
					    "cannot map the kernel's rings");
		rings_close(drain);
		tracking = MAX(page, MIN(tracking, *ret / 8));
		concessions->ring_size = options->ring_size && *ret > page ? *ret / 2 : 0;
	}
}

void rings_cleanup(struct drain *drain)
{
	rings_close(drain);
	for (int kind = 0; kind < RING_KINDS; kind++)
		free(drain->rings[kind]);
}
