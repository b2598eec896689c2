/* The back end without privilege: it stops each thread at its calls, and reads from outside. */
#include "capture/tracing/tracer.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/eventfd.h>

#include "capture/ptrace/calls.h"
#include "capture/ptrace/filter.h"
#include "capture/ptrace/watcher.h"
#include "host/ptrace_support.h"
#include "host/system.h"

/* How long a command has to act on a Ctrl-Z, before sonde stops too. */
#define SUSPEND_GRACE (100 * MILLISECOND)

struct ptrace_tracer {
	struct tracer base; /* first, so that one is the other */
	struct watcher watcher;
	struct child *child; /* if it is the target, or NULL */
	bool announces;
	uint64_t suspend_at; /* or 0 */

	/* The reader's own copies, as of its last wait. */
	bool is_deserted;
	struct tracer_doubts doubts;

	struct buffer batch;
	size_t position;
	bool batch_is_due; /* one for each wait, so that the source runs dry however busy it is */
};

static struct error *tracer_next(struct source *source, const struct record **ret)
{
	struct ptrace_tracer *tracer = (struct ptrace_tracer *)source;

	if (tracer->position == tracer->batch.size && tracer->batch_is_due) {
		watcher_exchange(&tracer->watcher, &tracer->batch);
		tracer->position = 0;
		tracer->batch_is_due = false;
		pthread_mutex_lock(&tracer->watcher.lock);
		source->first_time = tracer->watcher.tracing.first_time;
		pthread_mutex_unlock(&tracer->watcher.lock);
	}
	*ret = NULL;
	if (tracer->position < tracer->batch.size) {
		*ret = (const struct record *)(tracer->batch.data + tracer->position);
		tracer->position += (*ret)->size;
	}
	return NULL;
}

static struct error *options_check(const struct target *target,
				   const struct tracer_options *options)
{
	const struct {
		bool holds;
		const char *reason;
	} limits[] = {
		{ target->by_user, "follow a user's threads (-u)" },
		{ options->cgroup, "follow a cgroup (-G)" },
		{ target->everyone, "follow the whole system (-a)" },
		{ target->cpus.count, "choose calls by their CPU (-C)" },
		{ options->stacks.kernel, "see the kernel's frames (--kernel-syscall-graph)" },
		{ options->notes_cgroups, "tell a call's cgroup (--summary-mode cgroup)" },
	};

	for (size_t i = 0; i < COUNT_OF(limits); i++) {
		if (!limits[i].holds)
			continue;
		struct error *error = error_hint(
			error_new("ptrace cannot %s", limits[i].reason),
			"it sees only a command, or what -p or -t names, from outside the kernel");
		error->cause = ENOTSUP;
		return error;
	}
	return NULL;
}

/*
 * Ctrl-Z reaches sonde and the command together, and a tracee takes no signal while sonde is
 * stopped. So sonde's own is held back. A SIGCONT meanwhile withdraws it.
 */
static void suspension_hold(bool holds)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGTSTP);
	pthread_sigmask(holds ? SIG_BLOCK : SIG_UNBLOCK, &set, NULL);
}

static void suspension_allow_if_due(struct ptrace_tracer *tracer)
{
	sigset_t pending;

	sigpending(&pending);
	if (!sigismember(&pending, SIGTSTP)) {
		tracer->suspend_at = 0;
	} else if (!tracer->suspend_at) {
		tracer->suspend_at = clock_now() + SUSPEND_GRACE;
	} else if (clock_now() >= tracer->suspend_at) {
		tracer->suspend_at = 0;
		suspension_hold(false);
		suspension_hold(true);
	}
}

static struct error *ptrace_open(const struct target *target, struct child *child,
				 const struct tracer_options *options, struct tracer **ret)
{
	TRY(options_check(target, options));
	TRY(ptrace_support_check(""));

	struct ptrace_tracer *tracer = NEW(struct ptrace_tracer);
	AUTO(tracer) struct tracer *base = &tracer->base;
	struct tracing *tracing = &tracer->watcher.tracing;

	*base = (struct tracer){ { tracer_next }, &ptrace_backend };
	tracer->announces = options->detail == DETAIL_ALL && !options->only_failures;
	tracer->watcher.most_bytes = options->buffer_size ?: TRACER_BUFFER_DEFAULT;
	tracing->target = target;
	tracing->options = options;
	tracing->filters = filter_suits(target, options);
	tracing->notices = tracer->announces && !options->least_duration;
	tracing->clock_offset = system_clock_offset();
	TRY(calls_prepare(tracing));
	if (tracing->filters)
		filter_build(tracing, &child->filter);
	TRY(watcher_start(&tracer->watcher));
	if (target->command) {
		tracer->child = child;
		child->is_traced = true;
		suspension_hold(true);
	}
	*ret = TAKE(base);
	return NULL;
}

static void news_take(struct ptrace_tracer *tracer, uint64_t patience)
{
	struct watcher *watcher = &tracer->watcher;

	pthread_mutex_lock(&watcher->lock);
	if (tracer->announces)
		calls_announce(&watcher->tracing,
			       MAX(patience, watcher->tracing.options->least_duration));
	if (tracer->child && watcher->command_ended) {
		tracer->child->reaped = true;
		tracer->child->status = watcher->command_status;
	}
	tracer->is_deserted = watcher->reached == WATCHER_GONE;
	tracer->doubts = watcher->tracing.doubts;
	pthread_mutex_unlock(&watcher->lock);
	tracer->batch_is_due = true;
}

static void ptrace_free(struct tracer *base)
{
	struct ptrace_tracer *tracer = (struct ptrace_tracer *)base;

	if (tracer->child) {
		watcher_advance(&tracer->watcher, WATCHER_GONE);
		news_take(tracer, UINT64_MAX);
		tracer->child->is_traced = false;
		suspension_hold(false);
	}
	watcher_cleanup(&tracer->watcher);
	buffer_cleanup(&tracer->batch);
	free(tracer);
}

static struct error *ptrace_begin(struct tracer *base)
{
	watcher_advance(&((struct ptrace_tracer *)base)->watcher, WATCHER_TRACING);
	return NULL;
}

static void bell_await(struct ptrace_tracer *tracer, uint64_t deadline)
{
	struct pollfd bell = { tracer->watcher.bell, POLLIN };
	uint64_t now = clock_now(), rings;

	if (deadline > now && !tracer->is_deserted &&
	    poll(&bell, 1, (int)howmany(MIN(deadline - now, SWEEP_PERIOD), MILLISECOND)) > 0)
		eventfd_read(bell.fd, &rings);
	if (tracer->child)
		suspension_allow_if_due(tracer);
	news_take(tracer, PATIENCE);
}

static struct error *ptrace_wait(struct tracer *base, uint64_t deadline)
{
	bell_await((struct ptrace_tracer *)base, deadline);
	return NULL;
}

static void events_stop(struct watcher *watcher)
{
	pthread_mutex_lock(&watcher->lock);
	watcher->tracing.since = 0;
	pthread_cond_broadcast(&watcher->changed);
	pthread_mutex_unlock(&watcher->lock);
	if (!watcher->tracing.filters)
		watcher_advance(watcher, WATCHER_GONE);
}

static struct error *ptrace_end(struct tracer *base)
{
	struct ptrace_tracer *tracer = (struct ptrace_tracer *)base;

	/* Calls in progress will not be seen to end, so this is their last chance to appear. */
	news_take(tracer, 0);
	events_stop(&tracer->watcher);
	return NULL;
}

static bool ptrace_linger(struct tracer *base)
{
	struct ptrace_tracer *tracer = (struct ptrace_tracer *)base;

	events_stop(&tracer->watcher);
	if (!tracer->watcher.tracing.filters || !tracer->child->released)
		return false;
	bell_await(tracer, UINT64_MAX);
	return !tracer->is_deserted;
}

static uint64_t ptrace_task_count(const struct tracer *base)
{
	return !((const struct ptrace_tracer *)base)->is_deserted;
}

static struct tracer_doubts ptrace_doubts(const struct tracer *base)
{
	return ((const struct ptrace_tracer *)base)->doubts;
}

const struct tracer_backend ptrace_backend = {
	ptrace_open, ptrace_free,	ptrace_begin,  ptrace_wait,
	ptrace_end,  ptrace_task_count, ptrace_doubts, ptrace_linger,
};
