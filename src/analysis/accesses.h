/* Counts of sampled accesses to memory, in the classes of perf's c2c. One may be in several. */
#pragma once

#include "base/common.h"

enum access_class {
	ACCESS_ANY,
	ACCESS_LOCKED,
	ACCESS_BLOCKED_BY_DATA,
	ACCESS_BLOCKED_BY_ADDRESS,
	ACCESS_UNMAPPED, /* its data or its code */
	ACCESS_UNPARSED, /* neither a load nor a store */
	LOAD_ANY,
	LOAD_UNCACHED,
	LOAD_IO,
	LOAD_MISS,
	LOAD_NO_ADDRESS,
	LOAD_FILL_BUFFER,
	LOAD_L1,
	LOAD_L2,
	LOAD_LOCAL_HIT,
	LOAD_LOCAL_HITM,
	LOAD_LOCAL_PEER,
	LOAD_LOCAL_DRAM,
	LOAD_REMOTE_HIT,
	LOAD_REMOTE_HITM,
	LOAD_REMOTE_PEER,
	LOAD_REMOTE_DRAM,
	LOAD_EXCLUSIVE,
	LOAD_SHARED,
	STORE_ANY,
	STORE_UNCACHED,
	STORE_NO_ADDRESS,
	STORE_L1_HIT,
	STORE_L1_MISS,
	STORE_NO_LEVEL,
	ACCESS_CLASSES,
};

/* A set of classes. */
typedef uint32_t access_set;
#define ONLY(class) ((access_set)1 << (class))

#define LOADS_HITM (ONLY(LOAD_LOCAL_HITM) | ONLY(LOAD_REMOTE_HITM))
#define LOADS_PEER (ONLY(LOAD_LOCAL_PEER) | ONLY(LOAD_REMOTE_PEER))
#define LOADS_CONTENDED (LOADS_HITM | LOADS_PEER)
#define LOADS_LLC_HIT (ONLY(LOAD_LOCAL_HIT) | ONLY(LOAD_LOCAL_HITM))
#define LOADS_LLC_MISS                                                            \
	(ONLY(LOAD_LOCAL_DRAM) | ONLY(LOAD_REMOTE_DRAM) | ONLY(LOAD_REMOTE_HIT) | \
	 ONLY(LOAD_REMOTE_HITM))
/* Those whose level is known, which are all that the tables' totals have. */
#define LOADS_PLACED \
	(ONLY(LOAD_FILL_BUFFER) | ONLY(LOAD_L1) | ONLY(LOAD_L2) | LOADS_LLC_HIT | LOADS_LLC_MISS)
#define ACCESSES_PLACED \
	(LOADS_PLACED | ONLY(STORE_L1_HIT) | ONLY(STORE_L1_MISS) | ONLY(STORE_NO_LEVEL))

access_set access_classify(uint64_t data_source, bool has_address, bool is_mapped);

struct accesses {
	uint64_t counts[ACCESS_CLASSES];
};

static inline void accesses_add(struct accesses *accesses, access_set classes)
{
	for (; classes; classes &= classes - 1)
		accesses->counts[__builtin_ctz(classes)]++;
}

static inline uint64_t accesses_sum(const struct accesses *accesses, access_set classes)
{
	uint64_t sum = 0;

	for (; classes; classes &= classes - 1)
		sum += accesses->counts[__builtin_ctz(classes)];
	return sum;
}
