/* Which events are counted, and in which cgroups. */
#include <regex.h>

#include "capture/cgroup.h"
#include "cmd/stat.h"
#include "events/parse.h"

#define INTEL_OR_AMD_EVENTS "/sys/bus/event_source/devices/cpu/events/"

static const char *const details[] = {
	"L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses",
	("L1-icache-loads,L1-icache-load-misses,dTLB-loads,dTLB-load-misses,iTLB-loads,"
	 "iTLB-load-misses"),
	"L1-dcache-prefetches,L1-dcache-prefetch-misses",
};

struct error *stat_events_add_defaults(struct perf_events *events, const struct target *target)
{
	AUTO_FREE char *list =
		string_format("%s,context-switches,cpu-migrations,page-faults,cycles,%s%s"
			      "instructions,branches,branch-misses",
			      target->everyone ? "cpu-clock" : "task-clock",
			      access(INTEL_OR_AMD_EVENTS "stalled-cycles-frontend", F_OK)
				      ? ""
				      : "stalled-cycles-frontend,",
			      access(INTEL_OR_AMD_EVENTS "stalled-cycles-backend", F_OK)
				      ? ""
				      : "stalled-cycles-backend,");

	return events_parse("", list, events);
}

bool stat_events_take_usage(const struct perf_events *events)
{
	VECTOR_EACH(event, events)
		if ((*event)->attr.type == PERF_TYPE_TOOL && (*event)->attr.config != TOOL_DURATION)
			return true;
	return false;
}

static char *text_copy(const char *text)
{
	return text ? string_format("%s", text) : NULL;
}

static void event_repeat(struct perf_events *events, const struct perf_event *model)
{
	struct perf_event *event = perf_events_add(events, &model->attr);

	event->leader = event->index - (model->index - model->leader);
	event->name = text_copy(model->name);
	event->filter = text_copy(model->filter);
	event->terms = model->terms;
	event->terms.unit = text_copy(model->terms.unit);
	event->terms.tracepoint = text_copy(model->terms.tracepoint);
	event->terms.cpus = (id_list){ 0 };
	VECTOR_EACH(cpu, &model->terms.cpus)
		*VECTOR_ADD(&event->terms.cpus) = *cpu;
}

struct expansion {
	struct stat_settings *settings;
	size_t events; /* that each cgroup gets */
	regex_t pattern;
};

static void cgroup_add(struct expansion *expansion, const char *name)
{
	struct stat_settings *settings = expansion->settings;
	typeof(settings->target.cgroups) *cgroups = &settings->target.cgroups;

	VECTOR_EACH(known, cgroups)
		if (!strcmp(*known, name))
			return;
	for (size_t i = 0; i < expansion->events; i++) {
		if (cgroups->count == settings->events.count)
			event_repeat(&settings->events, settings->events.items[i]);
		*VECTOR_ADD(cgroups) = text_copy(name);
	}
}

static void cgroup_match(void *context, uint64_t id, const char *path)
{
	struct expansion *expansion = context;
	const char *name = path[0] == '/' && path[1] ? path + 1 : path;

	if (!regexec(&expansion->pattern, name, 0, NULL, 0))
		cgroup_add(expansion, name);
}

static struct error *cgroups_expand(struct stat_settings *settings)
{
	AUTO_FREE char *copy = text_copy(settings->each_cgroup);
	struct expansion expansion = { settings, settings->events.count };

	for (char *rest = copy, *name; (name = strsep(&rest, ","));) {
		AUTO_CLOSE int fd = -1;
		AUTO(error) struct error *missing = cgroup_open(name, &fd);
		if (!missing) {
			cgroup_add(&expansion, *name ? name : "/");
			continue;
		}
		if (!strpbrk(name, "{}[]()|*+?^$") ||
		    regcomp(&expansion.pattern, name, REG_EXTENDED | REG_NOSUB))
			return TAKE(missing);

		size_t before = settings->target.cgroups.count;
		cgroups_visit(cgroup_match, &expansion);
		regfree(&expansion.pattern);
		if (settings->target.cgroups.count == before)
			return error_new("'%s' matches no further cgroup", name);
	}
	return NULL;
}

struct error *stat_events_settle(struct stat_settings *settings)
{
	struct perf_events *events = &settings->events;
	struct target *target = &settings->target;

	if (!events->count && !settings->counts_nothing)
		TRY(stat_events_add_defaults(events, target));
	for (size_t i = 0; i < MIN(settings->detail, COUNT_OF(details)); i++)
		TRY(events_parse("", details[i], events));
	VECTOR_EACH(each, events) {
		struct perf_event *event = *each;
		event->leader = settings->is_one_group ? 0 : event->leader;
		if (event->terms.fixes_levels || (!settings->only_user && !settings->only_kernel))
			continue;
		event->terms.fixes_levels = true;
		event->attr.exclude_kernel = event->attr.exclude_hv = settings->only_user;
		event->attr.exclude_user = settings->only_kernel;
	}
	target_fill_cgroups(target, events->count, settings->cgroup_leads);
	return settings->each_cgroup ? cgroups_expand(settings) : NULL;
}
