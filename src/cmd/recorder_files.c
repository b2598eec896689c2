#include "cmd/recorder_files.h"

#include <fcntl.h>
#include <stdio.h>

#include "cmd/machine_notes.h"
#include "cmd/record_aux.h"
#include "cmd/record_facts.h"
#include "cmd/record_history.h"
#include "cmd/record_notes.h"
#include "stack/packing.h"

/* With the two rounds that the order holds, this keeps a file within a quarter second. */
#define FLUSH_INTERVAL (50 * MILLISECOND)
/* A call's sys_enter is written when the call ends or blocks, so a round has to outlast that. */
#define ROUND_WITH_CALLS (100 * MILLISECOND)
#define RESERVED_FILES 4

static void reserve_take(struct recorder *recorder)
{
	while (recorder->reserve.count < RESERVED_FILES)
		*VECTOR_ADD(&recorder->reserve) = open("/", O_PATH | O_CLOEXEC);
}

static void reserve_release(struct recorder *recorder)
{
	while (recorder->reserve.count)
		fd_cleanup(&recorder->reserve.items[--recorder->reserve.count]);
}

struct error *recorder_open_file(struct recorder *recorder)
{
	const struct record_settings *settings = recorder->settings;

	TRY(writer_open(settings->output_path, &recorder->stored, &recorder->facts,
			(int)settings->compression, &recorder->writer));
	reserve_take(recorder);
	TRY(record_aux_introduce(settings, recorder->sampler, recorder->writer));
	history_prune(&recorder->history);
	RECORD_EACH(record, &recorder->history)
		TRY(writer_add(recorder->writer, record));
	TRY(writer_flush(recorder->writer));
	recorder->prelude_size = writer_size(recorder->writer);
	recorder->earlier_samples = recorder->tally.samples;
	recorder->traced = 0;
	return NULL;
}

/* The records are in order, so a round may end anywhere. It only bounds what a reader holds. */
struct error *recorder_end_round(struct recorder *recorder)
{
	const struct perf_event_header end = { PERF_TYPE_FINISHED_ROUND, 0, sizeof end };

	recorder->flush_at = clock_now() + FLUSH_INTERVAL;
	if (!recorder->round_size)
		return NULL;
	recorder->round_size = 0;
	if (!recorder->calls || recorder->latest - recorder->round_began >= ROUND_WITH_CALLS) {
		recorder->round_began = recorder->latest;
		TRY(writer_add(recorder->writer, &end));
	}
	return writer_flush(recorder->writer);
}

static struct error *virtual_source_note(struct recorder *recorder,
					 const struct perf_event_header *header)
{
	struct perf_record record;

	TRY(perf_record_decode(&recorder->stored, header, &record));
	packing_note_virtual(recorder->places, recorder->machine, &record);
	return NULL;
}

static struct error *virtuals_write(struct recorder *recorder)
{
	RECORD_EACH(record, &recorder->virtuals.records) {
		TRY(writer_add(recorder->writer, record));
		if (recorder->settings->packs_source)
			TRY(virtual_source_note(recorder, record));
		if (switching_is_on(&recorder->settings->switching))
			history_add(&recorder->history, record);
	}
	recorder->virtuals.records.size = 0;
	return NULL;
}

static struct error *limits_heed(struct recorder *recorder)
{
	const struct record_settings *settings = recorder->settings;
	uint64_t size = writer_size(recorder->writer);

	recorder->is_full =
		settings->max_size && recorder->tally.bytes + size >= settings->max_size;
	if (settings->switching.size && !recorder->is_full &&
	    size >= MAX(settings->switching.size, 2 * recorder->prelude_size))
		return recorder_close_file(recorder, true);
	return NULL;
}

struct error *recorder_write(struct recorder *recorder, struct bytes records)
{
	TRY(virtuals_write(recorder));
	for (size_t at = 0; at < records.size;) {
		const struct perf_event_header *header = (const void *)(records.data + at);
		TRY(writer_add(recorder->writer, header));
		at += header->size;
	}
	recorder->round_size += records.size;
	return limits_heed(recorder);
}

/* It has no time, so the order has passed it on as it came, with its bytes behind it. */
struct error *recorder_write_trace(struct recorder *recorder, const struct auxtrace_record *record)
{
	TRY(writer_add_trace(recorder->writer, record,
			     (struct bytes){ (const uint8_t *)(record + 1), record->size }));
	recorder->traced += record->size;
	return limits_heed(recorder);
}

/* perf's name, which ends with hundredths of a second. No earlier file is replaced. */
static struct error *file_rename(const char *path, char **place)
{
	struct timespec now;
	char date[32];

	for (;; usleep(10000)) {
		clock_gettime(CLOCK_REALTIME, &now);
		strftime(date, sizeof date, "%Y%m%d%H%M%S",
			 localtime_r(&now.tv_sec, &(struct tm){ 0 }));

		AUTO_FREE char *name =
			string_format("%s.%s%02ld", path, date, now.tv_nsec / 10000000);
		if (!access(name, F_OK))
			continue;
		if (rename(*place, name))
			return error_errno("cannot rename %s to %s", *place, name);
		free(*place);
		*place = TAKE(name);
		return NULL;
	}
}

static struct error *names_pack(struct recorder *recorder)
{
	AUTO(source_texts) struct source_texts texts = { &recorder->facts };
	struct packing packing = { recorder->places, &recorder->stored,
				   recorder->settings->packs_source ? &texts : NULL };

	TRY(packing_finish(&packing, &recorder->facts.packed));
	if (!recorder->settings->quiet)
		notes_of_source(&texts);
	return NULL;
}

struct error *recorder_close_file(struct recorder *recorder, bool more)
{
	const struct record_settings *settings = recorder->settings;
	AUTO(error) struct error *unpacked = NULL;

	reserve_release(recorder);
	jit_watch_export(recorder->jits, &recorder->facts.jit_logs);
	builds_list(&recorder->facts, recorder->machine, settings);
	if (settings->packs) /* a failure must not cost the recording */
		unpacked = names_pack(recorder);
	error_free(notes_store(recorder, !more)); /* nor must this, which is also said */
	TRY(writer_finish(recorder->writer));
	builds_forget(&recorder->facts);

	uint64_t size = writer_size(recorder->writer);
	AUTO_FREE char *name = string_format("%s", writer_path(recorder->writer));
	recorder->tally.bytes += size;
	if (settings->ending) {
		settings->ending->fd = fcntl(writer_fd(recorder->writer), F_DUPFD_CLOEXEC, 0);
		settings->ending->path = string_format("%s", name);
	}
	writer_free(TAKE(recorder->writer));
	if (switching_is_on(&settings->switching))
		TRY(file_rename(settings->output_path, &name));

	AUTO(error) struct error *uncached = builds_cache(recorder->machine, settings);
	notes_of_file(settings, name, recorder->tally.samples - recorder->earlier_samples,
		      recorder->traced, size, uncached);
	if (unpacked)
		return error_prefix(TAKE(unpacked), "the recording is not packed");
	return more ? recorder_open_file(recorder) : NULL;
}

void recorder_files_cleanup(struct recorder *recorder)
{
	writer_cleanup(&recorder->writer);
	reserve_release(recorder);
	free(recorder->reserve.items);
}
