/* `sonde top`: what its options come to, and the run that they describe. */
#pragma once

#include "cmd/annotate.h"
#include "cmd/record.h"
#include "view/report.h"

struct top_settings {
	struct record_settings record; /* first, for the setters that record's options share */
	struct layout_request layout;
	struct report_style style;
	struct annotating annotating;
	const char *vmlinux; /* or NULL */
	uint64_t delay;
	enum choice children;
	bool zeroes, hides_kernel, hides_user, per_thread, stdio, tui;
};

struct error *top_live(struct top_settings *settings) MUST_CHECK;
