#include "capture/tracing/classic.h"

#include <string.h>
#include <sys/ioctl.h>

#include "capture/counter.h"
#include "events/parse.h"
#include "host/system.h"

/* Only debugfs knows for certain, since most kernels now ignore a request for these two modes. */
static bool preemption_is_off(const char *root)
{
	AUTO_FREE char *modes = system_read("%s/sys/kernel/debug/sched/preempt", root);
	AUTO_FREE char *boot = system_read("%s/proc/cmdline", root);

	if (modes)
		return strstr(modes, "(none)") || strstr(modes, "(voluntary)");
	return boot && (strstr(boot, "preempt=none") || strstr(boot, "preempt=voluntary"));
}

bool classic_is_needed(const char *root)
{
	AUTO_FREE char *release = system_read("%s/proc/sys/kernel/osrelease", root);
	AUTO_FREE char *build = system_read("%s/proc/sys/kernel/version", root);

	return release && strverscmp(release, "7.0") >= 0 && build && strstr(build, "PREEMPT") &&
	       !preemption_is_off(root);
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
