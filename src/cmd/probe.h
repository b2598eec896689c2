/* What the parts of `sonde probe` share. */
#pragma once

#include "host/folder.h"
#include "probe/probe.h"

enum probe_mode {
	PROBE_MODE_NONE,
	PROBE_MODE_CHANGE, /* -a and -d */
	PROBE_MODE_DEFINE,
	PROBE_MODE_LIST,
	PROBE_MODE_LINES,
	PROBE_MODE_VARIABLES,
	PROBE_MODE_FUNCTIONS,
};

/* The value of an -a, -D, -L or -V, and the -x or -m that goes with it. */
struct probe_order {
	const char *text;
	struct probe_search search;
};

struct probe_settings {
	enum probe_mode mode;
	char mode_letter; /* of the option that chose it */
	VECTOR(struct probe_order) orders;
	name_list removals;
	struct probe_search search; /* the latest -x or -m, and -k */
	bool target_is_unused;	    /* no order has followed that -x or -m */
	const char *filter;
	char *operands; /* joined */
	bool force, dry_run, quiet, externs, demangle;
	unsigned verbose;
};

/* Removes, and then adds all or nothing. An event that will not go sets *status. */
struct error *probe_change(const struct probe_settings *settings, int *status) MUST_CHECK;
struct error *probe_define(const struct probe_settings *settings) MUST_CHECK;

/* For -l, -L, -V and -F. */
struct error *probe_show(const struct probe_settings *settings) MUST_CHECK;
