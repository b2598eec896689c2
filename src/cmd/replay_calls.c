#include "cmd/replay_calls.h"

#include "abi/trace_sample.h"
#include "stream/pairer.h"
#include "stream/unpacker.h"
#include "syscalls/plan.h"

struct replay_calls {
	struct source source; /* first, so that one is the other */
	struct replay *replay;
	struct selection everything;
	struct pairer *pairer; /* for perf's recordings; NULL for sonde's */
	struct unpacker unpacker;
	const struct record *unpacked;
	struct stream *stream;
	struct call_slices slices;
	struct error *damage;
};

static void damage_keep(struct replay_calls *calls, struct error *error)
{
	if (calls->damage)
		error_free(error);
	else
		calls->damage = error;
}

static struct error *record_next(struct source *source, const struct record **ret)
{
	struct replay_calls *calls = (struct replay_calls *)source;

	*ret = calls->pairer ? pairer_next(calls->pairer) : TAKE(calls->unpacked);
	return NULL;
}

static struct error *events_drain(struct replay_calls *calls)
{
	for (const struct event *event;;) {
		TRY(stream_next(calls->stream, &event));
		if (!event)
			return NULL;
		if (replay_selects_call(calls->replay, event->record))
			call_slices_add(&calls->slices, event);
	}
}

static bool record_has_cargo(const struct perf_record *record)
{
	enum carrier carrier = record->header->type == PERF_RECORD_SAMPLE
				       ? perf_event_carrier(record->event)
				       : CARRIER_COUNT;

	return carrier == CARRIER_EXIT || carrier == CARRIER_OTHER;
}

static void record_take(void *context, const struct perf_record *record)
{
	struct replay_calls *calls = context;

	if (calls->pairer)
		damage_keep(calls, pairer_take(calls->pairer, record));
	else if (record_has_cargo(record))
		damage_keep(calls, unpacker_take(&calls->unpacker, record, &calls->unpacked));
	damage_keep(calls, events_drain(calls));
}

static const char *comm_find(void *machine, uint32_t tid)
{
	return machine_comm(machine, tid);
}

struct replay_calls *replay_calls_new(struct replay *replay)
{
	const struct perf_event *carrier = perf_events_carrier(replay->recorded_events);
	struct pairer_setup setup = { .comm_of = comm_find, .context = replay->machine };

	if (!carrier && !raw_formats_find(&setup.formats, replay->recorded_events, true,
					  replay->tracepoints, replay->facts->arch))
		return NULL;

	struct replay_calls *calls = NEW(struct replay_calls);
	*calls = (struct replay_calls){ { record_next }, replay };
	setup.selection = &calls->everything;
	calls->pairer = carrier ? NULL : pairer_new(setup);
	calls->stream = stream_new(&calls->source);
	calls->slices.style =
		(struct trace_style){ .absolute_time = true,
				      .string_limit = MIN(carrier ? carrier->attr.config1 : 0,
							  STRING_LIMIT_MAX) };
	replay->tap = record_take;
	replay->tap_context = calls;
	return calls;
}

void replay_calls_free(struct replay_calls *calls)
{
	call_slices_cleanup(&calls->slices);
	stream_cleanup(&calls->stream);
	pairer_cleanup(&calls->pairer);
	buffer_cleanup(&calls->unpacker.record);
	error_free(calls->damage);
	free(calls);
}

struct error *replay_calls_finish(struct replay_calls *calls)
{
	if (calls->pairer)
		pairer_break(calls->pairer);
	damage_keep(calls, events_drain(calls));
	return TAKE(calls->damage);
}

const struct call_slices *replay_calls_slices(const struct replay_calls *calls)
{
	return &calls->slices;
}
