/* Whom to observe. */
#pragma once

#include <sys/types.h>

#include "base/vector.h"

struct target {
	bool everyone;
	pid_t command; /* a child that has not executed its program yet, or 0 */
	id_list pids, tids;
	bool no_inherit; /* the tracer follows new threads even so; a sampler does not */
	bool per_thread; /* a hardware trace has a buffer for each thread, and not for each CPU */

	/* These narrow the above. */
	id_list ignored_pids;
	id_list cpus;
	VECTOR(char *) cgroups; /* one for each perf event, in order; "" or none for any */
	bool by_user;
	uid_t uid;
};

/* Takes a -G that follows so many events. Returns whether it leads them, and so is for all. */
bool target_name_cgroups(struct target *target, size_t events, const char *names);
/* If any event has a cgroup, gives the rest the first one's, or none. */
void target_fill_cgroups(struct target *target, size_t events, bool first_leads);

static inline void target_cleanup(struct target *target)
{
	id_list_cleanup(&target->pids);
	id_list_cleanup(&target->tids);
	id_list_cleanup(&target->ignored_pids);
	id_list_cleanup(&target->cpus);
	VECTOR_EACH(name, &target->cgroups)
		free(*name);
	free(target->cgroups.items);
}
