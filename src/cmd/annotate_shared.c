#include "base/parse.h"
#include "base/suggest.h"
#include "cmd/annotate.h"

struct error *annotating_set_syntax(void *place, const char *text)
{
	bool is_intel = !strcmp(text, "intel");

	if (!is_intel && strcmp(text, "att") != 0)
		return error_new("'%s' is neither att nor intel", text);
	*(enum syntax *)place = is_intel ? SYNTAX_INTEL : SYNTAX_ATT;
	return NULL;
}

struct error *annotating_set_strip(void *place, const char *text)
{
	return parse_integer(text, 0, UINT16_MAX, place);
}

struct error *annotating_check(const struct annotating *annotating)
{
	const struct source_texts *texts = &annotating->annotator.texts;

	if (texts->prefix_strip && !texts->prefix)
		return error_status(error_new("--prefix-strip needs --prefix"), STATUS_USAGE);
	return NULL;
}

void annotating_note(const struct parsed *parsed)
{
	options_note_idle(parsed, "disassembler-style prefix prefix-strip",
			  "only the browser and 'sonde annotate' show code");
}

struct annotator annotating_start(const struct annotating *annotating, const struct facts *facts,
				  const struct module_search *search)
{
	struct annotator annotator = annotating->annotator;

	annotator.texts.facts = facts;
	annotator.texts.symfs = search->symfs;
	return annotator;
}

bool annotating_wants(const struct annotating *annotating, struct places *places,
		      struct function *function)
{
	return !annotating->symbol || !strcmp(annotating->symbol, function->symbol->name) ||
	       !strcmp(annotating->symbol, function_name(places, function));
}

static struct error *absence_explain(const char *symbol, const char *likely)
{
	if (!symbol)
		return error_hint(
			error_new("no selected sample is in a named function of a binary"),
			"'sonde report' shows where they are");

	struct error *error =
		error_new("no selected sample is in a binary's function named '%s'", symbol);
	if (likely)
		return error_hint(error, "did you mean '%s'?", likely);
	return error_hint(error, "'sonde report --no-children --no-inline' lists those that have "
				 "some; a JIT's and Python's have no code to show");
}

struct error *annotating_find(const struct annotating *annotating, const struct replay *replay,
			      struct heat *heat, size_t *ret_event, struct hot_function *ret)
{
	struct suggestion suggestion = { .typed = annotating->symbol };
	const char *longer = NULL; /* as "parse.constprop.0" and "app::parse" are */

	for (*ret_event = 0; *ret_event < replay->events->count; ++*ret_event) {
		AUTO(hot_functions)
		hot_functions functions = heat_functions(heat, replay->places, *ret_event, 1);
		VECTOR_EACH(hot, &functions) {
			*ret = *hot;
			if (annotating_wants(annotating, replay->places, hot->function))
				return NULL;

			const char *name = function_name(replay->places, hot->function);
			suggestion_consider(&suggestion, name);
			longer = longer ?: strstr(name, annotating->symbol) ? name : NULL;
		}
	}
	return absence_explain(annotating->symbol, longer ?: suggestion.best);
}
