/* `sonde trace`: what its options come to, and the run that they describe. */
#pragma once

#include "capture/tracer.h"
#include "view/trace_view.h"

struct trace_settings {
	struct target target;
	struct tracer_options tracer;
	struct trace_style style;
	char **command; /* NULL if there is none */
	bool traces_command;
	const char *output_path;
	bool json;
	bool summary;	     /* and no lines, unless... */
	bool with_summary;   /* ...this is set */
	uint64_t max_events; /* 0 for no limit */
	uint64_t delay;
};

struct error *trace_live(struct trace_settings *settings, int *status) MUST_CHECK;
