/* --control: another program starts and stops the events, in perf's protocol. */
#pragma once

#include "abi/perf_event.h"
#include "base/error.h"

struct control_spec {
	enum {
		CONTROL_NONE,
		CONTROL_FD,
		CONTROL_FIFO
	} kind;
	const char *ends; /* "IN[,ACK]" */
};

struct error *control_parse(const char *text, struct control_spec *ret) MUST_CHECK;

struct control {
	int commands, answers; /* each may be -1 */
	bool verbose;
	bool wants_stop;
	const struct perf_events *events;
	/* Starts or stops one of them, or with NULL everything. */
	void (*enable)(void *context, const struct perf_event *only, bool on);
	void (*snapshot)(void *context); /* or NULL */
	void *context;
};

struct error *control_open(struct control *control, struct control_spec spec) MUST_CHECK;
void control_cleanup(struct control *control);

/* For when `commands` is readable. */
void control_serve(struct control *control);
