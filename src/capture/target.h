/* Whom to observe. */
#pragma once

#include <sys/types.h>

#include "base/vector.h"

struct target {
	bool everyone;
	pid_t command; /* a child that has not executed its program yet, or 0 */
	id_list pids, tids;
	bool no_inherit; /* threads are followed, but not children */

	/* These narrow the above. */
	id_list ignored_pids;
	id_list cpus;
	bool by_user;
	uid_t uid;
};

static inline void target_cleanup(struct target *target)
{
	id_list_cleanup(&target->pids);
	id_list_cleanup(&target->tids);
	id_list_cleanup(&target->ignored_pids);
	id_list_cleanup(&target->cpus);
}
