/*
 * The code of the kernel, its modules and its BPF programs, from a copy of /proc/kallsyms or from a
 * System.map. A profile touches little of it, so each part is parsed when it is first asked about.
 */
#pragma once

#include "binary/symbols.h"

struct kallsyms;

/* Fails if the addresses are hidden. */
struct error *kallsyms_read(const char *path, struct kallsyms **ret) MUST_CHECK;
void kallsyms_free(struct kallsyms *kallsyms);
DEFINE_CLEANUP(kallsyms, struct kallsyms, kallsyms_free)

/* As symbols_find(), among those of one owner: "[module]", or "" for the kernel's own. */
const struct symbol *kallsyms_find(struct kallsyms *kallsyms, const char *owner, uint64_t address);
const struct symbol *kallsyms_named(struct kallsyms *kallsyms, const char *name);
/* Why an address that was asked about may lack its name; or NULL. */
const struct error *kallsyms_warning(const struct kallsyms *kallsyms);

/* Whether the owner's code begins in the page that starts at `address`. */
bool kallsyms_owner_starts_at(struct kallsyms *kallsyms, const char *owner, uint64_t address);
