#include "cmd/record_waits.h"

#include "capture/proc.h"
#include "host/system.h"

#define PEEK_INTERVAL 2 /* milliseconds */

static const char *conflict_find(const struct record_settings *settings)
{
	const struct sampling *sampling = &settings->sampler.sampling;

	if (settings->target.cpus.count || settings->target.cgroups.count)
		return "-C or -G";
	if (settings->toggles.count || settings->sampler.paused || settings->control.kind)
		return "-D or --control";
	if (sampling->overwrite)
		return "--overwrite";
	return sampling->has_clock && sampling->clock != CLOCK_MONOTONIC ? "another clock" : NULL;
}

struct error *waits_settle(struct record_settings *settings)
{
	struct sampling *sampling = &settings->sampler.sampling;

	sampling->switches |= settings->off_cpu || settings->latency;
	if (!settings->off_cpu)
		return NULL;
	if (conflict_find(settings))
		return error_status(error_new("waits are timed through the whole of each thread's "
					      "life, so they cannot be recorded with %s",
					      conflict_find(settings)),
				    STATUS_USAGE);
	settings->whole_stacks = sampling->identifies = true;
	return NULL;
}

static struct error *counter_take(void *context, const struct counter *counter)
{
	struct wait_feed *feed = context;

	return counter->event->terms.tells_waits ? wait_hooks_attach(feed->hooks, counter->fd)
						 : feed->next.opened(feed->next.context, counter);
}

void wait_feed_open(struct wait_feed *feed, struct record_settings *settings)
{
	*feed = (struct wait_feed){ settings, .peeks = { &feed->notes, system_clock_offset() },
				    .next = settings->sampler };
	feed->obstacle = wait_hooks_open(&feed->notes, settings->verbose, &feed->hooks);
	if (feed->hooks)
		wait_hooks_add_event(&settings->events);
	else
		settings->sampler.tick = PEEK_INTERVAL;
	settings->sampler.opened = counter_take;
	settings->sampler.context = feed;
}

void wait_feed_cleanup(struct wait_feed *feed)
{
	lives_cleanup(&feed->lives);
	wait_peeks_cleanup(&feed->peeks);
	wait_hooks_cleanup(&feed->hooks);
	wait_notes_cleanup(&feed->notes);
	error_free(feed->obstacle);
}

static void thread_adopt(struct wait_feed *feed, uint32_t tid, uint64_t since)
{
	AUTO_FREE char *status = system_read("/proc/%u/status", tid);
	uint32_t pid = status ? proc_number(status, "Tgid") : 0;

	/* The kernel's threads have no memory of their own, nor have those that have ended. */
	if (!pid || pid == (uint32_t)getpid() || !proc_number(status, "VmSize"))
		return;
	lives_adopt(&feed->lives, pid, tid, since);
	if (feed->hooks)
		wait_hooks_look(feed->hooks, tid);
	else
		wait_peeks_look(&feed->peeks, pid, tid);
}

void wait_feed_begin(struct wait_feed *feed, const struct sampler *sampler, uint64_t since)
{
	const struct target *target = &feed->settings->target;
	AUTO(id_list) id_list everyone = target->everyone ? proc_processes() : (id_list){ 0 };
	const id_list *processes = target->by_user ? sampler_processes(sampler) : &target->pids;

	VECTOR_EACH(pid, target->everyone ? &everyone : processes) {
		AUTO(id_list) id_list tids = proc_threads(*pid);
		VECTOR_EACH(tid, &tids)
			thread_adopt(feed, *tid, since);
	}
	VECTOR_EACH(tid, &target->tids)
		thread_adopt(feed, *tid, since);
}

void wait_feed_hear(struct wait_feed *feed, const struct perf_record *record)
{
	if (!feed->hooks)
		wait_peeks_hear(&feed->peeks, record);
}

void wait_feed_serve(struct wait_feed *feed)
{
	if (feed->hooks)
		wait_hooks_drain(feed->hooks);
	else
		wait_peeks_serve(&feed->peeks);
}

int wait_feed_fd(const struct wait_feed *feed)
{
	return feed->hooks ? wait_hooks_fd(feed->hooks) : -1;
}

static void notes_take(struct wait_feed *feed, uint64_t until)
{
	if (feed->hooks && !wait_notes_reach(&feed->notes, until))
		wait_hooks_drain(feed->hooks);
	for (struct wait_note *note; (note = wait_notes_take(&feed->notes, until)); free(note))
		lives_take_note(&feed->lives, note);
}

void wait_feed_take(struct wait_feed *feed, const struct perf_record *record)
{
	notes_take(feed, record->time);
	lives_take_record(&feed->lives, record);
}

void wait_feed_settle(struct wait_feed *feed, uint64_t time)
{
	notes_take(feed, time);
	lives_settle(&feed->lives, time);
}
