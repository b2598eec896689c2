#include "probe/name_filter.h"

#include <fnmatch.h>
#include <string.h>

enum {
	TERMS_MOST = 256, /* which bounds the recursion */
};

struct name_filter {
	char sign; /* one of "|&!", or 0 for a glob */
	char *glob;
	struct name_filter *left, *right;
};

struct parser {
	const char *rest;
	unsigned terms;
};

void name_filter_free(struct name_filter *filter)
{
	name_filter_cleanup(&filter->left);
	name_filter_cleanup(&filter->right);
	free(filter->glob);
	free(filter);
}

static bool parser_takes(struct parser *parser, char wanted)
{
	parser->rest += strspn(parser->rest, " \t");
	if (*parser->rest != wanted)
		return false;
	parser->rest += wanted != '\0';
	return true;
}

static struct error *parser_fail(const struct parser *parser, const char *expected)
{
	if (!*parser->rest)
		return error_new("expected %s at its end", expected);
	return error_new("expected %s at '%s'", expected, parser->rest);
}

static size_t glob_length(const char *text)
{
	const char *at = text;

	/* The ! of "[!a]" is the glob's own, and so is whatever follows a backslash. */
	while (*at && !strchr("|&!() \t", *at))
		at += (at[0] == '[' && at[1] == '!') || (at[0] == '\\' && at[1]) ? 2 : 1;
	return at - text;
}

static struct error *chain_parse(struct parser *parser, const char *operators,
				 struct name_filter **ret);

/* Here and below, *ret is the caller's to free even on failure. */
static struct error *term_parse(struct parser *parser, struct name_filter **ret)
{
	if (++parser->terms > TERMS_MOST)
		return error_new("it has more than %d terms", TERMS_MOST);
	if (parser_takes(parser, '(')) {
		TRY(chain_parse(parser, "|&", ret));
		return parser_takes(parser, ')') ? NULL : parser_fail(parser, "')'");
	}

	struct name_filter *term = *ret = NEW(struct name_filter);
	if (parser_takes(parser, '!')) {
		term->sign = '!';
		return term_parse(parser, &term->left);
	}

	size_t length = glob_length(parser->rest);
	if (!length)
		return parser_fail(parser, "a name");
	term->glob = string_format("%.*s", (int)length, parser->rest);
	parser->rest += length;
	return NULL;
}

/* `operators` go from the loosest to the tightest. */
static struct error *chain_parse(struct parser *parser, const char *operators,
				 struct name_filter **ret)
{
	if (!*operators)
		return term_parse(parser, ret);
	TRY(chain_parse(parser, operators + 1, ret));
	while (parser_takes(parser, *operators)) {
		struct name_filter *pair = NEW(struct name_filter);

		*pair = (struct name_filter){ *operators, .left = *ret };
		*ret = pair;
		TRY(chain_parse(parser, operators + 1, &pair->right));
	}
	return NULL;
}

struct error *name_filter_parse(const char *text, struct name_filter **ret)
{
	AUTO(name_filter) struct name_filter *filter = NULL;
	struct parser parser = { text };
	struct error *error = chain_parse(&parser, "|&", &filter);

	if (!error && !parser_takes(&parser, '\0'))
		error = parser_fail(&parser, "'&' or '|'");
	if (error)
		return error_status(error_prefix(error, "cannot read the filter '%s'", text),
				    STATUS_USAGE);
	*ret = TAKE(filter);
	return NULL;
}

bool name_filter_passes(const struct name_filter *filter, const char *name, const char *alias)
{
	if (filter->glob)
		return !fnmatch(filter->glob, name, 0) ||
		       (alias && !fnmatch(filter->glob, alias, 0));

	bool left = name_filter_passes(filter->left, name, alias);
	if (filter->sign == '!')
		return !left;
	if (filter->sign == '&')
		return left && name_filter_passes(filter->right, name, alias);
	return left || name_filter_passes(filter->right, name, alias);
}
