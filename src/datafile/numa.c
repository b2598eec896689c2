#include "datafile/numa.h"

#include "base/cursor.h"
#include "base/parse.h"
#include "host/folder.h"
#include "host/system.h"

#define NODES "/sys/devices/system/node"

enum {
	LAST_CPU = 8191,
	MEMORY_VERSION = 1,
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

		if (in.overrun || version != MEMORY_VERSION || node >= NUMA_NODES_MOST ||
		    blocks > BLOCKS_MOST)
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

static uint64_t number_after(const char *text, const char *word)
{
	const char *found = text ? strstr(text, word) : NULL;

	return found ? strtoull(found + strlen(word), NULL, 10) : 0;
}

static void node_write(struct buffer *out, const char *name)
{
	AUTO_FREE char *usage = system_read(NODES "/%s/meminfo", name);
	AUTO_FREE char *cpus = system_read(NODES "/%s/cpulist", name);
	uint32_t node = number_after(name, "node"), length = cpus ? strcspn(cpus, "\n") : 0;
	uint32_t padded = roundup(length + 1, 4);
	uint64_t kilobytes[] = { number_after(usage, "MemTotal:"),
				 number_after(usage, "MemFree:") };

	buffer_add(out, &node, sizeof node);
	buffer_add(out, kilobytes, sizeof kilobytes);
	buffer_add(out, &padded, sizeof padded);
	buffer_add(out, cpus ?: "", length);
	buffer_add(out, "\0\0\0", padded - length);
}

static void blocks_write(struct buffer *out, const char *name)
{
	AUTO(name_list) name_list blocks = folder_list("memory[0-9]*", NODES "/%s", name);
	uint64_t count =
		blocks.count ? number_after(blocks.items[blocks.count - 1], "memory") + 1 : 0;
	uint64_t head[] = { number_after(name, "node"), count, count };
	size_t size = howmany(count, 64) * sizeof(uint64_t);
	AUTO_FREE uint8_t *bits = memory_new(size + 1, 1);

	VECTOR_EACH(block, &blocks)
		setbit(bits, number_after(*block, "memory"));
	buffer_add(out, head, sizeof head);
	buffer_add(out, bits, size);
}

void numa_write(struct buffer *nodes, struct buffer *memory)
{
	AUTO(name_list) name_list names = folder_list("node[0-9]*", NODES);
	AUTO_FREE char *block_size = system_read("/sys/devices/system/memory/block_size_bytes");
	uint32_t count = names.count;

	if (!count)
		return;
	buffer_add(nodes, &count, sizeof count);
	VECTOR_EACH(name, &names)
		node_write(nodes, *name);
	if (!block_size)
		return;

	uint64_t head[] = { MEMORY_VERSION, strtoull(block_size, NULL, 16), count };
	buffer_add(memory, head, sizeof head);
	VECTOR_EACH(name, &names)
		blocks_write(memory, *name);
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
