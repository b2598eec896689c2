#include "abi/jit_label.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static struct bytes span(const char *start, const char *end)
{
	return (struct bytes){ (const uint8_t *)start, end - start };
}

static const char *prefix_skip(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) ? NULL : text + strlen(prefix);
}

/* Where the ":123" before `end` starts; or NULL. */
static const char *number_before(const char *start, const char *end)
{
	const char *at = end;

	while (at > start && isdigit((unsigned char)at[-1]))
		at--;
	return at < end && at > start && at[-1] == ':' ? at - 1 : NULL;
}

/* Both a function ("get size") and a path may hold spaces, but a path is nearly always absolute. */
static const char *v8_function_end(const char *text)
{
	return strstr(text, " file://") ?: strstr(text, " /") ?: strrchr(text, ' ');
}

/* KIND:[TIER]FUNCTION FILE:LINE[:COLUMN] */
static bool v8_parse(const char *name, struct jit_label *ret)
{
	static const char *const kinds[] = { "JS:",   "LazyCompile:", "Function:",
					     "Eval:", "Script:",      "InterpretedFunction:" };
	const char *text = NULL, *end = strchr(name, '\0');

	for (size_t i = 0; !text && i < COUNT_OF(kinds); i++)
		text = prefix_skip(name, kinds[i]);
	if (!text)
		return false;
	text += strspn(text, "~^+*'");

	const char *gap = v8_function_end(text);
	const char *last = gap ? number_before(gap, end) : NULL;
	const char *line = last ? number_before(gap, last) ?: last : NULL;
	if (line)
		*ret = (struct jit_label){ span(text, end), span(text, gap),
					   span(prefix_skip(gap, " file://") ?: gap + 1, line),
					   strtoul(line + 1, NULL, 10) };
	return line;
}

/* RESULT CLASS.METHOD(PARAMETERS) */
static bool hotspot_parse(const char *name, struct jit_label *ret)
{
	const char *method = strchr(name, ' '), *end = strchr(name, '\0');
	const char *parameters = method ? strpbrk(++method, " (") : NULL;

	if (!parameters || *parameters != '(' || strchr(parameters, ')') != end - 1 ||
	    !memchr(method, '.', parameters - method))
		return false;
	*ret = (struct jit_label){ span(name, end), span(method, parameters) };
	return true;
}

struct jit_label jit_label_parse(const char *name)
{
	struct bytes whole = span(name, strchr(name, '\0'));
	struct jit_label label;

	return v8_parse(name, &label) || hotspot_parse(name, &label)
		       ? label
		       : (struct jit_label){ whole, whole };
}
