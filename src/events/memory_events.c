#include "events/memory_events.h"

#include <inttypes.h>

#include "base/parse.h"
#include "host/pmu.h"

enum {
	PEBS_USUAL_LATENCY = 30,
	PEBS_MOST_LATENCY = 65535,
	IBS_LATENCY_STEP = 128,
	IBS_MOST_LATENCY = 2048,
};

static const struct {
	const char *event;
	enum memory_access accesses;
} access_names[] = {
	{ "ldlat-loads", MEMORY_LOADS },
	{ "ldlat-stores", MEMORY_STORES },
	{ "mem-ldst", MEMORY_BOTH },
};

/* perf takes any part of an event's name, such as "loads". */
static unsigned accesses_named(const char *word)
{
	unsigned accesses = 0;

	for (size_t i = 0; i < COUNT_OF(access_names); i++)
		if (strstr(access_names[i].event, word) && strlen(word) >= strlen("load"))
			accesses |= access_names[i].accesses;
	return accesses;
}

struct error *memory_accesses_parse(const char *text, unsigned *accesses)
{
	AUTO_FREE char *copy = string_format("%s", text);

	if (!text[strspn(text, LIST_SEPARATORS)])
		return error_new("the list is empty");
	for (char *rest = copy, *word; (word = strsep(&rest, LIST_SEPARATORS));) {
		if (*word && !accesses_named(word))
			return error_new("'%s' is not load, store, ldlat-loads, ldlat-stores or "
					 "mem-ldst",
					 word);
		*accesses |= accesses_named(word);
	}
	return NULL;
}

static bool pmu_has_event(const struct pmu *pmu, const char *name)
{
	AUTO(pmu_event) struct pmu_event event = { 0 };

	return pmu_event_read(pmu, name, &event);
}

static bool pmu_has_term(const struct pmu *pmu, const char *name)
{
	return pmu_format_find(pmu, name, &(struct pmu_format){ 0 });
}

static const struct pmu *pmu_starting(const struct pmus *pmus, const char *prefix)
{
	VECTOR_EACH(pmu, pmus)
		if (!strncmp(pmu->name, prefix, strlen(prefix)))
			return pmu;
	return NULL;
}

static struct error *ibs_choose(const struct pmu *pmu, const struct memory_wish *wish,
				struct buffer *out)
{
	bool has_threshold = pmu_number(pmu, "caps/ldlat", 10) && pmu_has_term(pmu, "ldlat");
	/* The hardware cannot tell user space from the kernel, but since 6.14 Linux can for it. */
	bool has_filter = pmu_has_term(pmu, "swfilt");

	if (wish->latency && !has_threshold)
		return error_hint(error_new("this CPU's IBS, or this kernel, has no threshold of "
					    "latency"),
				  "leave out --ldlat: the reports weigh samples by their latency");
	if (wish->latency % IBS_LATENCY_STEP || wish->latency > IBS_MOST_LATENCY)
		return error_new("with IBS, --ldlat is a multiple of %d up to %d, or 0 for none",
				 IBS_LATENCY_STEP, IBS_MOST_LATENCY);
	if (wish->accesses == MEMORY_STORES || (wish->accesses == MEMORY_LOADS && !wish->latency))
		return error_hint(
			error_new("IBS samples operations of every kind, and cannot choose "
				  "loads or stores"),
			"leave out --type and --event, to record both");
	if (wish->narrows && !has_filter)
		return error_hint(error_new("this kernel's IBS cannot sample user space or the "
					    "kernel alone"),
				  "record both, and narrow the report with --dsos");

	buffer_printf(out, "%s/", pmu->name);
	if (has_threshold)
		buffer_printf(out, "ldlat=%" PRIu64 "%s", wish->latency, has_filter ? "," : "");
	buffer_add_string(out, has_filter ? "swfilt=1/" : "/");
	return NULL;
}

static struct error *loads_add(const struct pmu *pmu, const struct memory_wish *wish,
			       struct buffer *out)
{
	uint64_t latency = wish->has_latency ? wish->latency : PEBS_USUAL_LATENCY;
	bool has_threshold = pmu_has_term(pmu, "ldlat");
	AUTO_FREE char *loads =
		has_threshold ? string_format("%s/mem-loads,ldlat=%" PRIu64 "/", pmu->name, latency)
			      : string_format("%s/mem-loads/", pmu->name);

	if (wish->latency && !has_threshold)
		return error_hint(error_new("%s has no threshold of latency", pmu->name),
				  "leave out --ldlat");
	if (latency > PEBS_MOST_LATENCY)
		return error_new("with PEBS, --ldlat is at most %d", PEBS_MOST_LATENCY);

	/* From Sapphire Rapids on, a load's source is right only while this leader counts. */
	if (pmu_has_event(pmu, "mem-loads-aux"))
		buffer_printf(out, "{%s/mem-loads-aux/,%s}:P,", pmu->name, loads);
	else
		buffer_printf(out, "%sP,", loads);
	return NULL;
}

static struct error *absence_explain(const struct pmus *pmus)
{
	if (pmu_starting(pmus, "arm_spe"))
		return error_hint(error_new("this CPU samples memory with Arm SPE, whose AUX data "
					    "sonde cannot decode"),
				  "use 'perf mem' or 'perf c2c' here");
	return error_hint(
		error_new("this machine cannot sample loads and stores: %s",
			  pmus->cores ? "its PMU offers neither Intel's PEBS nor AMD's IBS"
				      : "it has no PMU, as most virtual machines have none"),
		"record on bare metal and read the file here; or see which data is first "
		"touched with 'sonde record -d -e page-faults', or watch one variable with "
		"'-e mem:ADDRESS'");
}

/* A hybrid CPU needs events for each kind of core. */
static struct error *pebs_choose(const struct pmus *pmus, const struct memory_wish *wish,
				 struct buffer *out)
{
	unsigned wanted = wish->accesses ?: MEMORY_BOTH, offered = 0;

	VECTOR_EACH(pmu, pmus) {
		unsigned own = pmu_has_event(pmu, "mem-loads") * MEMORY_LOADS |
			       pmu_has_event(pmu, "mem-stores") * MEMORY_STORES;
		if (own & wanted & MEMORY_LOADS)
			TRY(loads_add(pmu, wish, out));
		if (own & wanted & MEMORY_STORES)
			buffer_printf(out, "%s/mem-stores/P,", pmu->name);
		offered |= own;
	}
	if (!offered)
		return absence_explain(pmus);
	if (wish->accesses & ~offered)
		return error_hint(error_new("this CPU cannot sample %s",
					    offered & MEMORY_LOADS ? "stores" : "loads"),
				  "give --type %s", offered & MEMORY_LOADS ? "load" : "store");
	out->size--; /* the last comma */
	return NULL;
}

struct error *memory_events_choose(const char *root, const struct memory_wish *wish, char **ret)
{
	AUTO(pmus) struct pmus pmus = pmus_read(root);
	AUTO(buffer) struct buffer out = { 0 };
	const struct pmu *ibs = pmu_starting(&pmus, "ibs_op");

	if (wish->has_latency && wish->accesses == MEMORY_STORES)
		return error_status(error_new("--ldlat is for loads, and only stores are chosen"),
				    STATUS_USAGE);
	TRY(ibs ? ibs_choose(ibs, wish, &out) : pebs_choose(&pmus, wish, &out));
	*ret = string_format("%.*s", (int)out.size, out.data);
	return NULL;
}

struct error *memory_events_list(const char *root, struct buffer *out)
{
	AUTO_FREE char *usual = NULL;

	TRY(memory_events_choose(root, &(struct memory_wish){ 0 }, &usual));
	for (size_t i = 0; i < COUNT_OF(access_names); i++) {
		struct memory_wish wish = { access_names[i].accesses };
		AUTO_FREE char *events = NULL;
		error_free(memory_events_choose(root, &wish, &events));
		if (events)
			buffer_printf(out, "%-14s%s\n", access_names[i].event, events);
	}
	return NULL;
}
