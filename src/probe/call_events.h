/* The events that show a function's calls: its site's, with the fields that pair and read them. */
#pragma once

#include "probe/exits.h"

#define FIELD_SP "__sonde_sp"
#define FIELD_CALLER "__sonde_caller"
#define FIELD_ADDRESS "__sonde_address%zu" /* of a string, by its argument's index */

struct call_events {
	const struct probe_site *site;
	bool pairs; /* its returns are watched as well */
	const struct probe_exits *exits;
};

/* Adds the event for its entries, or for its returns, to tracefs. */
struct error *call_events_define(const struct call_events *events, bool is_exit, const char *group,
				 const char *name) MUST_CHECK;
