#include "analysis/schedule_fields.h"

#include <ctype.h>

/* The fields are in the order of struct sched_payload's members. */
/* clang-format off */
static const struct {
	const char *name;
	const char *numbers[SCHED_NUMBERS], *names[SCHED_NAMES];
} points[SCHED_POINTS] = {
	[SCHED_SWITCH]     = { "sched:sched_switch",       { "prev_pid", "next_pid", "prev_state" }, { "next_comm", "prev_comm" } },
	[SCHED_WAKING]     = { "sched:sched_waking",       { "common_pid", "pid", "target_cpu" }, { "comm" } },
	[SCHED_WAKEUP]     = { "sched:sched_wakeup",       { "common_pid", "pid", "target_cpu" }, { "comm" } },
	[SCHED_WAKEUP_NEW] = { "sched:sched_wakeup_new",   { "common_pid", "pid", "target_cpu" }, { "comm" } },
	[SCHED_MIGRATE]    = { "sched:sched_migrate_task", { "common_pid", "pid", "orig_cpu", "dest_cpu" }, { "comm" } },
	[SCHED_RUNTIME]    = { "sched:sched_stat_runtime", { "common_pid", "pid", "runtime" }, { "comm" } },
};
/* clang-format on */

static struct sched_format format_find(enum sched_point point,
				       const struct tracepoint_layout *layout)
{
	struct sched_format format = { point };

	for (size_t i = 0; i < SCHED_NUMBERS && points[point].numbers[i]; i++) {
		const struct payload_field *field =
			field_list_find(layout->fields, points[point].numbers[i]);
		if (!field || field->is_array || (field->size != 4 && field->size != 8))
			return (struct sched_format){ SCHED_NONE };
		format.numbers[i].offset = field->offset;
		format.numbers[i].is_wide = field->size == 8;
		format.numbers_end = MAX(format.numbers_end, (size_t)field->offset + field->size);
		if (!strcmp(field->name, "prev_state"))
			format.states = &layout->manners[field - layout->fields->items];
	}
	for (size_t i = 0; i < SCHED_NAMES && points[point].names[i]; i++) {
		format.names[i] = field_list_find(layout->fields, points[point].names[i]);
		if (!format.names[i])
			return (struct sched_format){ SCHED_NONE };
	}
	return format;
}

struct sched_format sched_format_of(struct tracepoints *tracepoints, const struct perf_event *event)
{
	const uint64_t needed = PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_RAW;
	const struct perf_event_attr *attr = &event->attr;
	struct tracepoint_layout layout;

	if (!tracepoints || attr->type != PERF_TYPE_TRACEPOINT ||
	    (attr->sample_type & needed) != needed || attr->freq || attr->sample_period != 1)
		return (struct sched_format){ SCHED_NONE };

	const char *name = tracepoint_name(tracepoints, attr->config);
	for (enum sched_point point = SCHED_SWITCH; name && point < SCHED_POINTS; point++)
		if (!strcmp(name, points[point].name) &&
		    tracepoint_layout(tracepoints, attr->config, &layout))
			return format_find(point, &layout);
	return (struct sched_format){ SCHED_NONE };
}

bool sched_payload_read(const struct sched_format *format, struct bytes raw,
			struct sched_payload *ret)
{
	if (raw.size < format->numbers_end)
		return false;
#pragma GCC unroll 4
	for (size_t i = 0; i < SCHED_NUMBERS; i++) {
		const uint8_t *number = raw.data + format->numbers[i].offset;
		uint32_t narrow;

		memcpy(&narrow, number, sizeof narrow);
		ret->numbers[i] = narrow;
		if (format->numbers[i].is_wide)
			memcpy(&ret->numbers[i], number, sizeof(uint64_t));
	}
	for (size_t i = 0; i < SCHED_NAMES && format->names[i]; i++)
		if (!field_locate(format->names[i], raw, &ret->names[i]))
			return false;
	return ret->current <= INT32_MAX && ret->tid <= INT32_MAX;
}

char sched_state_letter(const struct sched_format *format, uint64_t state)
{
	static const char usual[] = "SDTtXZPI"; /* since Linux 4.14; the next bit is preemption */

	VECTOR_EACH(symbol, &format->states->symbols)
		if (state & symbol->value && isalpha((uint8_t)*symbol->name))
			return *symbol->name;
	if (format->states->symbols.count || !(uint8_t)state)
		return 'R';
	return usual[__builtin_ctzll(state)];
}
