#include "machine/jit_names.h"

#include "abi/jit_code.h"
#include "abi/jit_label.h"
#include "machine/space.h"

#define DOUBT "[reused: "

struct naming {
	struct symbol symbol; /* first, so that one is the other */
	const struct source_frame *function;
	struct jit_moment moment;
	bool is_doubt;
};

struct jit_names {
	struct strings *strings;
	VECTOR(struct naming *) namings;
	size_t begun, settled; /* how many have reached their earliest moment, and their latest */
	struct space *now;
	struct map doubts;    /* namings, by name */
	struct map functions; /* by identity */
};

struct jit_names *jit_names_new(struct strings *strings)
{
	struct jit_names *names = NEW(struct jit_names);

	names->strings = strings;
	return names;
}

void jit_names_free(struct jit_names *names)
{
	VECTOR_EACH(naming, &names->namings)
		free(*naming);
	free(names->namings.items);
	map_free_values(&names->doubts);
	map_free_values(&names->functions);
	space_release(names->now);
	free(names);
}

static struct mapping symbol_mapping(const struct symbol *symbol)
{
	return (struct mapping){ symbol->start, symbol->start + symbol->size, .symbol = symbol };
}

static const char *part_intern(struct jit_names *names, struct bytes part)
{
	return strings_intern(names->strings, (const char *)part.data, part.size);
}

static const struct source_frame *function_intern(struct jit_names *names, const char *name)
{
	struct jit_label label = jit_label_parse(name);
	uint64_t key = (uintptr_t)part_intern(names, label.identity);
	struct source_frame *function = map_get(&names->functions, key);

	if (function)
		return function;
	map_put(&names->functions, key, function = NEW(struct source_frame));
	*function = (struct source_frame){ part_intern(names, label.function),
					   label.file.size ? part_intern(names, label.file) : NULL,
					   label.line };
	if (label.line && !label.function.size) {
		AUTO_FREE char *text = string_format("(anonymous %s:%u)",
						     basename(function->file ?: ""), label.line);
		function->function = strings_intern(names->strings, text, strlen(text));
	}
	return function;
}

const struct source_frame *jit_name_function(const struct symbol *symbol)
{
	return ((const struct naming *)symbol)->function;
}

void jit_names_add(struct jit_names *names, struct bytes codes)
{
	struct cursor cursor = { codes };
	bool are_first = !names->namings.count;

	for (struct jit_code code; jit_code_take(&cursor, &code);) {
		const char *text = code.name.size ? (const char *)code.name.data : "";
		AUTO_FREE char *name =
			string_format("%.*s", (int)strnlen(text, code.name.size), text);
		const struct source_frame *function = function_intern(names, name);
		struct naming *naming = *VECTOR_ADD(&names->namings) = NEW(struct naming);
		*naming = (struct naming){ { code.start, code.size, function->function },
					   function,
					   code.moment };
	}
	for (size_t i = names->namings.count; are_first && i--;)
		space_map(&names->now, symbol_mapping(&names->namings.items[i]->symbol));
}

bool jit_name_is_doubtful(const struct symbol *symbol)
{
	return ((const struct naming *)symbol)->is_doubt;
}

/* What a new name lies over, that is named otherwise. */
struct rivals {
	const char *new_name, *old_name;
	bool several;
	uint64_t start, end;
};

static void rival_note(const struct mapping *old, void *context)
{
	struct rivals *rivals = context;
	const char *name = old->symbol->name;

	if (name == rivals->new_name)
		return;
	rivals->several |=
		jit_name_is_doubtful(old->symbol) || (rivals->old_name && rivals->old_name != name);
	rivals->old_name = name;
	rivals->start = MIN(rivals->start, old->start);
	rivals->end = MAX(rivals->end, old->end);
}

static const struct symbol *doubt_make(struct jit_names *names, const struct rivals *rivals)
{
	AUTO_FREE char *text =
		rivals->several
			? string_format(DOUBT "%s or others]", rivals->new_name)
			: string_format(DOUBT "%s or %s]", rivals->old_name, rivals->new_name);
	const struct source_frame *function = function_intern(names, text);
	uint64_t key = (uintptr_t)function;
	struct naming *doubt;

	for (; (doubt = map_get(&names->doubts, key ^ rivals->start << 20)); key++)
		if (doubt->function == function && doubt->symbol.start == rivals->start)
			return &doubt->symbol;
	doubt = NEW(struct naming);
	*doubt =
		(struct naming){ { rivals->start, rivals->end - rivals->start, function->function },
				 function,
				 .is_doubt = true };
	map_put(&names->doubts, key ^ rivals->start << 20, doubt);
	return &doubt->symbol;
}

static void naming_begin(struct jit_names *names, const struct symbol *symbol)
{
	struct mapping whole = symbol_mapping(symbol);
	struct rivals rivals = { symbol->name, .start = UINT64_MAX };

	space_visit(names->now, whole.start, whole.end, rival_note, &rivals);
	space_map(&names->now, whole);
	if (!rivals.old_name)
		return;
	rivals.start = MAX(rivals.start, whole.start);
	rivals.end = MIN(rivals.end, whole.end);
	space_map(&names->now, (struct mapping){ rivals.start, rivals.end,
						 .symbol = doubt_make(names, &rivals) });
}

static bool naming_is_past(const struct jit_names *names, size_t index, uint64_t time)
{
	return index < names->namings.count && names->namings.items[index]->moment.latest < time;
}

/* Those in doubt settle together, or one could cover the doubt that a later one had raised. */
static void names_advance(struct jit_names *names, uint64_t time)
{
	struct naming **all = names->namings.items;

	if (names->settled == names->begun || naming_is_past(names, names->begun - 1, time)) {
		while (names->settled < names->begun || naming_is_past(names, names->settled, time))
			space_map(&names->now, symbol_mapping(&all[names->settled++]->symbol));
		names->begun = names->settled;
	}
	while (names->begun < names->namings.count &&
	       (!time || all[names->begun]->moment.earliest <= time))
		naming_begin(names, &all[names->begun++]->symbol);
}

const struct symbol *jit_names_find(struct jit_names *names, uint64_t address, uint64_t time)
{
	names_advance(names, time);

	const struct mapping *found = space_find(names->now, address);
	return found ? found->symbol : NULL;
}
