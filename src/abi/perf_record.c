#include "abi/perf_record.h"

#include <sys/mman.h>

#include "base/cursor.h"

#define BRANCH_COUNTERS (1 << 19) /* in branch_sample_type, from Linux 6.8 */
#define TRAILER_FIELDS                                                                 \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

static struct words record_words(const struct perf_event_header *header)
{
	return (struct words){ (const uint64_t *)(header + 1),
			       (header->size - sizeof *header) / 8 };
}

/* Of those that are one word long and come first. On x86-64's baseline, popcount is a call. */
ALWAYS_INLINE size_t fields_count(uint64_t fields)
{
	return !!(fields & PERF_SAMPLE_IDENTIFIER) + !!(fields & PERF_SAMPLE_IP) +
	       !!(fields & PERF_SAMPLE_TID) + !!(fields & PERF_SAMPLE_TIME) +
	       !!(fields & PERF_SAMPLE_ADDR) + !!(fields & PERF_SAMPLE_ID) +
	       !!(fields & PERF_SAMPLE_STREAM_ID) + !!(fields & PERF_SAMPLE_CPU);
}

/* A field lies after those before it that are present. Other records count from the end. */
ALWAYS_INLINE uint64_t field_find(const struct perf_event_header *header, uint64_t present,
				  uint64_t before_in_sample, uint64_t after_in_trailer)
{
	struct words words = record_words(header);
	bool is_sample = header->type == PERF_RECORD_SAMPLE;
	size_t skip = is_sample ? fields_count(present & before_in_sample)
				: fields_count(present & after_in_trailer);

	if (skip >= words.count)
		return 0;
	return words.items[is_sample ? skip : words.count - 1 - skip];
}

/* Every event of a recording puts its id in the same place. */
ALWAYS_INLINE const struct perf_event *event_find(const struct perf_events *events,
						  const struct perf_event_header *header)
{
	if (header->type >= PERF_TYPE_ATTR || !events->count)
		return NULL;

	const struct perf_event *first = events->items[0];
	uint64_t type = first->attr.sample_type, id = 0;
	if (events->count == 1 ||
	    (header->type != PERF_RECORD_SAMPLE && !first->attr.sample_id_all))
		return first;
	if (type & PERF_SAMPLE_IDENTIFIER)
		id = field_find(header, 0, 0, 0);
	else if (type & PERF_SAMPLE_ID)
		id = field_find(header, type,
				PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
					PERF_SAMPLE_ADDR,
				PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU);
	return id ? map_get(&events->by_id, id) : first;
}

uint64_t perf_record_time(const struct perf_events *events, const struct perf_event_header *header)
{
	const struct perf_event *event = event_find(events, header);

	if (!event || !(event->attr.sample_type & PERF_SAMPLE_TIME) ||
	    (header->type != PERF_RECORD_SAMPLE && !event->attr.sample_id_all))
		return 0;
	return field_find(header, event->attr.sample_type,
			  PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID,
			  TRAILER_FIELDS & ~(PERF_SAMPLE_TID | PERF_SAMPLE_TIME));
}

static struct cursor record_cursor(const struct perf_event_header *header)
{
	return (struct cursor){ { (const uint8_t *)(header + 1), header->size - sizeof *header } };
}

static inline uint64_t word_if(struct cursor *cursor, bool present)
{
	return present ? cursor_u64(cursor) : 0;
}

ALWAYS_INLINE struct words words_take(struct cursor *cursor, uint64_t count, size_t each)
{
	struct bytes bytes = cursor_array(cursor, count, each * 8);

	return (struct words){ (const uint64_t *)bytes.data, bytes.size / 8 };
}

/* Whatever is padded to a whole word, so that what follows can be pointed to. */
ALWAYS_INLINE struct bytes padded_take(struct cursor *cursor, uint64_t size, size_t already)
{
	struct bytes bytes = cursor_bytes(cursor, size);

	cursor_bytes(cursor, -(size + already) % 8);
	return bytes;
}

ALWAYS_INLINE void ids_take(struct cursor *cursor, uint32_t *pid, uint32_t *tid)
{
	*pid = cursor_u32(cursor);
	*tid = cursor_u32(cursor);
}

ALWAYS_INLINE struct words read_take(struct cursor *cursor, uint64_t format)
{
	const uint64_t *start = (const uint64_t *)cursor->rest.data;
	size_t each = 1 + !!(format & PERF_FORMAT_ID) + !!(format & PERF_FORMAT_LOST);
	bool is_group = format & PERF_FORMAT_GROUP;
	uint64_t members = is_group ? cursor_u64(cursor) : 1;
	size_t times = __builtin_popcountll(
		format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));

	words_take(cursor, times, 1);
	return (struct words){ start, is_group + times + words_take(cursor, members, each).count };
}

/* If any member asks for them, the branches of the whole group have counters. */
static bool group_counts_branches(const struct perf_events *events, size_t leader)
{
	for (size_t i = leader; i < events->count && events->items[i]->leader == leader; i++)
		if (events->items[i]->attr.branch_sample_type & BRANCH_COUNTERS)
			return true;
	return false;
}

ALWAYS_INLINE struct words branches_take(struct cursor *cursor, const struct perf_events *events,
					 const struct perf_event *event)
{
	uint64_t count = cursor_u64(cursor);

	word_if(cursor, event->attr.branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX);
	struct words branches = words_take(cursor, count, 3);
	words_take(cursor, group_counts_branches(events, event->leader) ? count : 0, 1);
	return branches;
}

ALWAYS_INLINE struct sample_registers registers_take(struct cursor *cursor, uint64_t mask)
{
	struct sample_registers registers = { .abi = cursor_u64(cursor) };

	registers.mask = registers.abi ? mask : 0;
	registers.values = words_take(cursor, __builtin_popcountll(registers.mask), 1);
	return registers;
}

/*
 * Returns false if it is too short. Each member is set in its turn, since to clear them all first
 * takes a third as long again.
 */
static bool sample_decode(const struct perf_events *events, struct perf_record *record)
{
	struct cursor body = record_cursor(record->header), *cursor = &body;
	const struct words no_words = { 0 };
	const struct bytes no_bytes = { 0 };
	const struct sample_registers no_registers = { 0 };
	const struct perf_event_attr *attr = &record->event->attr;
	struct sample *sample = &record->sample;
	uint64_t type = attr->sample_type;

	record->pid = record->tid = record->cpu = NO_ID;
	record->running = (typeof(record->running)){ 0 };
	word_if(cursor, type & PERF_SAMPLE_IDENTIFIER);
	sample->ip = word_if(cursor, type & PERF_SAMPLE_IP);
	if (type & PERF_SAMPLE_TID)
		ids_take(cursor, &record->pid, &record->tid);
	record->time = word_if(cursor, type & PERF_SAMPLE_TIME);
	sample->address = word_if(cursor, type & PERF_SAMPLE_ADDR);
	word_if(cursor, type & PERF_SAMPLE_ID);
	word_if(cursor, type & PERF_SAMPLE_STREAM_ID);
	if (type & PERF_SAMPLE_CPU)
		record->cpu = (uint32_t)cursor_u64(cursor);
	sample->period = type & PERF_SAMPLE_PERIOD ? cursor_u64(cursor) : attr->sample_period;
	sample->read = type & PERF_SAMPLE_READ ? read_take(cursor, attr->read_format) : no_words;
	sample->callchain =
		type & PERF_SAMPLE_CALLCHAIN ? words_take(cursor, cursor_u64(cursor), 1) : no_words;
	sample->raw = type & PERF_SAMPLE_RAW
			      ? padded_take(cursor, cursor_u32(cursor), sizeof(uint32_t))
			      : no_bytes;
	sample->branches = type & PERF_SAMPLE_BRANCH_STACK
				   ? branches_take(cursor, events, record->event)
				   : no_words;
	sample->user_registers = type & PERF_SAMPLE_REGS_USER
					 ? registers_take(cursor, attr->sample_regs_user)
					 : no_registers;
	sample->stack_asked = word_if(cursor, type & PERF_SAMPLE_STACK_USER);
	sample->stack = no_bytes;
	if (type & PERF_SAMPLE_STACK_USER) {
		sample->stack = padded_take(cursor, sample->stack_asked, 0);
		uint64_t copied = word_if(cursor, sample->stack_asked);
		sample->stack.size = MIN(sample->stack.size, copied);
	}
	sample->weight = word_if(cursor, type & PERF_SAMPLE_WEIGHT_TYPE);
	sample->data_source = word_if(cursor, type & PERF_SAMPLE_DATA_SRC);
	word_if(cursor, type & PERF_SAMPLE_TRANSACTION);
	sample->interrupt_registers = type & PERF_SAMPLE_REGS_INTR
					      ? registers_take(cursor, attr->sample_regs_intr)
					      : no_registers;
	sample->physical_address = word_if(cursor, type & PERF_SAMPLE_PHYS_ADDR);
	sample->cgroup = word_if(cursor, type & PERF_SAMPLE_CGROUP);
	sample->data_page_size = word_if(cursor, type & PERF_SAMPLE_DATA_PAGE_SIZE);
	sample->code_page_size = word_if(cursor, type & PERF_SAMPLE_CODE_PAGE_SIZE);
	return !cursor->overrun;
}

/* Takes the trailer off the end of `body`. */
static void trailer_decode(struct cursor *body, struct perf_record *record)
{
	uint64_t type = record->event->attr.sample_id_all ? record->event->attr.sample_type : 0;
	size_t size = fields_count(type & TRAILER_FIELDS) * sizeof(uint64_t);

	if (size > body->rest.size) {
		body->overrun = true;
		return;
	}
	body->rest.size -= size;

	struct cursor trailer = { { body->rest.data + body->rest.size, size } };
	if (type & PERF_SAMPLE_TID)
		ids_take(&trailer, &record->pid, &record->tid);
	record->time = word_if(&trailer, type & PERF_SAMPLE_TIME);
	word_if(&trailer, type & PERF_SAMPLE_ID);
	word_if(&trailer, type & PERF_SAMPLE_STREAM_ID);
	if (type & PERF_SAMPLE_CPU)
		record->cpu = cursor_u32(&trailer);
}

static void mapping_decode(struct cursor *cursor, struct perf_record *record)
{
	struct mapping_record *mapping = &record->mapping;
	uint16_t misc = record->header->misc;

	ids_take(cursor, &record->pid, &record->tid);
	mapping->start = cursor_u64(cursor);
	mapping->size = cursor_u64(cursor);
	mapping->offset = cursor_u64(cursor);
	if (record->header->type == PERF_RECORD_MMAP) {
		mapping->protection = misc & PERF_RECORD_MISC_MMAP_DATA ? PROT_READ : PROT_EXEC;
		mapping->path = cursor_string(cursor);
		return;
	}
	if (misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		size_t size = cursor_u32(cursor) & 0xff;
		struct bytes id = cursor_bytes(cursor, BUILD_ID_MAX);
		mapping->build_id.size = MIN(size, id.size);
		memcpy(mapping->build_id.bytes, id.data, mapping->build_id.size);
	} else {
		ids_take(cursor, &mapping->major, &mapping->minor);
		mapping->inode = cursor_u64(cursor);
		mapping->generation = cursor_u64(cursor);
	}
	mapping->protection = cursor_u32(cursor);
	mapping->flags = cursor_u32(cursor);
	mapping->path = cursor_string(cursor);
}

static void ksymbol_decode(struct cursor *cursor, struct perf_record *record)
{
	struct virtual_frame *frame = &record->ksymbol.frame;

	record->ksymbol.start = cursor_u64(cursor);
	record->ksymbol.size = cursor_u32(cursor);
	record->ksymbol.type = CURSOR_READ(cursor, uint16_t);
	record->ksymbol.flags = CURSOR_READ(cursor, uint16_t);
	record->ksymbol.name = frame->name = cursor_string(cursor);
	if (!address_is_virtual(record->ksymbol.start))
		return;
	frame->file = cursor_string(cursor);
	frame->line = cursor_u32(cursor);
	frame->kind = cursor_u32(cursor);
}

static void body_decode(struct cursor *cursor, struct perf_record *record)
{
	switch (record->header->type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		mapping_decode(cursor, record);
		break;
	case PERF_RECORD_COMM:
		ids_take(cursor, &record->pid, &record->tid);
		record->comm = cursor_string(cursor);
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		ids_take(cursor, &record->pid, &record->parent.pid);
		ids_take(cursor, &record->tid, &record->parent.tid);
		break;
	case PERF_RECORD_LOST:
	case PERF_RECORD_LOST_SAMPLES:
		word_if(cursor, record->header->type == PERF_RECORD_LOST);
		record->lost = cursor_u64(cursor);
		break;
	case PERF_RECORD_SWITCH_CPU_WIDE:
		ids_take(cursor, &record->other.pid, &record->other.tid);
		break;
	case PERF_TYPE_CALLCHAIN_DEFERRED:
		record->deferred.cookie = cursor_u64(cursor);
		record->deferred.callchain = words_take(cursor, cursor_u64(cursor), 1);
		break;
	case PERF_RECORD_AUX:
		record->aux.offset = cursor_u64(cursor);
		record->aux.size = cursor_u64(cursor);
		record->aux.flags = cursor_u64(cursor);
		break;
	case PERF_RECORD_ITRACE_START:
		ids_take(cursor, &record->pid, &record->tid);
		break;
	case PERF_RECORD_CGROUP:
		record->cgroup.id = cursor_u64(cursor);
		record->cgroup.path = cursor_string(cursor);
		break;
	case PERF_RECORD_KSYMBOL:
		ksymbol_decode(cursor, record);
		break;
	default:
		break;
	}
}

/* As sample_decode(), for any other record. */
static bool other_decode(struct perf_record *record)
{
	struct cursor cursor = record_cursor(record->header);

	*record = (struct perf_record){ record->header, record->event, 0, NO_ID, NO_ID, NO_ID };
	if (record->event)
		trailer_decode(&cursor, record);
	record->running = (typeof(record->running)){ record->pid, record->tid };
	body_decode(&cursor, record);
	return !cursor.overrun;
}

struct error *perf_record_decode(const struct perf_events *events,
				 const struct perf_event_header *header, struct perf_record *ret)
{
	const struct perf_event *event = event_find(events, header);
	bool is_sample = header->type == PERF_RECORD_SAMPLE;

	if (is_sample && !event)
		return error_new("a sample belongs to none of the events");
	ret->header = header;
	ret->event = event;
	if (!(is_sample ? sample_decode(events, ret) : other_decode(ret)))
		return error_new("a %s record is too short, at %u bytes",
				 perf_record_name(header->type) ?: "new kind of", header->size);
	return NULL;
}

const char *perf_record_name(uint32_t type)
{
	/* clang-format off */
	static const char *const names[] = {
		[1] = "MMAP", "LOST", "COMM", "EXIT", "THROTTLE", "UNTHROTTLE", "FORK", "READ", "SAMPLE",
		"MMAP2", "AUX", "ITRACE_START", "LOST_SAMPLES", "SWITCH", "SWITCH_CPU_WIDE",
		"NAMESPACES", "KSYMBOL", "BPF_EVENT", "CGROUP", "TEXT_POKE", "AUX_OUTPUT_HW_ID",
		"CALLCHAIN_DEFERRED",
		[PERF_TYPE_ATTR] = "ATTR", "EVENT_TYPE", "TRACING_DATA", "BUILD_ID", "FINISHED_ROUND",
		"ID_INDEX", "AUXTRACE_INFO", "AUXTRACE", "AUXTRACE_ERROR", "THREAD_MAP", "CPU_MAP",
		"STAT_CONFIG", "STAT", "STAT_ROUND", "EVENT_UPDATE", "TIME_CONV", "FEATURE",
		"COMPRESSED", "FINISHED_INIT", "COMPRESSED2", "BPF_METADATA", "SCHEDSTAT_CPU",
		"SCHEDSTAT_DOMAIN",
	};
	/* clang-format on */

	return type < COUNT_OF(names) ? names[type] : NULL;
}
