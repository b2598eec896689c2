#include <errno.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/stat.h>

#include "cli/report.h"
#include "cmd/interrupt.h"
#include "cmd/observe.h"
#include "cmd/record_counts.h"
#include "cmd/record_notes.h"
#include "cmd/record_stack.h"
#include "host/system.h"

enum watched {
	WATCHED_COMMAND,
	WATCHED_CONTROL,
	WATCHED_SIGNAL,
	WATCHED_STACKS,
	WATCHED_WAITS,
	WATCHED_METER,
	WATCHED_COUNT,
};

struct session {
	struct record_settings *settings;
	struct child child;
	struct vigil vigil;
	struct runtimes runtimes;
	struct control control;
	struct sampler *sampler; /* NULL only if there is a tracer */
	struct target traced;
	struct call_feed calls; /* with its tracer, if there is one */
	int64_t clock_offset;
	struct error *failure; /* in starting the tracer */
	struct recorder recorder;
	struct record_counts counts;
	struct copying copying;
	struct wait_feed waits;
	int signals; /* where SIGUSR2 arrives, or -1 */
	uint64_t started_at;
	size_t toggles_done;
	uint64_t switch_at; /* or NEVER */
};

static void sources_close(struct session *session)
{
	if (session->calls.tracer)
		tracer_free(TAKE(session->calls.tracer));
	if (session->sampler)
		sampler_free(TAKE(session->sampler));
}

static void session_cleanup(struct session *session)
{
	recorder_cleanup(&session->recorder);
	record_counts_cleanup(&session->counts);
	call_feed_cleanup(&session->calls);
	sources_close(session);
	wait_feed_cleanup(&session->waits);
	error_free(session->failure);
	copying_cleanup(&session->copying);
	control_cleanup(&session->control);
	fd_cleanup(&session->signals);
	child_cleanup(&session->child);
	runtimes_cleanup(&session->runtimes);
}

static struct error *switching_prepare(struct session *session)
{
	const struct record_settings *settings = session->settings;
	struct stat file;
	sigset_t signals;

	if (switching_is_on(&settings->switching) && !stat(settings->output_path, &file) &&
	    !S_ISREG(file.st_mode))
		return error_new("--switch-output renames its files, and %s is not one",
				 settings->output_path);
	if (!settings->switching.by_signal && !settings->sampler.aux.overwrites)
		return NULL;
	sigemptyset(&signals);
	sigaddset(&signals, SIGUSR2);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	session->signals = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
	return session->signals < 0 ? error_errno("cannot listen for SIGUSR2") : NULL;
}

/* A tracer goes on finding a user's threads, as a sampler cannot. */
static struct error *tracer_start(struct session *session)
{
	struct record_settings *settings = session->settings;

	session->traced = settings->target; /* whose lists it borrows */
	session->traced.everyone |= settings->target.by_user;
	session->traced.no_inherit &= !session->traced.everyone;
	session->calls.options = &settings->tracer;
	TRY(backend_open(settings->backend, &session->traced, &session->child, &settings->tracer,
			 &settings->events, &session->calls.tracer));
	while (settings->tracer.cgroup && settings->target.cgroups.count < settings->events.count)
		*VECTOR_ADD(&settings->target.cgroups) =
			string_format("%s", settings->tracer.cgroup);
	if (session->calls.tracer && settings->only_tracks)
		settings->sampler.ring_size = 0;
	return NULL;
}

/* Where perf events are forbidden, a tracer's calls can still be recorded, if they are all. */
static struct error *sampler_start(struct session *session)
{
	struct record_settings *settings = session->settings;
	const struct sampling *sampling = &settings->sampler.sampling;
	bool is_needed = !session->calls.tracer || !settings->only_tracks || sampling->call_graph ||
			 sampling->cgroups || sampling->switches || sampling->namespaces ||
			 sampling->thread_counts || settings->control.kind;

	settings->sampler.takes_trace = true;
	copying_arrange(&session->copying, settings);
	if (settings->off_cpu)
		wait_feed_open(&session->waits, settings);
	if (session->waits.hooks)
		session->copying.peer = wait_hooks_object(session->waits.hooks);

	AUTO(error)
	struct error *error = sampler_open(&settings->target, &settings->events, &settings->sampler,
					   &session->sampler);
	if (!error || is_needed || error->cause == EMFILE)
		return TAKE(error);
	if (settings->verbose)
		report_note("forks and mappings are left out: %s", error->message);
	session->calls.names_threads = true;
	return NULL;
}

static uint64_t kernel_now(const struct session *session)
{
	return clock_now() - session->clock_offset;
}

static void session_enable(void *context, const struct perf_event *only, bool on)
{
	struct session *session = context;

	if (!only && session->settings->traces && !session->failure)
		session->failure = call_feed_switch(&session->calls, on, kernel_now(session));
	if (session->sampler)
		sampler_enable(session->sampler, only, on);
	if (!only)
		record_counts_enable(&session->counts, on);
}

/* Whatever happened before the time that is taken here is in a source by then. */
static void session_sync(struct session *session)
{
	session->calls.horizon = kernel_now(session);
	if (session->sampler)
		sampler_sync(session->sampler);
}

static void session_snapshot(void *context)
{
	struct session *session = context;

	sampler_snapshot(session->sampler);
	if (session->settings->verbose)
		report_note("a snapshot was taken");
}

static struct error *session_open(struct session *session)
{
	struct record_settings *settings = session->settings;
	const char *path = settings->output_path;
	bool takes_output = !strcmp(path, "-") || !strcmp(path, "/dev/stdout");

	if (settings->readies_runtimes)
		runtimes_open(&session->runtimes, settings);
	if (settings->command)
		TRY(child_spawn(&session->child,
				session->runtimes.command.items ?: settings->command,
				takes_output ? STDERR_FILENO : STDOUT_FILENO));
	if (settings->records_command)
		settings->target.command = session->child.pid;
	interrupt_catch();
	/* After the fork, so not for the command; and before BPF, which would be done without. */
	TRY(system_allow_files(settings->traces ? TRACER_FILES : 0));
	TRY(control_open(&session->control, settings->control));
	TRY(switching_prepare(session));
	if (settings->traces)
		TRY(tracer_start(session));
	TRY(sampler_start(session));
	TRY(record_counts_open(&session->counts, settings));
	/* Last, so that a run that cannot start leaves an earlier recording as it was. */
	TRY(recorder_open(&session->recorder, settings, session->sampler, &session->copying,
			  settings->traces ? &session->calls : NULL,
			  settings->off_cpu ? &session->waits : NULL));
	if (settings->readies_runtimes)
		session->recorder.runtimes = &session->runtimes;
	notes_of_start(settings, session->sampler);
	if (session->waits.obstacle && !settings->quiet)
		report_obstacle("waits are watched from /proc, so the briefest have no stack, and "
				"none has a waker",
				TAKE(session->waits.obstacle));
	/* What is running already is pinned before any sample waits behind it. */
	return recorder_pump(&session->recorder, true);
}

static uint64_t toggle_time(const struct session *session)
{
	const struct record_settings *settings = session->settings;

	return session->toggles_done < settings->toggles.count
		       ? session->started_at + settings->toggles.items[session->toggles_done]
		       : NEVER;
}

static void toggles_serve(struct session *session)
{
	for (; clock_now() >= toggle_time(session); session->toggles_done++) {
		bool on = session->toggles_done % 2 == 0;
		if (toggle_time(session) == session->started_at) /* it was never paused */
			continue;
		session_enable(session, NULL, on);
		if (session->settings->verbose)
			report_note("sampling is %s", on ? "on" : "off");
	}
}

static struct error *output_switch_if_due(struct session *session, bool signalled)
{
	uint64_t interval = session->settings->switching.time;

	if (!(signalled && session->settings->switching.by_signal) &&
	    clock_now() < session->switch_at)
		return NULL;
	session->switch_at = interval ? clock_now() + interval : NEVER;
	session_sync(session);
	TRY(recorder_pump(&session->recorder, true));
	TRY(recorder_settle(&session->recorder, session->calls.horizon));
	return recorder_close_file(&session->recorder, true);
}

static bool target_has_ended(struct session *session)
{
	const struct tracer *tracer = session->calls.tracer;

	return tracer ? !tracer->backend->task_count(tracer)
		      : sampler_is_deserted(session->sampler);
}

/* As a live trace does, it waits for what the command has left running, such as a daemon. */
static bool descendants_have_ended(struct session *session)
{
	if (!session->settings->quiet)
		vigil_explain_descendants(&session->vigil);
	return target_has_ended(session);
}

/* How long an interrupted command has to end. A JVM's names come after its shutdown hooks. */
static uint64_t grace_of(const struct session *session)
{
	return runtimes_owe_names(&session->runtimes) ? 20 * GRACE : GRACE;
}

static bool session_is_over(struct session *session)
{
	bool command_runs = session->child.pid && !child_reap(&session->child, 0);

	if (vigil_is_interrupted(&session->vigil, grace_of(session)) ||
	    session->control.wants_stop || session->recorder.is_full)
		return true;
	if (session->settings->records_command)
		return !command_runs &&
		       (!session->settings->traces || descendants_have_ended(session));
	return (session->child.pid && !command_runs) || target_has_ended(session);
}

static struct error *session_turn(struct session *session)
{
	struct pollfd watched[WATCHED_COUNT] = {
		[WATCHED_COMMAND] = vigil_pollfd(&session->vigil),
		[WATCHED_CONTROL] = { session->control.commands, POLLIN },
		[WATCHED_METER] = { session->counts.meter.bell, POLLIN },
		[WATCHED_WAITS] = { wait_feed_fd(&session->waits), POLLIN },
		[WATCHED_SIGNAL] = { session->signals, POLLIN },
		[WATCHED_STACKS] = { session->copying.copier
					     ? stack_copier_fd(session->copying.copier)
					     : -1,
				     POLLIN },
	};
	uint64_t deadline = MIN(MIN(toggle_time(session), session->recorder.flush_at),
				MIN(session->switch_at, session->vigil.stop_at));
	struct tracer *tracer = session->calls.tracer;

	if (tracer)
		TRY(tracer->backend->wait(tracer, deadline));
	if (session->sampler)
		sampler_wait(session->sampler, watched, WATCHED_COUNT, tracer ? 0 : deadline);
	else
		poll(watched, WATCHED_COUNT, 0);

	bool signalled = watched[WATCHED_SIGNAL].revents &&
			 read(session->signals, &(struct signalfd_siginfo){ 0 },
			      sizeof(struct signalfd_siginfo)) > 0;
	if (signalled && session->settings->sampler.aux.overwrites)
		session_snapshot(session);
	toggles_serve(session);
	if (watched[WATCHED_CONTROL].revents)
		control_serve(&session->control);
	if (watched[WATCHED_METER].revents)
		meter_serve(&session->counts.meter);
	TRY(TAKE(session->failure));
	if (session->settings->traces)
		session_sync(session);
	TRY(recorder_pump(&session->recorder, true));
	return output_switch_if_due(session, signalled);
}

static struct error *file_finish(struct recorder *recorder)
{
	TRY(recorder_close_file(recorder, false));
	notes_of_end(recorder);
	return NULL;
}

static struct error *file_finish_unheard(struct recorder *recorder, struct record_ending *ending)
{
	struct diversion diversion;

	TRY(report_divert(&diversion));

	AUTO(error) struct error *error = file_finish(recorder);
	TRY(report_collect(&diversion, &ending->notes));
	ending->is_whole = !error;
	return TAKE(error);
}

static struct error *session_record(struct session *session)
{
	const struct record_settings *settings = session->settings;

	session->started_at = clock_now();
	if (settings->switching.time)
		session->switch_at = session->started_at + settings->switching.time;
	if (settings->traces && !settings->sampler.paused)
		TRY(call_feed_switch(&session->calls, true, 0));
	if (session->sampler)
		sampler_begin(session->sampler);
	if (settings->off_cpu)
		wait_feed_begin(&session->waits, session->sampler,
				session->started_at - session->clock_offset);
	if (settings->verbose)
		report_note("recording has started");
	record_counts_begin(&session->counts, &session->child);
	if (session->child.pid)
		child_release(&session->child);

	while (!session_is_over(session))
		TRY(session_turn(session));

	uint64_t ended_at = kernel_now(session);
	record_counts_end(&session->counts, &session->recorder.facts.totals);
	if (session->calls.tracer)
		TRY(session->calls.tracer->backend->end(session->calls.tracer));
	if (session->sampler)
		sampler_end(session->sampler);
	if (settings->snapshot_at_end)
		session_snapshot(session);
	TRY(recorder_pump(&session->recorder, false));
	TRY(recorder_settle(&session->recorder, ended_at));
	if (child_never_ran(&session->child) && writer_withdraw(session->recorder.writer))
		return NULL;
	if (!settings->ending)
		return file_finish(&session->recorder);
	settings->ending->elapsed = ended_at + session->clock_offset - session->started_at;
	return file_finish_unheard(&session->recorder, settings->ending);
}

struct error *record_live(struct record_settings *settings, int *status)
{
	AUTO(session)
	struct session session = {
		.settings = settings,
		.control = { -1, -1, settings->verbose, .events = &settings->events,
			     .enable = session_enable,
			     .snapshot = settings->sampler.aux.overwrites ? session_snapshot : NULL,
			     .context = &session },
		.clock_offset = system_clock_offset(),
		.signals = -1,
		.switch_at = NEVER,
		.vigil = vigil_of(&session.child, "recording"),
	};

	TRY(session_open(&session));
	struct error *error = session_record(&session);
	backend_linger(session.calls.tracer, &session.child);
	sources_close(&session);
	return vigil_end(&session.vigil, error, status);
}
