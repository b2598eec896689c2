#include "probe/address_syntax.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "base/parse.h"
#include "base/suggest.h"

#define SPACES " \t\r\n"
#define FORM "a filter is filter|start|stop|tracestop START [/ SIZE] [@FILE]"

/* Steps over any spaces, and over the mark if it is next. */
static bool mark_take(const char **at, char mark)
{
	*at += strspn(*at, SPACES);
	if (**at != mark)
		return false;
	++*at;
	return true;
}

/* It may be empty. The caller frees it. */
static char *word_take(const char **at, const char *ends)
{
	const char *start = *at + strspn(*at, SPACES);
	size_t length = strcspn(start, ends);

	*at = start + length;
	return string_format("%.*s", (int)length, start);
}

static struct error *number_parse(const char **at, uint64_t *ret)
{
	AUTO_FREE char *word = word_take(at, LIST_SEPARATORS "/@");
	char *end;

	/* nm pads its hexadecimal with zeroes, which C would read as octal. */
	errno = 0;
	*ret = strtoull(word, &end, 0);
	if (*end || (word[0] == '0' && isdigit((unsigned char)word[1])))
		return error_hint(error_new("'%s' is not a number such as 4409 or 0x1139", word),
				  "hexadecimal starts with 0x");
	return errno ? error_new("%s does not fit in 64 bits", word) : NULL;
}

static struct error *pick_parse(const char **at, int *ret)
{
	AUTO_FREE char *word = word_take(at, LIST_SEPARATORS "/@");
	uint64_t place = PICK_GLOBAL;
	AUTO(error)
	struct error *error =
		strcasecmp(word, "g") ? parse_integer(word, 0, INT_MAX, &place) : NULL;

	if (error)
		return error_hint(error_new("'#%s' picks no symbol", word),
				  "#2 is the second of that name, and #g the global one");
	*ret = (int)place;
	return NULL;
}

/* A symbol may hold a slash, as Go's do, or an @, as "puts@plt" does. */
static struct error *term_parse(const char **at, const char *role, struct address_term *term)
{
	*at += strspn(*at, SPACES);
	if (strchr(",/@#", **at))
		return error_hint(**at ? error_new("%s is missing before '%s'", role, *at)
				       : error_new("%s is missing at the end", role),
				  FORM);
	if (isdigit((unsigned char)**at)) {
		term->kind = TERM_NUMBER;
		return number_parse(at, &term->number);
	}
	if (mark_take(at, '*')) {
		term->kind = TERM_EVERYTHING;
		return NULL;
	}
	*term = (struct address_term){ .kind = TERM_SYMBOL,
				       .name = word_take(at, LIST_SEPARATORS "#"),
				       .pick = PICK_ONLY };
	return mark_take(at, '#') ? pick_parse(at, &term->pick) : NULL;
}

static struct error *action_parse(const char **at, bool follows_file, struct address_filter *filter)
{
	static const struct {
		const char *typed, *action;
		bool is_region;
	} actions[] = {
		{ "filter", "filter", true },
		{ "start", "start", false },
		{ "stop", "stop", false },
		{ "tracestop", "stop", true },
	};
	AUTO_FREE char *word = word_take(at, LIST_SEPARATORS);
	struct suggestion suggestion = { .typed = word };

	for (size_t i = 0; i < COUNT_OF(actions); i++) {
		filter->action = actions[i].action;
		filter->is_region = actions[i].is_region;
		if (!strcmp(word, actions[i].typed))
			return NULL;
		suggestion_consider(&suggestion, actions[i].typed);
	}

	struct error *error = error_new("'%s' is not filter, start, stop or tracestop", word);
	if (suggestion.best)
		return error_hint(error, "did you mean '%s'?", suggestion.best);
	return error_hint(error, follows_file ? "a file's name ends at a space or a comma; give "
						"the path of a link that has neither"
					      : FORM);
}

static struct error *filter_check(const struct address_filter *filter)
{
	bool has_size = filter->size.kind != TERM_ABSENT;

	if (filter->size.kind == TERM_EVERYTHING ||
	    (filter->start.kind == TERM_EVERYTHING && (has_size || !filter->is_region)))
		return error_hint(error_new("* is a whole region, with its own start and size"),
				  "write 'filter * @ FILE' or 'tracestop * @ FILE'");
	if (filter->is_region && filter->start.kind == TERM_NUMBER && !has_size)
		return error_hint(error_new("a region that starts at a number needs a size"), FORM);
	if (filter->size.kind == TERM_NUMBER && !filter->size.number)
		return error_new("a region of size 0 holds nothing");
	if (filter->file && !*filter->file)
		return error_hint(error_new("FILE is missing after @"), FORM);
	return NULL;
}

struct error *address_filters_parse(const char *text, address_filters *filters)
{
	const char *at = text + strspn(text, LIST_SEPARATORS);
	bool follows_file = false;

	if (!*at)
		return error_hint(error_new("the filter is empty"), FORM);
	if (strstr(text, "\u00a0"))
		return error_hint(error_new("the filter holds a no-break space"),
				  "type it again with plain spaces");
	for (; *at; at += strspn(at, LIST_SEPARATORS)) {
		struct address_filter *filter = VECTOR_ADD(filters);

		*filter = (struct address_filter){ 0 };
		TRY(action_parse(&at, follows_file, filter));
		TRY(term_parse(&at, "START", &filter->start));
		if (mark_take(&at, '/')) {
			filter->is_region = true;
			TRY(term_parse(&at, "SIZE", &filter->size));
		}
		follows_file = mark_take(&at, '@');
		if (follows_file)
			filter->file = word_take(&at, LIST_SEPARATORS);
		TRY(filter_check(filter));
	}
	return NULL;
}

void address_filters_cleanup(address_filters *filters)
{
	VECTOR_EACH(filter, filters) {
		free(filter->start.name);
		free(filter->size.name);
		free(filter->file);
	}
	free(filters->items);
}
