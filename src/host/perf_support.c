#include "host/perf_support.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "host/pmu.h"
#include "host/situation.h"
#include "host/system.h"

#define PROBES_WORK "'sonde trace --probe' follows chosen functions on any machine"
#define SOFTWARE_WORKS "cpu-clock and the other software events need none"

/* The highest values of kernel.perf_event_paranoid that allow each thing without privilege. */
enum {
	PARANOID_PAYLOADS = -1,
	PARANOID_CPUS = 0,
	PARANOID_KERNEL = 1,
	PARANOID_USER = 2,
};

static const struct {
	const char *hypervisor, *remedy;
} pmu_remedies[] = {
	{ "QEMU", "start it under KVM with -cpu host (in libvirt, host-passthrough)" },
	{ "KVM", "have the host pass its PMU on, as QEMU's -cpu host does" },
	{ "VMware", "turn on its virtual CPU performance counters" },
	{ "Hyper-V", "on the host, run Set-VMProcessor NAME -Perfmon pmu" },
	{ "Xen", "boot Xen with vpmu=on" },
	{ "Google", "create it with --performance-monitoring-unit=standard" },
};

struct error *perf_support_explain_counters(const char *root)
{
	const char *remedy = "use bare metal, or a kind of machine that is given a PMU";

	if (pmu_has_core(root))
		return error_hint(error_new("this CPU's PMU has no such event"),
				  "'sonde list' shows those that it has");

	unsigned wsl = situation_wsl(root);
	if (wsl == 1)
		return situation_wsl1_explain("perf events");
	if (wsl)
		return error_hint(
			error_new("WSL 2 has been given no PMU"),
			"use Windows 11 and wsl --update, with hardwarePerformanceCounters "
			"on in .wslconfig; " SOFTWARE_WORKS);

	const char *hypervisor = situation_hypervisor(root);
	if (!hypervisor)
		return error_hint(
			error_new("the kernel shows no PMU for this CPU"),
			"use a kernel with a driver for it, and mount /sys; " SOFTWARE_WORKS);
	for (size_t i = 0; i < COUNT_OF(pmu_remedies); i++)
		if (!strcmp(hypervisor, pmu_remedies[i].hypervisor))
			remedy = pmu_remedies[i].remedy;
	return error_hint(error_new("this virtual machine has no PMU"), "%s; " SOFTWARE_WORKS,
			  remedy);
}

/* Or 0. */
static uint32_t pmu_type_read(const char *root, const char *name)
{
	AUTO_FREE char *type = system_read("%s/sys/bus/event_source/devices/%s/type", root, name);

	return type ? strtoul(type, NULL, 10) : 0;
}

static bool type_is_of(const char *root, const struct perf_event_attr *attr, const char *pmu)
{
	return attr->type >= PERF_TYPE_MAX && attr->type == pmu_type_read(root, pmu);
}

struct error *perf_support_find_pmu(const char *root, const char *name, uint32_t *ret)
{
	*ret = pmu_type_read(root, name);
	if (*ret)
		return NULL;
	if (situation_wsl(root) == 1)
		return situation_wsl1_explain("perf events");
	if (!pmu_type_read(root, "software"))
		return error_hint(
			error_new("/sys shows no perf events at all"),
			"mount sysfs on /sys, and use a kernel built with CONFIG_PERF_EVENTS");
	if (strcmp(name, "intel_pt") != 0)
		return error_hint(error_new("this kernel has no %ss", name),
				  "use one built with CONFIG_%cPROBE_EVENTS", toupper(*name));
	if (situation_hypervisor(root))
		return error_hint(
			error_new("this virtual machine has no Intel PT"),
			"use bare metal with an Intel CPU, Broadwell or later; " PROBES_WORK);
	return error_hint(error_new("this CPU has no Intel PT"),
			  "use an Intel CPU, Broadwell or later; " PROBES_WORK);
}

const char *perf_support_paranoia_allows(int level)
{
	static const char *const allowed[] = {
		"everything",
		"whole CPUs, but not the fields of most tracepoints",
		"your own processes, and the kernel's work for them",
		"the user space of your own processes",
		"nothing on Debian's kernels, and as at 2 on others",
		"nothing on Ubuntu's or Debian's kernels, and as at 2 on others",
	};

	return allowed[MIN(MAX(level, PARANOID_PAYLOADS), 4) - PARANOID_PAYLOADS];
}

/* Returns NULL if that setting is not in the way of what needs it at `most` or below. */
static struct error *paranoia_explain(const struct situation *situation, int most)
{
	int level = situation->paranoid;

	if (level <= most || situation_grants(situation, CAP_SYS_ADMIN))
		return NULL;
	/* These levels come from a patch that is older than CAP_PERFMON, and may not honour it. */
	if (level > PARANOID_USER) {
		bool is_capable = situation_grants(situation, CAP_PERFMON);
		return error_hint(
			error_new("kernel.perf_event_paranoid is %d, at which %s kernels keep "
				  "perf events for root",
				  level, level == 3 ? "Debian's" : "Ubuntu's"),
			"%ssysctl kernel.perf_event_paranoid=%d",
			situation->container || situation->in_user_namespace
				? "on the host: "
				: "run as root, or lower it: ",
			is_capable ? PARANOID_USER : most);
	}
	if (situation_grants(situation, CAP_PERFMON))
		return NULL;

	struct error *error = error_new("kernel.perf_event_paranoid is %d", level);
	if (situation->in_user_namespace)
		return error_hint(error,
				  "a user namespace's capabilities do not count; on the host: "
				  "sysctl kernel.perf_event_paranoid=%d",
				  most);
	if (situation_withholds(situation, CAP_PERFMON))
		return error_hint(error, "start the container with --cap-add PERFMON");
	return error_hint(error, "run as root, grant CAP_PERFMON, or set it to %d", most);
}

struct error *perf_support_explain_kernel(const char *root)
{
	struct situation situation = situation_read(root);

	return paranoia_explain(&situation, PARANOID_KERNEL) ?: situation_module_explain();
}

static int paranoia_allowed(const struct refusal *refusal)
{
	const struct perf_event_attr *attr = refusal->attr;

	if (refusal->cause == EPERM) /* the setting's other refusals are all EACCES */
		return attr->type == PERF_TYPE_TRACEPOINT ? PARANOID_PAYLOADS : INT32_MAX;
	/* A thread's own system calls are the only tracepoints whose fields are open to all. */
	if (attr->type == PERF_TYPE_TRACEPOINT && attr->sample_type & PERF_SAMPLE_RAW &&
	    (refusal->tid < 0 || !strstr(refusal->name, "syscalls:")))
		return PARANOID_PAYLOADS;
	if (refusal->tid < 0)
		return PARANOID_CPUS;
	if (!attr->exclude_kernel || attr->sample_type & PERF_SAMPLE_PHYS_ADDR ||
	    attr->branch_sample_type & (PERF_SAMPLE_BRANCH_KERNEL | PERF_SAMPLE_BRANCH_HV))
		return PARANOID_KERNEL;
	return PARANOID_USER;
}

/* What would stand in the way whichever thread was asked for; or NULL. */
static struct error *obstacle_find(const struct situation *situation, bool is_probe,
				   const struct refusal *refusal)
{
	bool is_capable = situation_grants(situation, CAP_PERFMON);

	if (situation->wsl == 1)
		return situation_wsl1_explain("perf events");
	if (situation->is_filtered && refusal->is_intercepted)
		return situation_filter_explain("perf_event_open", is_capable ? NULL : "PERFMON");
	if (refusal->cause == ENOSYS)
		return error_hint(
			error_new("this kernel has no perf events"),
			"use one built with CONFIG_PERF_EVENTS; a sandbox such as gVisor has none");
	if (is_probe && !is_capable)
		return situation_capability_explain(situation, CAP_PERFMON);
	if (refusal->cause == EPERM && situation->lockdown == LOCKDOWN_CONFIDENTIALITY)
		return situation_lockdown_explain();
	TRY(paranoia_explain(situation, paranoia_allowed(refusal)));
	/* Newer kernels ask this much, since a uprobe can corrupt the code that it is put in. */
	if (is_probe && !situation_grants(situation, CAP_SYS_ADMIN))
		return situation_capability_explain(situation, CAP_SYS_ADMIN);
	return NULL;
}

static struct error *denial_explain(const char *root, const struct refusal *refusal)
{
	struct situation situation = situation_read(root);
	bool is_probe = type_is_of(root, refusal->attr, "kprobe") ||
			type_is_of(root, refusal->attr, "uprobe");
	struct error *error = obstacle_find(&situation, is_probe, refusal);
	bool is_capable = situation_grants(&situation, CAP_PERFMON);

	if (!error && !is_capable && refusal->attr->namespaces)
		return error_prefix(situation_capability_explain(&situation, CAP_PERFMON),
				    "cannot record namespaces without privilege");
	if (!error && !is_capable && refusal->tid > 0)
		return error_hint(error_new("cannot observe thread %d: it is another user's, or "
					    "has more privilege than sonde",
					    refusal->tid),
				  "run as that user or as root, or grant CAP_PERFMON");
	return error_prefix(error ?: situation_module_explain(), "cannot observe %s",
			    refusal->tid < 0 ? "whole CPUs" : refusal->name);
}

static struct error *branches_explain(const char *root, const struct refusal *refusal)
{
	const struct perf_event_attr *attr = refusal->attr;
	bool is_stack = attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK;
	const char *what = is_stack ? "lbr stacks" : "branch records";
	const char *other = is_stack ? "-g gives whole stacks on any machine"
				     : "-g and 'sonde annotate' show the hot paths on any machine";
	const char *needs = is_stack ? "they take Intel's LBR, from Haswell on"
				     : "they take Intel's LBR, AMD's from Zen 4 or Arm's BRBE";

	if (!pmu_has_core(root)) {
		AUTO(error) struct error *absence = perf_support_explain_counters(root);
		return error_hint(error_new("there are no %s here: %s", what, absence->message),
				  "%s; %s", needs, other);
	}
	if (attr->type == PERF_TYPE_SOFTWARE || attr->type == PERF_TYPE_TRACEPOINT ||
	    attr->type == PERF_TYPE_BREAKPOINT)
		return error_hint(error_new("%s cannot have %s: only the CPU's own events do",
					    refusal->name, what),
				  "sample cycles; %s", other);
	if (pmu_branch_depth(root))
		return error_hint(
			error_new("this CPU has branch records, but refuses these for %s",
				  refusal->name),
			"%s",
			is_stack ? other
				 : "try -b, or fewer filters; a precise event may not take them");
	return error_hint(error_new("this CPU gives no %s for %s", what, refusal->name),
			  "%s, which few virtual machines are given; %s", needs, other);
}

/* What is wrong with the event itself, and not with who asks for it. */
static struct error *event_explain(const char *root, const struct refusal *refusal)
{
	const struct perf_event_attr *attr = refusal->attr;
	const char *name = refusal->name;
	int cause = refusal->cause;

	if (attr->sample_type & PERF_SAMPLE_BRANCH_STACK &&
	    (cause == EINVAL || cause == EOPNOTSUPP || (cause == ENOENT && !pmu_has_core(root))))
		return branches_explain(root, refusal);
	if (cause == ENOENT || cause == ENODEV || cause == ENXIO) {
		if (attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE ||
		    attr->type == PERF_TYPE_RAW)
			return error_prefix(perf_support_explain_counters(root),
					    "this machine cannot count %s", name);
		return error_hint(error_new("this machine cannot count %s", name),
				  "'sonde list' shows the events that it has");
	}
	if (cause == ENOSPC && attr->type == PERF_TYPE_BREAKPOINT)
		return error_new("cannot set %s: the CPU has no breakpoint left", name);
	if (cause == EOVERFLOW && attr->sample_max_stack)
		return error_new("%s asks for more frames than kernel.perf_event_max_stack", name);
	if (cause == EBUSY && (attr->branch_sample_type || type_is_of(root, attr, "intel_pt")))
		return error_hint(
			error_new("cannot open %s: the hardware that it takes is in use", name),
			"a CPU makes one Intel PT trace at a time, and many cannot keep branch "
			"records meanwhile; end the other use, in this command or another");
	if (cause == EBUSY)
		return error_new("cannot open %s: another program has its PMU to itself", name);
	errno = cause;
	if (cause == EMFILE)
		return error_hint(error_errno("cannot open %s", name),
				  "raise the hard limit, with ulimit -Hn");

	struct error *error = error_errno("the kernel refuses %s", name);
	if (cause != EINVAL && cause != EOPNOTSUPP)
		return error;
	if (refusal->was_denied_kernel && attr->type >= PERF_TYPE_MAX) {
		AUTO(error) struct error *denial = perf_support_explain_kernel(root);
		return error_hint(error,
				  "its PMU may be unable to leave the kernel out, and %s: %s",
				  denial->message, denial->hint);
	}
	if (cause == EINVAL && refusal->tid >= 0 &&
	    (type_is_of(root, attr, "ibs_op") || type_is_of(root, attr, "ibs_fetch")))
		return error_hint(error, "before Linux 6.2, IBS samples only whole CPUs: give -a");
	if (attr->precise_ip)
		return error_hint(error, "its PMU may not be that precise: try it without p");
	if (refusal->in_group)
		return error_hint(error, "its group may be too large, or span PMUs: try it alone");
	if (attr->type == PERF_TYPE_BREAKPOINT)
		return error_hint(error, "the CPU may not watch that length, alignment or access");
	if (attr->sample_period && attr->type != PERF_TYPE_SOFTWARE)
		return error_hint(error, "its PMU may count without being able to sample");
	return error;
}

struct error *perf_support_explain(const char *root, const struct refusal *refusal)
{
	int cause = refusal->cause;
	bool is_denial =
		cause == EACCES || cause == EPERM || cause == ENOSYS || refusal->is_intercepted;
	struct error *error =
		is_denial ? denial_explain(root, refusal) : event_explain(root, refusal);

	error->cause = cause;
	return error;
}

struct error *perf_support_explain_ring(const char *root)
{
	struct situation situation = situation_read(root);

	if (situation.locked_limit == UINT64_MAX || situation_grants(&situation, CAP_IPC_LOCK))
		return error_hint(error_new("the kernel is short of memory"),
				  "ask for less with -m");
	return error_hint(
		error_new("locked memory is limited to %d KB a CPU (kernel.perf_event_mlock_kb) "
			  "and %" PRIu64 " KB more (ulimit -l)",
			  MAX(situation.mlock_kb, 0), situation.locked_limit >> 10),
		"%s, end this user's other recordings, or grant CAP_IPC_LOCK",
		situation.container ? "start the container with --ulimit memlock=-1"
				    : "raise ulimit -l");
}

struct error *perf_support_explain_symbols(const char *root)
{
	struct situation situation = situation_read(root);
	const char *grant = situation.in_user_namespace ? "run sonde on the host"
			    : situation_withholds(&situation, CAP_SYSLOG)
				    ? "start the container with --cap-add SYSLOG"
				    : "grant CAP_SYSLOG";

	if (situation.wsl == 1)
		return situation_wsl1_explain("kernel symbols");
	if (situation.kptr_restrict >= 2)
		return error_hint(
			error_new("kernel.kptr_restrict is %d, which hides the kernel's "
				  "addresses even from root",
				  situation.kptr_restrict),
			"sysctl kernel.kptr_restrict=1 shows them to root and CAP_SYSLOG");
	if (situation_grants(&situation, CAP_SYSLOG) ||
	    (situation.kptr_restrict < 1 && situation.paranoid <= PARANOID_KERNEL))
		return error_hint(error_new("/proc/kallsyms is missing or masked"),
				  "mount /proc, and use a kernel built with CONFIG_KALLSYMS");
	if (situation.kptr_restrict == 1)
		return error_hint(
			error_new("kernel.kptr_restrict is 1, which hides the kernel's addresses"),
			"%s, or set it to 0 with kernel.perf_event_paranoid at 1", grant);
	return error_hint(
		error_new("kernel.perf_event_paranoid is %d, which hides the kernel's addresses",
			  situation.paranoid),
		"%s, or set it to 1", grant);
}
