#include "analysis/predicate.h"

#include <ctype.h>

#include "base/suggest.h"

static struct label word_read(const char **at)
{
	const char *start = *at;

	while (isalnum((uint8_t) * *at) || **at == '_')
		++*at;
	return (struct label){ start, *at - start };
}

static struct error *field_resolve(const struct payload_plan *plan, struct predicate *predicate)
{
	static const char *const generic[] = { "comm", "COMM", "cpu", "CPU", "common_cpu" };
	AUTO_FREE char *name = string_format("%.*s", LABEL_ARGUMENTS(predicate->field));
	AUTO(buffer) struct buffer names = { 0 };
	struct suggestion suggestion = { name };

	for (const struct part *part = plan->parts; part < plan->parts + plan->count; part++) {
		if (!strcmp(part->name.text, name)) {
			predicate->part = part;
			return NULL;
		}
		suggestion_consider(&suggestion, part->name.text);
		if (part->kind != PART_HIDDEN && strncmp(part->name.text, "__", 2) != 0)
			buffer_printf(&names, "%s, ", part->name.text);
	}
	for (size_t i = 0; i < COUNT_OF(generic); i++)
		if (!strcmp(generic[i], name))
			return NULL;

	struct error *error = error_new("%s has no field '%s'", plan->name, name);
	if (suggestion.best)
		return error_hint(error, "did you mean '%s'?", suggestion.best);
	return error_hint(error, "it has %.*sand common_pid", (int)names.size, names.data ?: "");
}

/* A string has no escapes. Anything else runs up to what can follow a comparison. */
static struct error *value_read(const char **at, struct label *ret)
{
	const char *start = *at, *end = start;

	if (*start == '"' || *start == '\'') {
		end = strchr(start + 1, *start);
		if (!end)
			return error_new("the string %s has no closing quote", start);
		end++;
	} else {
		while (*end && !strchr("()&", *end) && strncmp(end, "||", 2) != 0)
			end++;
		while (end > start && strchr(FILTER_SPACES, end[-1]))
			end--;
	}
	*ret = (struct label){ start, end - start };
	*at = end;
	return NULL;
}

struct error *predicate_read(const struct payload_plan *plan, const char **at,
			     struct predicate *ret)
{
	static const char *const relations[] = { "==", "!=", "<=", ">=", "<", ">", "&", "~" };

	*ret = (struct predicate){ .field = word_read(at) };
	if (!ret->field.length)
		return **at ? error_new("a field should come at '%s'", *at)
			    : error_new("a comparison is missing at the end");
	TRY(field_resolve(plan, ret));

	ret->suffix.text = *at;
	if (**at == '.') {
		++*at;
		ret->suffix.length = 1 + word_read(at).length;
	}
	*at += strspn(*at, FILTER_SPACES);
	for (size_t i = 0; i < COUNT_OF(relations) && !ret->relation; i++)
		if (!strncmp(*at, relations[i], strlen(relations[i])) && strncmp(*at, "&&", 2) != 0)
			ret->relation = relations[i];
	if (!ret->relation)
		return error_hint(
			error_new("'%.*s' is compared with nothing", LABEL_ARGUMENTS(ret->field)),
			"follow it with ==, !=, <, <=, >, >=, & or ~");
	*at += strlen(ret->relation);
	*at += strspn(*at, FILTER_SPACES);
	TRY(value_read(at, &ret->value));
	if (!ret->value.length)
		return error_hint(error_new("'%.*s %s' lacks its value",
					    LABEL_ARGUMENTS(ret->field), ret->relation),
				  "give a number, a string or constants, without parentheses: "
				  "flags & O_CREAT|O_EXCL");
	return NULL;
}

bool predicate_is_of_text(const struct predicate *predicate)
{
	if (predicate->part)
		return predicate->part->field->is_text;
	return label_is(predicate->field, "comm") || label_is(predicate->field, "COMM");
}
