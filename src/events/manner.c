/* There is no tree: each expression is reduced, as it is read, to what is sure about it. */
#include "events/manner.h"

#include <ctype.h>

enum {
	DEEPEST = 200,	     /* the GFP flags go about 40 deep */
	MOST_SYMBOLS = 4096, /* of one format */
	LONGEST_NAME = 128,
};

struct meaning {
	enum {
		UNKNOWN,
		CONSTANT, /* number */
		TEXT,	  /* text */
		FIELD,	  /* the bits of `field` that are in `number` */
		NAMES,	  /* of those bits: the reader's symbols */
		MARK,	  /* `text`, if the one bit of `field` in `number` is set */
	} kind;
	uint64_t number;
	size_t field;
	struct bytes text;
};

struct written_symbol {
	struct bytes name;
	uint64_t value, mask;
};

struct reader {
	const char *at;
	const field_list *fields;
	unsigned depth;
	size_t symbols_left;
	VECTOR(struct written_symbol) symbols; /* of the latest table */
	unsigned tables;		       /* in this argument */
};

static const struct meaning unknown;

static struct meaning expression_read(struct reader *reader);

static bool take(struct reader *reader, const char *token)
{
	reader->at += strspn(reader->at, " \t\n");
	if (strncmp(reader->at, token, strlen(token)) != 0)
		return false;
	reader->at += strlen(token);
	return true;
}

/* Abandons the rest of the string. */
static struct meaning give_up(struct reader *reader)
{
	reader->at = "";
	return unknown;
}

static struct meaning closed(struct reader *reader, const char *token, struct meaning inside)
{
	return take(reader, token) ? inside : give_up(reader);
}

static struct bytes word_read(struct reader *reader)
{
	take(reader, "");

	const char *start = reader->at;
	while (isalnum((uint8_t)*reader->at) || *reader->at == '_')
		reader->at++;
	return (struct bytes){ (const uint8_t *)start, reader->at - start };
}

static bool word_is(struct bytes word, const char *text)
{
	return word.size == strlen(text) && !memcmp(word.data, text, word.size);
}

/* After the opening quote. Escapes are left as they are. */
static struct meaning text_read(struct reader *reader, const char *quote)
{
	const char *start = reader->at;

	while (*reader->at && *reader->at != *quote)
		reader->at += reader->at[0] == '\\' && reader->at[1] ? 2 : 1;

	struct meaning text = { TEXT, .text = { (const uint8_t *)start, reader->at - start } };
	text = closed(reader, quote, text);
	while (*quote == '"' && take(reader, quote)) /* literals that C would join */
		for (text = unknown; *reader->at && *reader->at++ != '"';)
			;
	return *quote == '"' ? text : unknown;
}

static struct meaning field_read(struct reader *reader)
{
	struct bytes name = word_read(reader);

	VECTOR_EACH(field, reader->fields) {
		uint64_t bits = field->is_array ? UINT64_MAX : UINT64_MAX >> (64 - 8 * field->size);
		if (word_is(name, field->name))
			return (struct meaning){ FIELD, bits, field - reader->fields->items };
	}
	return unknown;
}

static bool name_is_plain(struct bytes name)
{
	for (size_t i = 0; i < name.size; i++)
		if (name.data[i] < ' ' || name.data[i] > '~' || strchr("\"\\", name.data[i]))
			return false;
	return name.size && name.size <= LONGEST_NAME;
}

static void symbol_add(struct reader *reader, struct bytes name, uint64_t value, uint64_t mask)
{
	if (!mask || !name_is_plain(name) || !reader->symbols_left)
		return;
	reader->symbols_left--;
	*VECTOR_ADD(&reader->symbols) = (struct written_symbol){ name, value, mask };
}

/* The arguments of __print_flags(x, "|", { 1, "A" }) or of __print_symbolic(x, { 1, "A" }). */
static struct meaning table_read(struct reader *reader, bool is_flags)
{
	struct meaning subject = expression_read(reader);
	uint64_t bits = subject.number;
	uint64_t sign = bits & (bits + 1) ? 0 : ~(bits >> 1); /* what a negative number has */

	reader->symbols.count = 0;
	reader->tables++;
	while (take(reader, ",")) {
		if (!take(reader, "{")) {
			expression_read(reader);
			continue;
		}
		struct meaning value = expression_read(reader);
		struct meaning name = take(reader, ",") ? expression_read(reader) : unknown;
		name = closed(reader, "}", name);
		bool fits = !(value.number & ~bits) || (sign && (value.number & sign) == sign);
		if (value.kind == CONSTANT && name.kind == TEXT && fits)
			symbol_add(reader, name.text, value.number & bits,
				   is_flags ? value.number & bits : bits);
	}
	subject.kind = subject.kind == FIELD ? NAMES : UNKNOWN;
	return closed(reader, ")", subject);
}

/* Up to the bracket that closes one which has been read. */
static struct meaning brackets_skip(struct reader *reader)
{
	for (size_t depth = 1; depth && *reader->at;) {
		char next = *reader->at++;
		if (next == '"' || next == '\'')
			text_read(reader, next == '"' ? "\"" : "'");
		depth += !!strchr("([{", next) - !!strchr(")]}", next);
	}
	return unknown;
}

/* After a parenthesis. Reads a cast if one is there, and gives the bits that it keeps; or 0. */
static uint64_t cast_read(struct reader *reader)
{
	static const struct {
		const char *type;
		uint64_t bits;
	} widths[] = {
		{ "char", UINT8_MAX },	 { "u8", UINT8_MAX },	{ "__u8", UINT8_MAX },
		{ "short", UINT16_MAX }, { "u16", UINT16_MAX }, { "__u16", UINT16_MAX },
		{ "int", UINT32_MAX },	 { "u32", UINT32_MAX }, { "__u32", UINT32_MAX },
		{ "long", UINT64_MAX },
	};
	const char *start = reader->at;
	uint64_t bits = 0;
	size_t words = 0;

	for (struct bytes word; (word = word_read(reader)).size && !isdigit(*word.data); words++)
		for (size_t i = 0; i < COUNT_OF(widths); i++)
			bits |= word_is(word, widths[i].type) ? widths[i].bits : 0;
	while (take(reader, "*"))
		bits = UINT64_MAX;
	/* (A) - 1 subtracts, unless A is known for a type. */
	if (words && take(reader, ")") && take(reader, "") &&
	    (bits || isalnum((uint8_t)*reader->at) || strspn(reader->at, "_(~")))
		return bits ?: UINT64_MAX;
	reader->at = start;
	return 0;
}

static struct meaning primary_read(struct reader *reader)
{
	if (take(reader, "\""))
		return text_read(reader, "\"");
	if (take(reader, "'"))
		return text_read(reader, "'");
	if (take(reader, "REC->"))
		return field_read(reader);

	struct bytes word = word_read(reader);
	if (!word.size)
		return give_up(reader);
	if (isdigit(*word.data))
		return (struct meaning){ CONSTANT, strtoull((const char *)word.data, NULL, 0) };
	if (!take(reader, "("))
		return unknown;
	if (word_is(word, "__print_flags") || word_is(word, "__print_flags_u64"))
		return table_read(reader, true);
	if (word_is(word, "__print_symbolic") || word_is(word, "__print_symbolic_u64"))
		return table_read(reader, false);
	return brackets_skip(reader);
}

static struct meaning operand_read(struct reader *reader);

static struct meaning prefixed_read(struct reader *reader)
{
	struct meaning inner;

	take(reader, "");
	char prefix = *reader->at;
	if (prefix && strchr("-+~!&*", prefix)) {
		reader->at++;
		inner = operand_read(reader);
		if (inner.kind != CONSTANT || !strchr("-~", prefix))
			return unknown;
		return (struct meaning){ CONSTANT, prefix == '-' ? -inner.number : ~inner.number };
	}
	if (!take(reader, "("))
		return primary_read(reader);

	uint64_t bits = cast_read(reader);
	if (bits) {
		inner = operand_read(reader);
		inner.number &= bits;
		return inner;
	}
	if (*reader->at == '{') /* a statement expression */
		return brackets_skip(reader);
	inner = expression_read(reader);
	return closed(reader, ")", inner);
}

static struct meaning operand_read(struct reader *reader)
{
	struct meaning operand =
		++reader->depth < DEEPEST ? prefixed_read(reader) : give_up(reader);

	for (reader->depth--;; operand = unknown)
		if (take(reader, "["))
			brackets_skip(reader);
		else if (take(reader, "->") || take(reader, "."))
			word_read(reader);
		else
			return operand;
}

static struct meaning operate(const char *operator, struct meaning left, struct meaning right)
{
	uint64_t a = left.number, b = right.number;

	if (!strcmp(operator, "&") && left.kind == FIELD && right.kind == CONSTANT)
		return (struct meaning){ FIELD, a & b, left.field };
	if (left.kind != CONSTANT || right.kind != CONSTANT)
		return unknown;
	if (!strcmp(operator, "<<") && b < 64)
		return (struct meaning){ CONSTANT, a << b };
	if (operator[1] || !strchr("|&^+-*", *operator)) /* the rest depend on their types */
		return unknown;

	const uint64_t results[] = { a | b, a & b, a ^ b, a + b, a - b, a * b };
	return (struct meaning){ CONSTANT, results[strcspn("|&^+-*", operator)] };
}

static struct meaning binary_read(struct reader *reader, int least)
{
	static const struct {
		char text[3];
		int precedence;
	} operators[] = {
		{ "||", 1 }, { "&&", 2 }, { "==", 6 }, { "!=", 6 }, { "<=", 7 }, { ">=", 7 },
		{ "<<", 8 }, { ">>", 8 }, { "|", 3 },  { "^", 4 },  { "&", 5 },	 { "<", 7 },
		{ ">", 7 },  { "+", 9 },  { "-", 9 },  { "*", 10 }, { "/", 10 }, { "%", 10 },
	};
	struct meaning left = operand_read(reader);

	for (;;) {
		const char *start = reader->at;
		size_t i = 0;
		while (i < COUNT_OF(operators) && !take(reader, operators[i].text))
			i++;
		if (i == COUNT_OF(operators) || operators[i].precedence < least) {
			reader->at = start;
			return left;
		}
		left = operate(operators[i].text, left,
			       binary_read(reader, operators[i].precedence + 1));
	}
}

/* Two idioms are followed: x ? __print_flags(x, ...) : "none", and x & BIT ? "mark" : "". */
static struct meaning choice_make(struct reader *reader, struct meaning test, struct meaning yes,
				  struct meaning no)
{
	if (test.kind != FIELD || no.kind != TEXT)
		return unknown;
	if (yes.kind == TEXT && !no.text.size && __builtin_popcountll(test.number) == 1)
		return (struct meaning){ MARK, test.number, test.field, yes.text };
	if (yes.kind != NAMES || yes.field != test.field || yes.number & ~test.number)
		return unknown;
	if (no.text.size && isalpha(*no.text.data))
		symbol_add(reader, no.text, 0, test.number);
	return yes;
}

static struct meaning expression_read(struct reader *reader)
{
	struct meaning meaning =
		++reader->depth < DEEPEST ? binary_read(reader, 1) : give_up(reader);

	if (take(reader, "?")) {
		struct meaning yes = take(reader, ":") ? unknown : expression_read(reader);
		take(reader, ":");
		meaning = choice_make(reader, meaning, yes, expression_read(reader));
	}
	reader->depth--;
	return meaning;
}

/* What the next argument is for. A width or a precision may take one too. */
static enum conversion conversion_next(struct bytes *format, bool *is_inside)
{
	static const struct {
		const char *start;
		enum conversion conversion;
	} conversions[] = {
		{ "pS", CONVERSION_FUNCTION },
		{ "ps", CONVERSION_FUNCTION },
		{ "pI4", CONVERSION_IP_ADDRESS },
		{ "pI6", CONVERSION_IP_ADDRESS },
		{ "pIS", CONVERSION_SOCKET_ADDRESS },
		{ "p", CONVERSION_ADDRESS },
		{ "x", CONVERSION_HEX },
		{ "X", CONVERSION_HEX },
		{ "o", CONVERSION_OCTAL },
		{ "s", CONVERSION_STRING },
	};

	while (format->size) {
		const char *at = (const char *)format->data++;
		format->size--;
		if (!*is_inside || *at == '%') {
			*is_inside ^= *at == '%';
			continue;
		}
		if (*at == '*')
			return CONVERSION_NONE;
		if (strchr("#-+ .0123456789hlLzZjt", *at))
			continue;
		*is_inside = false;
		for (size_t i = 0; i < COUNT_OF(conversions); i++)
			if (!strncmp(at, conversions[i].start, strlen(conversions[i].start)))
				return conversions[i].conversion;
		return CONVERSION_DECIMAL;
	}
	return CONVERSION_NONE;
}

static void manner_add(struct manner *manner, struct written_symbol symbol, uint64_t all_bits)
{
	manner->is_flags |= symbol.mask != all_bits && symbol.value;
	*VECTOR_ADD(&manner->symbols) =
		(struct field_symbol){ string_format("%.*s", (int)symbol.name.size,
						     (const char *)symbol.name.data),
				       symbol.value, symbol.mask };
}

static void meaning_apply(const struct reader *reader, struct meaning meaning,
			  enum conversion conversion, struct manner *manner)
{
	const struct payload_field *field = &reader->fields->items[meaning.field];
	uint64_t all_bits = field->is_array ? UINT64_MAX : UINT64_MAX >> (64 - 8 * field->size);

	if (meaning.kind == FIELD && meaning.number == all_bits && !manner->conversion)
		manner->conversion = conversion;
	if (meaning.kind == NAMES && reader->tables == 1 && !field->is_array)
		VECTOR_EACH(symbol, &reader->symbols)
			manner_add(manner, *symbol, all_bits);
	if (meaning.kind == MARK && manner->is_flags && name_is_plain(meaning.text) &&
	    !strspn((const char *)meaning.text.data, " |,"))
		manner_add(manner,
			   (struct written_symbol){ meaning.text, meaning.number, meaning.number },
			   all_bits);
}

struct manner *manners_read(const char *format, const field_list *fields)
{
	static const char label[] = "\nprint fmt: \"";
	struct manner *manners = memory_new(fields->count + 1, sizeof *manners);
	const char *start = strstr(format, label);
	struct reader reader = { start ? start + strlen(label) : "", fields,
				 .symbols_left = MOST_SYMBOLS };
	struct bytes conversions = text_read(&reader, "\"").text;
	bool is_inside = false;

	while (take(&reader, ",")) {
		reader.tables = 0;
		struct meaning meaning = expression_read(&reader);
		enum conversion conversion = conversion_next(&conversions, &is_inside);
		if (meaning.kind >= FIELD && take(&reader, "") && strchr(",", *reader.at))
			meaning_apply(&reader, meaning, conversion, &manners[meaning.field]);
	}
	free(reader.symbols.items);
	return manners;
}

void manners_free(struct manner *manners, size_t count)
{
	for (size_t i = 0; manners && i < count; i++) {
		VECTOR_EACH(symbol, &manners[i].symbols)
			free(symbol->name);
		free(manners[i].symbols.items);
	}
	free(manners);
}
