/*
 * Reads the symbols of the binaries that a recording lists, on a thread of its own, so that they
 * are ready when a sample needs them. That thread shares nothing with the modules: it opens each
 * binary for itself, and hands the object over whole.
 */
#pragma once

#include "machine/module.h"

struct foresight;

/* Starts on those that no module has sought yet. */
struct foresight *foresight_start(struct modules *modules);
void foresight_free(struct foresight *foresight);
DEFINE_CLEANUP(foresight, struct foresight, foresight_free)

/* If it is being read, reads others until that is done. NULL if the module is to look for its file
 * itself. */
struct object *foresight_take(struct foresight *foresight, const struct module *module);
