#include "events/branch_filter.h"

#include <linux/perf_event.h>
#include <string.h>

#include "base/parse.h"
#include "base/suggest.h"

static const struct {
	const char *name;
	uint64_t bit;
} filters[] = {
	{ "u", PERF_SAMPLE_BRANCH_USER },
	{ "k", PERF_SAMPLE_BRANCH_KERNEL },
	{ "hv", PERF_SAMPLE_BRANCH_HV },
	{ "any", PERF_SAMPLE_BRANCH_ANY },
	{ "any_call", PERF_SAMPLE_BRANCH_ANY_CALL },
	{ "any_ret", PERF_SAMPLE_BRANCH_ANY_RETURN },
	{ "ind_call", PERF_SAMPLE_BRANCH_IND_CALL },
	{ "abort_tx", PERF_SAMPLE_BRANCH_ABORT_TX },
	{ "in_tx", PERF_SAMPLE_BRANCH_IN_TX },
	{ "no_tx", PERF_SAMPLE_BRANCH_NO_TX },
	{ "cond", PERF_SAMPLE_BRANCH_COND },
	{ "stack", PERF_SAMPLE_BRANCH_CALL_STACK },
	{ "ind_jmp", PERF_SAMPLE_BRANCH_IND_JUMP },
	{ "call", PERF_SAMPLE_BRANCH_CALL },
	{ "no_flags", PERF_SAMPLE_BRANCH_NO_FLAGS },
	{ "no_cycles", PERF_SAMPLE_BRANCH_NO_CYCLES },
	{ "save_type", PERF_SAMPLE_BRANCH_TYPE_SAVE },
	{ "hw_index", PERF_SAMPLE_BRANCH_HW_INDEX },
	{ "priv", PERF_SAMPLE_BRANCH_PRIV_SAVE },
	{ "counter", 1 << 19 }, /* from Linux 6.8 */
};

static struct error *filter_add(const char *name, uint64_t *bits)
{
	struct suggestion suggestion = { name };

	for (size_t i = 0; i < COUNT_OF(filters); i++) {
		if (!strcasecmp(name, filters[i].name)) {
			*bits |= filters[i].bit;
			return NULL;
		}
		suggestion_consider(&suggestion, filters[i].name);
	}

	struct error *error = error_new("there is no branch filter '%s'", name);
	return suggestion.best ? error_hint(error, "did you mean %s?", suggestion.best)
			       : error_hint(error, "they are: " BRANCH_FILTERS);
}

struct error *branch_filter_parse(const char *text, uint64_t *ret)
{
	AUTO_FREE char *copy = string_format("%s", text);

	*ret = 0;
	for (char *rest = copy, *name; (name = strtok_r(rest, LIST_SEPARATORS, &rest));)
		TRY(filter_add(name, ret));
	if (!*ret)
		return error_hint(error_new("the list is empty"),
				  "the filters are: " BRANCH_FILTERS);
	if (!(*ret & ~(uint64_t)PERF_SAMPLE_BRANCH_PLM_ALL))
		*ret |= PERF_SAMPLE_BRANCH_ANY;
	return NULL;
}
