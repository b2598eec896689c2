#include "stream/translator.h"

#include <string.h>

struct translator {
	struct source source; /* first, so that one is the other */
	struct translator_setup setup;
	struct perf_record perf;
	struct perf_envelope envelope;
	struct loss_record loss;
};

static const struct record *envelope_make(struct translator *translator)
{
	const struct perf_record *perf = &translator->perf;
	struct record *head = &translator->envelope.head;

	*head = (struct record){ sizeof translator->envelope,
				 RECORD_PERF,
				 .time = perf->time,
				 .pid = perf->pid,
				 .tid = perf->tid,
				 .cpu = perf->cpu };
	if (perf->header->type == PERF_RECORD_SAMPLE) {
		const char *comm = translator->setup.comm_of(translator->setup.context, perf->tid);
		memcpy(head->comm, comm, strnlen(comm, COMM_SIZE));
		translator->source.first_time = translator->source.first_time ?: perf->time;
	}
	return head;
}

static const struct record *loss_make(struct translator *translator)
{
	translator->loss = (struct loss_record){
		{ sizeof translator->loss, RECORD_LOSS, .time = translator->perf.time },
		.samples = translator->perf.lost,
	};
	return &translator->loss.head;
}

static struct error *translator_next(struct source *source, const struct record **ret)
{
	struct translator *translator = (struct translator *)source;

	if (!perf_stream_next(translator->setup.records, &translator->perf))
		*ret = NULL;
	else if (translator->perf.header->type == PERF_RECORD_LOST)
		*ret = loss_make(translator);
	else
		*ret = envelope_make(translator);
	return NULL;
}

struct translator *translator_new(struct translator_setup setup)
{
	struct translator *translator = NEW(struct translator);

	*translator = (struct translator){ { translator_next }, setup };
	translator->envelope.perf = &translator->perf;
	return translator;
}

void translator_free(struct translator *translator)
{
	free(translator);
}

struct source *translator_source(struct translator *translator)
{
	return &translator->source;
}
