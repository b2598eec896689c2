#include "analysis/contention.h"

#include "probe/globals.h"
#include "stack/datum.h"

/* Shared memory is one line wherever it is mapped. Like perf, keep the kernel's accesses apart. */
static struct seen_line *line_of(struct contention *contention, const struct perf_record *sample,
				 const struct mapping *mapping)
{
	uint64_t address = sample->sample.address & -(uint64_t)contention->wish.line_size;
	uint64_t identity[] = { address, address && !(address >> 63) ? sample->pid : NO_ID,
				perf_record_mode(sample) };

	if (mapping && mapping->is_shared) {
		identity[0] = address - mapping->start + mapping->offset;
		identity[1] = (uintptr_t)mapping->module;
		identity[2] |= (uint64_t)mapping->inode << 32 | 1U << 31;
	}

	uint32_t number = tuples_intern(&contention->identities, identity);
	if (number == contention->seen.count)
		*VECTOR_ADD(&contention->seen) =
			(struct seen_line){ address, .first = contention->touches.count };
	else
		contention->touches.items[contention->seen.items[number].last].next =
			contention->touches.count;
	contention->seen.items[number].last = contention->touches.count;
	return &contention->seen.items[number];
}

void contention_add(struct contention *contention, const struct perf_record *record,
		    const char *comm, struct frame leaf)
{
	uint64_t address = record->sample.address, offset = address % contention->wish.line_size;
	const struct mapping *mapping =
		machine_mapping(contention->machine, record->pid, address >> 63, address);
	/* perf's totals take the kernel's access to its caller's memory for an unmapped one. */
	bool is_mapped = mapping && leaf.place->module && leaf.place->in_kernel == address >> 63;
	access_set classes = access_classify(record->sample.data_source, address, is_mapped);

	accesses_add(&contention->all, classes);
	if (!address && !contention->wish.shows_all)
		return;
	if (contention->touches.count == UINT32_MAX)
		memory_exhausted();
	contention->identities.width = 3;

	struct seen_line *line = line_of(contention, record, mapping);
	*VECTOR_ADD(&contention->touches) = (struct touch){ record->sample.physical_address,
							    sample_latencies(record).access,
							    leaf.address,
							    leaf.place,
							    comm,
							    record->pid,
							    record->tid,
							    record->cpu,
							    classes,
							    .offset = offset };
	line->is_contended |= (classes & LOADS_CONTENDED) != 0;
	if (!line->linked.module && (line->is_contended || contention->wish.shows_all)) {
		struct datum datum = datum_find(contention->machine, record, address);
		if (datum.symbol)
			line->linked =
				(struct linked_address){ datum.module, datum.linked - offset };
	}
}

static int id_compare(const void *a, const void *b)
{
	return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

static void tally_add(struct line_tally *tally, const struct touch *touch, const struct numa *numa)
{
	uint32_t node = numa_node_of_memory(numa, touch->physical_address);

	accesses_add(&tally->accesses, touch->classes);
	if (node == NO_NODE)
		return;
	tally->physical_changes += touch->physical_address != tally->last_physical;
	tally->last_physical = touch->physical_address;
	if (!id_list_has(&tally->memory_nodes, node)) {
		*VECTOR_ADD(&tally->memory_nodes) = node;
		VECTOR_SORT(&tally->memory_nodes, id_compare);
	}
}

static void latency_add(struct line_row *row, const struct touch *touch)
{
	static const enum access_class classes[MEANS] = { LOAD_REMOTE_HITM, LOAD_LOCAL_HITM,
							  LOAD_REMOTE_PEER, LOAD_LOCAL_PEER,
							  LOAD_ANY };

	for (size_t i = 0; i < MEANS; i++) {
		if (touch->classes & ONLY(classes[i])) {
			row->means[i].cycles += ((double)touch->latency - row->means[i].cycles) /
						(double)++row->means[i].count;
			return;
		}
	}
}

/* A share starts with its CPU, and so sorts as an id does. */
static void cpu_add(struct line_row *row, const struct touch *touch, access_set ranked)
{
	if (touch->cpu == NO_ID)
		return;

	struct cpu_share *share = VECTOR_SEARCH(&row->cpus, &touch->cpu, id_compare);
	if (!share) {
		for (share = VECTOR_ADD(&row->cpus);
		     share > row->cpus.items && share[-1].cpu > touch->cpu; share--)
			*share = share[-1];
		*share = (struct cpu_share){ touch->cpu };
	}
	share->ranked += __builtin_popcount(touch->classes & ranked);
	share->stores += !!(touch->classes & ONLY(STORE_ANY));
}

static const char *module_name(const struct touch *touch)
{
	return touch->place->module ? touch->place->module->name : "";
}

static uint64_t key_value(const struct touch *touch, enum row_key key)
{
	return key == KEY_PID	 ? touch->pid
	       : key == KEY_TID	 ? touch->tid
	       : key == KEY_CODE ? touch->code_address
				 : (uintptr_t)module_name(touch);
}

/* Ranked by one side's loads, rows and lines that tie are ranked by the other's. */
static int rank_compare(const struct line_tally *a, const struct line_tally *b, access_set ranked)
{
	access_set kin = ranked & LOADS_HITM ? LOADS_HITM : LOADS_PEER;

	return COMPARE(accesses_sum(&b->accesses, ranked), accesses_sum(&a->accesses, ranked))
		       ?: COMPARE(accesses_sum(&b->accesses, kin), accesses_sum(&a->accesses, kin));
}

static int row_compare(const void *left, const void *right, void *context)
{
	const struct line_row *a = left, *b = right;
	const struct contention_wish *wish = context;
	int order = COMPARE(a->first->offset, b->first->offset)
			    ?: rank_compare(&a->tally, &b->tally, wish->ranked);

	for (const enum row_key *key = wish->keys.items;
	     !order && key < wish->keys.items + wish->keys.count; key++)
		order = *key == KEY_MODULE
				? strcmp(module_name(a->first), module_name(b->first))
				: COMPARE(key_value(a->first, *key), key_value(b->first, *key));
	return order;
}

static int line_compare(const void *left, const void *right, void *context)
{
	const struct shared_line *a = left, *b = right;
	const struct contention_wish *wish = context;

	return rank_compare(&a->tally, &b->tally, wish->ranked) ?: COMPARE(a->address, b->address);
}

static void row_cleanup(struct line_row *row)
{
	id_list_cleanup(&row->tally.memory_nodes);
	free(row->cpus.items);
}

static void rows_make(struct contention *contention, const struct seen_line *seen,
		      struct shared_line *line)
{
	struct contention_wish *wish = &contention->wish;
	AUTO(tuples) struct tuples keys = { .width = 1 + wish->keys.count };
	size_t kept = 0;

	for (const struct touch *touch = NULL; (touch = touch_next(contention, seen, touch));) {
		uint64_t key[1 + ROW_KEYS] = { touch->offset };
		for (size_t i = 0; i < wish->keys.count; i++)
			key[1 + i] = key_value(touch, wish->keys.items[i]);

		uint32_t number = tuples_intern(&keys, key);
		bool is_new = number >= line->rows.count;
		struct line_row *row = is_new ? VECTOR_ADD(&line->rows) : &line->rows.items[number];
		if (is_new)
			*row = (struct line_row){ touch };
		tally_add(&line->tally, touch, contention->numa);
		tally_add(&row->tally, touch, contention->numa);
		latency_add(row, touch);
		cpu_add(row, touch, wish->ranked);
	}
	VECTOR_EACH(row, &line->rows)
		if (accesses_sum(&row->tally.accesses, wish->ranked | ONLY(STORE_ANY)))
			line->rows.items[kept++] = *row;
		else
			row_cleanup(row);
	line->rows.count = kept;
	if (kept)
		qsort_r(line->rows.items, kept, sizeof *line->rows.items, row_compare, wish);
	line->rows.items = memory_resize(line->rows.items, line->rows.capacity = kept + 1,
					 sizeof(struct line_row));
}

void contention_finish(struct contention *contention)
{
	uint64_t ranked = accesses_sum(&contention->all, contention->wish.ranked);

	VECTOR_EACH(seen, &contention->seen) {
		uint64_t own = 0;

		if (seen->is_contended) {
			contention->contended_lines++;
			for (const struct touch *touch = NULL;
			     (touch = touch_next(contention, seen, touch));) {
				accesses_add(&contention->contended, touch->classes);
				own += __builtin_popcount(touch->classes & contention->wish.ranked);
			}
		}
		if (!contention->wish.shows_all && (!own || own * 1000 < ranked))
			continue;

		struct shared_line *line = VECTOR_ADD(&contention->lines);
		*line = (struct shared_line){ seen->address };
		rows_make(contention, seen, line);
		if (seen->address)
			sharing_judge(contention, seen, line);
	}
	if (contention->lines.count)
		qsort_r(contention->lines.items, contention->lines.count,
			sizeof *contention->lines.items, line_compare, &contention->wish);
}

void contention_cleanup(struct contention *contention)
{
	VECTOR_EACH(line, &contention->lines) {
		VECTOR_EACH(row, &line->rows)
			row_cleanup(row);
		VECTOR_EACH(spot, &line->spots) {
			free(spot->variable);
			free(spot->member);
		}
		id_list_cleanup(&line->tally.memory_nodes);
		free(line->rows.items);
		free(line->spots.items);
	}
	MAP_EACH(entry, &contention->globals)
		globals_free(entry->value);
	map_cleanup(&contention->globals);
	tuples_cleanup(&contention->identities);
	free(contention->lines.items);
	free(contention->seen.items);
	free(contention->touches.items);
}
