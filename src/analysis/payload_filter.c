#include "analysis/payload_filter.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>

#include "analysis/filter_expand.h"
#include "analysis/predicate.h"
#include "syscalls/scalar.h"

enum {
	DEEPEST = 100,
	LONGEST_FILTER = 1 << 14, /* the kernel takes a page */
};

struct payload_filter {
	enum {
		NODE_ANY,
		NODE_ALL,
		NODE_NUMBER,
		NODE_TEXT,
	} kind;
	bool is_negated;
	VECTOR(struct payload_filter *) terms;

	const struct payload_field *field; /* NULL for the record's own comm or CPU */
	const char *relation;
	uint64_t number;
	char *text;
};

struct parser {
	const struct payload_plan *plan;
	const char *at;
	unsigned depth;
};

void payload_filter_free(struct payload_filter *filter)
{
	VECTOR_EACH(term, &filter->terms)
		payload_filter_free(*term);
	free(filter->terms.items);
	free(filter->text);
	free(filter);
}

static bool take(struct parser *parser, const char *token)
{
	parser->at += strspn(parser->at, FILTER_SPACES);
	if (strncmp(parser->at, token, strlen(token)) != 0)
		return false;
	parser->at += strlen(token);
	return true;
}

static struct error *predicate_parse(struct parser *parser, struct payload_filter *node)
{
	struct predicate predicate;
	const char *start = parser->at;
	char *end;

	TRY(predicate_read(parser->plan, &parser->at, &predicate));

	struct label whole = { start, parser->at - start }, value = predicate.value;
	node->field = predicate.part ? predicate.part->field : NULL;
	node->relation = predicate.relation;
	if (predicate_is_of_text(&predicate) && !predicate.suffix.length) {
		node->kind = NODE_TEXT;
		node->text = string_format("%.*s", (int)value.length - 2, value.text + 1);
		if (strchr("=!~", *node->relation))
			return NULL;
		return error_new("'%.*s': text is compared with ==, != or ~",
				 LABEL_ARGUMENTS(whole));
	}
	node->kind = NODE_NUMBER;
	errno = 0;
	node->number = strtoull(value.text, &end, 0);
	if (errno || end != parser->at || predicate.suffix.length || *node->relation == '~' ||
	    (node->field && node->field->is_array))
		return error_hint(
			error_new("'%.*s' cannot be tested on a recording", LABEL_ARGUMENTS(whole)),
			"compare numbers, or text that is in the payload; or filter while "
			"recording");
	return NULL;
}

static struct error *list_parse(struct parser *parser, struct payload_filter *list);

static struct error *term_parse(struct parser *parser, struct payload_filter *term)
{
	while (take(parser, "!"))
		term->is_negated = !term->is_negated;
	if (!take(parser, "("))
		return predicate_parse(parser, term);
	if (++parser->depth > DEEPEST)
		return error_new("its parentheses are more than %d deep", DEEPEST);
	TRY(list_parse(parser, term));
	parser->depth--;
	return take(parser, ")") ? NULL : error_new("a parenthesis is not closed");
}

static struct payload_filter *term_add(struct payload_filter *list)
{
	return *VECTOR_ADD(&list->terms) = NEW(struct payload_filter);
}

static struct error *list_parse(struct parser *parser, struct payload_filter *list)
{
	list->kind = NODE_ANY;
	do {
		struct payload_filter *all = term_add(list);
		all->kind = NODE_ALL;
		do
			TRY(term_parse(parser, term_add(all)));
		while (take(parser, "&&"));
	} while (take(parser, "||"));
	return NULL;
}

struct error *payload_filter_new(const struct payload_plan *plan, const char *text,
				 struct payload_filter **ret)
{
	AUTO(payload_filter) struct payload_filter *filter = NEW(struct payload_filter);
	AUTO_FREE char *expanded = NULL;

	if (strlen(text) > LONGEST_FILTER)
		return error_new("it is longer than %d bytes", LONGEST_FILTER);
	TRY(filter_expand(plan, text, &expanded));

	struct parser parser = { plan, expanded };
	TRY(list_parse(&parser, filter));
	if (*parser.at)
		return error_new("&& or || should come at '%s'", parser.at);
	*ret = TAKE(filter);
	return NULL;
}

/* The filter's number is first cut to the field's size. */
static bool number_holds(const struct payload_filter *node, struct bytes field)
{
	struct bytes own = { (const uint8_t *)&node->number, field.size };
	int order = !node->field || node->field->is_signed
			    ? COMPARE(bytes_signed(field), bytes_signed(own))
			    : COMPARE(bytes_number(field), bytes_number(own));

	if (*node->relation == '&')
		return bytes_number(field) & bytes_number(own);
	if (*node->relation == '!')
		return order;
	return strchr(node->relation, "<=>"[order + 1]);
}

/*
 * To the kernel, a glob that begins with a digit is none. And it looks for the end of "*end" at the
 * end of the field, which for an array is past the end of its text.
 */
static bool glob_holds(const char *glob, const char *text, struct bytes field)
{
	size_t length = strlen(glob);

	if (isdigit((uint8_t)*glob))
		return !strcmp(glob, text);
	if (*glob == '*' && !strpbrk(glob + 1, "*?[\\"))
		return field.size >= length &&
		       !memcmp(field.data + field.size - length, glob + 1, length - 1);
	return !fnmatch(glob, text, 0);
}

static bool text_holds(const struct payload_filter *node, struct bytes field)
{
	AUTO_FREE char *text =
		string_format("%.*s", (int)field.size, field.size ? (const char *)field.data : "");
	bool is_negated = *node->text == '!';

	if (*node->relation != '~')
		return !strcmp(text, node->text) == (*node->relation == '=');
	return glob_holds(node->text + is_negated, text, field) != is_negated;
}

static bool node_holds(const struct payload_filter *node, const struct record *record,
		       struct bytes raw)
{
	struct bytes field = { (const uint8_t *)&record->cpu, sizeof record->cpu };

	if (node->kind == NODE_ANY || node->kind == NODE_ALL) {
		VECTOR_EACH(term, &node->terms)
			if (payload_filter_admits(*term, record, raw) == (node->kind == NODE_ANY))
				return node->kind == NODE_ANY;
		return node->kind == NODE_ALL;
	}
	if (node->kind == NODE_TEXT)
		field = (struct bytes){ (const uint8_t *)record->comm, COMM_SIZE };
	if (node->field && !field_locate(node->field, raw, &field))
		return false;
	return node->kind == NODE_TEXT ? text_holds(node, field) : number_holds(node, field);
}

bool payload_filter_admits(const struct payload_filter *filter, const struct record *record,
			   struct bytes raw)
{
	return node_holds(filter, record, raw) != filter->is_negated;
}
