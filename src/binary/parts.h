/* For this folder alone: what the readers of an object's parts have of it, and it of them. */
#pragma once

#include <elfutils/libdw.h>

#include "binary/elf_file.h"
#include "binary/linkage.h"

const struct elf_file *object_file(const struct object *object);
Elf *object_elf(const struct object *object);
const char *object_path(const struct object *object);
const char *object_root(const struct object *object);
/* The other file that has a symtab for it, or NULL. */
const struct elf_file *object_symbol_file(struct object *object);
/* Its own or its debug file's, with any dwz file attached. NULL if there is none. */
Dwarf *object_dwarf(struct object *object);

/* Each reader keeps its state here, and is asked to free it. NULL until it makes some. */
struct object_readers {
	struct cfi *cfi;
	struct sources *sources;
};

struct object_readers *object_readers(struct object *object);

/* Keeps the first error as the warning. Returns whether `error` was NULL. */
bool object_note(struct object *object, struct error *error);
void cfi_free(struct cfi *cfi);
void sources_free(struct sources *sources);
