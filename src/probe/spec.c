#include "probe/spec.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>

#include "base/buffer.h"
#include "base/parse.h"

#define WORD "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789"

enum {
	LONGEST_EVENT_NAME = 63, /* the kernel's */
	LAST_LINE = INT_MAX / 2, /* so that two can be added */
};

struct parser {
	const char *text, *at;
};

static struct error *expected(const struct parser *parser, const char *what)
{
	return error_hint(error_new("bad probe: expected %s", what), "%s\n%*s^", parser->text,
			  (int)(parser->at - parser->text), "");
}

static bool accept(struct parser *parser, const char *token)
{
	if (strncmp(parser->at, token, strlen(token)) != 0)
		return false;
	parser->at += strlen(token);
	return true;
}

static bool at_gap(const struct parser *parser)
{
	return !*parser->at || strchr(BLANKS, *parser->at);
}

static char *take(struct parser *parser, size_t length)
{
	parser->at += length;
	return string_format("%.*s", (int)length, parser->at - length);
}

static size_t identifier_length(const char *text)
{
	return isdigit((unsigned char)*text) ? 0 : strspn(text, WORD);
}

static struct error *number_parse(struct parser *parser, const char *what, int base, uint64_t most,
				  uint64_t *ret)
{
	char *end;

	errno = 0;
	*ret = strtoull(parser->at, &end, base);
	if (!isdigit((unsigned char)*parser->at) || errno || *ret > most)
		return expected(parser, what);
	parser->at = end;
	return NULL;
}

static struct error *label_parse(struct parser *parser, size_t longest, char **ret)
{
	size_t length = identifier_length(parser->at);

	if (!length || length > longest) {
		AUTO_FREE char *what =
			string_format("a name of up to %zu letters, digits and '_'", longest);
		return expected(parser, what);
	}
	*ret = take(parser, length);
	return NULL;
}

/* The length of a C++ operator's name, whose signs are not the probe's; or 0. */
static size_t operator_length(const char *start, const char *at)
{
	size_t length = strlen("operator");

	if (strncmp(at, "operator", length) != 0 || (at > start && strchr(WORD, at[-1])))
		return 0;
	if (!strncmp(at + length, " new", 4) || !strncmp(at + length, " delete", 7))
		return length + 1;
	while (at[length] && strchr("+-*/%^&|~!=<>,", at[length]) &&
	       strncmp(at + length, "%return", strlen("%return")) != 0)
		length++;
	return length;
}

static struct error *event_parse(struct parser *parser, struct probe_spec *spec)
{
	const char *sign = parser->at + strcspn(parser->at, "=@+%;(<'\"\\" BLANKS);

	if (*sign != '=' || memmem(parser->at, sign - parser->at, "::", 2) ||
	    operator_length(parser->at, parser->at) > strlen("operator"))
		return NULL;
	TRY(label_parse(parser, LONGEST_EVENT_NAME, &spec->name));
	if (accept(parser, ":")) {
		spec->group = TAKE(spec->name);
		TRY(label_parse(parser, LONGEST_EVENT_NAME, &spec->name));
	}
	return accept(parser, "=") ? NULL : expected(parser, "'='");
}

/* Up to a blank or one of `stops`. Brackets, quotes and a backslash hide those. */
static struct error *name_parse(struct parser *parser, const char *what, const char *stops,
				char **ret)
{
	AUTO(buffer) struct buffer name = { 0 };
	const char *start = parser->at;
	size_t depth = 0;
	char quote = 0;

	while (*parser->at) {
		const char *at = parser->at;
		size_t length = operator_length(start, at) ?: 1;

		if (quote ? *at == quote : *at == '"' || *at == '\'') {
			quote = (char)(quote ? 0 : *at);
			parser->at++;
			continue;
		}
		if (quote)
			length = 1;
		else if (*at == '\\' && at[1])
			at++;
		else if (!strncmp(at, "::", 2))
			length = 2;
		else if (at > start && at[-1] == ')' && !strncmp(at, " const", 6) &&
			 !identifier_length(at + 6))
			length = 6;
		else if (strchr("(<[", *at))
			depth++;
		else if (depth && strchr(")>]", *at))
			depth--;
		else if (!depth && (at_gap(parser) || strchr(stops, *at)))
			break;
		buffer_add(&name, at, length);
		parser->at = at + length;
	}
	if (quote || depth)
		return expected(parser, quote ? "a closing quote" : "a closing bracket");
	if (!name.size)
		return expected(parser, what);
	*ret = string_format("%.*s", (int)name.size, name.data);
	return NULL;
}

/* perf takes any name with a dot for a file's, but clones and Go's functions have dots too. */
static bool name_is_file(const char *name)
{
	static const char *const endings[] = { ".c",   ".h",   ".cc",  ".cpp", ".cxx", ".c++",
					       ".C",   ".hh",  ".hpp", ".hxx", ".tcc", ".inc",
					       ".inl", ".ipp", ".def", ".rs",  ".go",  ".S",
					       ".s",   ".zig", ".d",   ".f",   ".f90", ".m",
					       ".y",   ".l" };
	const char *dot = strrchr(name, '.');

	for (size_t i = 0; dot && i < COUNT_OF(endings); i++)
		if (!strcmp(dot, endings[i]))
			return true;
	return *name == '/' || *name == '.';
}

/* FUNCTION[@FILE][:LINE] or [@]FILE[:LINE] */
static struct error *place_parse(struct parser *parser, struct probe_spec *spec)
{
	uint64_t line;

	if (*parser->at != '@') {
		struct parser ahead = *parser;
		AUTO_FREE char *whole = NULL;
		TRY(name_parse(&ahead, "a function or a file", ":;@%", &whole));
		if (*ahead.at != '@' && name_is_file(whole)) {
			spec->file = TAKE(whole);
			*parser = ahead;
		} else {
			TRY(name_parse(parser, "a function or a file", ":;@%+", &spec->function));
		}
	}
	if (!spec->file && accept(parser, "@"))
		TRY(name_parse(parser, "a file", ":;%+", &spec->file));
	if (*parser->at == ';')
		return error_hint(
			error_new("bad probe '%s': ';PATTERN' is not supported", parser->text),
			"find the line with probe -L, and give its number");
	if (accept(parser, ":")) {
		TRY(number_parse(parser, "a line number", 10, LAST_LINE, &line));
		spec->line = line;
		spec->has_line = true;
	}
	return NULL;
}

/* %[[sdt_]PROVIDER:]MARKER or sdt_PROVIDER:MARKER, and then perhaps @FILE */
static bool at_marker(const struct parser *parser)
{
	const char *colon = parser->at + strcspn(parser->at, ":" BLANKS);

	return *parser->at == '%' || (!strncmp(parser->at, "sdt_", 4) && *colon == ':' &&
				      colon[1] != ':' && !isdigit((unsigned char)colon[1]));
}

static struct error *marker_parse(struct parser *parser, struct probe_spec *spec)
{
	spec->is_sdt = true;
	accept(parser, "%");
	if (parser->at[strcspn(parser->at, ":@" BLANKS)] == ':') {
		accept(parser, "sdt_");
		TRY(name_parse(parser, "a provider", ":", &spec->provider));
		if (!accept(parser, ":"))
			return expected(parser, "':'");
	}
	TRY(name_parse(parser, "a marker", ":@", &spec->function));
	return accept(parser, "@") ? name_parse(parser, "a file", "", &spec->file) : NULL;
}

static struct error *point_parse(struct parser *parser, struct probe_spec *spec)
{
	if (at_marker(parser))
		return marker_parse(parser, spec);
	TRY(place_parse(parser, spec));
	if (!spec->function && !spec->line)
		return expected(parser, "':LINE' after a file, from 1");
	if (spec->has_line)
		return NULL;
	if (accept(parser, "+"))
		return number_parse(parser, "an offset", 0, UINT32_MAX, &spec->offset);
	if (*parser->at == '%' && !(spec->is_return = accept(parser, "%return")))
		return expected(parser, "'%return'");
	return NULL;
}

static struct error *steps_parse(struct parser *parser, struct probe_request *request)
{
	for (;;) {
		struct probe_step step = { PROBE_STEP_INDEX };
		uint64_t index;

		if (accept(parser, "[")) {
			bool is_negative = accept(parser, "-");
			TRY(number_parse(parser, "an index", 0, INT32_MAX, &index));
			if (!accept(parser, "]"))
				return expected(parser, "']'");
			step.index = is_negative ? -(int64_t)index : (int64_t)index;
		} else if (accept(parser, ".") || accept(parser, "->")) {
			step.kind = parser->at[-1] == '.' ? PROBE_STEP_DOT : PROBE_STEP_ARROW;
			if (!identifier_length(parser->at))
				return expected(parser, "a member");
			step.member = take(parser, identifier_length(parser->at));
		} else {
			return NULL;
		}
		*VECTOR_ADD(&request->steps) = step;
	}
}

/* The kernel judges the numbers in a bit field, "bWIDTH@OFFSET/SIZE", and in "TYPE[COUNT]". */
static struct error *type_parse(struct parser *parser, char **ret)
{
	static const char *const types[] = { "u",    "u8",     "u16",	  "u32",    "u64",
					     "s",    "s8",     "s16",	  "s32",    "s64",
					     "x",    "x8",     "x16",	  "x32",    "x64",
					     "char", "string", "ustring", "symbol", "symstr" };
	const char *at = parser->at;
	size_t length = strspn(at, WORD);

	if (*at == 'b' && isdigit((unsigned char)at[1])) {
		*ret = take(parser, 1 + strspn(at + 1, "0123456789@/"));
		return NULL;
	}
	for (size_t i = 0; i < COUNT_OF(types); i++) {
		if (strlen(types[i]) == length && !strncmp(at, types[i], length)) {
			size_t count = length > 1 && at[length] == '['
					       ? strspn(at + length, "[0123456789]")
					       : 0;
			*ret = take(parser, length + count);
			return NULL;
		}
	}
	return expected(parser, "a type such as u8, s32, x64 or string");
}

static struct error *value_parse(struct parser *parser, struct probe_request *request)
{
	static const char *const words[] = { [PROBE_REQUEST_RETVAL] = "$retval",
					     [PROBE_REQUEST_PARAMS] = "$params",
					     [PROBE_REQUEST_VARS] = "$vars" };
	size_t length = identifier_length(parser->at);

	for (size_t kind = PROBE_REQUEST_RETVAL; kind < COUNT_OF(words); kind++) {
		if (accept(parser, words[kind])) {
			request->kind = kind;
			request->root = string_format("%s", words[kind]);
			return kind == PROBE_REQUEST_RETVAL ? steps_parse(parser, request) : NULL;
		}
	}
	if (*parser->at && strchr("%@$+-\\", *parser->at)) {
		request->kind = PROBE_REQUEST_RAW;
		request->root = take(parser, strcspn(parser->at, ":" BLANKS));
		return NULL;
	}
	if (!length)
		return expected(parser, "a variable, a %register, $retval, $params or $vars");
	while (!strncmp(parser->at + length, "::", 2) && identifier_length(parser->at + length + 2))
		length += 2 + identifier_length(parser->at + length + 2);
	request->root = take(parser, length);
	return steps_parse(parser, request);
}

static struct error *request_parse(struct parser *parser, bool is_return,
				   struct probe_request *request)
{
	if (parser->at[strspn(parser->at, WORD)] == '=') {
		TRY(label_parse(parser, LONGEST_FIELD_NAME, &request->field));
		accept(parser, "=");
	}

	struct parser start = *parser;
	TRY(value_parse(parser, request));
	request->text = string_format("%.*s", (int)(parser->at - start.at), start.at);
	if (request->kind == PROBE_REQUEST_RETVAL && !is_return)
		return expected(&start, "'%return' on a function whose $retval is wanted");
	if (request->kind == PROBE_REQUEST_PARAMS || request->kind == PROBE_REQUEST_VARS)
		return request->field ? expected(&start, "a single value after 'NAME='") : NULL;
	request->in_user = accept(parser, "@user");
	if (accept(parser, ":"))
		TRY(type_parse(parser, &request->type));
	if (request->kind != PROBE_REQUEST_RAW) /* which says so itself, as in "+u0(%di)" */
		request->in_user |= accept(parser, "@user");
	return NULL;
}

struct error *probe_spec_parse(const char *text, struct probe_spec *ret)
{
	struct parser parser = { text, text + strspn(text, BLANKS) };

	*ret = (struct probe_spec){ 0 };
	TRY(event_parse(&parser, ret));
	TRY(point_parse(&parser, ret));
	while (at_gap(&parser)) {
		parser.at += strspn(parser.at, BLANKS);
		if (!*parser.at)
			return NULL;

		struct probe_request *request = VECTOR_ADD(&ret->requests);
		*request = (struct probe_request){ 0 };
		TRY(request_parse(&parser, ret->is_return, request));
	}
	return expected(&parser, "a blank or the end");
}

static struct error *range_parse(struct parser *parser, struct probe_spec *spec, unsigned *ret_last)
{
	uint64_t number;

	TRY(place_parse(parser, spec));
	if (spec->has_line && (accept(parser, "+") || accept(parser, "-"))) {
		bool is_count = parser->at[-1] == '+';
		struct parser start = *parser;
		TRY(number_parse(parser, "a number", 10, LAST_LINE, &number));
		if (number < (is_count ? 1 : spec->line))
			return expected(&start, "a range that holds a line");
		*ret_last = is_count ? spec->line + number - 1 : number;
	}
	return *parser->at ? expected(parser, "the end") : NULL;
}

struct error *probe_range_parse(const char *text, struct probe_spec *ret, unsigned *ret_last)
{
	*ret = (struct probe_spec){ 0 };
	*ret_last = UINT_MAX;
	return range_parse(&(struct parser){ text, text }, ret, ret_last);
}

void probe_spec_cleanup(struct probe_spec *spec)
{
	VECTOR_EACH(request, &spec->requests) {
		VECTOR_EACH(step, &request->steps)
			free(step->member);
		free(request->steps.items);
		free(request->text);
		free(request->field);
		free(request->root);
		free(request->type);
	}
	free(spec->requests.items);
	free(spec->group);
	free(spec->name);
	free(spec->function);
	free(spec->file);
	free(spec->provider);
	*spec = (struct probe_spec){ 0 };
}
