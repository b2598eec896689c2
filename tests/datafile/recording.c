/* The writer and the reader, against a list of the records that went in. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>

#include "base/file.h"
#include "datafile/reader.h"
#include "datafile/writer.h"
#include "support/check.h"
#include "support/random.h"
#include "view/facts_text.h"
#include "view/record_dump.h"

static const struct form {
	bool is_pipe;
	int compression;
} forms[] = { { false, 0 }, { false, 1 }, { true, 0 }, { true, 1 } };

struct scene {
	char folder[32];
	struct random random;
	struct perf_events events;
	struct facts facts;
	struct buffer records; /* the samples that were given to the writer */
};

static void scene_start(struct scene *scene)
{
	static const char *const names[] = { "cycles:u", "faults", "odd\nname" };

	strcpy(scene->folder, "/tmp/sonde-XXXXXX");
	cr_assert(mkdtemp(scene->folder) && !chdir(scene->folder));
	EACH(name, names) {
		struct perf_event *event = perf_events_add(
			&scene->events,
			&(struct perf_event_attr){ .type = PERF_TYPE_SOFTWARE,
						   .size = PERF_ATTR_SIZE_VER7,
						   .config = name - names,
						   .sample_type = PERF_SAMPLE_IDENTIFIER |
								  PERF_SAMPLE_TIME });
		event->name = strdup(*name);
		perf_events_add_id(&scene->events, event, 100 + event->index);
		perf_events_add_id(&scene->events, event, 200 + event->index);
	}
	scene->events.items[1]->group = strdup("");
	scene->events.items[2]->leader = 1;

	struct facts *facts = &scene->facts;
	*facts = (struct facts){ .hostname = strdup("12345678"),
				 .arch = strdup("aarch64"),
				 .cpus_online = 3,
				 .cpus_available = 4,
				 .memory_kilobytes = 5 };
	*VECTOR_ADD(&facts->command_line) = strdup("sonde");
	*VECTOR_ADD(&facts->command_line) = strdup("");
	buffer_add_string(&facts->tracing_data, "formats!");
	buffer_add_string(&facts->jit_logs, "logs");
}

static void scene_cleanup(struct scene *scene)
{
	unlink("data");
	unlink("data.old");
	rmdir(scene->folder);
	perf_events_cleanup(&scene->events);
	facts_cleanup(&scene->facts);
	buffer_cleanup(&scene->records);
}

static struct writer *writer_start(struct scene *scene, const struct form *form)
{
	struct writer *writer = NULL;
	AUTO_CLOSE int saved = dup(STDOUT_FILENO);

	scene->records.size = 0;
	if (form->is_pipe) {
		AUTO_CLOSE int fd = open("data", O_WRONLY | O_CREAT | O_TRUNC, 0600);
		dup2(fd, STDOUT_FILENO);
	}
	ASSERT_SUCCESS(writer_open(form->is_pipe ? "-" : "data", &scene->events, &scene->facts,
				   form->compression, &writer));
	dup2(saved, STDOUT_FILENO);
	return writer;
}

/* Half of the words are noise, so that zstd has some work and some gain. */
static struct error *samples_write(struct scene *scene, struct writer *writer, size_t count,
				   size_t most_words)
{
	AUTO_FREE uint64_t *words = memory_new(most_words + 3, sizeof *words);
	struct perf_event_header *header = (struct perf_event_header *)words;

	while (count--) {
		size_t extra = random_one_in(&scene->random, 9) ? most_words
								: random_below(&scene->random, 9);
		*header = (struct perf_event_header){ PERF_RECORD_SAMPLE, 0, (3 + extra) * 8 };
		words[1] = 100 + random_below(&scene->random, 3);
		words[2] = 1 + scene->records.size;
		for (size_t i = 0; i < extra; i++)
			words[3 + i] = i % 2 ? random_next(&scene->random) : i;
		buffer_add(&scene->records, header, header->size);
		TRY(writer_add(writer, header));
		if (random_one_in(&scene->random, 20))
			TRY(writer_flush(writer));
	}
	return NULL;
}

static void recording_make(struct scene *scene, const struct form *form, size_t count,
			   size_t most_words)
{
	AUTO(writer) struct writer *writer = writer_start(scene, form);

	ASSERT_SUCCESS(samples_write(scene, writer, count, most_words));
	ASSERT_SUCCESS(writer_finish(writer));
}

struct outcome {
	struct reader *reader;
	struct error *error;
	size_t size; /* of the samples, which are the first of those written */
};

static void outcome_cleanup(struct outcome *outcome)
{
	reader_cleanup(&outcome->reader);
	error_cleanup(&outcome->error);
}

static struct outcome recording_read(const struct scene *scene)
{
	struct outcome got = { 0 };
	const struct perf_event_header *record;

	got.error = reader_open("data", false, &got.reader);
	while (!got.error) {
		struct perf_source *source = reader_source(got.reader);
		got.error = source->next(source, &record);
		if (got.error || !record)
			break;
		if (record->type != PERF_RECORD_SAMPLE)
			continue;
		if ((uintptr_t)record % 8 || got.size + record->size > scene->records.size ||
		    memcmp(record, scene->records.data + got.size, record->size) != 0)
			cr_assert_fail("the sample at %zu is not the one written", got.size);
		got.size += record->size;
	}
	return got;
}

static void assert_opening_facts(struct reader *reader)
{
	const struct facts *facts = reader_facts(reader);
	const struct perf_events *events = reader_source(reader)->events;
	AUTO(buffer) struct buffer text = { 0 };

	buffer_printf(&text, "%s %s %.5s %u/%u %zu %.*s ", facts->hostname, facts->arch,
		      facts->tool_version, facts->cpus_online, facts->cpus_available,
		      facts->command_line.count, (int)facts->tracing_data.size,
		      facts->tracing_data.data);
	group_text(&text, events, events->items[0]);
	group_text(&text, events, map_get(&events->by_id, 201));
	ASSERT_TEXT(&text, "12345678 aarch64 sonde 3/4 2 formats! cycles:u{faults,odd\\nname}",
		    "facts");
}

static struct buffer file_load(void)
{
	AUTO_CLOSE int fd = open("data", O_RDONLY);
	struct buffer contents = { 0 };

	ASSERT_SUCCESS(file_read_whole(fd, SIZE_MAX, &contents));
	return contents;
}

static void file_store(const void *data, size_t size)
{
	unlink("data");
	AUTO_CLOSE int fd = open("data", O_WRONLY | O_CREAT, 0600);
	cr_assert_eq(write(fd, data, size), (ssize_t)size);
}

Test(recording, comes_back_as_it_was_written)
{
	AUTO(scene) struct scene scene = { 0 };

	scene_start(&scene);
	*VECTOR_ADD(&scene.facts.builds) =
		(struct recorded_build){ { "short id", 8 }, strdup("/bin/x") };
	EACH(form, forms) {
		recording_make(&scene, form, 300, RECORD_SIZE_MAX / 8 - 3);
		AUTO(outcome) struct outcome got = recording_read(&scene);
		ASSERT_SUCCESS(TAKE(got.error));
		cr_assert_eq(got.size, scene.records.size);
		assert_opening_facts(got.reader);

		const struct facts *facts = reader_facts(got.reader);
		cr_assert_eq(facts->first_sample_time, 1);
		cr_assert_eq(facts->jit_logs.size, form->is_pipe ? 0 : 4);
		cr_assert_eq(facts->builds.count, 1);
		cr_assert_str_eq(facts->builds.items->path, "/bin/x");
		cr_assert_str_eq(build_id_text(&facts->builds.items->id).text, "73686f7274206964");
	}
}

Test(recording, has_all_that_was_flushed_and_says_that_it_is_unfinished)
{
	AUTO(scene) struct scene scene = { 0 };

	scene_start(&scene);
	EACH(form, forms) {
		AUTO(writer) struct writer *writer = writer_start(&scene, form);
		for (size_t count = 0; count < 40; count += 13) {
			*VECTOR_ADD(&scene.facts.builds) =
				(struct recorded_build){ .path = strdup("x") };
			ASSERT_SUCCESS(samples_write(&scene, writer, count, 9));
			ASSERT_SUCCESS(writer_flush(writer));

			AUTO(outcome) struct outcome got = recording_read(&scene);
			cr_assert(got.error &&
				  strstr(got.error->message, "data was never finished"));
			cr_assert_eq(got.size, scene.records.size);
			cr_assert_eq(reader_facts(got.reader)->builds.count,
				     scene.facts.builds.count);
			assert_opening_facts(got.reader);
		}
	}
}

Test(recording, keeps_its_facts_if_killed_while_the_table_moves)
{
	AUTO(scene) struct scene scene = { 0 };

	scene_start(&scene);
	AUTO(writer) struct writer *writer = writer_start(&scene, &forms[1]);
	ASSERT_SUCCESS(samples_write(&scene, writer, 50, 9));
	ASSERT_SUCCESS(writer_flush(writer));

	AUTO(buffer) struct buffer file = file_load();
	struct file_header *header = (struct file_header *)file.data;
	size_t end = header->data.offset + header->data.size;
	header->features = (struct feature_set){ 0 };
	memset(file.data + end, 9, file.size - end);
	file_store(file.data, file.size);

	AUTO(outcome) struct outcome got = recording_read(&scene);
	cr_assert(got.error && strstr(got.error->message, "never finished"));
	cr_assert_eq(got.size, scene.records.size);
	assert_opening_facts(got.reader);
}

Test(recording, on_a_full_disk_has_every_record_that_fitted)
{
	AUTO(scene) struct scene scene = { 0 };
	struct rlimit usual;

	scene_start(&scene);
	signal(SIGXFSZ, SIG_IGN);
	getrlimit(RLIMIT_FSIZE, &usual);
	for (int iteration = 0; iteration < 200; iteration++) {
		const struct form *form = &forms[iteration % COUNT_OF(forms)];
		AUTO(writer) struct writer *writer = writer_start(&scene, form);
		size_t room = random_below(&scene.random, 9000);

		setrlimit(RLIMIT_FSIZE,
			  &(struct rlimit){ writer_size(writer) + room, usual.rlim_max });
		AUTO(error) struct error *error = samples_write(&scene, writer, 100000, 9);
		setrlimit(RLIMIT_FSIZE, &usual);
		cr_assert(error && error->cause == EFBIG);
		AUTO(error) struct error *again = writer_finish(writer);
		cr_assert_not_null(again);

		AUTO(outcome) struct outcome got = recording_read(&scene);
		cr_assert(got.error && strstr(got.error->message, "never finished"));
		assert_opening_facts(got.reader);
		const struct perf_event_header *next =
			(const void *)(scene.records.data + got.size);
		if (!form->compression)
			cr_assert(got.size <= room && got.size + next->size > room, "iteration %d",
				  iteration);
	}
}

Test(recording, cut_anywhere_gives_its_whole_records_and_an_error)
{
	AUTO(scene) struct scene scene = { 0 };

	scene_start(&scene);
	EACH(form, forms) {
		recording_make(&scene, form, 40, 9);
		AUTO(buffer) struct buffer file = file_load();
		const char *first = memmem(file.data, file.size, scene.records.data, 24);
		const char *version = memmem(file.data, file.size, "sonde ", 6);

		for (size_t size = file.size; size--;) {
			cr_assert(!truncate("data", (off_t)size));
			AUTO(outcome) struct outcome got = recording_read(&scene);
			/* Until it says whose it is, a pipe may end after any record, as perf's do.
			 */
			cr_assert(got.error || (form->is_pipe && file.data + size < version),
				  "at %zu", size);
			if (form->compression || file.data + size < first)
				continue;
			assert_opening_facts(got.reader);
			const struct perf_event_header *next =
				(const void *)(scene.records.data + got.size);
			cr_assert(got.size == scene.records.size ||
					  first + got.size + next->size > file.data + size,
				  "at %zu", size);
		}
	}
}

/* Returns whether it opened. */
static bool recording_show(void)
{
	AUTO(reader) struct reader *reader = NULL;
	AUTO(error) struct error *error = reader_open("data", false, &reader);
	AUTO(record_stats) struct record_stats stats = { 0 };
	AUTO(buffer) struct buffer text = { 0 };
	const struct perf_event_header *header;

	if (error)
		return false;
	struct perf_source *source = reader_source(reader);
	for (error = source->next(source, &header); !error && header;
	     error = source->next(source, &header)) {
		struct perf_record record;
		AUTO(error)
		struct error *damage = perf_record_decode(source->events, header, &record);
		if (damage)
			continue;
		record_dump(&text, &record, reader_offset(reader), reader_facts(reader)->arch);
		record_stats_add(&stats, &record);
	}
	facts_text(&text, reader_facts(reader), source->events);
	record_stats_text(&text, &stats, source->events);
	cr_assert_null(memchr(text.data, '\033', text.size));
	return true;
}

Test(recording, with_any_bytes_changed_is_shown_or_refused)
{
	AUTO(scene) struct scene scene = { 0 };
	size_t opened = 0;

	scene_start(&scene);
	*VECTOR_ADD(&scene.facts.builds) = (struct recorded_build){ .path = strdup("/bin/x") };
	EACH(form, forms) {
		recording_make(&scene, form, 10, 9);
		AUTO(buffer) struct buffer file = file_load();
		AUTO_FREE char *changed = memory_new(file.size, 1);

		for (int iteration = 0; iteration < 1500; iteration++) {
			memcpy(changed, file.data, file.size);
			for (size_t count = 1 + random_below(&scene.random, 8); count--;) {
				uint64_t value = random_one_in(&scene.random, 2)
							 ? random_below(&scene.random, 90)
							 : -random_number(&scene.random);
				size_t size = 1 << random_below(&scene.random, 4);
				memcpy(changed +
					       random_below(&scene.random, file.size / size) * size,
				       &value, size);
			}
			file_store(changed, file.size);
			opened += recording_show();
		}
	}
	cr_assert_gt(opened, 4000);
}

Test(recording, of_a_later_format_is_read_as_far_as_it_can_be)
{
	AUTO(scene) struct scene scene = { 0 };

	scene_start(&scene);
	recording_make(&scene, &forms[0], 10, 9);
	AUTO(buffer) struct buffer file = file_load();
	memcpy(file.data + file.size - 16, (uint32_t[]){ 2, 77 },
	       8); /* its version, and a new tag */
	file_store(file.data, file.size);

	AUTO(outcome) struct outcome got = recording_read(&scene);
	ASSERT_SUCCESS(TAKE(got.error));
	cr_assert_eq(got.size, scene.records.size);
	cr_assert_eq(reader_facts(got.reader)->jit_logs.size, 0);
	cr_assert(
		strstr(reader_warning(got.reader) ?: "", "from a later sonde: what its format 2"));
}
