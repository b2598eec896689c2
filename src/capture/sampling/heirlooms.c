#include "capture/sampling/heirlooms.h"

#include <string.h>

#include "host/tracefs.h"

static struct error *dynamic_events_list(struct buffer *out)
{
	AUTO_FREE char *tracefs = NULL;

	TRY(tracefs_find("", &tracefs));
	TRY(tracefs_read(tracefs, "dynamic_events", out));
	buffer_add_char(out, '\0');
	return NULL;
}

static bool tracepoint_is_listed(const char *name, const char *dynamic_events)
{
	AUTO_FREE char *listed = string_format(":%s", name);

	*strrchr(listed, ':') = '/';
	return strstr(dynamic_events, listed);
}

id_list heirlooms_choose(const struct counters *counters)
{
	AUTO(buffer) struct buffer probes = { 0 };
	AUTO(error) struct error *error = NULL;
	id_list fds = { 0 };

	VECTOR_EACH(counter, &counters->all) {
		const char *name = counter->event->terms.tracepoint;
		if (name && !probes.size && (error = dynamic_events_list(&probes)))
			break;
		if (name && !tracepoint_is_listed(name, probes.data))
			*VECTOR_ADD(&fds) = counter->fd;
	}
	return fds;
}
