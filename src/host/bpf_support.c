#include "host/bpf_support.h"

#include <errno.h>
#include <linux/capability.h>

#include "host/system.h"

static const char *capabilities_missing(const char *status)
{
	uint64_t held = strtoull(system_field(status, "CapEff"), NULL, 16);
	bool bpf = held >> CAP_BPF & 1, perfmon = held >> CAP_PERFMON & 1;

	if (!status || held >> CAP_SYS_ADMIN & 1 || (bpf && perfmon))
		return NULL;
	if (bpf || perfmon)
		return bpf ? "CAP_PERFMON" : "CAP_BPF";
	return "CAP_BPF and CAP_PERFMON";
}

bool bpf_support_is_denied(const char *root)
{
	AUTO_FREE char *status = system_read("%s/proc/self/status", root);

	return capabilities_missing(status) != NULL;
}

/* Only the first user namespace maps every id. */
static bool in_user_namespace(const char *root)
{
	AUTO_FREE char *map = system_read("%s/proc/self/uid_map", root);

	return map && !strstr(map, " 4294967295");
}

static struct error *privilege_explain(const char *root, int cause)
{
	AUTO_FREE char *status = system_read("%s/proc/self/status", root);
	AUTO_FREE char *lockdown = system_read("%s/sys/kernel/security/lockdown", root);
	const char *missing = capabilities_missing(status);
	bool filtered = strtol(system_field(status, "Seccomp"), NULL, 10);

	if (cause == ENOSYS && !filtered)
		return NULL;
	if (in_user_namespace(root))
		return error_hint(
			error_new("BPF needs privilege on the host, and this is a user namespace"),
			"run sonde on the host, or in a container that is not rootless");
	if (missing)
		return error_hint(
			error_new("BPF needs privilege, and this process lacks %s", missing),
			"run it with sudo; in a container, add --cap-add BPF --cap-add PERFMON");
	if (lockdown && strstr(lockdown, "[confidentiality]"))
		return error_hint(
			error_new("the kernel is locked down, so BPF may not read its memory"),
			"boot with lockdown=integrity");
	if ((cause == EPERM || cause == ENOSYS) && filtered)
		return error_hint(error_new("a seccomp policy seems to forbid the bpf() call"),
				  "allow bpf() in the policy; in a container, add --security-opt "
				  "seccomp=unconfined");
	return NULL;
}

struct error *bpf_support_explain(const char *root, int cause)
{
	AUTO_FREE char *btf = system_read("%s/sys/kernel/btf/vmlinux", root);

	TRY(privilege_explain(root, cause));
	if (cause == ENOSYS)
		return error_hint(error_new("this kernel has no BPF"),
				  "use one built with CONFIG_BPF_SYSCALL and CONFIG_BPF_EVENTS");
	if (!btf && cause != EMFILE)
		return error_hint(
			error_new("/sys/kernel/btf/vmlinux, the kernel's BTF, is missing"),
			"mount sysfs on /sys, or use a kernel built with CONFIG_DEBUG_INFO_BTF");
	if (!system_kernel_is_at_least(6, 1))
		return error_hint(error_new("this kernel's BPF is too old"),
				  "use Linux 6.1 or later");

	errno = cause;
	struct error *error = error_errno("the kernel refused the BPF tracer");
	if (cause == ENOMEM)
		return error_hint(error, "ask for a smaller buffer with -m");
	if (cause == EMFILE)
		return error_hint(error, "raise the limit on open files: ulimit -n 1024");
	return error_hint(
		error,
		"-v shows why; the kernel needs CONFIG_BPF_EVENTS and CONFIG_FTRACE_SYSCALLS");
}
