#include "stream/translator.h"

#include "abi/trace_sample.h"
#include "stream/unpacker.h"

struct translator {
	struct source source; /* first, so that one is the other */
	struct translator_setup setup;
	struct pairer *pairer; /* or NULL */
	struct unpacker unpacker;
	uint64_t now;
	uint64_t lost_records, lost_samples;

	struct perf_record perf;
	bool perf_is_due; /* after what the pairer has made of it */
	struct perf_envelope envelope;
	struct loss_record loss;
};

static void first_time_offer(struct translator *translator, uint64_t time)
{
	translator->source.first_time = translator->source.first_time ?: time;
}

static void damage_keep(struct translator *translator, struct error *error)
{
	struct perf_stream *records = translator->setup.records;

	if (records->damage)
		error_free(error);
	else
		records->damage = error;
}

static const struct record *envelope_make(struct translator *translator)
{
	const struct pairer_setup *calls = &translator->setup.calls;
	const struct perf_record *perf = &translator->perf;
	struct record *head = &translator->envelope.head;

	*head = (struct record){ sizeof translator->envelope,
				 RECORD_PERF,
				 .time = perf->time,
				 .pid = perf->pid,
				 .tid = perf->tid,
				 .cpu = perf->cpu };
	if (perf->header->type == PERF_RECORD_SAMPLE) {
		const char *comm = calls->comm_of(calls->context, perf->tid);
		memcpy(head->comm, comm, strnlen(comm, COMM_SIZE));
		first_time_offer(translator, perf->time);
	}
	return head;
}

static const struct record *loss_make(struct translator *translator, uint64_t time, uint64_t count)
{
	translator->lost_records += count;
	translator->loss = (struct loss_record){
		{ sizeof translator->loss, RECORD_LOSS, .time = time },
		.samples = count,
	};
	return &translator->loss.head;
}

static bool record_is_selected(const struct selection *selection, const struct record *record)
{
	const struct call_record *call = (const struct call_record *)record;

	return record->kind > RECORD_INPUTS ||
	       selection_has(selection, record->abi, call->number) ||
	       (record->flags & CALL_RESTARTED &&
		selection_has(selection, record->abi, call->resumes));
}

static const struct record *cargo_take(struct translator *translator)
{
	const struct selection *selection = translator->setup.calls.selection;
	const struct record *record = NULL;

	if (!selection || perf_event_carrier(translator->perf.event) == CARRIER_ENTER)
		return NULL;
	damage_keep(translator, unpacker_take(&translator->unpacker, &translator->perf, &record));
	if (!record || !record_is_selected(selection, record))
		return NULL;
	if (!(record->flags & (CALL_UNTIMED | EXIT_UNSELECTED)) && record->kind != RECORD_LOSS)
		first_time_offer(translator, record->time);
	return record;
}

/* Entries are in order of their starts, but do not say their ABI, which a selection needs. */
static void entry_take(struct translator *translator)
{
	const struct selection *selection = translator->setup.calls.selection;

	if (selection && !selection->narrowed)
		first_time_offer(translator, translator->perf.time);
}

/* What one of perf's records is in a trace, besides what the pairer makes of it; or NULL. */
static const struct record *perf_translate(struct translator *translator)
{
	const struct translator_setup *setup = &translator->setup;
	const struct perf_record *perf = &translator->perf;
	uint32_t type = perf->header->type;

	/* A loss of nothing marks a ring that was full, and stays in its envelope. */
	if (type == PERF_RECORD_LOST && perf->lost)
		return loss_make(translator, perf->time, perf->lost);
	if (type == PERF_RECORD_LOST_SAMPLES && !perf_events_carrier(setup->records->events))
		translator->lost_samples += perf->lost;
	if (type != PERF_RECORD_SAMPLE)
		return envelope_make(translator);

	enum carrier carrier = perf_event_carrier(perf->event);
	if (carrier == CARRIER_ENTER)
		entry_take(translator);
	if (setup->wants(setup->calls.context, perf))
		return envelope_make(translator);
	return NULL;
}

/* At its end, perf gives the count of every loss, whether or not the kernel had told of it. */
static const struct record *records_end(struct translator *translator)
{
	bool is_live = translator->setup.records->is_live;

	if (translator->pairer) {
		pairer_advance(translator->pairer, translator->now);
		if (!is_live)
			pairer_break(translator->pairer);

		const struct record *record = pairer_next(translator->pairer);
		if (record)
			return record;
	}
	if (is_live || translator->lost_samples <= translator->lost_records)
		return NULL;
	return loss_make(translator, 0, translator->lost_samples - translator->lost_records);
}

static const struct record *record_next(struct translator *translator)
{
	struct perf_record *perf = &translator->perf;
	struct pairer *pairer = translator->pairer;

	for (const struct record *record = NULL;;) {
		if (pairer && (record = pairer_next(pairer)))
			return record;
		if (translator->perf_is_due) {
			translator->perf_is_due = false;
			if ((record = perf_translate(translator)))
				return record;
		}
		if (!perf_stream_next(translator->setup.records, perf))
			return records_end(translator);
		translator->perf_is_due = true;
		if (pairer) {
			damage_keep(translator, pairer_take(pairer, perf));
			first_time_offer(translator, pairer_first_time(pairer));
		} else if (perf->header->type == PERF_RECORD_SAMPLE &&
			   perf_event_carrier(perf->event) != CARRIER_COUNT &&
			   (record = cargo_take(translator))) {
			return record;
		}
	}
}

static struct error *translator_next(struct source *source, const struct record **ret)
{
	*ret = record_next((struct translator *)source);
	return NULL;
}

struct translator *translator_new(struct translator_setup setup)
{
	struct translator *translator = NEW(struct translator);

	*translator = (struct translator){ { translator_next }, setup };
	translator->envelope.perf = &translator->perf;
	if (setup.pairs && setup.calls.selection && !perf_events_carrier(setup.records->events))
		translator->pairer = pairer_new(setup.calls);
	return translator;
}

void translator_free(struct translator *translator)
{
	pairer_cleanup(&translator->pairer);
	buffer_cleanup(&translator->unpacker.record);
	free(translator);
}

struct source *translator_source(struct translator *translator)
{
	return &translator->source;
}

void translator_advance(struct translator *translator, uint64_t now)
{
	translator->now = now;
}
