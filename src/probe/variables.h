/* For this folder alone: the variables that can be seen from a point, and their places. */
#pragma once

#include "probe/value_place.h"

struct variable {
	const char *name; /* NULL for a parameter that has none */
	Dwarf_Die entry;  /* all zeroes for a global that only a symbol tells of */
	struct type type;
	bool is_parameter, is_global;
	bool is_astray; /* at an entry whose code shows a convention that is not the ABI's */
	struct passing passing; /* of a parameter at an entry, if the ABI can be trusted there */
};

typedef VECTOR(struct variable) variable_list;

static inline void variable_list_cleanup(variable_list *variables)
{
	free(variables->items);
}

/* Adds the parameters in their order, and then the locals. None is hidden by another. */
void variables_local(const struct viewpoint *view, variable_list *variables);
/* Adds those of the point's unit. */
void variables_global(const struct viewpoint *view, variable_list *variables);
/* In the point's unit if it is there, or else anywhere in the program. */
bool variable_find_global(const struct viewpoint *view, const char *name, struct variable *ret);

/* The place of a part of it, in bits. An error says why it cannot be read, calling it "it". */
struct error *variable_place(const struct viewpoint *view, struct variable *variable,
			     uint64_t bit_offset, uint64_t bit_size,
			     struct value_place *ret) MUST_CHECK;
/* The same for a value that is where the ABI puts it. */
struct error *passing_place(const struct viewpoint *view, struct passing passing,
			    uint64_t bit_offset, uint64_t bit_size,
			    struct value_place *ret) MUST_CHECK;
