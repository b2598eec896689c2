#include "capture/target.h"

#include <string.h>

bool target_name_cgroups(struct target *target, size_t events, const char *names)
{
	AUTO_FREE char *copy = string_format("%s", names);
	bool is_one = !strchr(names, ',');

	for (char *rest = copy, *name; (name = strsep(&rest, ","));)
		*VECTOR_ADD(&target->cgroups) = string_format("%s", name);
	while (is_one && target->cgroups.count < events)
		*VECTOR_ADD(&target->cgroups) = string_format("%s", names);
	return is_one && !events;
}

void target_fill_cgroups(struct target *target, size_t events, bool first_leads)
{
	while (target->cgroups.count && target->cgroups.count < events) {
		char *name = string_format("%s", first_leads ? target->cgroups.items[0] : "");
		*VECTOR_ADD(&target->cgroups) = name;
	}
}
