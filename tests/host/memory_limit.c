#include "host/memory_limit.h"

#include "support/check.h"
#include "support/tree.h"

Test(memory_limit, is_the_least_of_the_cgroups_above)
{
	AUTO(tree) char *root = tree_new();

	tree_write(root, "proc/self/cgroup", "4:memory:/old/leaf\n0::/a/b/c\n");
	tree_write(root, "sys/fs/cgroup/a/b/c/memory.max", "max\n");
	tree_write(root, "sys/fs/cgroup/a/b/memory.max", "9000\n");
	tree_write(root, "sys/fs/cgroup/a/memory.max", "8000\n");
	cr_assert_eq(memory_limit(root), 8000);
	tree_write(root, "sys/fs/cgroup/memory.max", "7000\n"); /* as in a container */
	cr_assert_eq(memory_limit(root), 7000);
	tree_write(root, "sys/fs/cgroup/memory/old/memory.limit_in_bytes", "6000\n");
	cr_assert_eq(memory_limit(root), 6000);
}
