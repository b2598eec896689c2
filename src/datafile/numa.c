#include "datafile/numa.h"

#include "base/cursor.h"
#include "base/parse.h"

enum {
	LAST_CPU = 8191,
	BLOCKS_MOST = 1 << 22
};

static void node_put(struct map *map, uint64_t key, uintptr_t node)
{
	map_put(map, key, (void *)(node + 1)); /* NOLINT(performance-no-int-to-ptr) */
}

static bool nodes_read(struct numa *numa, struct cursor in)
{
	for (uint32_t count = cursor_u32(&in); count; count--) {
		AUTO(id_list) id_list cpus = { 0 };
		uint32_t node = cursor_u32(&in);
		cursor_array(&in, 2, sizeof(uint64_t)); /* its total and free memory */
		struct cursor list = { cursor_bytes(&in, cursor_u32(&in)) };
		const char *text = cursor_string(&list);
		AUTO(error)
		struct error *error = *text ? parse_id_list(text, 0, LAST_CPU, true, &cpus) : NULL;

		if (in.overrun || error || node >= NUMA_NODES_MOST ||
		    id_list_has(&numa->nodes, node))
			return false;
		*VECTOR_ADD(&numa->nodes) = node;
		VECTOR_EACH(cpu, &cpus)
			node_put(&numa->by_cpu, *cpu, node);
	}
	return !in.overrun;
}

/* Each node has a bit for each block of physical memory. */
static bool memory_read(struct numa *numa, struct cursor in)
{
	uint64_t version = cursor_u64(&in);

	numa->block_size = cursor_u64(&in);
	for (uint64_t count = cursor_u64(&in); count; count--) {
		uint64_t node = cursor_u64(&in);
		cursor_u64(&in); /* the count of bits comes twice */
		uint64_t blocks = cursor_u64(&in);
		struct bytes bits = cursor_array(&in, howmany(blocks, 64), sizeof(uint64_t));

		if (in.overrun || version != 1 || node >= NUMA_NODES_MOST || blocks > BLOCKS_MOST)
			return false;
		for (uint64_t block = 0; block < blocks; block++)
			if (isset(bits.data, block))
				node_put(&numa->by_block, block, node);
	}
	return !in.overrun;
}

bool numa_read(struct numa *numa, struct bytes nodes, struct bytes memory)
{
	if ((!nodes.size || nodes_read(numa, (struct cursor){ nodes })) &&
	    (!memory.size || memory_read(numa, (struct cursor){ memory })))
		return true;
	numa_cleanup(numa);
	*numa = (struct numa){ 0 };
	return false;
}

void numa_cleanup(struct numa *numa)
{
	map_cleanup(&numa->by_cpu);
	map_cleanup(&numa->by_block);
	id_list_cleanup(&numa->nodes);
}

uint32_t numa_node_of_cpu(const struct numa *numa, uint32_t cpu)
{
	return (uintptr_t)map_get(&numa->by_cpu, cpu) - 1;
}

uint32_t numa_node_of_memory(const struct numa *numa, uint64_t physical_address)
{
	if (!physical_address || !numa->block_size)
		return NO_NODE;
	return (uintptr_t)map_get(&numa->by_block, physical_address / numa->block_size) - 1;
}
