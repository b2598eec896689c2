/* The letters after an event or a group, such as :upp. */
#pragma once

#include "abi/perf_event.h"
#include "events/syntax.h"

#define MODIFIER_LETTERS "ukhpPSGHDIWe"

/* How often each letter came. All zeroes is none. */
struct modifiers {
	uint8_t counts[sizeof MODIFIER_LETTERS - 1];
};

/* Adds to those that are there, as a group's add to its events'. The word may be absent. */
struct error *modifiers_add(struct modifiers *modifiers, const struct syntax *syntax,
			    struct word word) MUST_CHECK;

/* D and e are about a whole group, and the kernel wants them on its leader alone. */
void modifiers_apply(const struct modifiers *modifiers, struct perf_event *event,
		     struct perf_event *leader);
