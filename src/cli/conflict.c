#include "cli/conflict.h"

#include "cli/report.h"

void conflicts_note(const struct conflict *options, size_t count, const char *reason)
{
	for (size_t i = 0; i < count; i++)
		if (options[i].holds)
			report_note("%s has no effect: %s", options[i].text, reason);
}
