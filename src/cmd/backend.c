#include "cmd/backend.h"

#include <string.h>

static const char *const names[] = { [BACKEND_BPF] = "bpf", "perf", "ptrace" };

struct error *option_set_backend(void *backend, const char *text)
{
	for (enum backend each = BACKEND_BPF; each < COUNT_OF(names); each++) {
		*(enum backend *)backend = each;
		if (!strcasecmp(text, names[each]))
			return NULL;
	}
	return error_new("'%s' is not bpf, perf or ptrace", text);
}

struct error *backend_open(enum backend wanted, const struct target *target, struct child *child,
			   const struct tracer_options *options, struct perf_events *events,
			   struct tracer **ret)
{
	if (wanted > BACKEND_BPF)
		return error_new("the %s back end is not in sonde yet", names[wanted]);
	return bpf_backend.open(target, child, options, ret);
}
