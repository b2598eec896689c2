#include "host/bpf_support.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>

#include "host/system.h"
#include "support/check.h"

/* CAP_SYS_ADMIN is bit 21, CAP_PERFMON is 38 and CAP_BPF is 39. */
#define STATUS(effective, seccomp)                                                               \
	"Name:\tsonde\nCapPrm:\t000001ffffffffff\nCapEff:\t" effective "\nSeccomp_filters:\t9\n" \
	"Seccomp:\t" seccomp "\n"
#define PRIVILEGED STATUS("000000c000000000", "0")
#define FILTERED STATUS("000000c000000000", "2")

/* What is left out is as on a machine where all is well. */
struct machine {
	int cause;
	const char *message, *hint; /* a part of each */
	const char *status, *uid_map, *lockdown;
	bool lacks_btf;
};

static void file_write(const char *root, const char *name, const char *text)
{
	AUTO_FREE char *path = string_format("%s/%s", root, name);

	for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		mkdir(path, 0700);
	}
	FILE *file = fopen(path, "we");
	cr_assert(file && fputs(text, file) >= 0 && !fclose(file), "cannot write %s", path);
}

static int entry_remove(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
	return remove(path);
}

static void machine_check(const struct machine *machine)
{
	AUTO_FREE char *root = string_format("%s/sonde-XXXXXX", getenv("TMPDIR") ?: P_tmpdir);

	cr_assert(mkdtemp(root));
	file_write(root, "proc/self/status", machine->status ?: PRIVILEGED);
	file_write(root, "proc/self/uid_map",
		   machine->uid_map ?: "         0          0 4294967295\n");
	file_write(root, "sys/kernel/security/lockdown",
		   machine->lockdown ?: "none [integrity] confidentiality\n");
	if (!machine->lacks_btf)
		file_write(root, "sys/kernel/btf/vmlinux", "\x9f\xeb");
	AUTO(error) struct error *error = bpf_support_explain(root, machine->cause);
	cr_assert(!nftw(root, entry_remove, 8, FTW_DEPTH | FTW_PHYS));

	cr_assert(strstr(error->message, machine->message) && strstr(error->hint, machine->hint),
		  "expected '%s', not: %s [%s]", machine->message, error->message, error->hint);
}

Test(bpf_support, names_the_obstacle)
{
	static const struct machine machines[] = {
		{ EPERM, "lacks CAP_BPF and CAP_PERFMON", "sudo", STATUS("00000000a80425fb", "2") },
		{ EPERM, "lacks CAP_PERFMON", "--cap-add", STATUS("0000008000000000", "0") },
		{ EPERM, "lacks CAP_BPF", "--cap-add", STATUS("0000004000000000", "0") },
		{ EPERM, "user namespace", "rootless",
		  .uid_map = "  0  1000  1\n  1  100000  65536\n" },
		{ EPERM, "user namespace", "on the host", STATUS("0", "0"), .uid_map = "" },
		{ EINVAL, "locked down",
		  "lockdown=", .lockdown = "none integrity [confidentiality]\n" },
		{ EPERM, "seccomp policy", "seccomp=unconfined", FILTERED },
		{ ENOSYS, "seccomp policy", "seccomp=unconfined", FILTERED },
		{ ENOSYS, "has no BPF", "CONFIG_BPF_SYSCALL", .lacks_btf = true },
		{ ESRCH, "BTF, is missing", "CONFIG_DEBUG_INFO_BTF", FILTERED, .lacks_btf = true },
	};

	EACH(machine, machines)
		machine_check(machine);
}

Test(bpf_support, otherwise_gives_the_errno)
{
	static const struct machine machines[] = {
		{ ENOMEM, "refused the BPF tracer: Cannot allocate memory", "-m" },
		{ EMFILE, "refused the BPF tracer: Too many open files", "ulimit -n" },
		{ EINVAL, "refused the BPF tracer: Invalid argument", "-v", FILTERED },
		{ EPERM, "refused the BPF tracer", "-v", STATUS("0000000000200000", "0") },
	};

	if (!system_kernel_is_at_least(6, 1))
		cr_skip_test("this kernel's age is blamed first");
	EACH(machine, machines)
		machine_check(machine);
}
