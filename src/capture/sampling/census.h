/*
 * The records that the kernel would have sent of what was there before sonde looked. They have no
 * time, so they come before all others. Whatever has ended or cannot be read is left out.
 */
#pragma once

#include <stdio.h>

#include "abi/perf_record.h"
#include "base/buffer.h"

struct census {
	struct buffer *out;
	const struct perf_event_attr *tracker; /* says what is wanted, and how records end */
	uint64_t patience;		       /* for one process's mappings, or 0 for no limit */
	id_list *given_up;		       /* if so, gets the processes that took longer */
	uint64_t time; /* for a record that is no part of a census, and has one */
};

/* Its threads, their names and namespaces, and its mappings. */
void census_process(const struct census *census, uint32_t pid);
/* Its name alone: the rest changes when it executes its program. */
void census_command(const struct census *census, uint32_t pid);
/* The kernel's code, its modules and its BPF programs. */
void census_kernel(const struct census *census);
void census_cgroups(const struct census *census);

/* Any record: a body of whole words, and perhaps a string. */
void census_add(const struct census *census, struct perf_event_header header, struct bytes body,
		const char *text);
void census_add_mapping(const struct census *census, uint32_t pid, uint16_t mode,
			const struct mapping_record *mapping);

#define BYTES_OF(object) ((struct bytes){ (const uint8_t *)&(object), sizeof(object) })

DEFINE_CLEANUP(file, FILE, fclose)
