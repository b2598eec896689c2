#include "events/lookup.h"

#include <errno.h>
#include <fnmatch.h>

#include "abi/counts.h"
#include "abi/event_names.h"
#include "base/suggest.h"
#include "events/breakpoint.h"
#include "events/catalog.h"
#include "events/intel_pt.h"
#include "events/modifiers.h"
#include "events/terms.h"
#include "events/vendor.h"
#include "host/perf_support.h"
#include "host/tracefs.h"

/* One event's search. Each way of finding it adds meanings or leaves them alone. */
struct search {
	struct lookup *lookup;
	const struct written_event *written;
	meaning_list *meanings;
	struct word first, rest; /* the head, before and after its first colon */
};

void meaning_list_cleanup(meaning_list *meanings)
{
	VECTOR_EACH(meaning, meanings) {
		pmu_event_cleanup(&meaning->named);
		free(meaning->name);
	}
	free(meanings->items);
}

static struct meaning *meaning_add(struct search *search, struct perf_event_attr attr,
				   const struct pmu *pmu)
{
	struct meaning *meaning = VECTOR_ADD(search->meanings);

	*meaning = (struct meaning){
		.attr = attr, .pmu = pmu, .modifiers = search->rest, .written = search->written
	};
	return meaning;
}

static struct error *head_blame(const struct search *search, struct error *error)
{
	return syntax_blame(&search->lookup->syntax, search->first.place, error);
}

/* r1a8 or r0x1a8 */
static bool raw_find(const char *name, uint64_t *ret)
{
	if (*name++ != 'r')
		return false;
	name += strncmp(name, "0x", 2) ? 0 : 2;

	size_t digits = strspn(name, "0123456789abcdefABCDEF");
	*ret = strtoull(name, NULL, 16);
	return digits && digits <= 16 && !name[digits];
}

/* A name that means the same on every machine. */
static bool generic_find(const char *name, struct perf_event_attr *ret)
{
	uint64_t config;

	for (const struct event_name *row = event_names; row->name; row++) {
		if (!strcasecmp(name, row->name) || (row->alias && !strcasecmp(name, row->alias))) {
			*ret = (struct perf_event_attr){ .type = row->type, .config = row->config };
			return true;
		}
	}
	if (cache_event_find(name, &config))
		*ret = (struct perf_event_attr){ .type = PERF_TYPE_HW_CACHE, .config = config };
	else if (raw_find(name, &config))
		*ret = (struct perf_event_attr){ .type = PERF_TYPE_RAW, .config = config };
	else
		return false;
	return true;
}

/* Aims a generic event at one PMU. Only kernels for hybrid CPUs need to be told, or can be. */
static struct perf_event_attr generic_aim(struct perf_event_attr attr, const struct pmus *pmus,
					  const struct pmu *pmu)
{
	if (attr.type == PERF_TYPE_RAW)
		attr.type = pmu->type;
	else if (pmus->cores > 1)
		attr.config |= (uint64_t)pmu->type << PERF_PMU_TYPE_SHIFT;
	return attr;
}

static struct error *by_generic_name(struct search *search)
{
	const struct pmus *pmus = &search->lookup->pmus;
	struct perf_event_attr attr;

	if (!generic_find(search->first.text, &attr))
		return NULL;
	if (attr.type == PERF_TYPE_SOFTWARE || !pmus->cores) {
		meaning_add(search, attr, NULL);
		return NULL;
	}
	VECTOR_EACH(pmu, pmus)
		if (pmu->is_core)
			meaning_add(search, pmus->cores > 1 ? generic_aim(attr, pmus, pmu) : attr,
				    pmu);
	return NULL;
}

static struct error *by_tool_name(struct search *search)
{
	for (size_t i = 0; i < TOOL_COUNT; i++) {
		if (strcasecmp(search->first.text, tool_event_names[i]) != 0)
			continue;
		if (!search->lookup->takes_tools)
			return head_blame(search,
					  error_new("only stat can take %s", tool_event_names[i]));
		meaning_add(search, (struct perf_event_attr){ .type = PERF_TYPE_TOOL, .config = i },
			    NULL);
	}
	return NULL;
}

static struct error *by_address(struct search *search)
{
	struct perf_event_attr attr;

	if (strcmp(search->first.text, "mem") != 0 || !search->rest.text)
		return NULL;
	TRY(breakpoint_read(&search->lookup->syntax, &search->rest, &attr));
	meaning_add(search, attr, NULL);
	return NULL;
}

/* "imc" stands for uncore_imc_0, uncore_imc_1 and so on. */
static bool pmu_is_one_of(const char *name, const char *family)
{
	size_t length = strlen(family);

	if (!fnmatch(family, name, 0))
		return true;
	if (!strncmp(name, family, length)) {
		const char *number = name + length + (name[length] == '_');
		/* Arm's are numbered by their addresses. */
		const char *digits = name[length] == '_' ? "0123456789abcdef_" : "0123456789";
		if (strpbrk(number, "0123456789") && !number[strspn(number, digits)])
			return true;
	}
	return !strncmp(name, "uncore_", 7) && pmu_is_one_of(name + 7, family);
}

/* Whether the term is the name of an event of this PMU, which it then becomes. */
static bool term_names_event(const struct pmus *pmus, const struct term *term,
			     struct meaning *meaning)
{
	const struct pmu *pmu = meaning->pmu;
	const char *name = strcmp(term->name.text, "event") ? term->name.text : term->value.text;
	struct perf_event_attr attr;
	struct pmu_format format;

	if (!name || (term->value.text && name != term->value.text) || term_is_common(name) ||
	    pmu_format_find(pmu, name, &format))
		return false;
	if (pmu_event_find(pmu, name, &meaning->named))
		return true;
	if (!generic_find(name, &attr) || attr.type == PERF_TYPE_SOFTWARE ||
	    (!pmu->is_core && attr.type != PERF_TYPE_RAW))
		return false;
	meaning->attr = generic_aim(attr, pmus, pmu);
	meaning->takes_formats = attr.type == PERF_TYPE_RAW;
	return true;
}

static struct meaning *pmu_meaning_add(struct search *search, const struct pmu *pmu)
{
	struct meaning *meaning =
		meaning_add(search, (struct perf_event_attr){ .type = pmu->type }, pmu);

	meaning->takes_formats = true;
	return meaning;
}

static struct error *by_pmu_name(struct search *search)
{
	const struct pmus *pmus = &search->lookup->pmus;
	const struct written_event *written = search->written;
	const char *name = written->head.text;
	bool is_exact = false;

	if (!written->has_slashes)
		return NULL;
	VECTOR_EACH(pmu, pmus)
		is_exact |= !strcmp(pmu->name, name);
	VECTOR_EACH(pmu, pmus) {
		if (is_exact ? strcmp(pmu->name, name) != 0
			     : !pmu_is_one_of(pmu->name, name) &&
				       !(pmu->is_core && !strcmp(name, "cpu")))
			continue;
		struct meaning *meaning = pmu_meaning_add(search, pmu);
		meaning->name =
			string_format("%s%s", pmu->name, written->whole.text + strlen(name));
		VECTOR_EACH(term, &written->terms)
			if (!meaning->term && term_names_event(pmus, term, meaning))
				meaning->term = term;
	}
	return NULL;
}

/* So that its terms and filters can be tried on any machine. stat has no use for that. */
static struct error *by_absent_pmu(struct search *search)
{
	if (!search->written->has_slashes ||
	    strcmp(search->written->head.text, intel_pt_stand_in.name) != 0)
		return NULL;
	if (search->lookup->takes_tools)
		return perf_support_find_pmu(search->lookup->root, intel_pt_stand_in.name,
					     &(uint32_t){ 0 });
	pmu_meaning_add(search, &intel_pt_stand_in);
	return NULL;
}

static struct error *by_name_in_sysfs(struct search *search)
{
	struct pmu_event named;

	VECTOR_EACH(pmu, &search->lookup->pmus)
		if (pmu_event_find(pmu, search->first.text, &named))
			pmu_meaning_add(search, pmu)->named = named;
	return NULL;
}

/* It may be a vendor's EVENT:MASK, so that tracefs cannot be read is no error yet. */
static struct error *by_tracepoint_name(struct search *search)
{
	AUTO_FREE char *tracefs = NULL;
	AUTO(error)
	struct error *closed =
		search->rest.text ? tracefs_find(search->lookup->root, &tracefs) : NULL;
	if (!tracefs)
		return NULL;

	struct word modifiers = search->rest;
	struct word event = word_split(&search->lookup->syntax, &modifiers, ':');
	AUTO(name_list) name_list names = tracefs_match(tracefs, search->first.text, event.text);

	VECTOR_EACH(name, &names) {
		uint64_t id;
		TRY(tracefs_id(tracefs, *name, &id));
		struct meaning *meaning = meaning_add(
			search,
			(struct perf_event_attr){ .type = PERF_TYPE_TRACEPOINT, .config = id },
			NULL);
		meaning->name = TAKE(*name);
		meaning->modifiers = modifiers;
	}
	return NULL;
}

/* The head without the modifiers at its end, which the caller frees. */
static char *head_strip(const struct search *search, struct word *ret_modifiers)
{
	struct word head = search->written->head;
	char *colon = strrchr(head.text, ':');

	*ret_modifiers = (struct word){ 0 };
	if (!colon || !colon[1] || colon[1 + strspn(colon + 1, MODIFIER_LETTERS)])
		return string_format("%s", head.text);

	AUTO_FREE char *name = string_format("%.*s", (int)(colon - head.text), head.text);
	/* The states of a cache line are unit masks, as in L2_LINES_IN:S. */
	if (!strchr(name, '.') && vendor_event_has_mask(name, colon + 1))
		return string_format("%s", head.text);
	*ret_modifiers = (struct word){ colon + 1, head.place + (colon + 1 - head.text) };
	return TAKE(name);
}

static struct error *suggestion_add(const struct search *search, const char *typed,
				    struct error *error)
{
	AUTO_FREE char *meant = event_suggest(search->lookup->root, typed);

	return head_blame(search, meant ? error_hint(error, "did you mean %s?", meant) : error);
}

static struct error *by_vendor_name(struct search *search)
{
	AUTO_FREE char *name = head_strip(search, &search->rest);
	const struct pmu *owner = NULL;
	struct vendor_event found;
	AUTO(error) struct error *error = vendor_event_find(name, &found);

	if (error)
		return error->cause == ENOENT ? NULL : suggestion_add(search, name, TAKE(error));
	VECTOR_EACH(pmu, &search->lookup->pmus)
		if (pmu->type == found.type)
			owner = pmu;

	struct perf_event_attr attr = { .type = found.type,
					.config = found.config,
					.config1 = found.config1,
					.config2 = found.config2,
					.exclude_user = found.exclude_user,
					.exclude_kernel = found.exclude_kernel,
					.exclude_hv = found.exclude_user || found.exclude_kernel };
	meaning_add(search, attr, owner)->takes_formats = owner;
	return NULL;
}

static struct error *event_unknown(const struct search *search)
{
	const struct pmus *pmus = &search->lookup->pmus;
	struct word modifiers;
	AUTO_FREE char *name = head_strip(search, &modifiers);
	AUTO_FREE char *tracefs = NULL;
	struct suggestion pmu_meant = { name };

	if (strchr(name, ':') && !strstr(name, "::")) {
		struct error *closed = tracefs_find(search->lookup->root, &tracefs);
		if (closed)
			return error_prefix(closed, "cannot look for '%s'", name);
		if (strpbrk(name, "*?["))
			return head_blame(search, error_new("no tracepoint matches '%s'", name));
		return suggestion_add(search, name, error_new("there is no tracepoint '%s'", name));
	}

	bool may_be_pmu = search->written->has_slashes;
	struct error *error =
		error_new("there is no event%s '%s'", may_be_pmu ? " or PMU" : "", name);
	AUTO(error) struct error *absent = strpbrk(name, ".:") ? vendor_check() : NULL;
	if (absent)
		return head_blame(search, error_hint(error, "%s", absent->hint));
	if (!pmus->cores && (strchr(name, '.') || !strcmp(name, "cpu")))
		return head_blame(search,
				  error_hint(error, "this machine has no hardware counters"));
	VECTOR_EACH(pmu, pmus)
		suggestion_consider(&pmu_meant, pmu->name);
	if (!strcmp(name, intel_pt_stand_in.name))
		return head_blame(search, error_hint(error, "did you mean %s//?", name));
	if (may_be_pmu && pmu_meant.best)
		return head_blame(search, error_hint(error, "did you mean %s?", pmu_meant.best));
	return suggestion_add(search, name, error);
}

/* cycles/period=9/u on cpu_core is cpu_core/cycles,period=9/u. */
static char *name_with_pmu(const struct search *search, const struct meaning *meaning)
{
	const struct written_event *written = search->written;
	const char *modifiers = meaning->modifiers.text ?: "";
	const char *tail = written->whole.text + strlen(written->head.text);

	return string_format("%s/%s%s%s%s", meaning->pmu->name, search->first.text,
			     written->terms.count ? "," : "", *tail ? tail + 1 : "/", modifiers);
}

struct error *lookup_event(struct lookup *lookup, const struct written_event *written,
			   meaning_list *meanings)
{
	static struct error *(*const ways[])(struct search *) = {
		by_generic_name, by_tool_name,	   by_address,	       by_pmu_name,
		by_absent_pmu,	 by_name_in_sysfs, by_tracepoint_name, by_vendor_name,
	};
	struct search search = { lookup, written, meanings, .rest = written->head };
	size_t before = meanings->count;

	search.first = word_split(&lookup->syntax, &search.rest, ':');
	for (size_t i = 0; i < COUNT_OF(ways) && meanings->count == before; i++)
		TRY(ways[i](&search));
	if (meanings->count == before)
		return event_unknown(&search);

	for (size_t i = before; i < meanings->count && meanings->count > before + 1; i++) {
		struct meaning *meaning = &meanings->items[i];
		meaning->is_one_of_several = true;
		meaning->name = meaning->name ?: name_with_pmu(&search, meaning);
	}
	return NULL;
}
