/* Copies the files of tracefs into a recording, in the layout of abi/tracing_data.h. */
#include "abi/tracing_data.h"
#include "events/tracepoint.h"
#include "host/tracefs.h"

/* For want of tracefs. perf insists on one, and takes the size of a long from its second field. */
#define PLAIN_HEADER_PAGE                                           \
	"\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"  \
	"\tfield: local_t commit;\toffset:8;\tsize:8;\tsigned:1;\n" \
	"\tfield: char data;\toffset:16;\tsize:4080;\tsigned:1;\n"

/* Its low `size` bytes. Every host is little-endian. */
static void number_add(struct buffer *out, uint64_t number, size_t size)
{
	buffer_add(out, &number, size);
}

/* Empties `file`. */
static void file_add(struct buffer *out, struct buffer *file, size_t size_of_size)
{
	number_add(out, file->size, size_of_size);
	if (file->size)
		buffer_add(out, file->data, file->size);
	file->size = 0;
}

/* For tracepoint/config=N/. It reads the id of every tracepoint. */
static struct error *name_find(const char *tracefs, uint64_t id, char **ret)
{
	AUTO(name_list) name_list names = tracefs_match(tracefs, "*", "*");

	VECTOR_EACH(name, &names) {
		uint64_t other;
		TRY(tracefs_id(tracefs, *name, &other));
		if (other == id) {
			*ret = TAKE(*name);
			return NULL;
		}
	}
	return error_new("no tracepoint has the id %llu", (unsigned long long)id);
}

static struct error *names_collect(const char *tracefs, const struct perf_events *events,
				   name_list *names)
{
	AUTO(map) struct map seen = { 0 };

	VECTOR_EACH(item, events) {
		struct perf_event *event = *item;
		if (event->attr.type != PERF_TYPE_TRACEPOINT || event->terms.format ||
		    map_put(&seen, event->attr.config, event))
			continue;
		char *name = event->terms.tracepoint ? string_format("%s", event->terms.tracepoint)
						     : NULL;
		if (!name)
			TRY(name_find(tracefs, event->attr.config, &name));
		*VECTOR_ADD(names) = name;
	}
	return NULL;
}

/* A system may come any number of times, so each format has one to itself. */
static void system_add(struct buffer *out, const char *name)
{
	buffer_add(out, name, strcspn(name, ":"));
	buffer_add_char(out, '\0');
	number_add(out, 1, 4);
}

static struct error *formats_add(const char *tracefs, const name_list *names, bool of_ftrace,
				 const struct perf_events *events, struct buffer *out)
{
	AUTO(buffer) struct buffer file = { 0 };
	size_t count_place = out->size;
	uint32_t count = 0;

	number_add(out, 0, sizeof count);
	VECTOR_EACH(name, names) {
		if (of_ftrace != !strncmp(*name, "ftrace:", 7))
			continue;
		if (!of_ftrace)
			system_add(out, *name);
		TRY(tracefs_format(tracefs, *name, &file));
		file_add(out, &file, 8);
		count++;
	}
	VECTOR_EACH(event, events) {
		if (of_ftrace || !(*event)->terms.format)
			continue;
		system_add(out, (*event)->name);
		buffer_add_string(&file, (*event)->terms.format);
		file_add(out, &file, 8);
		count++;
	}
	memcpy(out->data + count_place, &count, sizeof count);
	return NULL;
}

struct error *tracing_data_write(const char *root, const struct perf_events *events,
				 struct buffer *out)
{
	AUTO(name_list) name_list names = { 0 };
	AUTO(buffer) struct buffer file = { 0 };
	AUTO_FREE char *tracefs = NULL;
	bool has_own = false;

	VECTOR_EACH(event, events) {
		has_own |= (*event)->terms.format != NULL;
		if ((*event)->attr.type == PERF_TYPE_TRACEPOINT && !(*event)->terms.format &&
		    !tracefs)
			TRY(tracefs_find(root, &tracefs));
	}
	if (!tracefs && !has_own)
		return NULL;
	TRY(names_collect(tracefs, events, &names));

	buffer_add(out, TRACING_MAGIC "0.6", sizeof TRACING_MAGIC "0.6");
	number_add(out, 0, 1);
	number_add(out, sizeof(long), 1);
	number_add(out, getpagesize(), 4);
	for (size_t i = 0; i < COUNT_OF(tracing_headers); i++) {
		AUTO_FREE char *path = string_format("events/%s", tracing_headers[i]);
		if (tracefs)
			TRY(tracefs_read(tracefs, path, &file));
		else if (!i)
			buffer_add_string(&file, PLAIN_HEADER_PAGE);
		buffer_add(out, tracing_headers[i], strlen(tracing_headers[i]) + 1);
		file_add(out, &file, 8);
	}
	TRY(formats_add(tracefs, &names, true, events, out));
	TRY(formats_add(tracefs, &names, false, events, out));
	number_add(out, 0, 4);
	/* Lockdown keeps this back. The few formats that need it then show addresses. */
	if (tracefs)
		error_free(tracefs_read(tracefs, "printk_formats", &file));
	file_add(out, &file, 4);
	/* The names of other people's processes are nothing that a reader needs. */
	number_add(out, 0, 8);
	return NULL;
}
