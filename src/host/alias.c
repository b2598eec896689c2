#include "host/alias.h"

#include <errno.h>
#include <sys/prctl.h>

#include "host/system.h"

/* The field of /proc/PID/stat that says where argv's text starts. */
#define STAT_ARGUMENTS 48

void alias_take(const char *name)
{
	AUTO_FREE char *stat = system_read("/proc/self/stat");
	char *field = stat ? strrchr(stat, ')') : NULL;

	prctl(PR_SET_NAME, name);
	for (int number = 2; field && number < STAT_ARGUMENTS; number++)
		field = strchr(field + 1, ' ');
	if (!field)
		return;

	uintptr_t start = strtoull(field, &field, 10), end = strtoull(field, NULL, 10);
	if (start == (uintptr_t)program_invocation_name && end > start)
		strncpy(program_invocation_name, name, end - start - 1);
}
