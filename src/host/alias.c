#include "host/alias.h"

#include <errno.h>
#include <sys/prctl.h>

#include "host/system.h"

/* The fields of /proc/PID/stat that say where argv's text lies. */
enum {
	STAT_ARGUMENTS_START = 48,
	STAT_ARGUMENTS_END
};

void alias_take(const char *name)
{
	AUTO_FREE char *stat = system_read("/proc/self/stat");
	uint64_t start, end;

	prctl(PR_SET_NAME, name);
	if (system_stat_field(stat, STAT_ARGUMENTS_START, &start) &&
	    system_stat_field(stat, STAT_ARGUMENTS_END, &end) &&
	    start == (uintptr_t)program_invocation_name && end > start)
		strncpy(program_invocation_name, name, end - start - 1);
}
