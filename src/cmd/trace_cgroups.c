#include "cmd/trace_cgroups.h"

#include "cmd/trace_events.h"

#define USUAL_MOUNT "/sys/fs/cgroup/"

/* As in the kernel, a cgroup includes those below it. */
static bool cgroup_is_within(const struct machine *machine, uint64_t id, const char *name)
{
	const char *path = machine_cgroup(machine, id);

	name += strncmp(name, USUAL_MOUNT, strlen(USUAL_MOUNT)) ? 0 : strlen(USUAL_MOUNT);
	name += strspn(name, "/");

	size_t length = strlen(name);
	while (length && name[length - 1] == '/')
		length--;
	if (!path || !length)
		return !length;
	path += *path == '/';
	return !strncmp(path, name, length) && (!path[length] || path[length] == '/');
}

/* A signal or an exit does not say where it was, so it goes by its thread's last call. */
static bool record_passes(struct cgroup_sieve *sieve, const struct record *record)
{
	const struct perf_record *sample = record_sample(record);

	if (sample) {
		size_t index = sample->event->index;
		const char *name =
			index < sieve->of_events.count ? sieve->of_events.items[index] : NULL;
		return !name || cgroup_is_within(sieve->machine, sample->sample.cgroup, name);
	}
	if (!sieve->of_calls || record->kind == RECORD_INPUTS || record->kind > RECORD_EXIT)
		return true;
	if (record->kind == RECORD_SIGNAL)
		return map_get(&sieve->inside, record->tid);
	if (record->kind == RECORD_EXIT)
		return map_remove(&sieve->inside, record->tid);

	uint64_t id = snapshot_cgroup(&(struct snapshot){ (const struct call_record *)record });
	if (id && cgroup_is_within(sieve->machine, id, sieve->of_calls))
		map_put(&sieve->inside, record->tid, sieve);
	else if (id)
		map_remove(&sieve->inside, record->tid);
	return map_get(&sieve->inside, record->tid);
}

static struct error *sieve_next(struct source *source, const struct record **ret)
{
	struct cgroup_sieve *sieve = (struct cgroup_sieve *)source;

	do
		TRY(sieve->inner->next(sieve->inner, ret));
	while (*ret && !record_passes(sieve, *ret));
	source->first_time = sieve->inner->first_time;
	return NULL;
}

static struct error *wish_place(struct cgroup_sieve *sieve, struct event_wish *wish,
				const struct perf_events *events)
{
	const struct trace_settings alone = { .wishes = { wish, 1 } };
	rule_list rules = { 0 };
	struct error *error = trace_events_match(&alone, events, &rules);

	for (size_t i = 0; i < rules.count; i++)
		if (rules.items[i].role == ROLE_SHOWN)
			sieve->of_events.items[i] = wish->cgroup;
	free(rules.items);
	return error;
}

struct error *cgroup_sieve_insert(struct cgroup_sieve *sieve, const struct trace_settings *settings,
				  const struct perf_events *events, const struct machine *machine,
				  struct source **source)
{
	*sieve = (struct cgroup_sieve){ { sieve_next }, *source, machine, settings->tracer.cgroup };
	while (sieve->of_events.count < events->count)
		*VECTOR_ADD(&sieve->of_events) = sieve->of_calls;
	if (sieve->of_calls)
		*source = &sieve->source;
	VECTOR_EACH(wish, &settings->wishes) {
		if (wish->cgroup && *wish->cgroup) {
			TRY(wish_place(sieve, wish, events));
			*source = &sieve->source;
		}
	}
	return NULL;
}

void cgroup_sieve_cleanup(struct cgroup_sieve *sieve)
{
	free(sieve->of_events.items);
	map_cleanup(&sieve->inside);
}
