/* The NUMA nodes of the recorded machine. All zeroes knows of none. */
#pragma once

#include "base/buffer.h"
#include "base/map.h"
#include "base/vector.h"

#define NUMA_NODES_MOST 1024 /* the kernel's own limit */
#define NO_NODE UINT32_MAX

struct numa {
	struct map by_cpu, by_block; /* each to a node, plus one */
	uint64_t block_size;
	id_list nodes; /* those that list their CPUs */
};

/* From the sections on the nodes and on their memory. If one is damaged: false, and no nodes. */
bool numa_read(struct numa *numa, struct bytes nodes, struct bytes memory);
void numa_cleanup(struct numa *numa);

/* Writes those two sections for this machine. One stays empty if /sys does not tell. */
void numa_write(struct buffer *nodes, struct buffer *memory);

/* Each may give NO_NODE. */
uint32_t numa_node_of_cpu(const struct numa *numa, uint32_t cpu);
uint32_t numa_node_of_memory(const struct numa *numa, uint64_t physical_address);
