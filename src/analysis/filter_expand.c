#include "analysis/filter_expand.h"

#include <ctype.h>
#include <inttypes.h>
#include <sys/utsname.h>

#include "analysis/predicate.h"
#include "base/suggest.h"
#include "syscalls/names.h"
#include "syscalls/scalar.h"

enum {
	EXAMPLES = 8
};

/* A name is offered each constant that its field has. */
struct search {
	struct suggestion suggestion;
	unsigned meanings;
	uint64_t value;
	size_t size; /* of the constant's type */
	struct buffer examples;
	size_t offered;
};

static void search_cleanup(struct search *search)
{
	buffer_cleanup(&search->examples);
}

static void offer(struct search *search, const char *name, uint64_t value, size_t size)
{
	suggestion_consider(&search->suggestion, name);
	if (strcmp(name, search->suggestion.typed) != 0 ||
	    (search->meanings && value == search->value))
		return;
	search->meanings++;
	search->value = value;
	search->size = size;
}

static void offer_as_example(struct search *search, const char *name, uint64_t value, size_t size)
{
	offer(search, name, value, size);
	if (search->offered++ < EXAMPLES)
		buffer_printf(&search->examples, "%s%s", search->examples.size ? ", " : "", name);
}

static void errnos_offer(struct search *search, int sign)
{
	struct name_space space;

	for (int error = 1; error <= ERRNO_MAX; error++) {
		const char *name = errno_name(error, &space);
		if (name != space.text)
			offer_as_example(search, name, (int64_t)sign * error, 8);
	}
}

static void type_offer(struct search *search, const struct type *type)
{
	if (type->kind == TYPE_ERRNO)
		errnos_offer(search, 1);
	if (type->kind == TYPE_SWITCH) {
		type_offer(search, type->target);
		for (size_t i = 0; i < type->count; i++)
			type_offer(search, type->choices[i].type);
	}
	if (type->kind != TYPE_ENUM && type->kind != TYPE_FLAGS && type->kind != TYPE_FD)
		return;
	for (size_t i = 0; i < type->count; i++) {
		const struct constant *constant = &type->constants[i];
		struct bytes bytes = { (const uint8_t *)&constant->value, type->size };
		uint64_t value = type->style == STYLE_SIGNED ? (uint64_t)bytes_signed(bytes)
							     : constant->value;
		offer_as_example(search, constant->name.text, value, type->size);
		offer(search, constant->symbol, value, type->size);
	}
}

static void part_offer(struct search *search, const struct payload_plan *plan,
		       const struct part *part)
{
	type_offer(search, part->type);
	if (part->kind == PART_RESULT)
		errnos_offer(search, -1);
	for (size_t i = 0; part->kind == PART_SYSCALL && i < plan->table->count; i++)
		if (plan->table->calls[i].name.length)
			offer_as_example(search, plan->table->calls[i].name.text, i, 8);
}

struct number {
	uint64_t value;
	size_t size; /* in bytes: what the kernel reads of the field */
};

static struct error *constant_resolve(const struct payload_plan *plan, const struct part *part,
				      const char *name, struct number *ret)
{
	/* A result's errno is negative, with its sign or without. */
	AUTO(search)
	struct search search = { { name +
				   (part->kind == PART_RESULT && !strncmp(name, "-E", 2)) } };

	part_offer(&search, plan, part);
	*ret = (struct number){ search.value, search.size };
	if (search.meanings == 1)
		return NULL;
	if (search.meanings)
		return error_hint(error_new("'%s' has several meanings for %s of %s", name,
					    part->name.text, plan->name),
				  "give its full name, with the prefix, or its number");

	struct error *error =
		error_new("%s of %s has no constant '%s'", part->name.text, plan->name, name);
	if (search.suggestion.best)
		return error_hint(error, "did you mean '%s'?", search.suggestion.best);
	if (!search.offered)
		return error_hint(error, "no constant of that field is known: give a number");
	return error_hint(error, "it has %.*s%s", (int)search.examples.size, search.examples.data,
			  search.offered > EXAMPLES ? " and more" : "");
}

/* Constants and numbers, joined by |. */
static struct error *value_resolve(const struct payload_plan *plan, const struct part *part,
				   struct label value, struct number *ret)
{
	AUTO_FREE char *text = string_format("%.*s", LABEL_ARGUMENTS(value));
	char *rest = text;

	*ret = (struct number){ 0, part->type->size };
	for (char *word; (word = strsep(&rest, "|"));) {
		word += strspn(word, FILTER_SPACES);
		char *end = word + strlen(word);
		while (end > word && strchr(FILTER_SPACES, end[-1]))
			*--end = '\0';

		struct number one = { strtoull(word, &end, 0), ret->size };
		if (*end || end == word)
			TRY(constant_resolve(plan, part, word, &one));
		*ret = (struct number){ ret->value | one.value, one.size };
	}
	return NULL;
}

static void predicate_write(struct buffer *out, const struct predicate *predicate, uint64_t value)
{
	const struct payload_field *field = predicate->part->field;
	struct bytes bytes = { (const uint8_t *)&value, field->size };

	buffer_printf(out, "%.*s %s ", LABEL_ARGUMENTS(predicate->field), predicate->relation);
	if (field->is_signed)
		buffer_add_signed(out, bytes_signed(bytes));
	else
		buffer_add_hex(out, bytes_number(bytes));
}

/* A syscall's int is kept as its whole register, which callers extend with zeroes or ones. */
static void number_write(struct buffer *out, const struct predicate *predicate,
			 struct number number)
{
	bool is_narrow = number.size && number.size < predicate->part->field->size;
	bool is_equality = !strcmp(predicate->relation, "==");

	if (!is_narrow || (int64_t)number.value >= 0) {
		predicate_write(out, predicate, number.value);
		return;
	}

	uint64_t low = number.value & ((UINT64_C(1) << 8 * number.size) - 1);
	if (!is_equality && strcmp(predicate->relation, "!=") != 0) {
		predicate_write(out, predicate, low);
		return;
	}
	buffer_add_char(out, '(');
	predicate_write(out, predicate, low);
	buffer_add_string(out, is_equality ? " || " : " && ");
	predicate_write(out, predicate, number.value);
	buffer_add_char(out, ')');
}

/* Whether the kernel understands it as it is, or is the one to say why not. */
static bool predicate_is_plain(const struct predicate *predicate)
{
	const char *value = predicate->value.text;
	char *end;

	if (!predicate->part || predicate->suffix.length || strchr("\"'", *value) ||
	    !strncmp(value, "CPUS", 4))
		return true;
	(void)strtoull(value, &end, 0);
	return end == value + predicate->value.length &&
	       (*value != '-' || predicate->part->field->is_signed);
}

static struct error *predicate_expand(const struct payload_plan *plan, const char **at,
				      struct buffer *out)
{
	const char *start = *at;
	struct predicate predicate;
	struct number number;

	TRY(predicate_read(plan, at, &predicate));
	if (predicate_is_of_text(&predicate) && !strchr("\"'", *predicate.value.text))
		return error_hint(error_new("%.*s is text, and %.*s is not in quotes",
					    LABEL_ARGUMENTS(predicate.field),
					    LABEL_ARGUMENTS(predicate.value)),
				  "write --filter '%.*s %s \"%.*s\"'",
				  LABEL_ARGUMENTS(predicate.field), predicate.relation,
				  LABEL_ARGUMENTS(predicate.value));
	if (predicate_is_plain(&predicate)) {
		buffer_add(out, start, *at - start);
		return NULL;
	}
	TRY(value_resolve(plan, predicate.part, predicate.value, &number));
	if (!number.value && *predicate.relation == '&')
		return error_hint(error_new("%.*s is zero, so '%.*s' never holds",
					    LABEL_ARGUMENTS(predicate.value), (int)(*at - start),
					    start),
				  "use ==, or test that the other bits are clear, as in !(flags & "
				  "O_WRONLY|O_RDWR)");
	number_write(out, &predicate, number);
	return NULL;
}

struct error *filter_expand(const struct payload_plan *plan, const char *text, char **ret)
{
	AUTO(buffer) struct buffer out = { 0 };

	for (;;) {
		size_t between = strspn(text, FILTER_SPACES "()!&|");
		buffer_add(&out, text, between);
		if (!*(text += between))
			break;
		TRY(predicate_expand(plan, &text, &out));
	}
	buffer_add_char(&out, '\0');
	*ret = TAKE(out.data);
	return NULL;
}

struct error *filters_expand(struct perf_events *events)
{
	AUTO(buffer) struct buffer data = { 0 };
	AUTO(tracepoints) struct tracepoints *tracepoints = NULL;
	struct utsname system;
	AUTO(payload_plans)
	struct payload_plans plans = { .arch = uname(&system) ? NULL : system.machine };

	VECTOR_EACH(each, events) {
		struct perf_event *event = *each;
		if (!event->filter)
			continue;
		if (!tracepoints) {
			TRY(tracing_data_write("", events, &data));
			TRY(tracepoints_read(buffer_bytes(&data), &tracepoints));
			plans.tracepoints = tracepoints;
		}

		const struct payload_plan *plan = payload_plan(&plans, event->attr.config);
		char *expanded = NULL;
		if (!plan)
			continue;
		TRY(filter_expand(plan, event->filter, &expanded));
		free(event->filter);
		event->filter = expanded;
	}
	return NULL;
}
