#include "host/bpf_support.h"

#include <errno.h>

#include "host/situation.h"
#include "host/system.h"

static const char *capabilities_missing(const struct situation *situation)
{
	bool bpf = situation_grants(situation, CAP_BPF);
	bool perfmon = situation_grants(situation, CAP_PERFMON);

	if (!situation->has_proc || (bpf && perfmon))
		return NULL;
	if (bpf || perfmon)
		return bpf ? "CAP_PERFMON" : "CAP_BPF";
	return "CAP_BPF and CAP_PERFMON";
}

bool bpf_support_is_denied(const char *root)
{
	struct situation situation = situation_read(root);

	return capabilities_missing(&situation) != NULL;
}

static struct error *privilege_explain(const struct situation *situation, int cause)
{
	const char *missing = capabilities_missing(situation);

	if (situation->wsl == 1)
		return situation_wsl1_explain("BPF");
	if (cause == ENOSYS && !situation->is_filtered)
		return NULL;
	if (situation->in_user_namespace)
		return error_prefix(situation_capability_explain(situation, CAP_BPF),
				    "BPF needs privilege");
	if (missing)
		return error_hint(
			error_new("BPF needs privilege, and this process lacks %s", missing),
			"run it with sudo, or grant only that; in a container, add --cap-add BPF "
			"--cap-add PERFMON");
	if (situation->lockdown == LOCKDOWN_CONFIDENTIALITY)
		return situation_lockdown_explain();
	if ((cause == EPERM || cause == ENOSYS) && situation->is_filtered)
		return situation_filter_explain("bpf", NULL);
	return NULL;
}

struct error *bpf_support_explain(const char *root, int cause)
{
	struct situation situation = situation_read(root);

	TRY(privilege_explain(&situation, cause));
	if (cause == ENOSYS)
		return error_hint(error_new("this kernel has no BPF"),
				  "use one built with CONFIG_BPF_SYSCALL and CONFIG_BPF_EVENTS");
	if (!situation.has_btf && cause != EMFILE)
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
