#include "cmd/record_facts.h"

#include <errno.h>
#include <sys/utsname.h>

#include "datafile/numa.h"
#include "events/tracepoint.h"
#include "host/pmu.h"
#include "host/system.h"
#include "machine/modules.h"

static long cpu_number(const char *cpus, const char *key)
{
	return strtol(system_field(cpus, key), NULL, 10);
}

struct error *facts_gather(struct facts *facts, const struct record_settings *settings,
			   const struct perf_events *events)
{
	AUTO_FREE char *cpus = system_read("/proc/cpuinfo");
	const char *model = system_field(cpus, "model name\t");
	struct utsname system;

	uname(&system);
	facts->hostname = string_format("%s", system.nodename);
	facts->os_release = string_format("%s", system.release);
	facts->arch = string_format("%s", system.machine);
	if (*model++)
		facts->cpu_description = string_format("%.*s", (int)strcspn(model, "\n"), model);
	if (perf_events_trace(&settings->events)) /* a decoder allows for each model's errata */
		facts->cpu_id = string_format(
			"GenuineIntel,%ld,%ld,%ld", cpu_number(cpus, "cpu family\t"),
			cpu_number(cpus, "model\t\t"), cpu_number(cpus, "stepping\t"));
	facts->cpus_online = sysconf(_SC_NPROCESSORS_ONLN);
	facts->cpus_available = sysconf(_SC_NPROCESSORS_CONF);
	facts->memory_kilobytes = sysconf(_SC_PHYS_PAGES) * (getpagesize() / 1024);
	VECTOR_EACH(event, events) {
		uint64_t branches = (*event)->attr.branch_sample_type;
		facts->has_branches |= branches && !(branches & PERF_SAMPLE_BRANCH_CALL_STACK);
		if (branches && !facts->branch_depth)
			facts->branch_depth = pmu_branch_depth("");
		/* perf c2c refuses a file without them. */
		if ((*event)->attr.sample_type & PERF_SAMPLE_DATA_SRC && !facts->numa_topology.size)
			numa_write(&facts->numa_topology, &facts->memory_topology);
	}
	*VECTOR_ADD(&facts->command_line) = string_format("%s", program_invocation_name);
	*VECTOR_ADD(&facts->command_line) = string_format("%s", settings->verb);
	for (char **word = settings->arguments; *word; word++)
		*VECTOR_ADD(&facts->command_line) = string_format("%s", *word);
	return tracing_data_write("", events, &facts->tracing_data);
}

/* Where the reader unwinds stacks or decodes a trace, it may turn out to need any code. */
static bool module_is_wanted(const struct module *module, const struct record_settings *settings)
{
	VECTOR_EACH(event, &settings->events)
		if (sampling_call_graph(&settings->sampler.sampling, *event) == CALL_GRAPH_DWARF ||
		    (*event)->terms.aux)
			return true;
	return module->has_samples;
}

/* Whether `seen` lacked it. */
static bool build_note(struct strings *seen, const struct build_id *id, const char *path)
{
	AUTO_FREE char *key = string_format("%s %s", build_id_text(id).text, path);
	size_t count = seen->by_hash.count;

	strings_intern(seen, key, strlen(key));
	return seen->by_hash.count > count;
}

void builds_list(struct facts *facts, const struct machine *machine,
		 const struct record_settings *settings)
{
	AUTO(strings) struct strings seen = { 0 };
	struct module *module;

	VECTOR_EACH(build, &facts->builds)
		build_note(&seen, &build->id, build->path);
	for (size_t i = 0; (module = machine_module(machine, i)); i++) {
		if (!module_is_wanted(module, settings))
			continue;
		module_identify(module);
		if (!module->build_id.size)
			continue;
		if (module->is_hashed)
			module_hash_store(module, &facts->content_hashes);
		else if (build_note(&seen, &module->build_id, module->path))
			*VECTOR_ADD(&facts->builds) =
				(struct recorded_build){ module->build_id,
							 string_format("%s", module->path),
							 module->kind == MODULE_KERNEL };
	}
}

void builds_forget(struct facts *facts)
{
	facts->content_hashes.size = facts->packed.size = 0;
	while (facts->builds.count)
		free(facts->builds.items[--facts->builds.count].path);
}

struct error *builds_cache(const struct machine *machine, const struct record_settings *settings)
{
	struct error *first = NULL;
	struct module *module;

	for (size_t i = 0; !settings->no_cache && (module = machine_module(machine, i)); i++) {
		struct error *error =
			module_is_wanted(module, settings) ? module_cache(module) : NULL;
		error_free(first ? error : NULL);
		first = first ?: error;
	}
	return first;
}
