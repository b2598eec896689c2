#include "capture/ptrace/watcher.h"

#include <signal.h>
#include <sys/eventfd.h>
#include <sys/wait.h>

#include "capture/ptrace/attach.h"
#include "capture/ptrace/stops.h"
#include "capture/ptrace/waits.h"
#include "host/thread.h"

/* Nothing but a signal ends a wait() early. This one is otherwise ignored. */
#define POKE SIGURG

/* A thread in an uninterruptible sleep may not stop for long. */
#define CONFIRM_LIMIT (100 * MILLISECOND)

static void stops_answer(struct watcher *watcher, const struct waits *waits)
{
	struct tracing *tracing = &watcher->tracing;
	size_t before = tracing->records.size, batch = watcher->most_bytes / 16;

	VECTOR_EACH(stop, &waits->stops) {
		stop_handle(tracing, stop->tid, stop->status);
		if (stop->tid != tracing->target->command || WIFSTOPPED(stop->status) ||
		    watcher->command_ended)
			continue;
		watcher->command_ended = true;
		watcher->command_status = stop->status;
	}
	if (before <= batch && tracing->records.size > batch)
		eventfd_write(watcher->bell, 1);
	while (tracing->records.size > watcher->most_bytes && tracing->since &&
	       watcher->asked == watcher->reached)
		pthread_cond_wait(&watcher->changed, &watcher->lock);
}

static void watcher_reach(struct watcher *watcher, enum watcher_stage stage)
{
	watcher->reached = stage;
	pthread_cond_broadcast(&watcher->changed);
}

static void watcher_serve(struct watcher *watcher)
{
	struct waits waits = { 0 };
	uint64_t begun = 0;

	watcher_reach(watcher, WATCHER_ATTACHED);
	for (bool has_tracees = true; has_tracees && watcher->asked != WATCHER_GONE;) {
		if (watcher->asked > watcher->reached && !begun) {
			attach_begin(&watcher->tracing);
			begun = clock_now();
		}
		if (watcher->asked > watcher->reached &&
		    (attach_is_confirmed(&watcher->tracing) || clock_now() - begun > CONFIRM_LIMIT))
			watcher_reach(watcher, WATCHER_TRACING);
		pthread_mutex_unlock(&watcher->lock); /* no other thread adds or removes a tracee */
		has_tracees = waits_gather(&waits, &watcher->tracing.tracees);
		pthread_mutex_lock(&watcher->lock);
		stops_answer(watcher, &waits);
	}
	waits_cleanup(&waits);
}

static void *watcher_run(void *argument)
{
	struct watcher *watcher = argument;
	sigset_t poke;

	sigemptyset(&poke);
	sigaddset(&poke, POKE);
	pthread_sigmask(SIG_UNBLOCK, &poke, NULL);

	pthread_mutex_lock(&watcher->lock);
	watcher->refusal = attach_target(&watcher->tracing);
	if (!watcher->refusal)
		watcher_serve(watcher);
	watcher_reach(watcher, WATCHER_GONE);
	pthread_mutex_unlock(&watcher->lock);
	eventfd_write(watcher->bell, 1);
	return NULL;
}

static void on_poke(int number)
{
}

struct error *watcher_start(struct watcher *watcher)
{
	pthread_mutex_init(&watcher->lock, NULL);
	pthread_cond_init(&watcher->changed, NULL);
	watcher->asked = WATCHER_ATTACHED;
	watcher->bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (watcher->bell >= 0) {
		sigaction(POKE, &(struct sigaction){ .sa_handler = on_poke }, NULL);
		watcher->runs = thread_start(&watcher->thread, watcher_run, watcher);
	}
	if (!watcher->runs)
		return error_errno("cannot start a thread for ptrace");

	pthread_mutex_lock(&watcher->lock);
	while (watcher->reached == WATCHER_NEW)
		pthread_cond_wait(&watcher->changed, &watcher->lock);
	pthread_mutex_unlock(&watcher->lock);
	return TAKE(watcher->refusal);
}

/* A poke is lost if it comes just before the wait() that it should end, so it is repeated. */
void watcher_advance(struct watcher *watcher, enum watcher_stage stage)
{
	if (!watcher->runs)
		return;
	pthread_mutex_lock(&watcher->lock);
	watcher->asked = stage;
	pthread_cond_broadcast(&watcher->changed);
	while (watcher->reached < stage) {
		uint64_t retry = clock_now() + MILLISECOND, second = 1000 * MILLISECOND;
		struct timespec until = { (time_t)(retry / second), (long)(retry % second) };
		pthread_kill(watcher->thread, POKE);
		pthread_cond_clockwait(&watcher->changed, &watcher->lock, CLOCK_MONOTONIC, &until);
	}
	pthread_mutex_unlock(&watcher->lock);
	if (stage != WATCHER_GONE)
		return;
	pthread_join(watcher->thread, NULL);
	watcher->runs = false;
}

void watcher_exchange(struct watcher *watcher, struct buffer *records)
{
	struct buffer spent = { records->data, 0, records->capacity };

	pthread_mutex_lock(&watcher->lock);
	*records = watcher->tracing.records;
	watcher->tracing.records = spent;
	pthread_cond_broadcast(&watcher->changed);
	pthread_mutex_unlock(&watcher->lock);
}

void watcher_cleanup(struct watcher *watcher)
{
	watcher_advance(watcher, WATCHER_GONE);
	tracing_cleanup(&watcher->tracing);
	if (watcher->bell > 0)
		close(watcher->bell);
}
