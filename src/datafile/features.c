#include "datafile/features.h"

#include "base/escape.h"

#define BUILD_ID_HAS_SIZE (1 << 15) /* in `misc`, from Linux 5.10 */
#define ANONYMOUS_GROUP "{anon_group}"

/*
 * One description of a section serves both ways: a codec reads it if `out` is NULL, and otherwise
 * writes it and leaves the facts and events alone.
 */
struct codec {
	struct cursor in;
	struct buffer *out;
	struct facts *facts;
	struct perf_events *events;
};

#define CODE(codec, place) bytes_code(codec, place, sizeof *(place))

static void bytes_code(struct codec *codec, void *place, size_t size)
{
	if (codec->out) {
		buffer_add(codec->out, place, size);
		return;
	}
	struct bytes bytes = cursor_bytes(&codec->in, size);
	if (bytes.size)
		memcpy(place, bytes.data, size);
}

static char *text_copy(struct bytes text)
{
	return string_format("%.*s", (int)text.size, text.size ? (const char *)text.data : "");
}

static void padded_add(struct buffer *out, const char *text, size_t size)
{
	strncpy(buffer_reserve(out, size), text, size);
	out->size += size;
}

static void text_code(struct codec *codec, char **text)
{
	uint32_t size = codec->out ? roundup(strlen(*text) + 1, 8) : 0;

	CODE(codec, &size);
	if (codec->out) {
		padded_add(codec->out, *text, size);
		return;
	}
	struct bytes bytes = cursor_bytes(&codec->in, size);
	if (!*text && !codec->in.overrun)
		*text = text_copy(bytes);
}

/* The length of a list. */
static uint32_t count_code(struct codec *codec, uint32_t count)
{
	CODE(codec, &count);
	codec->in.overrun |= count > LIST_ITEMS_MAX;
	return codec->in.overrun ? 0 : count;
}

struct perf_event_attr attr_decode(struct cursor *cursor, uint64_t size)
{
	struct bytes bytes = cursor_bytes(cursor, size);
	struct perf_event_attr attr = { 0 };

	if (bytes.size)
		memcpy(&attr, bytes.data, MIN(bytes.size, sizeof attr));
	return attr;
}

uint32_t attrs_size(const struct perf_events *events)
{
	uint32_t size = PERF_ATTR_SIZE_VER7;

	VECTOR_EACH(event, events)
		for (size_t i = size; i < sizeof(struct perf_event_attr); i++)
			if (((const uint8_t *)&(*event)->attr)[i])
				size = roundup(i + 1, 8);
	return size;
}

void attr_encode(const struct perf_event *event, uint32_t size, struct buffer *out)
{
	struct perf_event_attr attr = event->attr;

	attr.size = size;
	buffer_add(out, &attr, size);
}

void event_name_offer(struct perf_event *event, struct bytes name)
{
	if (event && !event->name && name.size && name.data[0])
		event->name =
			text_copy((struct bytes){ name.data, MIN(name.size, EVENT_NAME_MAX) });
}

void event_type_decode(struct bytes entry, struct perf_events *events)
{
	struct cursor cursor = { entry };
	uint64_t config = cursor_u64(&cursor);

	VECTOR_EACH(event, events)
		if ((*event)->attr.type == PERF_TYPE_TRACEPOINT && (*event)->attr.config == config)
			event_name_offer(*event, cursor.rest);
}

void build_encode(const struct recorded_build *build, struct buffer *out)
{
	struct {
		struct perf_event_header header;
		int32_t machine;
		uint8_t id[BUILD_ID_MAX], size, reserved[3];
	} head = { { PERF_TYPE_BUILD_ID, BUILD_ID_HAS_SIZE }, -1, .size = build->id.size };

	head.header.misc |= build->is_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
	head.header.size = roundup(sizeof head + strnlen(build->path, PATH_MAX) + 1, 8);
	memcpy(head.id, build->id.bytes, BUILD_ID_MAX);
	buffer_add(out, &head, sizeof head);
	padded_add(out, build->path, head.header.size - sizeof head);
}

static void build_decode(struct cursor *section, struct facts *facts)
{
	struct perf_event_header header = CURSOR_READ(section, struct perf_event_header);
	struct cursor body = { cursor_bytes(section, header.size - sizeof header) };
	unsigned mode = header.misc & PERF_RECORD_MISC_CPUMODE_MASK;

	cursor_u32(&body);
	struct bytes id = cursor_bytes(&body, BUILD_ID_MAX);
	uint8_t size = cursor_u32(&body);
	section->overrun |= body.overrun;
	if (body.overrun)
		return;

	struct recorded_build *build = VECTOR_ADD(&facts->builds);
	*build = (struct recorded_build){
		.id.size = header.misc & BUILD_ID_HAS_SIZE ? MIN(size, BUILD_ID_MAX) : BUILD_ID_MAX,
		.path = text_copy(body.rest),
		.is_kernel =
			mode == PERF_RECORD_MISC_KERNEL || mode == PERF_RECORD_MISC_GUEST_KERNEL,
	};
	memcpy(build->id.bytes, id.data, build->id.size);
}

static void builds_code(struct codec *codec)
{
	if (codec->out)
		VECTOR_EACH(build, &codec->facts->builds)
			build_encode(build, codec->out);
	while (codec->in.rest.size && !codec->in.overrun)
		build_decode(&codec->in, codec->facts);
}

/* A section that is kept as it is, for another to parse. */
static void whole_code(struct codec *codec, struct buffer *data)
{
	if (codec->out && data->size)
		buffer_add(codec->out, data->data, data->size);
	else if (codec->in.rest.size && !data->size)
		buffer_add(data, codec->in.rest.data, codec->in.rest.size);
}

static void tracing_data_code(struct codec *codec)
{
	whole_code(codec, &codec->facts->tracing_data);
}

static void numa_code(struct codec *codec)
{
	whole_code(codec, &codec->facts->numa_topology);
}

static void memory_nodes_code(struct codec *codec)
{
	whole_code(codec, &codec->facts->memory_topology);
}

static void cpu_counts_code(struct codec *codec)
{
	CODE(codec, &codec->facts->cpus_available);
	CODE(codec, &codec->facts->cpus_online);
}

static void command_line_code(struct codec *codec)
{
	typeof(codec->facts->command_line) *words = &codec->facts->command_line;
	uint32_t count = count_code(codec, words->count);

	for (uint32_t i = 0; i < count && !codec->in.overrun; i++) {
		char *word = i < words->count ? words->items[i] : NULL;
		text_code(codec, &word);
		if (word && i == words->count)
			*VECTOR_ADD(words) = word;
	}
}

static void events_encode(struct codec *codec)
{
	uint32_t size = attrs_size(codec->events);

	count_code(codec, codec->events->count);
	count_code(codec, size);
	VECTOR_EACH(event, codec->events) {
		attr_encode(*event, size, codec->out);
		count_code(codec, (*event)->ids.count);
		text_code(codec, &(*event)->name);
		VECTOR_EACH(id, &(*event)->ids)
			CODE(codec, id);
	}
}

static void events_decode(struct cursor *in, struct perf_events *events)
{
	uint32_t count = cursor_u32(in), attr_size = cursor_u32(in);

	for (uint32_t i = 0; i < count && !in->overrun; i++) {
		cursor_bytes(in, attr_size);
		uint32_t id_count = cursor_u32(in);
		struct bytes name = cursor_bytes(in, cursor_u32(in));
		struct cursor ids = { cursor_array(in, id_count, sizeof(uint64_t)) };

		if (id_count)
			event_name_offer(map_get(&events->by_id, cursor_u64(&ids)), name);
		else if (i < events->count)
			event_name_offer(events->items[i], name);
	}
}

static void events_code(struct codec *codec)
{
	if (codec->out)
		events_encode(codec);
	else
		events_decode(&codec->in, codec->events);
}

static void pmus_code(struct codec *codec)
{
	for (uint32_t count = codec->out ? 0 : count_code(codec, 0); count--;) {
		struct recorded_pmu pmu = { 0 };
		CODE(codec, &pmu.type);
		text_code(codec, &pmu.name);
		if (!pmu.name)
			return;
		*VECTOR_ADD(&codec->facts->pmus) = pmu;
	}
}

static void groups_encode(struct codec *codec)
{
	const struct perf_events *events = codec->events;
	uint32_t count = 0;

	VECTOR_EACH(event, events)
		count += (*event)->group != NULL;
	if (count)
		count_code(codec, count);
	for (size_t first = 0, end = 1; first < events->count; first = end++) {
		char *name = events->items[first]->group;
		if (!name)
			continue;
		while (end < events->count && events->items[end]->leader == first)
			end++;
		text_code(codec, *name ? &name : &(char *){ ANONYMOUS_GROUP });
		count_code(codec, first);
		count_code(codec, end - first);
	}
}

static void groups_decode(struct codec *codec)
{
	struct perf_events *events = codec->events;
	uint64_t end = 0;

	for (uint32_t count = count_code(codec, 0); count-- && !codec->in.overrun;) {
		AUTO_FREE char *name = NULL;
		text_code(codec, &name);
		uint64_t first = count_code(codec, 0), size = count_code(codec, 0);

		codec->in.overrun |= first < end || first + size > events->count;
		if (!name || codec->in.overrun || size < 2 || events->items[first]->group)
			continue;
		events->items[first]->group =
			string_format("%s", strcmp(name, ANONYMOUS_GROUP) ? name : "");
		for (end = first; end < first + size; end++)
			events->items[end]->leader = first;
	}
}

static void groups_code(struct codec *codec)
{
	(codec->out ? groups_encode : groups_decode)(codec);
}

/* Pairs of texts, as in a PMU's folder caps. */
static void capabilities_code(struct codec *codec)
{
	uint32_t *depth = &codec->facts->branch_depth;

	if (codec->out && !*depth)
		return;
	for (uint32_t count = count_code(codec, 1); count-- && !codec->in.overrun;) {
		AUTO_FREE char *name = codec->out ? string_format("branches") : NULL;
		AUTO_FREE char *value = codec->out ? string_format("%u", *depth) : NULL;
		text_code(codec, &name);
		text_code(codec, &value);
		if (name && value && !strcmp(name, "branches"))
			*depth = MAX(*depth, (uint32_t)strtoul(value, NULL, 10));
	}
}

/* Those of each PMU but "cpu", which is where a hybrid CPU has them. */
static void pmu_capabilities_code(struct codec *codec)
{
	for (uint32_t count = codec->out ? 0 : count_code(codec, 0);
	     count-- && !codec->in.overrun;) {
		AUTO_FREE char *pmu = NULL;
		capabilities_code(codec);
		text_code(codec, &pmu);
	}
}

/* To be there is all that it says. Its word keeps it from being left out as empty. */
static void branch_stack_code(struct codec *codec)
{
	if (codec->out && codec->facts->has_branches)
		CODE(codec, &(uint64_t){ 0 });
}

static void trace_index_code(struct codec *codec)
{
	struct bytes index = codec->facts->trace_index;

	if (!codec->out || !index.size)
		return;
	CODE(codec, &(uint64_t){ index.size / sizeof(struct file_section) });
	buffer_add(codec->out, index.data, index.size);
}

static void sample_time_code(struct codec *codec)
{
	CODE(codec, &codec->facts->first_sample_time);
	CODE(codec, &codec->facts->last_sample_time);
}

static void clock_code(struct codec *codec)
{
	if (codec->out && !codec->facts->clock.wall_time)
		return;
	count_code(codec, 1); /* the version */
	CODE(codec, &codec->facts->clock.id);
	CODE(codec, &codec->facts->clock.wall_time);
	CODE(codec, &codec->facts->clock.time);
}

/* Keys and values. One value has a line "name,type,config" for each event. */
static void simpleperf_code(struct codec *codec)
{
	while (codec->in.rest.size) {
		const char *key = cursor_string(&codec->in), *line = cursor_string(&codec->in);
		if (strcmp(key, "event_type_info") != 0)
			continue;
		for (size_t i = 0; i < codec->events->count && *line; i++) {
			event_name_offer(
				codec->events->items[i],
				(struct bytes){ bytes_of(line).data, strcspn(line, ",\n") });
			line += strcspn(line, "\n");
			line += *line == '\n';
		}
	}
}

/* Each is a tag, a size and bytes. A tag is a place in this list, so only ever append. */
static const size_t own_parts[] = {
	offsetof(struct facts, jit_logs), offsetof(struct facts, content_hashes),
	offsetof(struct facts, totals),	  offsetof(struct facts, packed),
	offsetof(struct facts, damage),	  offsetof(struct facts, doubts)
};

static struct buffer *own_part(struct facts *facts, uint32_t tag)
{
	return (struct buffer *)((char *)facts + own_parts[tag]);
}

static void own_code(struct codec *codec)
{
	struct facts *facts = codec->facts;

	CODE(codec, &facts->own_version);
	for (uint32_t tag = 0; codec->out && tag < COUNT_OF(own_parts); tag++) {
		struct buffer *part = own_part(facts, tag);
		if (!part->size)
			continue;
		CODE(codec, &tag);
		CODE(codec, &(uint32_t){ part->size });
		buffer_add(codec->out, part->data, part->size);
	}
	if (codec->out && facts->later_parts.size)
		buffer_add(codec->out, facts->later_parts.data, facts->later_parts.size);
	while (codec->in.rest.size) {
		const uint8_t *start = codec->in.rest.data;
		uint32_t tag = cursor_u32(&codec->in);
		struct bytes bytes = cursor_bytes(&codec->in, cursor_u32(&codec->in));
		if (tag < COUNT_OF(own_parts) && bytes.size)
			buffer_add(own_part(facts, tag), bytes.data, bytes.size);
		else if (bytes.size)
			buffer_add(&facts->later_parts, start, bytes.data + bytes.size - start);
	}
}

#define TEXT(member)                                                      \
	{                                                                 \
		.offset = offsetof(struct facts, member), .is_text = true \
	}
#define PLAIN(member)                                                                    \
	{                                                                                \
		NULL, offsetof(struct facts, member), sizeof((struct facts){ 0 }.member) \
	}

/* Either a function, or the place of a fact that is left out when it is zero. */
static const struct feature_layout {
	void (*code)(struct codec *codec);
	size_t offset, size;
	bool is_text;
} layouts[FEATURE_COUNT] = {
	[FEATURE_TRACING_DATA] = { tracing_data_code },
	[FEATURE_BUILD_ID] = { builds_code },
	[FEATURE_HOSTNAME] = TEXT(hostname),
	[FEATURE_OS_RELEASE] = TEXT(os_release),
	[FEATURE_VERSION] = TEXT(tool_version),
	[FEATURE_ARCH] = TEXT(arch),
	[FEATURE_CPU_COUNTS] = { cpu_counts_code },
	[FEATURE_CPU_DESCRIPTION] = TEXT(cpu_description),
	[FEATURE_CPU_ID] = TEXT(cpu_id),
	[FEATURE_MEMORY] = PLAIN(memory_kilobytes),
	[FEATURE_COMMAND_LINE] = { command_line_code },
	[FEATURE_EVENTS] = { events_code },
	[FEATURE_BRANCH_STACK] = { branch_stack_code },
	[FEATURE_NUMA] = { numa_code },
	[FEATURE_MEMORY_NODES] = { memory_nodes_code },
	[FEATURE_PMUS] = { pmus_code },
	[FEATURE_GROUPS] = { groups_code },
	[FEATURE_AUXTRACE] = { trace_index_code },
	[FEATURE_SAMPLE_TIME] = { sample_time_code },
	[FEATURE_CLOCK_RESOLUTION] = PLAIN(clock.resolution),
	[FEATURE_COMPRESSION] = PLAIN(compression),
	[FEATURE_CPU_PMU_CAPS] = { capabilities_code },
	[FEATURE_CLOCK] = { clock_code },
	[FEATURE_PMU_CAPS] = { pmu_capabilities_code },
	[FEATURE_SIMPLEPERF] = { simpleperf_code },
	[FEATURE_OWN] = { own_code },
};

bool feature_is_known(unsigned feature)
{
	return layouts[feature].code || layouts[feature].is_text || layouts[feature].size;
}

static void feature_code(unsigned feature, struct codec *codec)
{
	static const struct facts zeroes;
	const struct feature_layout *layout = &layouts[feature];
	void *place = (char *)codec->facts + layout->offset;

	if (layout->code)
		layout->code(codec);
	else if (layout->is_text && (!codec->out || *(char **)place))
		text_code(codec, place);
	else if (layout->size && (!codec->out || memcmp(place, &zeroes, layout->size) != 0))
		bytes_code(codec, place, layout->size);
}

bool feature_decode(unsigned feature, struct bytes section, struct facts *facts,
		    struct perf_events *events)
{
	struct codec codec = { { section }, NULL, facts, events };

	facts->has_branches |= feature == FEATURE_BRANCH_STACK;
	/* perf leaves a section empty when it could not find the fact out. */
	if (section.size)
		feature_code(feature, &codec);
	return !codec.in.overrun;
}

void feature_encode(unsigned feature, const struct facts *facts, const struct perf_events *events,
		    struct buffer *out)
{
	struct facts facts_copy = *facts;
	struct perf_events events_copy = *events;

	feature_code(feature, &(struct codec){ .out = out, &facts_copy, &events_copy });
}
