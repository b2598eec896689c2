#include "capture/tracing/classic.h"

#include "support/check.h"
#include "support/tree.h"

#define DYNAMIC "#1 SMP PREEMPT_DYNAMIC Debian\n"

static const struct {
	bool is_needed;
	const char *release, *build, *boot, *modes;
} kernels[] = {
	{ false, "6.12.48+deb13-amd64\n", DYNAMIC, "preempt=full\n" },
	{ false, "6.19.3\n", DYNAMIC, "quiet\n" },
	{ true, "7.0.0-14-generic\n", DYNAMIC, "quiet\n" },
	{ true, "10.1.0\n", "#1 SMP PREEMPT\n", "quiet\n" },
	{ false, "7.2.0\n", "#1 SMP\n", "quiet\n" },
	{ false, "7.3.0\n", DYNAMIC, "quiet preempt=none\n" },
	{ false, "7.3.0\n", DYNAMIC, "quiet\n", "none (voluntary) full\n" },
	{ true, "7.3.0\n", DYNAMIC, "preempt=none\n", "full (lazy) \n" },
};

Test(classic, is_needed_where_raw_hooks_are_preempted)
{
	EACH(kernel, kernels) {
		AUTO(tree) char *root = tree_new();

		tree_write(root, "proc/sys/kernel/osrelease", kernel->release);
		tree_write(root, "proc/sys/kernel/version", kernel->build);
		tree_write(root, "proc/cmdline", kernel->boot);
		if (kernel->modes)
			tree_write(root, "sys/kernel/debug/sched/preempt", kernel->modes);
		cr_assert_eq(classic_is_needed(root), kernel->is_needed, "row %td",
			     kernel - kernels);
	}
}
