#include "capture/counter.h"

#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "events/modifiers.h"

/* They only spare the kernel some work. */
#define BRANCH_SAVINGS ((uint64_t)(PERF_SAMPLE_BRANCH_NO_FLAGS | PERF_SAMPLE_BRANCH_NO_CYCLES))

static bool cause_is_denial(int cause)
{
	return cause == EACCES || cause == EPERM;
}

static bool cause_is_refusal(int cause)
{
	return cause == EINVAL || cause == EOPNOTSUPP;
}

static bool precision_lower(struct perf_event *event, int cause)
{
	if (!event->terms.most_precise || !event->attr.precise_ip || cause_is_denial(cause))
		return false;
	event->attr.precise_ip--;
	return true;
}

/* Gives up one other thing that the kernel may have objected to. Returns false if none is left. */
static bool event_weaken(struct perf_event *event, int cause, struct concessions *concessions)
{
	struct perf_event_attr *attr = &event->attr;

	if (cause_is_denial(cause) && !attr->exclude_kernel && !attr->exclude_user) {
		attr->exclude_kernel = attr->exclude_hv = concessions->kernel = true;
	} else if (cause_is_denial(cause) && attr->exclude_kernel &&
		   attr->sample_type & PERF_SAMPLE_CALLCHAIN && !attr->exclude_callchain_kernel) {
		attr->exclude_callchain_kernel = true;
	} else if (cause_is_denial(cause) && attr->exclude_kernel && !attr->exclude_hv &&
		   attr->branch_sample_type) {
		attr->exclude_hv = true; /* its branches take the same privilege as the kernel's */
	} else if (cause == EINVAL && attr->inherit && attr->sample_type & PERF_SAMPLE_READ) {
		attr->inherit = false; /* before Linux 6.12 */
		concessions->inheritance = true;
	} else if (cause_is_refusal(cause) && attr->exclude_guest && !event->terms.fixes_guest) {
		attr->exclude_guest = false;
	} else if (cause == EINVAL && attr->sample_type & PERF_SAMPLE_WEIGHT_STRUCT) {
		attr->sample_type ^=
			PERF_SAMPLE_WEIGHT_STRUCT | PERF_SAMPLE_WEIGHT; /* before 5.12 */
	} else if (cause_is_refusal(cause) &&
		   attr->branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX) {
		attr->branch_sample_type &= ~(uint64_t)PERF_SAMPLE_BRANCH_HW_INDEX;
	} else if (cause_is_refusal(cause) && attr->branch_sample_type & BRANCH_SAVINGS) {
		attr->branch_sample_type &= ~BRANCH_SAVINGS;
	} else {
		return false;
	}
	return true;
}

/* The kernel looks at the flags before all else, so any other answer to these is not its own. */
static bool call_is_intercepted(void)
{
	return syscall(SYS_perf_event_open, NULL, 0, -1, -1, ~0UL) < 0 && errno != EINVAL;
}

static struct error *counter_explain(struct refusal refusal)
{
	refusal.is_intercepted = call_is_intercepted();
	return perf_support_explain("", &refusal);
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
	bool has_modifiers = colon && !colon[1 + strspn(colon + 1, MODIFIER_LETTERS)];

	event->name = string_format("%s%su", name, has_modifiers || strchr(name, '/') ? "" : ":");
}

static const char *filter_advice(const struct counter *counter)
{
	const struct perf_event *event = counter->event;
	bool has_file = strchr(event->filter, '@');

	if (!event->terms.aux)
		return "compare the tracepoint's own fields, as in 'fd == 1 && count > 9'";
	if (has_file && counter->tid < 0)
		return "a filter in a file needs a command, -p or -t, and not -a or -C";
	if (!has_file && event->attr.exclude_kernel)
		return "without @FILE it is in the kernel, which this event leaves out";
	return "Linux's driver for Intel PT takes only regions: use filter or tracestop, with a "
	       "size";
}

struct error *counter_open(struct counter *counter, int group, int cgroup,
			   struct concessions *concessions)
{
	struct perf_event *event = counter->event;
	const struct perf_event_attr asked = event->attr;
	struct concessions made = concessions ? *concessions : (struct concessions){ 0 };

	while ((counter->fd = counter_try(counter, group, cgroup)) < 0) {
		int cause = errno;
		if (concessions && precision_lower(event, cause))
			continue;
		if (concessions && event_weaken(event, cause, &made)) {
			event->attr.precise_ip = asked.precise_ip; /* it was not to blame */
			continue;
		}
		const struct perf_event_attr tried = event->attr;
		event->attr = asked;
		errno = cause;
		if (cause == ENOENT && counter->may_be_absent)
			return error_errno("cannot count %s", event->name);
		return counter_explain((struct refusal){
			event->name, &tried, counter->tid, .in_group = group >= 0,
			.was_denied_kernel = tried.exclude_kernel && !asked.exclude_kernel,
			.cause = cause });
	}
	if (concessions)
		*concessions = made;
	if (event->attr.exclude_kernel && !asked.exclude_kernel && !event->terms.fixes_levels)
		name_mark_user(event);
	if (!event->filter || !ioctl(counter->fd, PERF_EVENT_IOC_SET_FILTER, event->filter))
		return NULL;

	struct error *error = error_errno("the kernel refuses the filter '%s' for %s",
					  event->filter, event->name);
	error = error_hint(error, "%s", filter_advice(counter));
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
