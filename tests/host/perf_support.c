#include "host/perf_support.h"

#include <errno.h>

#include "host/bpf_support.h"
#include "host/tracefs.h"
#include "support/check.h"
#include "support/tree.h"
#include "view/doctor.h"

/* Files, as "path=text". A later one replaces an earlier. */
#define SYSCTL(setting) "proc/sys/kernel/" setting "\n"
#define PARANOID(level) SYSCTL("perf_event_paranoid=" #level)
#define STATUS(effective, bounding, seccomp) \
	"proc/self/status=CapEff:\t" effective "\nCapBnd:\t" bounding "\nSeccomp:\t" #seccomp "\n"
#define ALL "1ffffffffff"
#define ROOT STATUS(ALL, ALL, 0)
#define PERFMON STATUS("4000000000", ALL, 0)
#define DOCKER ".dockerenv=", STATUS("a80425fb", "a80425fb", 2)
#define ROOTLESS ROOT, "proc/self/uid_map=0 1000 1\n"
#define WSL1 SYSCTL("osrelease=4.4.0-19041-Microsoft")
#define WSL2 SYSCTL("osrelease=5.15.90.1-microsoft-standard-WSL2")
#define LOCKED ROOT, "sys/kernel/security/lockdown=none integrity [confidentiality]\n"
#define GUEST "proc/cpuinfo=flags\t: fpu avx hypervisor lahf_lm\n"
#define PMU(name, type) "sys/bus/event_source/devices/" name "/type=" #type "\n"

struct host {
	const char *reason, *remedy; /* a part of each */
	const char *files[4];	     /* beside those of a plain user at paranoid 2 */
};

static void files_write(const char *root, const char *const *files, size_t count)
{
	for (size_t i = 0; i < count && files[i]; i++) {
		int length = (int)strcspn(files[i], "=");
		AUTO_FREE char *path = string_format("%.*s", length, files[i]);
		tree_write(root, path, files[i] + length + 1);
	}
}

static char *host_prepare(const struct host *host)
{
	static const char *const plain[] = {
		STATUS("0", ALL, 0),
		PARANOID(2),
		SYSCTL("kptr_restrict=0"),
		SYSCTL("perf_event_mlock_kb=516"),
		PMU("software", 1),
		PMU("uprobe", 9),
		"proc/self/limits=Max locked memory         65536                65536    bytes\n",
	};
	char *root = tree_new();

	files_write(root, plain, COUNT_OF(plain));
	files_write(root, host->files, COUNT_OF(host->files));
	return root;
}

static void verdict_check(const struct host *host, struct error *error)
{
	cr_assert(error, "expected '%s'", host->reason);
	cr_expect(strstr(error->message, host->reason) && strstr(error->hint ?: "", host->remedy),
		  "expected '%s' [%s], not: %s [%s]", host->reason, host->remedy, error->message,
		  error->hint);
	error_free(error);
}

Test(perf_support, names_what_denied_an_event)
{
	static const struct perf_event_attr user = { .exclude_kernel = true }, both = { 0 },
					    tracepoint = { PERF_TYPE_TRACEPOINT }, uprobe = { 9 },
					    fields = { PERF_TYPE_TRACEPOINT,
						       .sample_type = PERF_SAMPLE_RAW },
					    msr = { 10, .exclude_kernel = true }, other = { 11 };
	static const struct {
		struct refusal refusal;
		struct host host;
	} cases[] = {
#define OF(attr, errno, ...) { "it", &(attr), .cause = (errno), __VA_ARGS__ }
		{ OF(both, EACCES), { "paranoid is 2", "CAP_PERFMON, or set it to 1" } },
		{ OF(fields, EACCES), { "paranoid is 2", "set it to -1" } },
		{ OF(user, EACCES, .tid = -1), { "whole CPUs", "set it to 0" } },
		{ OF(tracepoint, EPERM), { "paranoid is 1", "set it to -1", { PARANOID(1) } } },
		{ OF(user, EACCES), { "is 3, at which Debian's", "paranoid=2", { PARANOID(3) } } },
		{ OF(both, EACCES), { "is 4, at which Ubuntu's", "paranoid=1", { PARANOID(4) } } },
		{ OF(both, EACCES), { "is 4", "paranoid=2", { PARANOID(4), PERFMON } } },
		{ OF(user, EACCES), { "is 4", "on the host", { PARANOID(4), DOCKER } } },
		{ OF(both, EACCES), { "paranoid is 2", "--cap-add PERFMON", { DOCKER } } },
		{ OF(both, EACCES), { "paranoid is 2", "user namespace", { ROOTLESS } } },
		{ OF(user, EPERM, .is_intercepted = true),
		  { "seccomp", "--cap-add PERFMON", { DOCKER } } },
		{ OF(user, ENOSYS, .is_intercepted = true),
		  { "seccomp", "unconfined", { STATUS(ALL, ALL, 2) } } },
		{ OF(user, ENOSYS, .is_intercepted = true),
		  { "has no perf events", "CONFIG_PERF_EVENTS" } },
		{ OF(user, ENOSYS, .is_intercepted = true),
		  { "WSL 1", "--set-version", { WSL1 } } },
		{ OF(both, EPERM), { "locked down", "lockdown=integrity", { LOCKED } } },
		{ OF(user, EACCES, .tid = 7),
		  { "thread 7: it is another user's", "as that user" } },
		{ OF(both, EACCES),
		  { "seems to have the privilege", "SELinux", { ROOT, PARANOID(4) } } },
		{ OF(uprobe, EACCES), { "lacks CAP_PERFMON", "grant", { PARANOID(-1) } } },
		{ OF(uprobe, EACCES), { "lacks CAP_SYS_ADMIN", "grant", { PERFMON } } },
		{ OF(uprobe, EACCES), { "user namespace", "rootless", { ROOTLESS } } },
		{ OF(msr, EINVAL, .was_denied_kernel = true), { "refuses it", "paranoid is 2" } },
		{ OF(other, EINVAL), { "refuses it", "give -a", { PMU("ibs_op", 11) } } },
		{ OF(other, EBUSY), { "is in use", "branch records", { PMU("intel_pt", 11) } } },
		{ OF(user, ENOENT),
		  { "cannot count it: this virtual machine", "bare metal", { GUEST } } },
	};

	EACH(each, cases) {
		AUTO(tree) char *root = host_prepare(&each->host);
		struct error *error = perf_support_explain(root, &each->refusal);
		cr_expect_eq(error->cause, each->refusal.cause);
		verdict_check(&each->host, error);
	}
}

static void hosts_check(struct error *(*explain)(const char *root), const struct host *host)
{
	for (; host->reason; host++) {
		AUTO(tree) char *root = host_prepare(host);
		verdict_check(host, explain(root));
	}
}

#define CHECK(explain, ...) hosts_check(explain, (const struct host[]){ __VA_ARGS__, { 0 } })

Test(perf_support, tells_why_there_are_no_counters)
{
	CHECK(perf_support_explain_counters,
	      { "virtual machine has no PMU",
		"-cpu host",
		{ GUEST, "sys/class/dmi/id/sys_vendor=QEMU\n" } },
	      { "virtual machine has no PMU",
		"-Perfmon",
		{ "sys/class/dmi/id/product_name=Virtual Machine\n" } },
	      { "WSL 2", ".wslconfig", { GUEST, WSL2 } }, { "WSL 1", "--set-version", { WSL1 } },
	      { "no PMU for this CPU", "driver" },
	      { "PMU has no such event", "sonde list", { GUEST, PMU("cpu", 4) } });
}

Test(perf_support, tells_why_symbols_are_hidden)
{
	CHECK(perf_support_explain_symbols, { "paranoid is 2", "CAP_SYSLOG, or set it to 1" },
	      { "kptr_restrict is 1", "--cap-add SYSLOG", { DOCKER, SYSCTL("kptr_restrict=1") } },
	      { "even from root", "kptr_restrict=1", { ROOT, SYSCTL("kptr_restrict=2") } },
	      { "masked", "CONFIG_KALLSYMS", { ROOT } });
}

Test(perf_support, tells_why_a_ring_does_not_fit)
{
	CHECK(perf_support_explain_ring,
	      { "516 KB a CPU (kernel.perf_event_mlock_kb) and 64 KB", "ulimit -l" },
	      { "64 KB", "--ulimit memlock", { DOCKER } }, { "short of memory", "-m", { ROOT } });
}

static struct error *tracefs_explain(const char *root)
{
	AUTO_FREE char *path = NULL;

	return tracefs_find(root, &path);
}

Test(perf_support, tells_why_there_are_no_tracepoints)
{
	CHECK(tracefs_explain, { "not mounted", "mount -t tracefs" },
	      { "not mounted", "-v /sys/kernel/tracing", { DOCKER } },
	      { "has no tracefs", "CONFIG_FTRACE", { "proc/filesystems=nodev\tsysfs\n" } },
	      { "locked down", "integrity", { LOCKED } }, { "WSL 1", "WSL 2", { WSL1 } });
}

static struct error *pt_explain(const char *root)
{
	return perf_support_find_pmu(root, "intel_pt", &(uint32_t){ 0 });
}

static struct error *bpf_explain(const char *root)
{
	return bpf_support_explain(root, ENOSYS);
}

Test(perf_support, tells_a_cpu_from_its_hypervisor_and_from_windows)
{
	CHECK(pt_explain, { "this CPU has no", "Broadwell" },
	      { "virtual machine", "bare metal", { GUEST } }, { "WSL 1", "", { WSL1 } });
	CHECK(bpf_explain, { "WSL 1", "--set-version", { WSL1 } });
}

Test(perf_support, doctor_shows_the_facts)
{
	AUTO(tree)
	char *root = host_prepare(&(struct host){ .files = { DOCKER, WSL2, PARANOID(-1) } });
	AUTO(buffer) struct buffer out = { 0 };
	static const char *const parts[] = {
		", in WSL 2, in a container (Docker)\n",
		"under a seccomp policy\n",
		"-1: without privilege, everything\n",
		"64 KB\n",
		"\"container\":\"Docker\",\"wsl\":2,\"pmu\":false",
		"\"capabilities\":[],",
		"\"perf_event_paranoid\":-1,",
		"\"ptrace_scope\":null,",
		"\"locked_memory_bytes\":65536}\n",
	};

	doctor_text.system(&out, root);
	doctor_json.system(&out, root);
	const char *text = text_take(&out);
	EACH(part, parts)
		cr_expect(strstr(text, *part), "no '%s' in:\n%s", *part, text);
}
