/* The kernel's dynamic events. They last until they are removed, whoever made them. */
#pragma once

#include "base/error.h"
#include "base/vector.h"

struct dynamic_event {
	char *group, *name;
	char *definition; /* its line, without the newline */
	bool in_kernel;
};

typedef VECTOR(struct dynamic_event) dynamic_events;

/* An event with several sites comes once for each. */
struct error *dynamic_events_read(dynamic_events *ret) MUST_CHECK;
void dynamic_events_cleanup(dynamic_events *events);

/* Whether this process may add that kind. The cause is ENOTSUP if the kernel lacks it. */
struct error *dynamic_events_check(bool in_kernel) MUST_CHECK;

/* A refusal has the kernel's own reason, and what to do about it. */
struct error *dynamic_event_add(const char *definition, bool in_kernel) MUST_CHECK;
/* Fails with the cause EBUSY while something has it open. */
struct error *dynamic_event_remove(const char *group, const char *name, bool in_kernel) MUST_CHECK;

/* A file whose path does not is added by way of a descriptor, and is listed without its name. */
bool path_suits_tracefs(const char *path);
