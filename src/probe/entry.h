/* For this folder alone: small questions about an entry of DWARF. Each survives a damaged one. */
#pragma once

#include <dwarf.h>

#include "binary/source_names.h"

/* How far a chain of references is followed, since damaged entries can form a ring. */
#define MOST_HOPS 32

/* These three look in what the entry is a copy or a definition of, too. */
uint64_t entry_number(Dwarf_Die *entry, unsigned name, uint64_t otherwise);
const char *entry_string(Dwarf_Die *entry, unsigned name);
bool entry_follow(Dwarf_Die *entry, unsigned name, Dwarf_Die *ret);

/* What it is a copy of, or else itself. */
Dwarf_Die entry_origin(Dwarf_Die entry);
/* The file that declares it, as the line table has it; or NULL. */
const char *entry_file(Dwarf_Die *entry);
/* Whether its unit is in C or C++, and so keeps to the ABI. */
bool entry_is_c_family(Dwarf_Die *entry);

/* Whether `path` ends with the whole components of `ending`. A NULL path does not. */
bool path_ends_with(const char *path, const char *ending);
