/* --control: another program starts and stops the sampling, in perf's protocol. */
#pragma once

#include "capture/sampler.h"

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
	void (*enable)(void *context, bool on); /* starts or stops everything */
	void *context;
};

struct error *control_open(struct control *control, struct control_spec spec) MUST_CHECK;
void control_cleanup(struct control *control);

/* For when `commands` is readable. */
void control_serve(struct control *control, struct sampler *sampler);
