#include "cli/progress.h"

#include <stdio.h>

struct progress progress_start(const char *label)
{
	bool seen = isatty(STDERR_FILENO) && tcgetpgrp(STDERR_FILENO) == getpgrp();

	return (struct progress){ seen ? label : NULL, clock_now() + 1000 * MILLISECOND };
}

void progress_show(struct progress *progress, double share)
{
	static const char bar[] = "########################";
	const int width = sizeof bar - 1;

	if (!progress->label || clock_now() < progress->due)
		return;
	progress->due = clock_now() + 100 * MILLISECOND;
	progress->shown = true;
	if (share < 0)
		fprintf(stderr, "\r%s...", progress->label);
	else
		fprintf(stderr, "\r%s [%-*.*s] %3.0f%%", progress->label, width,
			(int)(share * width), bar, share * 100);
}

void progress_end(struct progress *progress)
{
	if (progress->shown)
		fputs("\r\033[K", stderr);
	*progress = (struct progress){ 0 };
}
