#include "cmd/trace_values.h"

#include "base/parse.h"
#include "cmd/trace.h"
#include "events/parse.h"
#include "syscalls/plan.h"

/* Commas within slashes or braces belong to the item. */
static size_t item_length(const char *text)
{
	bool in_terms = false;
	size_t length = 0;

	for (int depth = 0; text[length]; length++) {
		bool is_length =
			!strncmp(text, "mem:", 4) && strchr("1248", text[length + 1] ?: 'x');
		depth += (text[length] == '{') - (text[length] == '}');
		in_terms ^= text[length] == '/' && (in_terms || !is_length);
		if (!depth && !in_terms && strchr(LIST_SEPARATORS, text[length]))
			break;
	}
	return length;
}

/* A bare word is a syscall, unless it is none and is an event, such as page-faults. */
static bool item_is_event(const char *item)
{
	AUTO(perf_events) struct perf_events events = { 0 };
	struct selection selection = { 0 };

	if (strpbrk(item, ":/{"))
		return true;
	AUTO(error) struct error *as_syscall = selection_parse(&selection, item);
	AUTO(error) struct error *as_event = as_syscall ? events_parse("", item, &events) : NULL;
	return as_syscall && !as_event;
}

struct error *trace_set_events(void *settings, const char *text)
{
	struct trace_settings *trace = settings;
	AUTO(buffer) struct buffer syscalls = { 0 };

	trace->latest_wishes = trace->wishes.count;
	trace->probe_is_latest = false;
	while (*(text += strspn(text, LIST_SEPARATORS))) {
		AUTO_FREE char *item = string_format("%.*s", (int)item_length(text), text);
		text += strlen(item);
		if (!item_is_event(item))
			buffer_printf(&syscalls, "%s,", item);
		else if (*item == '!')
			return error_hint(
				error_new("'%s' is not a syscall", item + 1),
				"a ! leaves out syscalls; name the other events that you want");
		else
			*VECTOR_ADD(&trace->wishes) = (struct event_wish){ TAKE(item) };
	}
	if (!syscalls.size && trace->latest_wishes < trace->wishes.count)
		return NULL;
	buffer_add_char(&syscalls, '\0');
	return selection_parse(&trace->tracer.selection, syscalls.data);
}

struct error *trace_set_probe(void *settings, const char *text)
{
	struct trace_settings *trace = settings;

	*VECTOR_ADD(&trace->probes) = (struct event_wish){ string_format("%s", text) };
	trace->probe_is_latest = true;
	return NULL;
}

static void wish_narrow(struct event_wish *wish, const char *filter)
{
	AUTO_FREE char *before = wish->filter;

	wish->filter = before ? string_format("(%s) && (%s)", before, filter)
			      : string_format("%s", filter);
}

struct error *trace_set_filter(void *settings, const char *text)
{
	struct trace_settings *trace = settings;

	if (trace->probe_is_latest) {
		wish_narrow(&trace->probes.items[trace->probes.count - 1], text);
		return NULL;
	}
	if (trace->latest_wishes == trace->wishes.count)
		return error_hint(
			error_new("it must follow the -e of a tracepoint"),
			"a syscall has one too: -e syscalls:sys_enter_write --filter 'fd == 2'");
	for (size_t i = trace->latest_wishes; i < trace->wishes.count; i++)
		wish_narrow(&trace->wishes.items[i], text);
	return NULL;
}

/*
 * Before any event, it is for the syscalls, the faults, and events that get no other. After, it is
 * for the events that have none: one name for them all, or one for each.
 */
struct error *trace_set_cgroups(void *settings, const char *text)
{
	struct trace_settings *trace = settings;
	bool is_list = strchr(text, ',');
	const char *rest = text;
	bool is_used = false;

	if (!*text)
		return error_new("the name is empty");
	if (!trace->wishes.count && !trace->tracer.cgroup && !is_list) {
		trace->tracer.cgroup = text;
		return NULL;
	}
	VECTOR_EACH(wish, &trace->wishes) {
		if (wish->cgroup || !rest)
			continue;
		wish->cgroup = string_format("%.*s", (int)strcspn(rest, ","), rest);
		is_used = true;
		if (is_list)
			rest = strchr(rest, ',') ? strchr(rest, ',') + 1 : NULL;
	}
	if (!is_used || (is_list && rest))
		return error_hint(error_new("there are more cgroups than events to put in them"),
				  "-G A -e EVENT -G B puts the syscalls in A, and EVENT in B");
	return NULL;
}

struct error *trace_set_string_limit(void *place, const char *text)
{
	return parse_integer(text, 0, STRING_LIMIT_MAX, place);
}

struct error *trace_set_faults(void *place, const char *text)
{
	static const char *const kinds[] = { [FAULT_MINOR] = "min", [FAULT_MAJOR] = "maj", "all" };

	for (enum fault faults = FAULT_MINOR; faults < COUNT_OF(kinds); faults++) {
		if (!strcmp(text ?: "maj", kinds[faults])) {
			*(enum fault *)place |= faults;
			return NULL;
		}
	}
	return error_hint(error_new("'%s' is not all, min or maj", text),
			  "to put a command after it, write -F maj, or -F --");
}
