#include "host/topology.h"

#include <glob.h>

#include "host/system.h"

static uint32_t id_read(const char *folder, const char *name)
{
	AUTO_FREE char *text = system_read("%s/topology/%s", folder, name);
	long id = text ? strtol(text, NULL, 10) : 0;

	return MAX(id, 0);
}

struct topology topology_of(const char *root, uint32_t cpu)
{
	AUTO_FREE char *folder = string_format("%s/sys/devices/system/cpu/cpu%u", root, cpu);
	AUTO_FREE char *pattern = string_format("%s/node[0-9]*", folder);
	struct topology topology = { id_read(folder, "physical_package_id"),
				     id_read(folder, "die_id"), id_read(folder, "core_id") };
	glob_t nodes;

	if (!glob(pattern, 0, NULL, &nodes))
		topology.node = strtoul(basename(nodes.gl_pathv[0]) + strlen("node"), NULL, 10);
	globfree(&nodes);
	return topology;
}
