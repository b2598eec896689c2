#include "host/ptrace_support.h"

#include <errno.h>
#include <sys/stat.h>

#include "host/situation.h"
#include "host/system.h"

#define SUDO "run it with sudo; in a container, add --cap-add SYS_PTRACE"

static uint64_t number_of(const char *status, const char *key, int base)
{
	return strtoull(system_field(status, key), NULL, base);
}

struct error *ptrace_support_check(const char *root)
{
	AUTO_FREE char *status = system_read("%s/proc/self/status", root);

	if (number_of(status, "Tgid", 10) != (uint64_t)getpid())
		return error_hint(error_new("ptrace needs the /proc of sonde's own pid namespace"),
				  "mount one, as 'unshare --mount-proc' does");
	if (situation_wsl(root) == 1)
		return situation_wsl1_explain("ptrace that sonde can use");
	if (!system_kernel_is_at_least(5, 3))
		return error_hint(error_new("this kernel's ptrace is too old"),
				  "use Linux 5.3 or later");
	return NULL;
}

/* The target's real, effective and saved ids must all be our real one. */
static bool ids_are_ours(const char *ours, const char *theirs, const char *key)
{
	char *rest = (char *)system_field(theirs, key);

	for (int i = 0; i < 3; i++)
		if (strtoull(rest, &rest, 10) != number_of(ours, key, 10))
			return false;
	return true;
}

/* What CAP_SYS_PTRACE would overcome. A process that is not dumpable has root's files in /proc. */
static struct error *ownership_explain(const char *root, uint32_t tid, const char *ours,
				       const char *theirs)
{
	AUTO_FREE char *path = string_format("%s/proc/%u/status", root, tid);
	struct stat file;

	if (!ids_are_ours(ours, theirs, "Uid"))
		return error_hint(error_new("it runs as another user"), SUDO);
	if (!ids_are_ours(ours, theirs, "Gid"))
		return error_hint(error_new("it runs with another group"), SUDO);
	if (number_of(theirs, "CapPrm", 16) & ~number_of(ours, "CapPrm", 16))
		return error_hint(error_new("it has capabilities that sonde lacks"), SUDO);
	if (!stat(path, &file) && file.st_uid != number_of(theirs, "Uid", 10))
		return error_hint(error_new("it is not dumpable, as after a change of ids"), SUDO);
	return NULL;
}

static struct error *yama_explain(int scope, bool is_capable, bool is_child)
{
	if (scope >= 3)
		return error_hint(error_new("Yama forbids it (kernel.yama.ptrace_scope is 3)"),
				  "that lasts until a reboot; with sudo, sonde uses BPF instead");
	if (scope == 2 && !is_capable)
		return error_hint(
			error_new("Yama allows it only to root (kernel.yama.ptrace_scope is 2)"),
			SUDO);
	if (scope == 1 && !is_capable && !is_child)
		return error_hint(
			error_new("Yama allows it only on what sonde starts "
				  "(kernel.yama.ptrace_scope is 1)"),
			"give sonde the command, run it with sudo, or set that sysctl to 0");
	return NULL;
}

static struct error *obstacle_find(const char *root, uint32_t tid, int cause)
{
	AUTO_FREE char *ours = system_read("%s/proc/self/status", root);
	AUTO_FREE char *theirs = system_read("%s/proc/%u/status", root, tid);
	struct situation situation = situation_read(root);
	/* Unlike the others, this one counts inside a user namespace. */
	bool is_capable = situation.capabilities >> CAP_SYS_PTRACE & 1;
	uint32_t self = number_of(ours, "Tgid", 10), tracer = number_of(theirs, "TracerPid", 10);

	if (number_of(theirs, "Tgid", 10) == self)
		return error_new("it is sonde itself");
	if (tracer)
		return error_hint(error_new("process %u is tracing it already", tracer),
				  "detach that; or with sudo, sonde uses BPF, which can share it");
	if (number_of(theirs, "Kthread", 10))
		return error_new("it is a thread of the kernel");
	if (cause == EPERM && !is_capable)
		TRY(ownership_explain(root, tid, ours, theirs));
	if (cause == EPERM)
		TRY(yama_explain(situation.ptrace_scope, is_capable,
				 number_of(theirs, "PPid", 10) == self));
	if (situation.is_filtered)
		return situation_filter_explain("ptrace", is_capable ? NULL : "SYS_PTRACE");
	return error_prefix(situation_module_explain(), "%s", strerror(cause));
}

struct error *ptrace_support_explain(const char *root, uint32_t tid, int cause)
{
	return error_prefix(obstacle_find(root, tid, cause), "cannot attach to %u with ptrace",
			    tid);
}
