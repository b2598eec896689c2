#include "events/terms.h"

#include "base/buffer.h"
#include "base/suggest.h"
#include "events/branch_filter.h"

enum {
	/* A sample's size has 16 bits, and a copy of the stack is whole words. */
	LARGEST_STACK = UINT16_MAX & ~7,
	CONFIG_WORDS = 3,
};

struct value {
	uint64_t number;
	const char *text;
};

static __u64 *config_word(struct perf_event *event, unsigned word)
{
	struct perf_event_attr *attr = &event->attr;

	return (__u64 *[CONFIG_WORDS]){ &attr->config, &attr->config1, &attr->config2 }[word];
}

static void set_config(struct perf_event *event, unsigned word, struct value value)
{
	*config_word(event, word) = value.number;
}

static void set_name(struct perf_event *event, unsigned variant, struct value value)
{
	free(event->name);
	event->name = string_format("%s", value.text);
}

static void set_rate(struct perf_event *event, unsigned is_frequency, struct value value)
{
	event->attr.freq = is_frequency;
	event->attr.sample_period = value.number;
	event->terms.fixes_rate = true;
}

static void set_time(struct perf_event *event, unsigned variant, struct value value)
{
	event->attr.sample_type = value.number ? PERF_SAMPLE_TIME : 0;
	event->terms.fixes_time = true;
}

static void set_call_graph(struct perf_event *event, unsigned variant, struct value value)
{
	event->terms.call_graph = EVENT_CALL_GRAPH_NONE + value.number;
}

static void set_stack_size(struct perf_event *event, unsigned variant, struct value value)
{
	event->terms.stack_size = roundup(value.number, 8);
}

static void set_max_stack(struct perf_event *event, unsigned variant, struct value value)
{
	event->attr.sample_max_stack = value.number;
}

static void set_max_events(struct perf_event *event, unsigned variant, struct value value)
{
	event->terms.max_events = value.number;
}

static void set_inherit(struct perf_event *event, unsigned negated, struct value value)
{
	event->attr.inherit = value.number != negated;
	event->terms.fixes_inherit = true;
}

static void set_overwrite(struct perf_event *event, unsigned negated, struct value value)
{
	event->attr.write_backward = value.number != negated;
	event->terms.fixes_overwrite = true;
}

static void set_branches(struct perf_event *event, unsigned variant, struct value value)
{
	event->attr.branch_sample_type = value.number;
	event->terms.fixes_branches = true;
}

static const char *const call_graphs[] = { "no", "fp", "dwarf", "lbr", NULL };

static const struct common_term {
	const char *name;
	/* NULL for a term of perf's that is not built. */
	void (*set)(struct perf_event *event, unsigned variant, struct value value);
	uint64_t least, most; /* both 0 for text. Up to 1, the value may be left out */
	unsigned variant;
	const char *const *choices; /* of text, whose place among them is its number */
} common_terms[] = {
	{ "name", set_name },
	{ "period", set_rate, 0, INT64_MAX, false },
	{ "freq", set_rate, 0, INT64_MAX, true },
	{ "time", set_time, 0, 1 },
	{ "call-graph", set_call_graph, .choices = call_graphs },
	{ "branch_type", set_branches },
	{ "stack-size", set_stack_size, 1, LARGEST_STACK },
	{ "max-stack", set_max_stack, 1, UINT16_MAX },
	{ "nr", set_max_events, 1, UINT64_MAX },
	{ "inherit", set_inherit, 0, 1, false },
	{ "no-inherit", set_inherit, 0, 1, true },
	{ "overwrite", set_overwrite, 0, 1, false },
	{ "no-overwrite", set_overwrite, 0, 1, true },
	{ "config", set_config, 0, UINT64_MAX, 0 },
	{ "config1", set_config, 0, UINT64_MAX, 1 },
	{ "config2", set_config, 0, UINT64_MAX, 2 },
	{ "config3" },
	{ "aux-action" },
	{ "aux-output" },
	{ "aux-sample-size" },
	{ "metric-id" },
	{ "percore" },
	{ 0 },
};

static const struct common_term *common_find(const char *name)
{
	for (const struct common_term *row = common_terms; row->name; row++)
		if (!strcmp(row->name, name))
			return row;
	return NULL;
}

bool term_is_common(const char *name)
{
	return common_find(name);
}

static struct error *choice_read(const struct syntax *syntax, const struct term *term,
				 const char *const *choices, uint64_t *ret)
{
	AUTO(buffer) struct buffer known = { 0 };

	for (*ret = 0; choices[*ret]; ++*ret) {
		if (!strcmp(choices[*ret], term->value.text ?: ""))
			return NULL;
		buffer_printf(&known, " %s", choices[*ret]);
	}
	return syntax_blame(
		syntax, term->value.place,
		error_hint(error_new("%s cannot be '%s'", term->name.text, term->value.text),
			   "it is one of:%.*s", (int)known.size, known.data));
}

static struct error *branches_read(const struct syntax *syntax, const struct term *term,
				   uint64_t *ret)
{
	const char *text = term->value.text ?: "";

	*ret = 0;

	struct error *error = strcmp(text, "no") ? branch_filter_parse(text, ret) : NULL;
	return error ? syntax_blame(syntax, term->value.place, error) : NULL;
}

static struct error *common_apply(const struct syntax *syntax, const struct term *term,
				  const struct common_term *row, struct perf_event *event)
{
	struct value value = { 1, term->value.text };
	uint32_t type = event->attr.type;
	const char *fault = NULL;

	if (!row->set)
		fault = "is not supported";
	else if (!value.text && row->most != 1)
		fault = "needs a value";
	else if (row->set == set_config &&
		 (event->terms.tracepoint || type == PERF_TYPE_BREAKPOINT))
		fault = "is not for this kind of event";
	if (fault)
		return syntax_blame(syntax, term->name.place,
				    error_new("the term '%s' %s", row->name, fault));

	if (row->choices)
		TRY(choice_read(syntax, term, row->choices, &value.number));
	else if (row->set == set_branches)
		TRY(branches_read(syntax, term, &value.number));
	else if (row->most && value.text)
		TRY(word_number(syntax, term->value, row->least, row->most, &value.number));
	row->set(event, row->variant, value);
	return NULL;
}

static struct error *format_apply(const struct syntax *syntax, const struct term *term,
				  struct pmu_format format, struct perf_event *event)
{
	uint64_t number = 1, most = UINT64_MAX >> (64 - __builtin_popcountll(format.bits));

	if (term->value.text)
		TRY(word_number(syntax, term->value, 0, most, &number));
	if (format.word >= CONFIG_WORDS) {
		if (!number)
			return NULL;
		return syntax_blame(
			syntax, term->name.place,
			error_new("the term '%s' is in config%u, which is not supported",
				  term->name.text, format.word));
	}

	__u64 *config = config_word(event, format.word);
	*config &= ~format.bits;
	for (uint64_t bits = format.bits; bits; bits &= bits - 1, number >>= 1)
		*config |= number & 1 ? bits & -bits : 0;
	return NULL;
}

static struct error *term_unknown(const char *name, const struct pmu *pmu)
{
	AUTO(name_list) name_list formats = pmu ? pmu_formats(pmu) : (name_list){ 0 };
	AUTO(name_list) name_list events = pmu ? pmu_events(pmu) : (name_list){ 0 };
	AUTO(buffer) struct buffer known = { 0 };
	struct suggestion suggestion = { name };
	struct error *error = pmu ? error_new("%s has no event or term '%s'", pmu->name, name)
				  : error_new("there is no term '%s'", name);

	VECTOR_EACH(format, &formats) {
		suggestion_consider(&suggestion, *format);
		buffer_printf(&known, " %s", *format);
	}
	VECTOR_EACH(event, &events)
		suggestion_consider(&suggestion, *event);
	for (const struct common_term *row = common_terms; row->set; row++) {
		suggestion_consider(&suggestion, row->name);
		if (!formats.count)
			buffer_printf(&known, " %s", row->name);
	}
	if (suggestion.best)
		return error_hint(error, "did you mean %s?", suggestion.best);
	return error_hint(error, "its terms are:%.*s", (int)known.size, known.data);
}

struct error *term_apply(const struct syntax *syntax, const struct term *term,
			 const struct pmu *pmu, struct perf_event *event)
{
	const struct common_term *row = common_find(term->name.text);
	struct pmu_format format;

	if (row)
		return common_apply(syntax, term, row, event);
	if (pmu && pmu_format_find(pmu, term->name.text, &format))
		return format_apply(syntax, term, format, event);
	return syntax_blame(syntax, term->name.place, term_unknown(term->name.text, pmu));
}

static bool terms_have(const term_list *terms, const char *name)
{
	VECTOR_EACH(term, terms)
		if (!strcmp(term->name.text, name))
			return true;
	return false;
}

struct error *terms_apply_named(const struct pmu_event *named, const term_list *given,
				const struct pmu *pmu, struct perf_event *event)
{
	AUTO(syntax) struct syntax syntax = { named->terms };
	AUTO(term_list) term_list terms = { 0 };

	TRY(syntax_read_terms(&syntax, &terms));
	VECTOR_EACH(term, &terms) {
		if (!term->value.text || strcmp(term->value.text, "?") != 0)
			TRY(term_apply(&syntax, term, pmu, event));
		else if (!terms_have(given, term->name.text))
			return error_new("it needs a value for the term '%s'", term->name.text);
	}
	event->terms.scale = named->scale;
	event->terms.unit = named->unit ? string_format("%s", named->unit) : NULL;
	return NULL;
}
