/* What `sonde probe` prints, in perf's layouts. All that it is given is escaped. */
#pragma once

#include "base/buffer.h"
#include "probe/inspect.h"
#include "probe/spec.h"
#include "probe/whereabouts.h"

void probe_text_line(struct buffer *out, const char *text);

/* These two give a line such as "  GROUP:NAME (on POINT in FILE with ARGUMENTS)". */
void probe_text_event(struct buffer *out, const struct dynamic_event *event,
		      const struct whereabouts *whereabouts);
void probe_text_site(struct buffer *out, const struct probe_site *site,
		     const struct probe_spec *spec);

/* `source` is the whole file. Returns false if it ends before the last line that has code. */
bool probe_text_listing(struct buffer *out, const struct probe_listing *listing,
			struct bytes source);

void probe_text_scopes(struct buffer *out, const char *point, const probe_scopes *scopes);
