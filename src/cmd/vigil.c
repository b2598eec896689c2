#include "cmd/vigil.h"

#include <errno.h>

#include "cli/report.h"
#include "cmd/interrupt.h"

/* How long sonde waits for something unexpected before it says what. */
#define SILENCE (1000 * MILLISECOND)

static bool command_runs(const struct vigil *vigil)
{
	return vigil->child->pid && !vigil->child->reaped;
}

struct pollfd vigil_pollfd(const struct vigil *vigil)
{
	return (struct pollfd){ command_runs(vigil) ? vigil->child->pidfd : -1, POLLIN };
}

bool vigil_is_interrupted(struct vigil *vigil, uint64_t grace)
{
	uint64_t now = clock_now();

	if (command_runs(vigil))
		interrupt_forward(vigil->child);
	if (interrupt_arrived() && vigil->stop_at == NEVER)
		vigil->stop_at = command_runs(vigil) ? now + grace : now;
	return now >= vigil->stop_at;
}

/* True once, when it has been asked for long enough. */
static bool silence_ends(struct vigil *vigil)
{
	vigil->explain_at = vigil->explain_at ?: clock_now() + SILENCE;
	if (clock_now() < vigil->explain_at)
		return false;
	vigil->explain_at = NEVER;
	return true;
}

void vigil_explain_descendants(struct vigil *vigil)
{
	if (silence_ends(vigil))
		report_note("%s has ended, but not all that it started; Ctrl-C stops the %s",
			    vigil->child->name, vigil->work);
}

struct error *vigil_end(struct vigil *vigil, struct error *error, int *status)
{
	struct child *child = vigil->child;

	if (!child->released || (error && error->cause == EPIPE))
		return error;

	AUTO(error) struct error *failure = error;
	if (failure)
		report_error(failure);
	vigil->explain_at = clock_now() + SILENCE;
	while (!child_reap(child, 100)) {
		interrupt_forward(child);
		if (silence_ends(vigil))
			report_note("the %s has stopped; waiting for %s to end", vigil->work,
				    child->name);
	}
	TRY(child_outcome(child, status));
	if (failure)
		*status = failure->status;
	return NULL;
}
