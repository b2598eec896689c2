#include "capture/tracing/classic.h"

#include <string.h>
#include <sys/ioctl.h>

#include "capture/counter.h"
#include "events/parse.h"
#include "host/system.h"

bool classic_is_needed(const char *root)
{
	AUTO_FREE char *release = system_read("%s/proc/sys/kernel/osrelease", root);

	return release && strverscmp(release, "7.0") >= 0 && system_kernel_preempts(root);
}

struct error *classic_open(const char *tracepoint, int *ret)
{
	AUTO(perf_events) struct perf_events events = { 0 };

	if (!system_kernel_is_at_least(6, 12)) /* before, their hooks can call no kernel function */
		return error_hint(error_new("hooks on classic tracepoints need Linux 6.12"),
				  "this kernel never skips raw ones: use --backend bpf");
	TRY(events_parse("", tracepoint, &events));
	events.items[0]->attr.size = sizeof(struct perf_event_attr);
	events.items[0]->attr.disabled = true;

	struct counter counter = { events.items[0], UINT32_MAX };
	TRY(counter_open(&counter, -1, -1, NULL));
	*ret = counter.fd;
	return NULL;
}

bool classic_attach(int counter, int hook)
{
	return !ioctl(counter, PERF_EVENT_IOC_SET_BPF, hook);
}
