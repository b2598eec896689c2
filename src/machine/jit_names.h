/*
 * The names of one process's generated code, as time goes by.
 *
 * An address has the last name that was given to it. Before the first it has that one, since a JIT
 * may tell of code that is running already. While it is not known whether a name has replaced
 * another, it is "[reused: first or second]".
 */
#pragma once

#include "base/intern.h"
#include "binary/object.h"

struct jit_names;

/* The names are kept in `strings`. */
struct jit_names *jit_names_new(struct strings *strings);
void jit_names_free(struct jit_names *names);
DEFINE_CLEANUP(jit_names, struct jit_names, jit_names_free)

/* A list as abi/jit_code.h has them, that follows those added before. */
void jit_names_add(struct jit_names *names, struct bytes codes);

/* Time never runs back, and 0 is an unknown one. The symbol lives as long as the names. */
const struct symbol *jit_names_find(struct jit_names *names, uint64_t address, uint64_t time);
/* Of a symbol found here. All the code of one function gives one pointer, with its first line. */
const struct source_frame *jit_name_function(const struct symbol *symbol);
bool jit_name_is_doubtful(const struct symbol *symbol);
