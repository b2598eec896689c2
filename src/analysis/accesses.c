#include "analysis/accesses.h"

#include <linux/perf_event.h>

static access_set when(bool holds, enum access_class class)
{
	return holds ? ONLY(class) : 0;
}

/* Skylake says only that it was remote. POWER says so of other cores too, but then gives hops. */
static bool source_is_remote(union perf_mem_data_src source, unsigned levels)
{
	return source.mem_lvl & levels || (source.mem_remote && !source.mem_hops);
}

static access_set hit_classify(union perf_mem_data_src source)
{
	unsigned level = source.mem_lvl;
	bool modified = source.mem_snoop & PERF_MEM_SNOOP_HITM;
	access_set memory =
		when(level & PERF_MEM_LVL_LOC_RAM, LOAD_LOCAL_DRAM) |
		when(source_is_remote(source, PERF_MEM_LVL_REM_RAM1 | PERF_MEM_LVL_REM_RAM2),
		     LOAD_REMOTE_DRAM);

	return memory |
	       when(memory, source.mem_snoop & PERF_MEM_SNOOP_HIT ? LOAD_SHARED : LOAD_EXCLUSIVE) |
	       when(level & PERF_MEM_LVL_UNC, LOAD_UNCACHED) |
	       when(level & PERF_MEM_LVL_IO, LOAD_IO) |
	       when(level & PERF_MEM_LVL_LFB, LOAD_FILL_BUFFER) |
	       when(level & PERF_MEM_LVL_L1, LOAD_L1) | when(level & PERF_MEM_LVL_L2, LOAD_L2) |
	       when(level & PERF_MEM_LVL_L3, modified ? LOAD_LOCAL_HITM : LOAD_LOCAL_HIT) |
	       when(level & (PERF_MEM_LVL_L2 | PERF_MEM_LVL_L3) &&
			    source.mem_snoopx & PERF_MEM_SNOOPX_PEER,
		    LOAD_LOCAL_PEER);
}

static access_set load_classify(union perf_mem_data_src source)
{
	access_set classes = (source.mem_lvl & PERF_MEM_LVL_HIT ? hit_classify(source) : 0) |
			     when(source.mem_lvl & PERF_MEM_LVL_MISS, LOAD_MISS);

	if (!source_is_remote(source, PERF_MEM_LVL_REM_CCE1 | PERF_MEM_LVL_REM_CCE2))
		return classes;
	if (source.mem_snoop & PERF_MEM_SNOOP_HIT)
		return classes | ONLY(LOAD_REMOTE_HIT);
	if (source.mem_snoop & PERF_MEM_SNOOP_HITM)
		return classes | ONLY(LOAD_REMOTE_HITM);
	if (source.mem_snoopx & PERF_MEM_SNOOPX_PEER)
		return classes | ONLY(LOAD_REMOTE_HIT) | ONLY(LOAD_REMOTE_PEER);
	return classes;
}

static access_set store_classify(unsigned level)
{
	bool hit = level & PERF_MEM_LVL_HIT, first = level & PERF_MEM_LVL_L1;

	return when(hit && level & PERF_MEM_LVL_UNC, STORE_UNCACHED) |
	       when(hit && first, STORE_L1_HIT) |
	       when(level & PERF_MEM_LVL_MISS && first, STORE_L1_MISS) |
	       when(level & PERF_MEM_LVL_NA, STORE_NO_LEVEL);
}

access_set access_classify(uint64_t data_source, bool has_address, bool is_mapped)
{
	union perf_mem_data_src source = { data_source };
	access_set classes = ONLY(ACCESS_ANY) |
			     when(source.mem_lock & PERF_MEM_LOCK_LOCKED, ACCESS_LOCKED) |
			     when(source.mem_blk & PERF_MEM_BLK_DATA, ACCESS_BLOCKED_BY_DATA) |
			     when(source.mem_blk & PERF_MEM_BLK_ADDR, ACCESS_BLOCKED_BY_ADDRESS);
	bool loads = source.mem_op & PERF_MEM_OP_LOAD;

	if (!loads && !(source.mem_op & PERF_MEM_OP_STORE))
		return classes | ONLY(ACCESS_UNPARSED);
	classes |= ONLY(loads ? LOAD_ANY : STORE_ANY);
	if (!has_address)
		return classes | ONLY(loads ? LOAD_NO_ADDRESS : STORE_NO_ADDRESS);
	return classes | when(!is_mapped, ACCESS_UNMAPPED) |
	       (loads ? load_classify(source) : store_classify(source.mem_lvl));
}
