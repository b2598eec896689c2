#include "capture/raw_syscalls.h"

#include <errno.h>

#include "events/parse.h"

struct error *raw_syscalls_add(const struct target *target, const struct tracer_options *options,
			       struct perf_events *events)
{
	struct error *error = options->needs_memory ? error_new("%s needs the target's memory",
								options->needs_memory)
						    : events_parse("", "raw_syscalls:*", events);

	if (error)
		error->cause = ENOTSUP;
	return error;
}
