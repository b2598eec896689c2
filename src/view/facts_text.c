#include "view/facts_text.h"

#include <inttypes.h>
#include <time.h>

#include "base/escape.h"

/* clang-format off */
static const char *const feature_names[] = {
	[1] = "TRACING_DATA", "BUILD_ID", "HOSTNAME", "OSRELEASE", "VERSION", "ARCH", "NRCPUS",
	"CPUDESC", "CPUID", "TOTAL_MEM", "CMDLINE", "EVENT_DESC", "CPU_TOPOLOGY", "NUMA_TOPOLOGY",
	"BRANCH_STACK", "PMU_MAPPINGS", "GROUP_DESC", "AUXTRACE", "STAT", "CACHE", "SAMPLE_TIME",
	"MEM_TOPOLOGY", "CLOCKID", "DIR_FORMAT", "BPF_PROG_INFO", "BPF_BTF", "COMPRESSED",
	"CPU_PMU_CAPS", "CLOCK_DATA", "HYBRID_TOPOLOGY", "PMU_CAPS",
};

static const char *const clock_names[] = {
	[CLOCK_REALTIME] = "realtime", [CLOCK_MONOTONIC] = "monotonic",
	[CLOCK_MONOTONIC_RAW] = "monotonic_raw", [CLOCK_BOOTTIME] = "boottime", [CLOCK_TAI] = "tai",
};
/* clang-format on */

static void text_add(struct buffer *out, const char *before, const char *text, const char *after)
{
	if (!text)
		return;
	buffer_add_string(out, before);
	escape_message(out, bytes_of(text));
	buffer_add_string(out, after);
}

static void date_add(struct buffer *out, const char *before, time_t seconds, bool in_words)
{
	struct tm date = { 0 };
	char text[64] = "";

	if (localtime_r(&seconds, &date))
		strftime(text, sizeof text, in_words ? "%a %b %e %T %Y" : "%F %T", &date);
	text_add(out, before, text, "");
}

void group_text(struct buffer *out, const struct perf_events *events,
		const struct perf_event *event)
{
	text_add(out, "", event->group, "{");
	text_add(out, "", event->name, "");
	if (!event->group)
		return;
	for (size_t i = event->index + 1;
	     i < events->count && events->items[i]->leader == event->index; i++)
		text_add(out, ",", events->items[i]->name, "");
	buffer_add_char(out, '}');
}

static void machine_add(struct buffer *out, const struct facts *facts)
{
	text_add(out, "# hostname : ", facts->hostname, "\n");
	text_add(out, "# os release : ", facts->os_release, "\n");
	text_add(out, "# perf version : ", facts->tool_version, "\n");
	text_add(out, "# arch : ", facts->arch, "\n");
	if (facts->cpus_available)
		buffer_printf(out, "# nrcpus online : %u\n# nrcpus avail : %u\n",
			      facts->cpus_online, facts->cpus_available);
	text_add(out, "# cpudesc : ", facts->cpu_description, "\n");
	text_add(out, "# cpuid : ", facts->cpu_id, "\n");
	if (facts->memory_kilobytes)
		buffer_printf(out, "# total memory : %" PRIu64 " kB\n", facts->memory_kilobytes);
	if (!facts->command_line.count)
		return;
	buffer_add_string(out, "# cmdline : ");
	VECTOR_EACH(word, &facts->command_line)
		text_add(out, "", *word, " ");
	buffer_add_char(out, '\n');
}

static void event_add(struct buffer *out, const struct perf_event *event)
{
	text_add(out, "# event : name = ", event->name, ", , ");
	VECTOR_EACH(id, &event->ids)
		buffer_printf(out, "%s %" PRIu64, id == event->ids.items ? "id = {" : ",", *id);
	buffer_add_string(out, event->ids.count ? " }, " : "");
	attr_text(out, &event->attr, " = ");
	buffer_add_char(out, '\n');
}

static void events_add(struct buffer *out, const struct facts *facts,
		       const struct perf_events *events)
{
	VECTOR_EACH(event, events)
		event_add(out, *event);
	VECTOR_EACH(pmu, &facts->pmus) {
		text_add(out, pmu == facts->pmus.items ? "# pmu mappings: " : ", ", pmu->name,
			 " = ");
		buffer_add_unsigned(out, pmu->type);
	}
	buffer_add_string(out, facts->pmus.count ? "\n" : "");
	VECTOR_EACH(event, events) {
		if (!(*event)->group)
			continue;
		buffer_add_string(out, "# group: ");
		group_text(out, events, *event);
		buffer_add_char(out, '\n');
	}
}

static void times_add(struct buffer *out, const struct facts *facts)
{
	uint64_t first = facts->first_sample_time, last = facts->last_sample_time;

	buffer_printf(out, "# time of first sample : %" PRIu64 ".%06" PRIu64 "\n", first / SECOND,
		      first % SECOND / 1000);
	buffer_printf(out, "# time of last sample : %" PRIu64 ".%06" PRIu64 "\n", last / SECOND,
		      last % SECOND / 1000);
	buffer_printf(out, "# sample duration : %10.3f ms\n", (double)(last - first) / MILLISECOND);
}

static void clock_add(struct buffer *out, const struct facts *facts)
{
	uint64_t wall = facts->clock.wall_time, time = facts->clock.time;
	uint32_t id = facts->clock.id;
	const char *name = (id < COUNT_OF(clock_names) ? clock_names[id] : NULL) ?: "(not found)";

	buffer_printf(out, "# clockid: %s (%u)\n", name, id);
	date_add(out, "# reference time: ", (time_t)(wall / SECOND), false);
	buffer_printf(out,
		      ".%06" PRIu64 " = %" PRIu64 ".%06" PRIu64 " (TOD) = ", wall % SECOND / 1000,
		      wall / SECOND, wall % SECOND / 1000);
	buffer_printf(out, "%" PRIu64 ".%09" PRIu64 " (%s)\n", time / SECOND, time % SECOND, name);
}

void facts_text(struct buffer *out, const struct facts *facts, const struct perf_events *events)
{
	date_add(out, "# ========\n# captured on    : ", facts->file.modified, true);
	buffer_printf(out, "\n# header version : %u\n", facts->file.version);
	buffer_printf(out, "# data offset    : %" PRIu64 "\n", facts->file.data_offset);
	buffer_printf(out, "# data size      : %" PRIu64 "\n", facts->file.data_size);
	buffer_printf(out, "# feat offset    : %" PRIu64 "\n",
		      facts->file.data_offset + facts->file.data_size);
	machine_add(out, facts);
	events_add(out, facts, events);
	if (feature_set_has(&facts->features, FEATURE_SAMPLE_TIME))
		times_add(out, facts);
	if (facts->clock.resolution)
		buffer_printf(out, "# clockid frequency: %" PRIu64 " MHz\n",
			      1000 / facts->clock.resolution);
	if (facts->compression.method)
		buffer_printf(out, "# compressed : %s, level = %d, ratio = %u\n",
			      facts->compression.method == 1 ? "Zstd" : "Unknown",
			      (int)facts->compression.level, facts->compression.ratio);
	if (facts->clock.wall_time)
		clock_add(out, facts);

	if (!facts->file.is_pipe) {
		buffer_add_string(out, "# missing features: ");
		for (unsigned feature = 1; feature < COUNT_OF(feature_names); feature++)
			if (!feature_set_has(&facts->features, feature))
				buffer_printf(out, "%s ", feature_names[feature]);
		buffer_add_char(out, '\n');
	}
	buffer_add_string(out, "# ========\n#\n");
}
