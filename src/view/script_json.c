/* The same samples and records as JSON, an object a line. */
#include "stack/registers.h"
#include "view/json.h"
#include "view/level_json.h"
#include "view/script_parts.h"

static void head_add(struct buffer *out, field_set fields, const struct perf_record *record,
		     const char *comm)
{
	if (fields & FIELD(TIME))
		json_number(out, "time_ns", record->time);
	if (fields & FIELD(PID))
		json_optional(out, "pid", record->pid, NO_ID);
	if (fields & FIELD(TID))
		json_optional(out, "tid", record->tid, NO_ID);
	if (fields & FIELD(COMM))
		json_text(out, "comm", comm);
	if (fields & FIELD(CPU))
		json_optional(out, "cpu", record->cpu, NO_ID);
}

static struct level_members members_of(const struct script_view *view, field_set fields)
{
	return (struct level_members){ fields & FIELD(SYM), fields & FIELD(SYMOFF),
				       fields & FIELD(DSO), fields & FIELD(SRCLINE),
				       fields & FIELD(SRCCODE) ? view->texts : NULL };
}

void script_frame_json(struct script_view *view, field_set fields, const char *key,
		       struct frame frame)
{
	struct levels levels = { view->places,
				 { &frame, 1 },
				 fields & LINE_FIELDS ? LEVELS_WITH_LINES : LEVELS_BARE };
	struct level level;

	levels_next(&levels, &level);
	json_key(view->out, key);
	level_json(view->out, view->places, &level, members_of(view, fields));
}

static void stack_add(struct script_view *view, field_set fields, struct stack stack)
{
	struct level_members members = members_of(view, fields);
	struct levels levels = script_levels(view, fields, stack);
	struct level level;

	json_key(view->out, "stack");
	for (char before = '['; levels_next(&levels, &level); before = ',') {
		buffer_add_char(view->out, before);
		level_json(view->out, view->places, &level, members);
	}
	buffer_add_char(view->out, ']');
	json_text(view->out, "cut", cut_name(stack.cut));
}

static void registers_add(struct script_view *view, const char *key,
			  const struct sample_registers *registers)
{
	uint64_t mask = registers->mask;
	char space[8];

	json_key(view->out, key);
	size_t start = view->out->size;
	for (size_t i = 0; i < registers->values.count; i++, mask &= mask - 1)
		json_address(view->out, register_name(view->arch, __builtin_ctzll(mask), space),
			     registers->values.items[i]);
	json_enclose(view->out, start);
}

void script_json_sample(struct script_view *view, const struct script_sample *sample)
{
	const struct perf_record *record = sample->record;
	field_set fields = script_fields(view, record->event);
	struct buffer *out = view->out;

	json_open(out, "sample");
	head_add(out, fields, record, sample->comm);
	if (fields & FIELD(EVENT))
		json_text(out, "event", record->event->name);
	if (fields & FIELD(PERIOD))
		json_number(out, "period", record->sample.period);
	if (fields & FIELD(TRACE) && script_payload(view, record)) {
		json_key(out, "trace");
		escape_json(out, buffer_bytes(&view->scratch));
	}
	if (fields & FIELD(ADDR))
		json_address(out, "addr", record->sample.address);
	if (fields & FIELD(IP))
		stack_add(view, fields,
			  sample->stack.count ? sample->stack : (struct stack){ &sample->leaf, 1 });
	if (fields & (FIELD(ADDR) | FIELD(CALLINDENT)) && attr_is_each_branch(&record->event->attr))
		script_frame_json(view, fields, "to",
				  script_frame(view, record, record->sample.address));
	if (sample->traced)
		script_traced_json(view, fields, sample);
	if (fields & BRANCH_FIELDS)
		script_branches_json(view, fields, record);
	script_memory_json(view, fields, record);
	if (fields & FIELD(IREGS))
		registers_add(view, "iregs", &record->sample.interrupt_registers);
	if (fields & FIELD(UREGS))
		registers_add(view, "uregs", &record->sample.user_registers);
	buffer_add_string(out, "}\n");
}

static void body_add(struct buffer *out, const struct perf_record *record)
{
	switch (record->header->type) {
	case PERF_RECORD_COMM:
		json_flag(out, "exec", record->header->misc & PERF_RECORD_MISC_COMM_EXEC);
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		json_optional(out, "parent_pid", record->parent.pid, NO_ID);
		json_optional(out, "parent_tid", record->parent.tid, NO_ID);
		break;
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		json_address(out, "address", record->mapping.start);
		json_number(out, "size", record->mapping.size);
		json_address(out, "offset", record->mapping.offset);
		json_text(out, "dso", record->mapping.path);
		break;
	case PERF_RECORD_LOST:
	case PERF_RECORD_LOST_SAMPLES:
		json_number(out, "count", record->lost);
		break;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		json_flag(out, "out", record->header->misc & PERF_RECORD_MISC_SWITCH_OUT);
		json_flag(out, "preempted",
			  record->header->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT);
		break;
	case PERF_RECORD_CGROUP:
		json_number(out, "id", record->cgroup.id);
		json_text(out, "path", record->cgroup.path);
		break;
	case PERF_RECORD_KSYMBOL:
		json_address(out, "address", record->ksymbol.start);
		json_number(out, "size", record->ksymbol.size);
		json_text(out, "symbol", record->ksymbol.name);
		break;
	default:
		break;
	}
}

void script_json_record(struct script_view *view, const char *kind,
			const struct perf_record *record, const char *comm)
{
	json_open(view->out, kind);
	if (record->event)
		head_add(view->out, script_fields(view, record->event), record, comm);
	body_add(view->out, record);
	buffer_add_string(view->out, "}\n");
}

void script_json_gap(struct script_view *view, const struct perf_record *record,
		     const struct trace_gap *gap)
{
	json_open(view->out, "gap");
	head_add(view->out, FIELD(TIME) | FIELD(PID) | FIELD(TID) | FIELD(CPU), record, NULL);
	json_address(view->out, "address", gap->ip);
	json_number(view->out, "code", gap->code);
	json_text(view->out, "reason", gap->reason);
	buffer_add_string(view->out, "}\n");
}
