#include "capture/counter.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "host/system.h"

static bool cause_is_denial(int cause)
{
	return cause == EACCES || cause == EPERM;
}

static bool cause_is_refusal(int cause)
{
	return cause == EINVAL || cause == EOPNOTSUPP;
}

/* Gives up one thing that the kernel may have objected to. Returns false if none is left. */
static bool event_weaken(struct perf_event *event, int cause, struct concessions *concessions)
{
	struct perf_event_attr *attr = &event->attr;

	if (cause_is_denial(cause) && !attr->exclude_kernel && !attr->exclude_user) {
		attr->exclude_kernel = attr->exclude_hv = concessions->kernel = true;
	} else if (cause_is_denial(cause) && attr->exclude_kernel &&
		   attr->sample_type & PERF_SAMPLE_CALLCHAIN && !attr->exclude_callchain_kernel) {
		attr->exclude_callchain_kernel = true;
	} else if (event->terms.most_precise && attr->precise_ip && !cause_is_denial(cause)) {
		attr->precise_ip--;
	} else if (cause == EINVAL && attr->inherit && attr->sample_type & PERF_SAMPLE_READ) {
		attr->inherit = false; /* before Linux 6.12 */
		concessions->inheritance = true;
	} else if (cause_is_refusal(cause) && attr->exclude_guest && !event->terms.fixes_guest) {
		attr->exclude_guest = false;
	} else {
		return false;
	}
	return true;
}

static struct error *denial_explain(const struct counter *counter, const char *what)
{
	AUTO_FREE char *text = system_read("/proc/sys/kernel/perf_event_paranoid");
	const struct perf_event_attr *attr = &counter->event->attr;
	long level = text ? strtol(text, NULL, 10) : 2, needed = 2;

	if (counter->tid < 0) {
		what = "whole CPUs";
		needed = 0;
	} else if (attr->exclude_user) {
		needed = 1;
	}
	if (errno == EACCES && level > needed)
		return error_hint(error_new("cannot observe %s: kernel.perf_event_paranoid is %ld",
					    what, level),
				  "run as root, grant CAP_PERFMON, or set it to %ld", needed);
	if (errno == EACCES && attr->namespaces)
		return error_hint(error_new("cannot record namespaces without privilege"),
				  "run as root, or grant CAP_PERFMON");
	if (errno == EACCES && counter->tid > 0)
		return error_hint(error_new("cannot observe thread %d: it is another user's, or "
					    "has more privilege than sonde",
					    counter->tid),
				  "run as root, or grant CAP_PERFMON");
	return error_hint(error_errno("cannot observe %s", what),
			  "run as root; in a container, allow perf_event_open and add CAP_PERFMON");
}

static struct error *failure_explain(const struct counter *counter, bool in_group, int cause)
{
	const struct perf_event_attr *attr = &counter->event->attr;
	const char *name = counter->event->name;

	errno = cause;
	if (cause_is_denial(cause))
		return denial_explain(counter, name);
	if (cause == ENOSYS)
		return error_new("this kernel has no perf events, or a sandbox hides them");
	if (cause == ENOENT || cause == ENODEV || cause == ENXIO)
		return error_hint(error_new("this machine cannot count %s", name),
				  "a virtual machine often has no PMU; cpu-clock needs none");
	if (cause == ENOSPC && attr->type == PERF_TYPE_BREAKPOINT)
		return error_new("cannot set %s: the CPU has no breakpoint left", name);
	if (cause == EOVERFLOW && attr->sample_max_stack)
		return error_new("%s asks for more frames than kernel.perf_event_max_stack", name);
	if (cause == EBUSY)
		return error_new("cannot open %s: another program has its PMU to itself", name);
	if (cause == EMFILE)
		return error_hint(error_errno("cannot open %s", name),
				  "raise the hard limit, with ulimit -Hn");

	struct error *error = error_errno("the kernel refuses %s", name);
	if (cause_is_refusal(cause) && attr->precise_ip)
		return error_hint(error, "its PMU may not be that precise: try it without p");
	if (cause_is_refusal(cause) && in_group)
		return error_hint(error, "its group may be too large, or span PMUs: try it alone");
	if (cause_is_refusal(cause) && attr->type == PERF_TYPE_BREAKPOINT)
		return error_hint(error, "the CPU may not watch that length, alignment or access");
	if (cause_is_refusal(cause) && attr->sample_period && attr->type != PERF_TYPE_SOFTWARE)
		return error_hint(error, "its PMU may count without being able to sample");
	return error;
}

static int counter_try(const struct counter *counter, int group, int cgroup)
{
	struct perf_event_attr attr = counter->event->attr; /* the kernel may write to it */

	return (int)syscall(SYS_perf_event_open, &attr, cgroup < 0 ? counter->tid : cgroup,
			    counter->cpu, group,
			    PERF_FLAG_FD_CLOEXEC | (cgroup < 0 ? 0 : PERF_FLAG_PID_CGROUP));
}

/* As perf does, so that a report shows what was left out. */
static void name_mark_user(struct perf_event *event)
{
	AUTO_FREE char *name = event->name;
	const char *colon = strrchr(name, ':');
	bool has_modifiers = colon && !colon[1 + strspn(colon + 1, "ukhpPSGHDIWe")];

	event->name = string_format("%s%su", name, has_modifiers || strchr(name, '/') ? "" : ":");
}

struct error *counter_open(struct counter *counter, int group, int cgroup,
			   struct concessions *concessions)
{
	struct perf_event *event = counter->event;
	const struct perf_event_attr asked = event->attr;
	struct concessions made = concessions ? *concessions : (struct concessions){ 0 };

	while ((counter->fd = counter_try(counter, group, cgroup)) < 0) {
		int cause = errno;
		if (concessions && event_weaken(event, cause, &made))
			continue;
		event->attr = asked;
		struct error *error = failure_explain(counter, group >= 0, cause);
		error->cause = cause;
		return error;
	}
	if (concessions)
		*concessions = made;
	if (event->attr.exclude_kernel && !asked.exclude_kernel && !event->terms.fixes_levels)
		name_mark_user(event);
	if (!event->filter || !ioctl(counter->fd, PERF_EVENT_IOC_SET_FILTER, event->filter))
		return NULL;

	struct error *error =
		error_hint(error_errno("the kernel refuses the filter '%s' for %s", event->filter,
				       event->name),
			   "compare the tracepoint's own fields, as in 'fd == 1 && count > 9'");
	fd_cleanup(&counter->fd);
	return error;
}

bool counter_refuses_cycles(void)
{
	struct perf_event cycles = { { .size = sizeof cycles.attr,
				       .config = PERF_COUNT_HW_CPU_CYCLES,
				       .sample_period = 1000000,
				       .disabled = true,
				       .exclude_kernel = true } };
	AUTO_CLOSE int fd = counter_try(&(struct counter){ &cycles, UINT32_MAX }, -1, -1);

	return fd < 0 && !cause_is_denial(errno);
}

uint64_t counter_lost(const struct counter *counter)
{
	const struct perf_event *event = counter->event;
	uint64_t words[2048]; /* the kernel refuses a group that would need more */
	ssize_t count = read(counter->fd, words, sizeof words) / (ssize_t)sizeof *words;

	if (count <= 0)
		return 0;
	if (!(event->attr.read_format & PERF_FORMAT_GROUP))
		return words[count - 1];

	/* A group ends with a value, an id and the losses for each member. */
	size_t after = words[0] - 1 - (event->index - event->leader);
	return after < words[0] ? words[count - 1 - 3 * after] : 0;
}
