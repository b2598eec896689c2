/* The text of --itrace: which samples to make of a hardware trace. */
#pragma once

#include "base/error.h"

enum period_unit {
	PERIOD_NANOSECONDS,
	PERIOD_TICKS, /* of the TSC */
	PERIOD_INSTRUCTIONS,
};

struct itrace {
	bool instructions, transactions, errors;
	bool branches;
	uint32_t branch_filter; /* a branch must have one of these traced flags; or 0 */
	uint64_t period;	/* 0 for every instruction */
	enum period_unit unit;
	uint32_t stack_size, history_size; /* of g and l; 0 without them */
	unsigned quickness;		   /* how many times q was given */
};

struct error *itrace_parse(const char *text, struct itrace *ret) MUST_CHECK;
