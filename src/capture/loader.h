/*
 * Loads a BPF object in less than half the time that libbpf takes alone.
 *
 * libbpf still makes the maps and relocates the code, but against an extract of the kernel's BTF.
 * It then hands each hook and iterator over, to be verified side by side. Only one loader
 * at a time is between loader_new() and the end of loader_load().
 */
#pragma once

#include <bpf/libbpf.h>

#include "base/error.h"
#include "capture/kernel_types.h"

struct loader;

/* These three set errno where they fail, as libbpf does. */
struct loader *loader_new(bool verbose);
/* The object is the caller's to configure, and to close. */
struct bpf_object *loader_open(struct loader *loader, struct bytes elf);
bool loader_load(struct loader *loader, struct bpf_object *object);

void loader_free(struct loader *loader);
DEFINE_CLEANUP(loader, struct loader, loader_free)

const struct kernel_types *loader_kernel(const struct loader *loader);

/* Leaves one program to be verified when it is taken, while the object is still open. */
void loader_postpone(struct loader *loader, const char *name);

/* Has a hook loaded for a classic tracepoint, and not the raw one that its section names. */
void loader_make_classic(struct loader *loader, const char *name);

/* A hook or iterator, whose fd becomes the caller's; or -1, with errno set. */
int loader_take(struct loader *loader, const char *name);
