#include "view/script_fields.h"

#include "abi/perf_record.h"
#include "base/parse.h"
#include "base/suggest.h"

#define PLACE_FIELDS (FIELD(IP) | FIELD(SYM) | FIELD(SYMOFF) | FIELD(DSO))
#define ACCESS_FIELDS                                                                        \
	(FIELD(ADDR) | FIELD(DATA_SRC) | FIELD(WEIGHT) | FIELD(INS_LAT) | FIELD(PHYS_ADDR) | \
	 FIELD(DATA_PAGE_SIZE) | FIELD(CODE_PAGE_SIZE))

static const struct {
	const char *name;
	uint64_t sample_type; /* any of which gives it; 0 if it needs none */
	const char *option;   /* of record's, that asks for that */
} fields[FIELD_COUNT] = {
	[FIELD_COMM] = { "comm" },
	[FIELD_PID] = { "pid" },
	[FIELD_TID] = { "tid" },
	[FIELD_CPU] = { "cpu", PERF_SAMPLE_CPU, "--sample-cpu" },
	[FIELD_TIME] = { "time", PERF_SAMPLE_TIME, "-T" },
	[FIELD_PERIOD] = { "period" },
	[FIELD_EVENT] = { "event" },
	[FIELD_FLAGS] = { "flags" },
	[FIELD_CALLINDENT] = { "callindent" },
	[FIELD_TRACE] = { "trace" },
	[FIELD_ADDR] = { "addr", PERF_SAMPLE_ADDR, "-d" },
	[FIELD_DATA_SRC] = { "data_src", PERF_SAMPLE_DATA_SRC, "-d" },
	[FIELD_WEIGHT] = { "weight", PERF_SAMPLE_WEIGHT_TYPE, "-W" },
	[FIELD_INS_LAT] = { "ins_lat", PERF_SAMPLE_WEIGHT_STRUCT, "-W" },
	[FIELD_RETIRE_LAT] = { "retire_lat", PERF_SAMPLE_WEIGHT_STRUCT, "-W" },
	[FIELD_IP] = { "ip" },
	[FIELD_SYM] = { "sym" },
	[FIELD_SYMOFF] = { "symoff" },
	[FIELD_DSO] = { "dso" },
	[FIELD_SRCLINE] = { "srcline" },
	[FIELD_IREGS] = { "iregs", PERF_SAMPLE_REGS_INTR, "--intr-regs" },
	[FIELD_UREGS] = { "uregs", PERF_SAMPLE_REGS_USER, "--user-regs" },
	[FIELD_BRSTACK] = { "brstack", PERF_SAMPLE_BRANCH_STACK, "-b" },
	[FIELD_BRSTACKSYM] = { "brstacksym", PERF_SAMPLE_BRANCH_STACK, "-b" },
	[FIELD_BRSTACKOFF] = { "brstackoff", PERF_SAMPLE_BRANCH_STACK, "-b" },
	[FIELD_INSNLEN] = { "insnlen" },
	[FIELD_INSN] = { "insn" },
	[FIELD_DISASM] = { "disasm" },
	[FIELD_PHYS_ADDR] = { "phys_addr", PERF_SAMPLE_PHYS_ADDR, "--phys-data" },
	[FIELD_DATA_PAGE_SIZE] = { "data_page_size", PERF_SAMPLE_DATA_PAGE_SIZE,
				   "--data-page-size" },
	[FIELD_CODE_PAGE_SIZE] = { "code_page_size", PERF_SAMPLE_CODE_PAGE_SIZE,
				   "--code-page-size" },
	[FIELD_SRCCODE] = { "srccode" },
};

static struct error *field_find(const char *name, field_set *ret)
{
	struct suggestion suggestion = { .typed = name };

	for (unsigned field = 0; field < FIELD_COUNT; field++) {
		*ret = UINT64_C(1) << field;
		if (!strcmp(name, fields[field].name))
			return NULL;
		suggestion_consider(&suggestion, fields[field].name);
	}
	if (suggestion.best)
		return error_hint(error_new("there is no field '%s'", name), "did you mean '%s'?",
				  suggestion.best);
	return error_hint(error_new("there is no field '%s'", name),
			  "'sonde script -h' lists them");
}

static struct error *choice_change(struct field_choice *choice, const char *text)
{
	AUTO_FREE char *copy = string_format("%s", text);
	bool replaced = false;
	char *rest;
	char *item = strtok_r(copy, LIST_SEPARATORS, &rest);

	if (!item)
		return error_new("the list is empty");
	for (; item; item = strtok_r(NULL, LIST_SEPARATORS, &rest)) {
		field_set field = 0;
		TRY(field_find(item + (*item == '+' || *item == '-'), &field));
		if (*item != '+' && *item != '-' && !replaced) {
			*choice = (struct field_choice){ .removed = UINT64_MAX };
			replaced = true;
		}
		choice->added = *item == '-' ? choice->added & ~field : choice->added | field;
		choice->removed |= field;
	}
	return NULL;
}

struct error *fields_choose(struct field_choices *choices, const char *text)
{
	static const char *const prefixes[PERF_TYPE_MAX] = { "hw:", "sw:",  "trace:",
							     "hw:", "raw:", "break:" };
	size_t length = strchr(text, ':') ? strcspn(text, ":") + 1 : 0;
	bool any = false;

	for (size_t type = 0; type < PERF_TYPE_MAX; type++) {
		if (strncmp(text, prefixes[type], length) != 0)
			continue;
		TRY(choice_change(&choices->by_type[type], text + length));
		any = true;
	}
	if (any)
		return NULL;
	return error_hint(error_new("'%.*s' is not a type of event", (int)length - 1, text),
			  "the types are hw, sw, trace, raw and break");
}

void fields_prefer(struct field_choices *choices, field_set added, field_set removed)
{
	for (size_t type = 0; type < PERF_TYPE_MAX; type++) {
		struct field_choice *choice = &choices->by_type[type];
		bool is_whole_list = choice->removed == UINT64_MAX;

		choice->added |= is_whole_list ? added : added & ~choice->removed;
		choice->removed |= removed;
	}
}

bool fields_replace(struct field_choices *choices, field_set old, field_set new)
{
	field_set shown = 0;

	for (size_t type = 0; type < PERF_TYPE_MAX; type++) {
		field_set *added = &choices->by_type[type].added;
		*added = *added & old ? (*added & ~old) | new : *added;
		shown |= *added;
	}
	return shown & new;
}

field_set fields_asked(const struct field_choices *choices)
{
	field_set asked = 0;

	for (size_t type = 0; type < PERF_TYPE_MAX; type++)
		asked |= choices->by_type[type].added;
	return asked;
}

static struct field_choice choice_of(const struct field_choices *choices,
				     const struct perf_event_attr *attr)
{
	return choices->by_type[attr->type < PERF_TYPE_MAX ? attr->type : PERF_TYPE_RAW];
}

static field_set fields_by_default(const struct perf_event_attr *attr, bool for_json)
{
	const field_set head = FIELD(COMM) | FIELD(TID) | FIELD(CPU) | FIELD(TIME) | FIELD(EVENT);
	field_set set = head | FIELD(PERIOD) | PLACE_FIELDS;

	if (for_json)
		return set | FIELD(PID) | FIELD(TRACE) | ACCESS_FIELDS | FIELD(BRSTACK) |
		       FIELD(FLAGS);
	if (attr->type == PERF_TYPE_TRACEPOINT)
		return head | FIELD(TRACE) |
		       (attr->sample_type & PERF_SAMPLE_CALLCHAIN ? PLACE_FIELDS : 0);
	if (attr->type == PERF_TYPE_RAW)
		return set | ACCESS_FIELDS;
	return set | (attr_is_each_branch(attr) ? FIELD(ADDR) : 0);
}

field_set fields_of(const struct field_choices *choices, const struct perf_event_attr *attr,
		    bool for_json)
{
	struct field_choice choice = choice_of(choices, attr);
	field_set set = (fields_by_default(attr, for_json) & ~choice.removed) | choice.added;

	for (unsigned field = 0; field < FIELD_COUNT; field++)
		if (fields[field].sample_type && !(attr->sample_type & fields[field].sample_type))
			set &= ~(UINT64_C(1) << field);
	return set;
}

struct error *fields_check(const struct field_choices *choices, const struct perf_events *events)
{
	field_set had = 0, asked = 0;

	VECTOR_EACH(event, events) {
		asked |= choice_of(choices, &(*event)->attr).added;
		had |= fields_of(choices, &(*event)->attr, false);
	}
	if (!(asked & ~had))
		return NULL;

	unsigned lacking = __builtin_ctzll(asked & ~had);
	return error_hint(error_new("the samples have no %s field", fields[lacking].name),
			  "record with %s", fields[lacking].option);
}
