/*
 * Whether a line is falsely or truly shared. A contended load is put down to the writes that were
 * sampled in other threads: to those of the same value if there are any, or else to its
 * neighbours'.
 */
#include "analysis/contention.h"
#include "probe/globals.h"

/* Intel samples an atomic update as a locked load. */
#define WRITES (ONLY(STORE_ANY) | ONLY(ACCESS_LOCKED))

struct evidence {
	struct line_spot spots[LINE_SIZE_MOST];
	uint8_t values[LINE_SIZE_MOST]; /* for each offset, where its value starts */
	struct {
		uint32_t tid;
		uint8_t count; /* 2 for any more than 1 */
	} writers[LINE_SIZE_MOST];
	uint64_t writes;
	struct map threads;    /* numbers them */
	id_list thread_writes; /* by those numbers */
};

static void evidence_cleanup(struct evidence *evidence)
{
	map_cleanup(&evidence->threads);
	id_list_cleanup(&evidence->thread_writes);
}

static uint32_t *thread_writes(struct evidence *evidence, uint32_t tid)
{
	return id_list_at(&evidence->thread_writes, map_number(&evidence->threads, tid));
}

/* Returns how far it is into a single value. */
static uint64_t spot_name(struct contention *contention, struct linked_address line,
			  struct line_spot *spot)
{
	struct object *object = line.module ? module_object(line.module) : NULL;
	uint64_t address = line.address + spot->offset;
	const struct symbol *symbol = object ? symbols_find(object_symbols(object), address) : NULL;
	AUTO(buffer) struct buffer path = { 0 };
	bool is_scalar;

	if (!symbol)
		return 0;

	struct globals *globals = map_get(&contention->globals, (uintptr_t)line.module);
	if (!globals)
		map_put(&contention->globals, (uintptr_t)line.module,
			globals = globals_new(object));
	spot->variable = symbol_demangle(symbol->name) ?: string_format("%s", symbol->name);
	spot->rest = globals_path_add(globals, symbol, address - symbol->start, &path, &is_scalar);
	spot->member = path.size ? string_format("%.*s", (int)path.size, path.data) : NULL;
	return is_scalar ? spot->rest : 0;
}

static bool is_first(struct map *seen, uint64_t key)
{
	size_t before = seen->count;

	return map_number(seen, key) > before;
}

static void write_note(struct evidence *evidence, const struct touch *touch)
{
	__auto_type writers = &evidence->writers[evidence->values[touch->offset]];

	writers->count = writers->count && writers->tid != touch->tid ? 2 : MAX(writers->count, 1);
	writers->tid = touch->tid;
	evidence->writes++;
	++*thread_writes(evidence, touch->tid);
}

/* A kind must have a tenth of the loads, so that a stray write does not decide a busy line. */
static bool loads_tell(uint64_t loads, uint64_t contended)
{
	return loads >= FEWEST_TO_TELL && loads * 10 >= contended;
}

void sharing_judge(struct contention *contention, const struct seen_line *seen,
		   struct shared_line *line)
{
	AUTO(map) struct map visitors = { 0 };
	AUTO(evidence) struct evidence evidence = { 0 };
	uint64_t contended = 0;

	for (const struct touch *touch = NULL; (touch = touch_next(contention, seen, touch));) {
		struct line_spot *spot = &evidence.spots[touch->offset];
		uint64_t visitor = (uint64_t)touch->tid << 32 | touch->offset << 1;

		if (touch->classes & ONLY(ACCESS_UNPARSED))
			continue;
		if (!spot->threads) {
			spot->offset = touch->offset;
			uint64_t within = spot_name(contention, seen->linked, spot);
			evidence.values[spot->offset] = spot->offset - MIN(within, spot->offset);
		}
		spot->threads += is_first(&visitors, visitor);
		spot->loads += !!(touch->classes & ONLY(LOAD_ANY));
		if (touch->classes & WRITES) {
			spot->writes++;
			spot->writers += is_first(&visitors, visitor | 1);
			write_note(&evidence, touch);
		}
	}
	for (const struct touch *touch = NULL; (touch = touch_next(contention, seen, touch));) {
		__auto_type writers = &evidence.writers[evidence.values[touch->offset]];

		if (!(touch->classes & LOADS_CONTENDED))
			continue;
		contended++;
		evidence.spots[touch->offset].contended++;
		/* That others never write a value means little unless they were seen to write. */
		if (writers->count > (writers->tid == touch->tid))
			line->true_loads++;
		else if (evidence.writes - *thread_writes(&evidence, touch->tid) >= FEWEST_TO_TELL)
			line->false_loads++;
	}
	for (size_t i = 0; i < LINE_SIZE_MOST; i++)
		if (evidence.spots[i].threads)
			*VECTOR_ADD(&line->spots) = evidence.spots[i];
	line->sharing = (loads_tell(line->false_loads, contended) ? SHARING_FALSE : 0) |
			(loads_tell(line->true_loads, contended) ? SHARING_TRUE : 0);
}
