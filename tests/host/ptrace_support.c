#include "host/ptrace_support.h"

#include <errno.h>

#include "support/check.h"
#include "support/tree.h"

#define CAPABLE "CapEff:\t0000000000080000\n" /* CAP_SYS_PTRACE is bit 19 */
#define CHILD "PPid:\t7\n"

/* Sonde is process 7 and its target is 9. Lines that are given come before the usual ones. */
struct attach {
	int cause;
	const char *message, *hint; /* a part of each */
	const char *yama, *ours, *theirs;
};

static void status_write(const char *root, const char *name, int pid, const char *lines)
{
	uid_t user = geteuid(); /* whose files these are, as a dumpable process's would be */
	AUTO_FREE char *status = string_format("%sTgid:\t%d\nPPid:\t1\nTracerPid:\t0\n"
					       "Uid:\t%u\t%u\t%u\t%u\nGid:\t5\t5\t5\t5\n"
					       "CapPrm:\t0\nCapEff:\t0\nSeccomp:\t0\n",
					       lines ?: "", pid, user, user, user, user);

	tree_write(root, name, status);
}

Test(ptrace_support, names_the_obstacle)
{
	static const struct attach attaches[] = {
		{ EPERM, "only on what sonde starts (kernel.yama.ptrace_scope is 1)", "sysctl",
		  "1\n" },
		{ EPERM, "only to root (kernel.yama.ptrace_scope is 2)", "sudo", "2\n", NULL,
		  CHILD },
		{ EPERM, "ptrace_scope is 3", "reboot", "3\n", CAPABLE },
		{ EPERM, "seccomp policy", "SYS_PTRACE", "1\n", "Seccomp:\t2\n", CHILD },
		{ ENOSYS, "seccomp policy", "SYS_PTRACE", "1\n", "Seccomp:\t2\n" },
		{ EPERM, "Operation not permitted", "AppArmor", "2\n", CAPABLE, "Uid:\t4321\n" },
		{ EACCES, "Permission denied", "SELinux", "0\n" },
		{ EPERM, "another user", "sudo", "1\n", NULL, "Uid:\t4321\t4321\t4321\t4321\n" },
		{ EPERM, "another group", "sudo", .theirs = "Gid:\t5\t5\t6\t5\n" },
		{ EPERM, "capabilities that sonde lacks", "sudo", .theirs = "CapPrm:\t2000\n" },
		{ EPERM, "not dumpable", "sudo", NULL, "Uid:\t4321\n", "Uid:\t4321\t4321\t4321\n" },
		{ EPERM, "process 44 is tracing it", "BPF", "1\n", NULL, "TracerPid:\t44\n" },
		{ EPERM, "sonde itself", "", .theirs = "Tgid:\t7\n" },
		{ EPERM, "thread of the kernel", "", .theirs = "Kthread:\t1\n" },
	};

	EACH(attach, attaches) {
		AUTO(tree) char *root = tree_new();
		status_write(root, "proc/self/status", 7, attach->ours);
		status_write(root, "proc/9/status", 9, attach->theirs);
		if (attach->yama)
			tree_write(root, "proc/sys/kernel/yama/ptrace_scope", attach->yama);
		AUTO(error) struct error *error = ptrace_support_explain(root, 9, attach->cause);
		cr_assert(strstr(error->message, attach->message) &&
				  strstr(error->hint ?: "", attach->hint),
			  "expected '%s', not: %s", attach->message, error->message);
	}
}
