#include "stream/packer.h"

#include "syscalls/types.h"

#define SAMPLE_MOST (UINT16_MAX & ~7)

/* The kernel's own count up from 1. */
#define FIRST_ID (UINT64_C(1) << 62)
#define FIRST_TRACEPOINT 65534

/* They are made here, since tracefs may be out of reach, and are the same on every machine. */
#define FORMAT(name, id, last_field, print)                                            \
	"name: " name "\nID: " id "\nformat:\n"                                        \
	"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"         \
	"\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;\n"         \
	"\tfield:unsigned char common_preempt_count;\toffset:3;\tsize:1;\tsigned:0;\n" \
	"\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n"                   \
	"\tfield:long id;\toffset:8;\tsize:8;\tsigned:1;\n"                            \
	"\tfield:" last_field "\n\nprint fmt: " print "\n"

static const struct {
	const char *name, *format;
} carriers[CARRIER_COUNT] = {
	{ "raw_syscalls:sys_enter",
	  FORMAT("sys_enter", "65534", "unsigned long args[6];\toffset:16;\tsize:48;\tsigned:0;",
		 "\"NR %ld (%lx, %lx, %lx, %lx, %lx, %lx)\", REC->id, REC->args[0], REC->args[1], "
		 "REC->args[2], REC->args[3], REC->args[4], REC->args[5]") },
	{ "raw_syscalls:sys_exit",
	  FORMAT("sys_exit", "65535", "long ret;\toffset:16;\tsize:8;\tsigned:1;",
		 "\"NR %ld = %ld\", REC->id, REC->ret") },
	{ "sonde:trace" },
};

struct packer packer_of(struct perf_events *events, uint64_t string_limit, bool has_stacks)
{
	const struct perf_event_attr *first = &events->items[0]->attr;
	struct packer packer = { 0 };

	for (enum carrier kind = 0; kind < CARRIER_COUNT; kind++) {
		bool is_tracepoint = carriers[kind].format;
		const struct perf_event_attr attr = {
			.type = is_tracepoint ? PERF_TYPE_TRACEPOINT : PERF_TYPE_SOFTWARE,
			.size = sizeof attr,
			.config = is_tracepoint ? FIRST_TRACEPOINT + kind : PERF_COUNT_SW_DUMMY,
			.sample_period = 1,
			.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
				       PERF_SAMPLE_CPU | PERF_SAMPLE_RAW |
				       (has_stacks && kind != CARRIER_ENTER
						? PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN
						: 0),
			.read_format = first->read_format,
			.sample_id_all = true,
			.use_clockid = true,
			.clockid = first->clockid,
			.config1 = string_limit,
			.config2 = CARRIER_MARK + kind,
		};
		struct perf_event *event = perf_events_add(events, &attr);

		event->name = string_format("%s", carriers[kind].name);
		event->terms.format = carriers[kind].format;
		perf_events_add_id(events, event, FIRST_ID + kind);
		packer.carriers[kind] = event;
	}
	return packer;
}

void packer_cleanup(struct packer *packer)
{
	map_cleanup(&packer->entered);
}

struct draft {
	enum carrier carrier;
	uint64_t time;
	struct words callchain;
	struct bytes fields; /* of the tracepoint */
	uint32_t offset;     /* of the cargo, in its record */
	struct bytes cargo;
};

static uint64_t callchain_leaf(struct words callchain)
{
	return callchain.count > 1 ? callchain.items[1] : 0;
}

/* With its size and the cargo's offset, the raw data comes to whole words. */
static void sample_add(const struct packer *packer, const struct record *record,
		       const struct draft *draft, struct buffer *out)
{
	bool has_stack = packer->carriers[draft->carrier]->attr.sample_type & PERF_SAMPLE_CALLCHAIN;
	struct words chain = draft->callchain;
	uint32_t raw_size = draft->fields.size + sizeof draft->offset + draft->cargo.size;
	uint64_t *start = (uint64_t *)buffer_reserve(out, SAMPLE_MOST), *word = start + 1;

	*word++ = FIRST_ID + draft->carrier;
	if (has_stack)
		*word++ = callchain_leaf(chain);
	*word++ = (uint64_t)record->tid << 32 | record->pid;
	*word++ = draft->time;
	*word++ = record->cpu;
	if (has_stack)
		*word++ = chain.count;
	if (has_stack && chain.count)
		word = mempcpy(word, chain.items, chain.count * sizeof *word);

	char *end = mempcpy(word, &raw_size, sizeof raw_size);
	if (draft->fields.size)
		end = mempcpy(end, draft->fields.data, draft->fields.size);
	end = mempcpy(end, &draft->offset, sizeof draft->offset);
	if (draft->cargo.size)
		end = mempcpy(end, draft->cargo.data, draft->cargo.size);

	bool in_kernel = chain.count && chain.items[0] == PERF_CONTEXT_KERNEL;
	size_t size = end - (char *)start;
	*(struct perf_event_header *)start = (struct perf_event_header){
		PERF_RECORD_SAMPLE, in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER,
		size
	};
	out->size += size;
}

static struct raw_head raw_head_of(const struct call_record *call, enum carrier carrier)
{
	return (struct raw_head){ FIRST_TRACEPOINT + carrier, .tid = call->head.tid, call->number };
}

/* Once for each call, when it is first heard of; but not if it began before the trace. */
static void entry_add(struct packer *packer, const struct call_record *call, struct buffer *out)
{
	const struct record *head = &call->head;
	void *start = (void *)(uintptr_t)(head->time | 1); /* NOLINT(performance-no-int-to-ptr) */
	void *entered = head->kind != RECORD_CALL ? map_put(&packer->entered, head->tid, start)
			: packer->entered.count	  ? map_remove(&packer->entered, head->tid)
						  : NULL;
	struct raw_enter raw = { raw_head_of(call, CARRIER_ENTER) };

	if (entered == start || head->flags & CALL_UNTIMED)
		return;
	for (size_t i = 0; i < COUNT_OF(raw.arguments); i++)
		raw.arguments[i] = syscall_tables[head->abi].word == sizeof(uint32_t)
					   ? call->arguments.narrow[i]
					   : call->arguments.wide[i];
	sample_add(packer, head,
		   &(struct draft){ CARRIER_ENTER, head->time,
				    .fields = { (const uint8_t *)&raw, sizeof raw } },
		   out);
}

void packer_pack(struct packer *packer, const struct record *record, struct words callchain,
		 struct buffer *out)
{
	enum {
		CARGO_MOST = SAMPLE_MOST - 128 /* which leaves room for all but a callchain */
	};
	const struct call_record *call = (const struct call_record *)record;
	struct draft draft = { CARRIER_OTHER, record_place(record) ?: packer->latest ?: 1 };
	struct raw_exit raw;

	packer->latest = MAX(packer->latest, record_place(record));
	if (record->kind <= RECORD_INPUTS)
		entry_add(packer, call, out);
	else if (record->kind == RECORD_EXIT)
		map_remove(&packer->entered, record->tid);

	/* What does not fit beside the callchain goes ahead. */
	while (record->size - draft.offset + callchain.count * 8 > CARGO_MOST) {
		draft.cargo = (struct bytes){ (const uint8_t *)record + draft.offset,
					      MIN(record->size - draft.offset - 8, CARGO_MOST) };
		sample_add(packer, record, &draft, out);
		draft.offset += draft.cargo.size;
	}
	draft.cargo = (struct bytes){ (const uint8_t *)record + draft.offset,
				      record->size - draft.offset };
	draft.callchain = callchain;
	if (record->kind == RECORD_CALL && !(record->flags & CALL_NO_RETURN)) {
		raw = (struct raw_exit){ raw_head_of(call, CARRIER_EXIT), call->result };
		draft.carrier = CARRIER_EXIT;
		draft.fields = (struct bytes){ (const uint8_t *)&raw, sizeof raw };
	}
	sample_add(packer, record, &draft, out);
}
