#include "abi/event_names.h"

#include <linux/hw_breakpoint.h>
#include <strings.h>

#include "base/buffer.h"

#define HARDWARE(name) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name
#define SOFTWARE(name) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##name

const struct event_name event_names[] = {
	{ HARDWARE(CPU_CYCLES), "cycles", "cpu-cycles" },
	{ HARDWARE(INSTRUCTIONS), "instructions" },
	{ HARDWARE(CACHE_REFERENCES), "cache-references" },
	{ HARDWARE(CACHE_MISSES), "cache-misses" },
	{ HARDWARE(BRANCH_INSTRUCTIONS), "branches", "branch-instructions" },
	{ HARDWARE(BRANCH_MISSES), "branch-misses" },
	{ HARDWARE(BUS_CYCLES), "bus-cycles" },
	{ HARDWARE(STALLED_CYCLES_FRONTEND), "stalled-cycles-frontend", "idle-cycles-frontend" },
	{ HARDWARE(STALLED_CYCLES_BACKEND), "stalled-cycles-backend", "idle-cycles-backend" },
	{ HARDWARE(REF_CPU_CYCLES), "ref-cycles" },
	{ SOFTWARE(CPU_CLOCK), "cpu-clock" },
	{ SOFTWARE(TASK_CLOCK), "task-clock" },
	{ SOFTWARE(PAGE_FAULTS), "page-faults", "faults" },
	{ SOFTWARE(CONTEXT_SWITCHES), "context-switches", "cs" },
	{ SOFTWARE(CPU_MIGRATIONS), "cpu-migrations", "migrations" },
	{ SOFTWARE(PAGE_FAULTS_MIN), "minor-faults" },
	{ SOFTWARE(PAGE_FAULTS_MAJ), "major-faults" },
	{ SOFTWARE(ALIGNMENT_FAULTS), "alignment-faults" },
	{ SOFTWARE(EMULATION_FAULTS), "emulation-faults" },
	{ SOFTWARE(DUMMY), "dummy" },
	{ SOFTWARE(BPF_OUTPUT), "bpf-output" },
	{ SOFTWARE(CGROUP_SWITCHES), "cgroup-switches" },
	{ 0 },
};

const char *const tool_event_names[TOOL_COUNT] = { "duration_time", "user_time", "system_time" };

enum {
	LOADS = 1 << PERF_COUNT_HW_CACHE_OP_READ,
	STORES = 1 << PERF_COUNT_HW_CACHE_OP_WRITE,
	PREFETCHES = 1 << PERF_COUNT_HW_CACHE_OP_PREFETCH,
};

/* One of the three parts of a cache event's name. Its place in its table is its number. */
struct part {
	const char *spellings[6]; /* the usual one first */
	unsigned operations;	  /* that a cache has */
};

static const struct part caches[] = {
	{ { "L1-dcache", "l1-d", "l1d", "L1-data" }, LOADS | STORES | PREFETCHES },
	{ { "L1-icache", "l1-i", "l1i", "L1-instruction" }, LOADS | PREFETCHES },
	{ { "LLC", "L2" }, LOADS | STORES | PREFETCHES },
	{ { "dTLB", "d-tlb", "Data-TLB" }, LOADS | STORES | PREFETCHES },
	{ { "iTLB", "i-tlb", "Instruction-TLB" }, LOADS },
	{ { "branch", "branches", "bpu", "btb", "bpc" }, LOADS },
	{ { "node" }, LOADS | STORES | PREFETCHES },
};

static const struct part operations[] = {
	{ { "load", "loads", "read" } },
	{ { "store", "stores", "write" } },
	{ { "prefetch", "prefetches", "speculative-read", "speculative-load" } },
};

static const struct part results[] = {
	{ { "refs", "Reference", "ops", "access" } },
	{ { "misses", "miss" } },
};

char *cache_event_name(uint64_t config)
{
	uint8_t cache = config, operation = config >> 8, result = config >> 16;

	if (cache >= COUNT_OF(caches) || operation >= COUNT_OF(operations) ||
	    result >= COUNT_OF(results) || !(caches[cache].operations & 1U << operation))
		return NULL;
	return string_format("%s-%s%s", caches[cache].spellings[0],
			     operations[operation].spellings[!result], result ? "-misses" : "");
}

/* If *text starts with one of the parts, steps over it and returns its number; or else -1. */
static int part_take(const char **text, const struct part *parts, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		for (const char *const *word = parts[i].spellings; *word; word++) {
			size_t length = strlen(*word);
			if (strncasecmp(*text, *word, length) != 0)
				continue;
			const char *end = *text + length;
			if (!*end || (*end == '-' && end[1])) {
				*text = end + (*end == '-');
				return (int)i;
			}
		}
	}
	return -1;
}

bool cache_event_find(const char *name, uint64_t *ret_config)
{
	int cache = part_take(&name, caches, COUNT_OF(caches));
	int operation = part_take(&name, operations, COUNT_OF(operations));
	int result = part_take(&name, results, COUNT_OF(results));

	if (operation < 0)
		operation = part_take(&name, operations, COUNT_OF(operations));
	operation = MAX(operation, 0);
	if (cache < 0 || *name || !(caches[cache].operations & 1U << operation))
		return false;
	*ret_config = cache | operation << 8 | MAX(result, 0) << 16;
	return true;
}

static char *bare_name(const struct perf_event_attr *attr)
{
	/* On hybrid CPUs the upper half of a hardware event's config is its PMU. */
	uint64_t config =
		attr->type == PERF_TYPE_HARDWARE ? attr->config & PERF_HW_EVENT_MASK : attr->config;

	for (const struct event_name *row = event_names; row->name; row++)
		if (row->type == attr->type && row->config == config)
			return string_format("%s", row->name);

	switch (attr->type) {
	case PERF_TYPE_HARDWARE:
		return string_format("unknown-hardware");
	case PERF_TYPE_SOFTWARE:
		return string_format("unknown-software");
	case PERF_TYPE_HW_CACHE:
		return cache_event_name(config) ?: string_format("invalid-cache");
	case PERF_TYPE_RAW:
		return string_format("raw 0x%llx", attr->config);
	case PERF_TYPE_TRACEPOINT:
		return string_format("unknown tracepoint");
	case PERF_TYPE_BREAKPOINT:
		return string_format("mem:0x%llx:%s%s%s", attr->bp_addr,
				     attr->bp_type & HW_BREAKPOINT_R ? "r" : "",
				     attr->bp_type & HW_BREAKPOINT_W ? "w" : "",
				     attr->bp_type & HW_BREAKPOINT_X ? "x" : "");
	default:
		return string_format("unknown attr type: %d", (int)attr->type);
	}
}

char *event_name_of(const struct perf_event_attr *attr)
{
	AUTO_FREE char *name = bare_name(attr);
	bool levels = attr->exclude_kernel || attr->exclude_user || attr->exclude_hv;
	/* perf's rule for when H and G are worth showing, odd as it is. */
	bool sides = attr->exclude_host || attr->exclude_guest == (levels || attr->precise_ip);

	if (attr->type == PERF_TYPE_TRACEPOINT || attr->type >= PERF_TYPE_MAX)
		return TAKE(name);

	AUTO_FREE char *modifiers = string_format(
		"%s%s%s%.*s%s%s", levels && !attr->exclude_kernel ? "k" : "",
		levels && !attr->exclude_user ? "u" : "", levels && !attr->exclude_hv ? "h" : "",
		(int)attr->precise_ip, "ppp", sides && !attr->exclude_host ? "H" : "",
		sides && !attr->exclude_guest ? "G" : "");
	return string_format("%s%s%s", name, *modifiers ? ":" : "", modifiers);
}
