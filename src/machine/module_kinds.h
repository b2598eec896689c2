/* For this folder alone: how each kind of module is found. A seek returns the module's fault. */
#pragma once

#include "machine/modules.h"

/* The last resort, for what has no identity of its own. */
bool modules_recorded_here(const struct modules *set);
void module_seek(struct module *module);

/* NULL if it is to answer for itself. */
const struct packed_module *module_packed(struct module *module);

/* A binary or a vDSO. */
struct error *module_file_seek(struct module *module) MUST_CHECK;
/* A file that the user chose, which needs no identity but must fit any that there is. */
struct error *module_file_adopt(struct module *module, const char *path) MUST_CHECK;
struct error *module_file_cache(const struct module *module) MUST_CHECK;

/* The kernel, or one of its modules. */
struct error *module_kernel_seek(struct module *module) MUST_CHECK;
uint64_t module_kernel_address(const struct module *module, uint64_t offset);
const struct symbol *module_kernel_symbol(const struct module *module, uint64_t address);
struct error *module_kernel_cache(const struct module *kernel) MUST_CHECK;

struct error *module_jit_seek(struct module *module) MUST_CHECK;
