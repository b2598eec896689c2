/* mem:ADDRESS[/LENGTH][:ACCESS] */
#pragma once

#include <linux/perf_event.h>

#include "events/syntax.h"

/* `rest` starts after "mem:". What is left in it is modifiers. */
struct error *breakpoint_read(struct syntax *syntax, struct word *rest,
			      struct perf_event_attr *attr) MUST_CHECK;
