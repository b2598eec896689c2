#include "cmd/record_values.h"

#include <sys/utsname.h>

#include "analysis/filter_expand.h"
#include "base/parse.h"
#include "cmd/record.h"
#include "events/branch_filter.h"
#include "events/parse.h"
#include "stack/registers.h"
#include "stack/walk.h"

struct error *record_set_events(void *settings, const char *text)
{
	struct record_settings *record = settings;

	record->latest_events = record->events.count;
	return events_parse("", text, &record->events);
}

struct error *record_set_probe(void *settings, const char *text)
{
	struct record_settings *record = settings;

	record->latest_events = record->events.count;
	return run_probes_add(&record->probes, text, &record->events);
}

struct error *events_filter(struct perf_events *events, size_t first, const char *text)
{
	if (first == events->count)
		return error_new("it must follow the -e of a tracepoint");
	for (size_t i = first; i < events->count; i++) {
		struct perf_event *event = events->items[i];
		if (event->attr.type != PERF_TYPE_TRACEPOINT)
			return error_hint(error_new("%s is not a tracepoint", event->name),
					  "a filter is for every event of the -e before it");

		AUTO_FREE char *before = event->filter;
		event->filter = before ? string_format("(%s) && (%s)", before, text)
				       : string_format("%s", text);
	}
	return filters_expand(events);
}

struct error *record_set_filter(void *settings, const char *text)
{
	struct record_settings *record = settings;

	if (!record->events.count || !record->events.items[record->events.count - 1]->terms.aux)
		return events_filter(&record->events, record->latest_events, text);

	AUTO_FREE char *before = record->address_filters;
	record->address_filters = string_format("%s%s%s", before ?: "", before ? " , " : "", text);
	return NULL;
}

/* A lone name is for all the events since the last -G. */
struct error *record_set_cgroups(void *settings, const char *text)
{
	struct record_settings *record = settings;

	record->cgroup_leads = target_name_cgroups(&record->target, record->events.count, text);
	return NULL;
}

static struct error *toggle_add(struct record_settings *record, const char *text)
{
	uint64_t time;

	TRY(parse_duration(text, &time));
	if (record->toggles.count && time <= record->toggles.items[record->toggles.count - 1])
		return error_new("'%s' is not later than the time before it", text);
	*VECTOR_ADD(&record->toggles) = time;
	return NULL;
}

struct error *record_set_delay(void *settings, const char *text)
{
	struct record_settings *record = settings;
	AUTO_FREE char *copy = string_format("%s", text);

	record->toggles.count = 0;
	record->sampler.paused = true;

	char *rest = copy, *range = list_item_take(&rest);
	if (!range)
		return error_new("the list is empty");
	for (char *next; range; range = next) {
		char *dash = strchr(range + 1, '-');
		next = list_item_take(&rest);
		if (!next && !record->toggles.count && !strcmp(range, "-1"))
			return NULL;
		if (!dash && next)
			return error_hint(error_new("'%s' is not a range", range),
					  "give one time, or ranges such as 10-20,30-40");
		if (dash)
			*dash = '\0';
		TRY(toggle_add(record, range));
		if (dash)
			TRY(toggle_add(record, dash + 1));
	}
	record->sampler.paused = record->toggles.count && record->toggles.items[0];
	return NULL;
}

struct error *record_set_call_graph(void *sampling, const char *text)
{
	struct sampling *wanted = sampling;
	AUTO_FREE char *mode = string_format("%.*s", (int)strcspn(text, ","), text);
	const char *size_text = strchr(text, ',');
	uint64_t size = 0;

	if (!strcmp(mode, "lbr")) {
		wanted->call_graph = CALL_GRAPH_LBR;
		return size_text ? error_new("lbr takes no size: the CPU sets its depth") : NULL;
	}
	if (strcmp(mode, "dwarf") != 0 && strcmp(mode, "fp") != 0)
		return error_hint(error_new("'%s' is not fp, dwarf or lbr", mode),
				  "-g alone gives whole stacks");
	wanted->call_graph = *mode == 'f' ? CALL_GRAPH_FP : CALL_GRAPH_DWARF;
	if (size_text && wanted->call_graph == CALL_GRAPH_FP) {
		TRY(parse_integer(size_text + 1, 1, UINT16_MAX, &size));
		wanted->most_frames = size;
	} else if (size_text) {
		TRY(parse_size(size_text + 1, 1, &size));
		if (!size || size > STACK_COPY_MAX)
			return error_new("'%s' is not between 1 and %d bytes", size_text + 1,
					 STACK_COPY_MAX);
		wanted->stack_size = roundup(size, 8);
	}
	return NULL;
}

struct error *record_set_branches(void *bits, const char *text)
{
	if (*(uint64_t *)bits)
		return error_hint(error_new("the branches are chosen already"),
				  "give one -j with all the filters");
	return branch_filter_parse(text, bits);
}

struct error *record_set_clock(void *sampling, const char *text)
{
	static const struct {
		const char *name;
		clockid_t id;
	} clocks[] = {
		{ "monotonic", CLOCK_MONOTONIC },
		{ "mono", CLOCK_MONOTONIC },
		{ "monotonic_raw", CLOCK_MONOTONIC_RAW },
		{ "raw", CLOCK_MONOTONIC_RAW },
		{ "realtime", CLOCK_REALTIME },
		{ "real", CLOCK_REALTIME },
		{ "boottime", CLOCK_BOOTTIME },
		{ "boot", CLOCK_BOOTTIME },
		{ "tai", CLOCK_TAI },
	};
	struct sampling *wanted = sampling;
	const char *name = text + (strncasecmp(text, "CLOCK_", 6) ? 0 : 6);

	for (size_t i = 0; i < COUNT_OF(clocks); i++) {
		AUTO_FREE char *number = string_format("%d", clocks[i].id);
		if (!strcasecmp(name, clocks[i].name) || !strcmp(text, number)) {
			wanted->has_clock = true;
			wanted->clock = clocks[i].id;
			return NULL;
		}
	}
	return error_hint(error_new("'%s' is not a clock that samples can use", text),
			  "choose monotonic, monotonic_raw, realtime, boottime or tai");
}

/* As in perf, 1m is a minute and 1M a megabyte. */
static struct error *threshold_parse(struct switching *switching, char *text)
{
	static const uint64_t seconds[] = { 1, 60, 3600, 86400 };
	static const char units[] = "smhd";
	struct error *error = NULL;
	char *end;
	double amount = strtod(text, &end);
	const char *suffix = end + strspn(end, BLANKS);
	const char *unit = *suffix && !suffix[1] ? strchr(units, *suffix) : NULL;

	if (end != text + strspn(text, "0123456789.") || !*suffix || amount <= 0 || amount > 1e12)
		return error_new("'%s' is not signal, a size such as 100M or a time such as 30s",
				 text);
	if (unit)
		switching->time =
			(uint64_t)MIN(amount * (double)(seconds[unit - units] * SECOND), 0x1p62);
	else if (!strcmp(suffix, "ms"))
		TRY(parse_duration(text, &switching->time));
	else
		error = parse_size(text, 1, &switching->size);
	return error ? error_hint(error, "a time ends in ms, s, m, h or d") : NULL;
}

struct error *record_set_switching(void *switching, const char *text)
{
	AUTO_FREE char *copy = string_format("%s", text ?: "signal");

	if (!copy[strspn(copy, LIST_SEPARATORS)])
		return error_new("the list is empty");
	for (char *rest = copy, *item; (item = list_item_take(&rest));) {
		if (!strcmp(item, "signal"))
			((struct switching *)switching)->by_signal = true;
		else
			TRY(threshold_parse(switching, item));
	}
	return NULL;
}

struct error *record_set_frequency(void *number, const char *text)
{
	if (strcasecmp(text, "max") != 0)
		return parse_integer(text, 1, INT32_MAX, number);
	*(uint64_t *)number = sampling_frequency_limit();
	return NULL;
}

struct error *record_set_period(void *number, const char *text)
{
	return parse_integer(text, 1, INT64_MAX, number);
}

uint64_t record_registers(void)
{
	struct utsname system;

	return uname(&system) ? 0 : walker_register_mask(system.machine);
}

static struct error *register_add(uint64_t *mask, const char *name)
{
	AUTO(buffer) struct buffer known = { 0 };
	struct utsname system;

	uname(&system);
	for (uint64_t rest = record_registers(); rest; rest &= rest - 1) {
		const char *each =
			register_name(system.machine, __builtin_ctzll(rest), (char[8]){ 0 });
		if (!strcasecmp(name, each)) {
			*mask |= rest & -rest;
			return NULL;
		}
		buffer_printf(&known, " %s", each);
	}
	if (!strcmp(name, "?"))
		return error_new("the registers are%.*s", (int)known.size, known.data);
	return error_hint(error_new("there is no register '%s'", name), "choose from%.*s",
			  (int)known.size, known.data);
}

struct error *record_set_registers(void *mask, const char *text)
{
	AUTO_FREE char *copy = text ? string_format("%s", text) : NULL;

	*(uint64_t *)mask = text ? 0 : record_registers();
	for (char *rest = copy, *name; (name = list_item_take(&rest));)
		TRY(register_add(mask, name));
	return text && !*(uint64_t *)mask ? error_new("the list is empty") : NULL;
}

struct error *record_set_compression(void *level, const char *text)
{
	/* Some of perf's clients write -z=3. */
	return parse_integer(text ? text + (*text == '=') : "1", 0, 22, level);
}

struct error *record_set_size(void *bytes, const char *text)
{
	return parse_size(text, 1, bytes);
}

struct error *record_set_control(void *spec, const char *text)
{
	return control_parse(text, spec);
}
