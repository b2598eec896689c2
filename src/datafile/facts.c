#include "datafile/facts.h"

#include "datafile/pack.h"

void facts_cleanup(struct facts *facts)
{
	free(facts->hostname);
	free(facts->os_release);
	free(facts->tool_version);
	free(facts->arch);
	free(facts->cpu_description);
	free(facts->cpu_id);
	VECTOR_EACH(word, &facts->command_line)
		free(*word);
	free(facts->command_line.items);
	VECTOR_EACH(build, &facts->builds)
		free(build->path);
	free(facts->builds.items);
	VECTOR_EACH(pmu, &facts->pmus)
		free(pmu->name);
	free(facts->pmus.items);
	buffer_cleanup(&facts->tracing_data);
	buffer_cleanup(&facts->numa_topology);
	buffer_cleanup(&facts->memory_topology);
	buffer_cleanup(&facts->jit_logs);
	buffer_cleanup(&facts->content_hashes);
	buffer_cleanup(&facts->totals);
	buffer_cleanup(&facts->packed);
	buffer_cleanup(&facts->damage);
	buffer_cleanup(&facts->doubts);
	buffer_cleanup(&facts->later_parts);
	if (facts->pack)
		pack_cleanup(facts->pack);
	free(facts->pack);
}
