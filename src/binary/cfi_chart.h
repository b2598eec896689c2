/*
 * The frame at each instruction of compiled x86-64 code that has neither unwind information nor,
 * perhaps, symbols. It is worked out by following each function from its entry along every branch.
 *
 * Nothing says where a function ends, which calls never return, or where a switch goes. So each
 * such step is a trial, which is taken back unless the code bears it out.
 */
#pragma once

#include "binary/cfi_rule.h"

/* Borrows the code. It charts nothing if Zydis cannot be loaded. */
struct chart *chart_new(struct code *code);
void chart_free(struct chart *chart);

/* Leaves the rule alone and returns false, unless it knows the code. */
bool chart_rule(struct chart *chart, uint64_t address, bool is_return, struct rule *rule);
