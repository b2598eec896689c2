#include "abi/data_source.h"

#include <linux/perf_event.h>

/* Each list has a name for each bit, from the lowest; NULL for one that is said in another way. */
static const char *const operations[] = { "N/A", "LOAD", "STORE", "PFETCH", "EXEC" };
static const char *const snoops[] = { "N/A", "None", "Hit", "Miss", "HitM", "Fwd", "Peer" };
static const char *const tlbs[] = { "N/A", NULL, NULL, "L1", "L2", "Walker", "Fault" };
static const char *const blocks[] = { NULL, " Data", " Addr" };
/* clang-format off */
static const char *const level_bits[] = {
	[3] = "L1", "LFB/MAB", "L2", "L3", "Local RAM", "Remote RAM (1 hop)", "Remote RAM (2 hops)",
	"Remote Cache (1 hop)", "Remote Cache (2 hops)", "I/O", "Uncached",
};

/* These have a name for each value. */
static const char *const level_numbers[16] = {
	[1] = "L1", "L2", "L3", "L4", "L2 MHB", "Memory-side Cache", "L0", "Uncached", "CXL", "I/O",
	"Any cache", "LFB/MAB", "RAM", "PMEM",
};
static const char *const hops[8] = {
	[1] = "core, same node ", "node, same socket ", "socket, same board ", "board ",
};
/* clang-format on */

/* Returns whether any bit had a name. */
static bool names_add(struct buffer *out, unsigned bits, const char *const *names, size_t count,
		      const char *between)
{
	size_t start = out->size;

	for (size_t i = 0; i < count; i++) {
		if (!(bits >> i & 1) || !names[i])
			continue;
		buffer_add_string(out, out->size == start ? "" : between);
		buffer_add_string(out, names[i]);
	}
	return out->size > start;
}

#define NAMES_ADD(out, bits, names, between) names_add(out, bits, names, COUNT_OF(names), between)

static void outcome_add(struct buffer *out, bool hit, bool missed)
{
	buffer_add_string(out, hit ? " hit" : "");
	buffer_add_string(out, missed ? " miss" : "");
}

/* Kernels give a level as a bit, as a number, or as both. The number says more. */
static bool level_add(struct buffer *out, union perf_mem_data_src source)
{
	bool hit = source.mem_lvl & PERF_MEM_LVL_HIT;

	if (level_numbers[source.mem_lvl_num]) {
		buffer_add_string(out, source.mem_remote ? "Remote " : "");
		buffer_add_string(out, hops[source.mem_hops] ?: "");
		buffer_add_string(out, level_numbers[source.mem_lvl_num]);
	} else if (!NAMES_ADD(out, source.mem_lvl, level_bits, " or ")) {
		return false;
	}
	outcome_add(out, hit, !hit && source.mem_lvl & PERF_MEM_LVL_MISS);
	return true;
}

static bool aspect_add(struct buffer *out, union perf_mem_data_src source, enum data_aspect aspect)
{
	switch (aspect) {
	case DATA_OPERATION:
		return NAMES_ADD(out, source.mem_op & -source.mem_op, operations, "");
	case DATA_LEVEL:
		return level_add(out, source);
	case DATA_SNOOP:
		return NAMES_ADD(out, source.mem_snoop | source.mem_snoopx << 5, snoops, " or ");
	case DATA_TLB:
		if (!NAMES_ADD(out, source.mem_dtlb, tlbs, " or "))
			buffer_add_string(out, "N/A");
		outcome_add(out, source.mem_dtlb & PERF_MEM_TLB_HIT,
			    source.mem_dtlb & PERF_MEM_TLB_MISS);
		return true;
	case DATA_LOCK:
		if (source.mem_lock & PERF_MEM_LOCK_NA)
			return false;
		buffer_add_string(out, source.mem_lock & PERF_MEM_LOCK_LOCKED ? "Yes" : "No");
		return true;
	case DATA_BLOCK:
		if (source.mem_blk & PERF_MEM_BLK_NA || !NAMES_ADD(out, source.mem_blk, blocks, ""))
			buffer_add_string(out, " N/A");
		return true;
	}
	return false;
}

void data_source_describe(struct buffer *out, uint64_t source, enum data_aspect aspect)
{
	if (!aspect_add(out, (union perf_mem_data_src){ source }, aspect))
		buffer_add_string(out, "N/A");
}
