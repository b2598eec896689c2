/* Which fields `script` shows of an event: perf's defaults, as -F changes them. */
#pragma once

#include "abi/perf_event.h"
#include "base/error.h"

enum script_field {
	FIELD_COMM,
	FIELD_PID,
	FIELD_TID,
	FIELD_CPU,
	FIELD_TIME,
	FIELD_PERIOD,
	FIELD_EVENT,
	FIELD_FLAGS,
	FIELD_CALLINDENT,
	FIELD_TRACE,
	FIELD_ADDR,
	FIELD_DATA_SRC,
	FIELD_WEIGHT,
	FIELD_INS_LAT,
	FIELD_RETIRE_LAT,
	FIELD_IP,
	FIELD_SYM,
	FIELD_SYMOFF,
	FIELD_DSO,
	FIELD_SRCLINE,
	FIELD_IREGS,
	FIELD_UREGS,
	FIELD_BRSTACK,
	FIELD_BRSTACKSYM,
	FIELD_BRSTACKOFF,
	FIELD_INSNLEN,
	FIELD_INSN,
	FIELD_DISASM,
	FIELD_PHYS_ADDR,
	FIELD_DATA_PAGE_SIZE,
	FIELD_CODE_PAGE_SIZE,
	FIELD_SRCCODE,
	FIELD_COUNT,
};

typedef uint64_t field_set;

#define FIELD(name) (UINT64_C(1) << FIELD_##name)
#define LINE_FIELDS (FIELD(SRCLINE) | FIELD(SRCCODE))
#define BRANCH_FIELDS (FIELD(BRSTACK) | FIELD(BRSTACKSYM) | FIELD(BRSTACKOFF))
#define NAME_FIELDS (FIELD(SYM) | FIELD(SYMOFF) | FIELD(DSO) | FIELD(SRCLINE))
#define ADDRESS_FIELDS (FIELD(IP) | FIELD(ADDR) | FIELD(CALLINDENT) | BRANCH_FIELDS)
#define INSTRUCTION_FIELDS (FIELD(INSNLEN) | FIELD(INSN) | FIELD(DISASM))

/* All zeroes is perf's defaults. */
struct field_choices {
	/* By type of event; a PMU's own counts as raw. What is in both sets is shown. */
	struct field_choice {
		field_set added, removed;
	} by_type[PERF_TYPE_MAX];
};

/* Applies the argument of one -F. */
struct error *fields_choose(struct field_choices *choices, const char *text) MUST_CHECK;
/* Changes the defaults, so that whatever -F has said of a field holds. */
void fields_prefer(struct field_choices *choices, field_set added, field_set removed);
/* Wherever `old` was asked for. Returns whether `new` is then shown of any event. */
bool fields_replace(struct field_choices *choices, field_set old, field_set new);

/* Of any type of event. */
field_set fields_asked(const struct field_choices *choices);
field_set fields_of(const struct field_choices *choices, const struct perf_event_attr *attr,
		    bool for_json);
/* Fails if a field was asked for that no event has. */
struct error *fields_check(const struct field_choices *choices,
			   const struct perf_events *events) MUST_CHECK;
