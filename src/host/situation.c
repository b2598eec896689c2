#include "host/situation.h"

#include "host/system.h"

/* A file that gives something away: by what it says or, with no text, by being there. */
struct sign {
	const char *path, *text, *name;
};

#define MAKER "sys/class/dmi/id/sys_vendor"
#define PRODUCT "sys/class/dmi/id/product_name"

static const struct sign hypervisor_signs[] = {
	{ MAKER, "QEMU", "QEMU" },
	{ MAKER, "VMware", "VMware" },
	{ PRODUCT, "VirtualBox", "VirtualBox" },
	{ MAKER, "Parallels", "Parallels" },
	{ PRODUCT, "Apple Virtualization", "Apple" },
	{ PRODUCT, "Google Compute Engine", "Google" },
	{ PRODUCT, "Virtual Machine", "Hyper-V" },
	{ PRODUCT, "KVM", "KVM" },
	{ "sys/hypervisor/type", "xen", "Xen" },
	{ "proc/device-tree/compatible", "linux,dummy-virt", "unknown" },
	{ "proc/cpuinfo", " hypervisor", "unknown" },
	{ 0 },
};

static const struct sign container_signs[] = {
	{ "run/secrets/kubernetes.io/serviceaccount/namespace", NULL, "Kubernetes" },
	{ "proc/self/cgroup", "kubepods", "Kubernetes" },
	{ "run/.containerenv", NULL, "Podman" },
	{ ".dockerenv", NULL, "Docker" },
	{ "run/systemd/container", "lxc", "LXC" },
	{ "run/systemd/container", "systemd-nspawn", "systemd-nspawn" },
	{ "run/host/container-manager", NULL, "unknown" },
	{ 0 },
};

static const char *sign_find(const char *root, const struct sign *sign)
{
	for (; sign->path; sign++) {
		AUTO_FREE char *text = system_read("%s/%s", root, sign->path);
		if (text && (!sign->text || strstr(text, sign->text)))
			break;
	}
	return sign->name;
}

static int setting_read(const char *root, const char *name)
{
	AUTO_FREE char *text = system_read("%s/proc/sys/kernel/%s", root, name);

	return text ? (int)strtol(text, NULL, 10) : SETTING_ABSENT;
}

static uint64_t locked_limit_read(const char *root)
{
	static const char key[] = "Max locked memory";
	AUTO_FREE char *limits = system_read("%s/proc/self/limits", root);
	char *line = limits ? strstr(limits, key) : NULL, *end;

	if (!line)
		return UINT64_MAX;
	uint64_t bytes = strtoull(line + strlen(key), &end, 10);
	return end == line + strlen(key) ? UINT64_MAX : bytes;
}

static enum lockdown lockdown_read(const char *root)
{
	AUTO_FREE char *modes = system_read("%s/sys/kernel/security/lockdown", root);

	if (modes && strstr(modes, "[confidentiality]"))
		return LOCKDOWN_CONFIDENTIALITY;
	return modes && strstr(modes, "[integrity]") ? LOCKDOWN_INTEGRITY : LOCKDOWN_NONE;
}

/* WSL 1 claims to be 4.4.0-19041-Microsoft. WSL 2 is 5.15.90.1-microsoft-standard-WSL2. */
unsigned situation_wsl(const char *root)
{
	AUTO_FREE char *release = system_read("%s/proc/sys/kernel/osrelease", root);

	if (release && strstr(release, "-Microsoft"))
		return 1;
	return release && (strstr(release, "-microsoft") || strstr(release, "WSL2")) ? 2 : 0;
}

const char *situation_hypervisor(const char *root)
{
	return sign_find(root, hypervisor_signs);
}

struct situation situation_read(const char *root)
{
	AUTO_FREE char *status = system_read("%s/proc/self/status", root);
	AUTO_FREE char *ids = system_read("%s/proc/self/uid_map", root);
	AUTO_FREE char *btf = string_format("%s/sys/kernel/btf/vmlinux", root);

	return (struct situation){
		.has_proc = status,
		.capabilities = strtoull(system_field(status, "CapEff"), NULL, 16),
		.attainable = strtoull(system_field(status, "CapBnd"), NULL, 16),
		/* Only the first user namespace maps every id. */
		.in_user_namespace = ids && !strstr(ids, " 4294967295"),
		.is_filtered = strtol(system_field(status, "Seccomp"), NULL, 10),
		.locked_limit = locked_limit_read(root),
		.paranoid = setting_read(root, "perf_event_paranoid"),
		.mlock_kb = setting_read(root, "perf_event_mlock_kb"),
		.kptr_restrict = setting_read(root, "kptr_restrict"),
		.ptrace_scope = setting_read(root, "yama/ptrace_scope"),
		.lockdown = lockdown_read(root),
		.has_btf = !access(btf, F_OK),
		.wsl = situation_wsl(root),
		.container = sign_find(root, container_signs),
	};
}

bool situation_grants(const struct situation *situation, int capability)
{
	uint64_t enough = UINT64_C(1) << capability;

	/* These two were split from CAP_SYS_ADMIN, which still stands for them. */
	if (capability == CAP_PERFMON || capability == CAP_BPF)
		enough |= UINT64_C(1) << CAP_SYS_ADMIN;
	return !situation->in_user_namespace && situation->capabilities & enough;
}

bool situation_withholds(const struct situation *situation, int capability)
{
	return situation->container && !(situation->attainable >> capability & 1);
}

const char *capability_name(int capability)
{
	static const char *const names[64] = {
		[CAP_IPC_LOCK] = "IPC_LOCK",   [CAP_SYS_PTRACE] = "SYS_PTRACE",
		[CAP_SYS_ADMIN] = "SYS_ADMIN", [CAP_SYSLOG] = "SYSLOG",
		[CAP_PERFMON] = "PERFMON",     [CAP_BPF] = "BPF",
	};

	return names[capability];
}

struct error *situation_wsl1_explain(const char *lacked)
{
	return error_hint(error_new("WSL 1 is not a Linux kernel, and has no %s", lacked),
			  "move to WSL 2: wsl --set-version DISTRIBUTION 2");
}

struct error *situation_lockdown_explain(void)
{
	return error_hint(error_new("the kernel is locked down, so not even root may look into it"),
			  "boot with lockdown=integrity");
}

struct error *situation_capability_explain(const struct situation *situation, int capability)
{
	const char *name = capability_name(capability);

	if (situation->in_user_namespace)
		return error_hint(
			error_new("it takes CAP_%s on the host, and this is a user namespace",
				  name),
			"run sonde on the host, or in a container that is not rootless");

	struct error *error = error_new("this process lacks CAP_%s", name);
	if (situation_withholds(situation, capability))
		return error_hint(error, "start the container with --cap-add %s", name);
	return error_hint(error, "grant CAP_%s, or run as root", name);
}

struct error *situation_filter_explain(const char *call, const char *capability)
{
	struct error *error =
		error_new("a seccomp policy, such as a container's, forbids %s()", call);

	if (capability)
		return error_hint(error, "allow it in the policy; in a container, add --cap-add %s",
				  capability);
	return error_hint(error, "allow it in the policy; in a container, failing that, add "
				 "--security-opt seccomp=unconfined");
}

struct error *situation_module_explain(void)
{
	return error_hint(
		error_new("the kernel denies it, though sonde seems to have the privilege"),
		"a security module, such as AppArmor or SELinux, may forbid it: see the audit log");
}
