/* A task's place in the hierarchy that perf events follow, be that of version 1 or 2. */
#pragma once

#include "capture/bpf/maps.h"

#define CGROUP_DEPTH_MOST (1 << 16)

struct ascent {
	struct cgroup_subsys_state *at;
	uint64_t id;
};

static __always_inline struct cgroup_subsys_state *task_membership(struct task_struct *task)
{
	uint64_t offset = config.cgroups.controller * sizeof(void *);

	return *(struct cgroup_subsys_state **)((char *)task->cgroups->subsys + offset);
}

static __always_inline uint64_t task_cgroup(struct task_struct *task)
{
	uint64_t id = task_membership(task)->cgroup->kn->id;

	OPAQUE(id); /* the verifier refuses this load if it is merged with one from a map */
	return id;
}

static long ascent_step(uint32_t iteration, struct ascent *ascent)
{
	ascent->id = ascent->at->cgroup->kn->id;
	ascent->at = ascent->at->parent;
	return !ascent->id || ascent->id == config.cgroups.only; /* past the root, all reads as 0 */
}

static __always_inline bool task_is_in_cgroup(struct task_struct *task)
{
	if (!EXTRA(cgroups.only))
		return true;

	struct ascent ascent = { task_membership(task) };
	bpf_loop(CGROUP_DEPTH_MOST, ascent_step, &ascent, 0);
	return ascent.id == config.cgroups.only;
}
