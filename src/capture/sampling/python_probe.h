/* sonde's end of capture/bpf/python.h, which reads Python's frames at the instant of a sample. */
#pragma once

#include "base/error.h"
#include "capture/bpf/python_records.h"

struct bpf_object;
struct python_probe;

/* Hears of each record, which starts with its enum python_record. */
struct python_sink {
	void (*take)(void *context, struct bytes record);
	void *context;
};

/* `object` includes that header, has been loaded, and is borrowed. */
struct python_probe *python_probe_new(const struct bpf_object *object, struct python_sink sink);
void python_probe_free(struct python_probe *probe);
DEFINE_CLEANUP(python_probe, struct python_probe, python_probe_free)

/* Has `other`, which is yet to be loaded, use the maps of `first`. Sets errno where it fails. */
bool python_probe_share(const struct bpf_object *first, struct bpf_object *other);

/* Has a process's frames read from now on; or with NULL, no more. It may have ended. */
struct error *python_probe_enrol(struct python_probe *probe, uint32_t pid,
				 const struct python_runtime *runtime) MUST_CHECK;

void python_probe_drain(struct python_probe *probe);
