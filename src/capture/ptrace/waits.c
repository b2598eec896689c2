/*
 * A wait for any tracee is a search: the kernel looks at each in turn, and starts over for every
 * stop. A wait for one tracee looks at that one. So in a crowd those that ran last are asked by
 * name, and searches are spaced out until they take only a small share of the time.
 */
#include "capture/ptrace/waits.h"

#include <errno.h>
#include <sched.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "host/system.h"

/* Waking from a sleep takes longer than a busy tracee takes to reach its next stop. */
#define SPIN_LIMIT (MILLISECOND / 5)
/* A spin that has lost its CPU to other work is not tried again for this many times as long. */
#define SPIN_BACKOFF 30

#define CROWD 512
#define LIKELY_AGE 8
#define LIKELY_PATIENCE (MILLISECOND / 25)
/* In nanoseconds for each tracee, of which a search takes 30 to 100. */
#define SEARCH_SPACING 500
/* Once so many searches in a row have found a stop, it is quicker to ask everyone. */
#define MOST_SEARCHES 4

static pid_t stop_take(struct waits *waits, pid_t whose, int flags)
{
	int status;
	pid_t tid = waitpid(whose, &status, flags | __WALL | __WNOTHREAD);

	if (tid > 0)
		*VECTOR_ADD(&waits->stops) = (struct stop){ tid, status };
	return tid;
}

static bool likely_take(struct waits *waits)
{
	VECTOR_EACH(likely, &waits->likely)
		if (likely->tid && stop_take(waits, likely->tid, WNOHANG))
			likely->tid = 0;
	return waits->stops.count;
}

static void likely_renew(struct waits *waits)
{
	size_t kept = 0;

	VECTOR_EACH(likely, &waits->likely)
		if (likely->tid && ++likely->age < LIKELY_AGE)
			waits->likely.items[kept++] = *likely;
	waits->likely.count = kept;
	VECTOR_EACH(stop, &waits->stops) {
		int event = stop->status >> 16;
		unsigned long child;

		if (WIFSTOPPED(stop->status))
			*VECTOR_ADD(&waits->likely) = (struct likely){ stop->tid };
		if ((event == PTRACE_EVENT_CLONE || event == PTRACE_EVENT_FORK ||
		     event == PTRACE_EVENT_VFORK) &&
		    !ptrace(PTRACE_GETEVENTMSG, stop->tid, NULL, &child))
			*VECTOR_ADD(&waits->likely) = (struct likely){ (pid_t)child };
	}
}

static bool anyone_take(struct waits *waits)
{
	return stop_take(waits, -1, WNOHANG) > 0;
}

static bool spin(struct waits *waits, bool (*take)(struct waits *), uint64_t until)
{
	do {
		sched_yield(); /* the tracee may be waiting for this very CPU */
		if (take(waits))
			return true;
	} while (clock_now() < until);
	return false;
}

static bool anyone_poll(struct waits *waits, uint64_t start)
{
	if (!waits->come_quickly || start < waits->spins_from)
		return false;

	bool found = spin(waits, anyone_take, start + SPIN_LIMIT);
	uint64_t spent = clock_now() - start;
	if (spent > 4 * SPIN_LIMIT)
		waits->spins_from = start + spent * SPIN_BACKOFF;
	return found;
}

static bool likely_are_asleep(const struct waits *waits)
{
	VECTOR_EACH(likely, &waits->likely)
		if (likely->tid && system_thread_is_awake(likely->tid))
			return false;
	return true;
}

/* One that is awake will stop before long. If none is, only a search can find the next stop. */
static bool likely_poll(struct waits *waits)
{
	for (uint64_t now; (now = clock_now()) < waits->search_due;) {
		if (likely_take(waits) || spin(waits, likely_take, now + LIKELY_PATIENCE))
			return true;
		if (likely_are_asleep(waits))
			break;
	}
	return false;
}

/*
 * A search goes in the same order each time, so all stops are taken before any is answered, or
 * a few busy threads would starve the rest.
 */
static void others_take(struct waits *waits, const struct map *tracees)
{
	while (tracees->count < CROWD || waits->stops.count < MOST_SEARCHES)
		if (tracees->count <= 1 || !anyone_take(waits))
			return;
	MAP_EACH(entry, tracees)
		stop_take(waits, (pid_t)entry->key, WNOHANG);
}

bool waits_gather(struct waits *waits, const struct map *tracees)
{
	bool is_crowded = tracees->count >= CROWD;
	uint64_t start = clock_now();

	waits->stops.count = 0;
	if (is_crowded && likely_poll(waits)) {
		likely_renew(waits);
		return true;
	}
	if ((is_crowded || !anyone_poll(waits, start)) && stop_take(waits, -1, 0) < 0)
		return errno == EINTR;
	waits->come_quickly = clock_now() - start < 2 * SPIN_LIMIT;
	others_take(waits, tracees);
	if (is_crowded) {
		likely_renew(waits);
		waits->search_due = clock_now() + tracees->count * SEARCH_SPACING;
	}
	return true;
}

void waits_cleanup(struct waits *waits)
{
	free(waits->likely.items);
	free(waits->stops.items);
}
