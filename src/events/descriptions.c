#include "events/descriptions.h"

#include <fnmatch.h>

#include "abi/event_names.h"

/* clang-format off */
static const struct {
	const char *glob, *text;
} descriptions[] = {
	{ "cycles", "Cycles of a core that is not halted, at whatever speed it runs" },
	{ "instructions", "Instructions that ran to their end" },
	{ "cache-references", "Accesses to a cache that the CPU chooses, most often the last level" },
	{ "cache-misses", "Those cache references that missed" },
	{ "branches", "Branches that ran to their end, taken or not" },
	{ "branch-misses", "Branches that were predicted wrongly" },
	{ "bus-cycles", "Cycles of the bus clock" },
	{ "stalled-cycles-frontend", "Cycles in which fetching and decoding supplied nothing" },
	{ "stalled-cycles-backend", "Cycles in which execution waited, for data or for a unit" },
	{ "ref-cycles", "Cycles of a core that is not halted, at its nominal speed" },

	{ "cpu-clock", "Nanoseconds by a timer on each CPU; it can be sampled without a PMU" },
	{ "task-clock", "Nanoseconds for which a task was running" },
	{ "page-faults", "Page faults of every kind, those that end in a signal too" },
	{ "context-switches", "Times that a task left a CPU" },
	{ "cpu-migrations", "Times that a task moved to another CPU" },
	{ "minor-faults", "Page faults that were served from memory" },
	{ "major-faults", "Page faults that had to wait for storage" },
	{ "alignment-faults", "Unaligned accesses that the kernel carried out; none on x86" },
	{ "emulation-faults", "Instructions that the kernel carried out for the CPU" },
	{ "dummy", "Never counts; it is for recording only mappings, forks and their like" },
	{ "bpf-output", "Records that a BPF program writes" },
	{ "cgroup-switches", "Context switches to a task of another cgroup" },

	{ "duration_time", "Nanoseconds by the wall clock; for stat" },
	{ "user_time", "Nanoseconds that the command ran in user space; for stat" },
	{ "system_time", "Nanoseconds that the command ran in the kernel; for stat" },

	{ "msr/tsc/", "Ticks of the time-stamp counter" },
	{ "msr/aperf/", "Cycles at the core's actual speed, while it is awake" },
	{ "msr/mperf/", "Cycles at the core's nominal speed, while it is awake" },
	{ "msr/smi/", "System management interrupts, in which firmware takes the CPU" },
	{ "power/energy-pkg/", "Energy that a whole package used" },
	{ "power/energy-cores/", "Energy that a package's cores used" },
	{ "power/energy-ram/", "Energy that a package's memory used" },
	{ "power/energy-gpu/", "Energy that the built-in GPU used" },
	{ "power/energy-psys/", "Energy that the whole platform used" },
	{ "cstate_*/c*-residency/", "Time spent in that sleep state, in ticks of the time-stamp counter" },
	{ "cpu*/mem-loads/", "Loads, for sampling with their address and latency" },
	{ "cpu*/mem-stores/", "Stores, for sampling with their address" },
	{ "cpu*/slots/", "Chances to issue an operation: cycles times the core's width" },
	{ "cpu*/topdown-retiring/", "Slots that did useful work" },
	{ "cpu*/topdown-bad-spec/", "Slots that were wasted on a wrong guess" },
	{ "cpu*/topdown-fe-bound/", "Slots that the front end left empty" },
	{ "cpu*/topdown-be-bound/", "Slots that the back end could not take" },
	{ "uncore_imc*/cas_count_read/", "Data that a memory controller read" },
	{ "uncore_imc*/cas_count_write/", "Data that a memory controller wrote" },
};
/* clang-format on */

const char *event_description(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(descriptions); i++)
		if (!fnmatch(descriptions[i].glob, name, 0))
			return descriptions[i].text;
	return NULL;
}

char *cache_event_description(const char *name)
{
	static const char *const caches[PERF_COUNT_HW_CACHE_MAX] = {
		"the first-level data cache", "the first-level instruction cache",
		"the last-level cache",	      "the TLB for data",
		"the TLB for instructions",   "the branch predictor",
		"the local node's memory",
	};
	static const char *const operations[PERF_COUNT_HW_CACHE_OP_MAX] = { "Reads", "Writes",
									    "Prefetches" };
	uint64_t config;

	if (!cache_event_find(name, &config))
		return NULL;
	return string_format("%s that %s %s", operations[config >> 8 & 0xff],
			     config >> 16 ? "missed" : "went to", caches[config & 0xff]);
}
