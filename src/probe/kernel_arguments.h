/*
 * For this folder alone: the parameters and results of the kernel's functions, by their types in
 * BTF and the calling convention. BTF has no locals and no lines.
 */
#pragma once

#include "probe/inspect.h"
#include "probe/kernel_symbols.h"
#include "probe/spec.h"

/* All zeroes is a new one. It reads each module's types when they are needed. */
struct kernel_btf {
	struct btf *core, *module;
	char *module_name;
};

void kernel_btf_cleanup(struct kernel_btf *types);

/* It lasts until another is found with the same types. */
struct prototype {
	const struct btf *btf;
	const struct btf_type *type; /* NULL if it is not known */
	const char *unknown;	     /* why not */
	const char *function;
};

/* BTF goes by name, so it says nothing of a function that `has_namesakes` in its module. */
struct prototype prototype_find(struct kernel_btf *types, const struct kernel_symbol *function,
				bool has_namesakes);

/* Adds what the request names. What cannot be read at the site is added with its fault. */
void prototype_request_add(const struct prototype *prototype, const struct probe_request *request,
			   bool wants_text, struct probe_site *site);
void prototype_result_set(const struct prototype *prototype, struct probe_site *site);
/* Adds its parameters. */
struct error *prototype_describe(const struct prototype *prototype, const struct probe_site *site,
				 struct probe_scope *scope) MUST_CHECK;
