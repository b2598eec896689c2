/*
 * Loads a BPF object in less than half the time that libbpf takes alone.
 *
 * libbpf still makes the maps and relocates the code, but against an extract of the kernel's BTF,
 * which is read once and not twice. It then hands each hook and iterator over, to be verified on a
 * thread of its own. One loader is open at a time.
 */
#pragma once

#include <bpf/libbpf.h>

#include "base/error.h"

struct loader;

/* These three set errno where they fail, as libbpf does. */
struct loader *loader_new(bool verbose);
/* The object is the caller's to configure, and to close. */
struct bpf_object *loader_open(struct loader *loader, struct bytes elf);
bool loader_load(struct loader *loader, struct bpf_object *object);

void loader_free(struct loader *loader);
DEFINE_CLEANUP(loader, struct loader, loader_free)

/* The id of one of the kernel's types, or a negative number. */
int loader_kernel_type(const struct loader *loader, const char *name, int kind);

/* The value of a member of one of its enums, or -1. */
int loader_kernel_constant(const struct loader *loader, const char *type, const char *name);

/* A hook or iterator that has been loaded. The fd becomes the caller's. */
int loader_take(struct loader *loader, const char *name);
