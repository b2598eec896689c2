#include "events/syntax.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>

#include "base/escape.h"
#include "base/parse.h"

#define PUNCTUATION ",/{}" BLANKS

static bool is_inside_character(char byte)
{
	return (byte & 0xc0) == 0x80;
}

struct error *syntax_blame(const struct syntax *syntax, size_t place, struct error *error)
{
	enum {
		BEFORE = 40,
		AFTER = 32
	};
	const char *text = syntax->text;
	size_t start = place - MIN(place, BEFORE), end = place + strnlen(text + place, AFTER);
	AUTO(buffer) struct buffer line = { 0 };
	int column = 0;

	while (start && start < place && is_inside_character(text[start]))
		start++;
	while (end > place && is_inside_character(text[end]))
		end--;
	/* It is escaped here, as escapes move the mark. */
	buffer_add_string(&line, start ? "..." : "");
	escape_message(&line, (struct bytes){ (const uint8_t *)text + start, place - start });
	for (size_t i = 0; i < line.size; i++)
		column += !is_inside_character(line.data[i]);
	escape_message(&line, (struct bytes){ (const uint8_t *)text + place, end - place });

	AUTO_FREE char *advice = TAKE(error->hint);
	return error_hint(error_status(error, STATUS_USAGE), "%.*s%s\n%*s^%s%s", (int)line.size,
			  line.data, text[end] ? "..." : "", column, "", advice ? " " : "",
			  advice ?: "");
}

static struct word word_new(struct syntax *syntax, size_t place, size_t length)
{
	char *text = memory_new(length + 1, 1);

	memcpy(text, syntax->text + place, length);
	*VECTOR_ADD(&syntax->strings) = text;
	return (struct word){ text, place };
}

struct word word_split(struct syntax *syntax, struct word *rest, char separator)
{
	char *end = strchrnul(rest->text, separator);
	struct word first = word_new(syntax, rest->place, end - rest->text);

	rest->place += end - rest->text + !!*end;
	rest->text = *end ? end + 1 : NULL;
	return first;
}

struct error *word_number(const struct syntax *syntax, struct word word, uint64_t least,
			  uint64_t most, uint64_t *ret)
{
	char *end;

	errno = 0;
	*ret = strtoull(word.text, &end, strncasecmp(word.text, "0x", 2) ? 10 : 16);
	if (!isdigit((uint8_t)*word.text) || *end)
		return syntax_blame(syntax, word.place,
				    error_hint(error_new("'%s' is not a whole number", word.text),
					       "write it in decimal, or in hexadecimal after 0x"));
	if (errno || *ret < least || *ret > most)
		return syntax_blame(syntax, word.place,
				    error_new("%s is not between %" PRIu64 " and %" PRIu64,
					      word.text, least, most));
	return NULL;
}

/* The next character that is not blank. */
static char peek(struct syntax *syntax)
{
	syntax->place += strspn(syntax->text + syntax->place, BLANKS);
	return syntax->text[syntax->place];
}

static bool take(struct syntax *syntax, char character)
{
	bool is_next = peek(syntax) == character;

	syntax->place += is_next;
	return is_next;
}

static struct word word_read(struct syntax *syntax, const char *ends)
{
	size_t start = syntax->place;

	syntax->place += strcspn(syntax->text + start, ends);
	return word_new(syntax, start, syntax->place - start);
}

static struct error *expected(const struct syntax *syntax, const char *what)
{
	return syntax_blame(syntax, syntax->place, error_new("expected %s", what));
}

static struct error *value_read(struct syntax *syntax, struct word *value)
{
	char quote[] = { peek(syntax), '\0' };

	if (*quote != '\'' && *quote != '"') {
		*value = word_read(syntax, PUNCTUATION);
	} else {
		syntax->place++;
		*value = word_read(syntax, quote);
		if (!take(syntax, *quote))
			return expected(syntax, "a closing quote");
	}
	return *value->text ? NULL : expected(syntax, "a value");
}

struct error *syntax_read_terms(struct syntax *syntax, term_list *terms)
{
	do {
		peek(syntax);
		struct term term = { word_read(syntax, "=" PUNCTUATION) };
		if (!*term.name.text)
			return expected(syntax, "a term, such as period=1000");
		if (take(syntax, '='))
			TRY(value_read(syntax, &term.value));
		*VECTOR_ADD(terms) = term;
	} while (take(syntax, ','));
	return NULL;
}

static struct word head_read(struct syntax *syntax)
{
	const char *start = syntax->text + syntax->place;
	size_t length = strcspn(start, PUNCTUATION);

	/* This slash starts a breakpoint's length, and no terms. */
	if (!strncmp(start, "mem:", 4) && start[length] == '/' &&
	    isdigit((uint8_t)start[length + 1]))
		length += 1 + strcspn(start + length + 1, PUNCTUATION);
	syntax->place += length;
	return word_new(syntax, syntax->place - length, length);
}

/* They follow with no blank, and the colon may be left out. */
static struct word modifiers_read(struct syntax *syntax)
{
	if (strchr(PUNCTUATION, syntax->text[syntax->place]))
		return (struct word){ 0 };
	syntax->place += syntax->text[syntax->place] == ':';
	return word_read(syntax, PUNCTUATION);
}

static struct error *event_read(struct syntax *syntax, struct written_group *group)
{
	struct written_event *event = VECTOR_ADD(&group->events);

	peek(syntax);
	*event = (struct written_event){ .head = head_read(syntax) };
	if (syntax->text[syntax->place] == '{')
		return syntax_blame(syntax, syntax->place,
				    error_new("a group cannot hold a group"));
	if (!*event->head.text)
		return expected(syntax, "the name of an event");

	event->has_slashes = syntax->text[syntax->place] == '/';
	if (event->has_slashes) {
		syntax->place++;
		if (peek(syntax) != '/')
			TRY(syntax_read_terms(syntax, &event->terms));
		if (!take(syntax, '/'))
			return expected(syntax, "a comma, or the / that ends the terms");
		event->modifiers = modifiers_read(syntax);
	}
	event->whole = word_new(syntax, event->head.place, syntax->place - event->head.place);
	return NULL;
}

static struct error *group_read(struct syntax *syntax, struct written_group *group)
{
	peek(syntax);
	struct word name = word_read(syntax, PUNCTUATION);

	if (syntax->text[syntax->place] != '{') {
		syntax->place = name.place;
		return event_read(syntax, group);
	}
	syntax->place++;
	group->name = name;
	do
		TRY(event_read(syntax, group));
	while (take(syntax, ','));
	if (!take(syntax, '}'))
		return expected(syntax, "a comma, or the } that ends the group");
	if (syntax->text[syntax->place] == ':')
		group->modifiers = modifiers_read(syntax);
	return NULL;
}

struct error *syntax_read_list(struct syntax *syntax)
{
	do {
		struct written_group *group = VECTOR_ADD(&syntax->groups);
		*group = (struct written_group){ 0 };
		TRY(group_read(syntax, group));
	} while (take(syntax, ','));
	return peek(syntax) ? expected(syntax, "a comma") : NULL;
}

void syntax_cleanup(struct syntax *syntax)
{
	VECTOR_EACH(group, &syntax->groups) {
		VECTOR_EACH(event, &group->events)
			term_list_cleanup(&event->terms);
		free(group->events.items);
	}
	VECTOR_EACH(string, &syntax->strings)
		free(*string);
	free(syntax->groups.items);
	free(syntax->strings.items);
}
