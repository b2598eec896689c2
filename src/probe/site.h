/* For this folder alone: what all the ways of finding sites have in common. */
#pragma once

#include "probe/probe.h"
#include "probe/spec.h"

/* A new last site, all zeroes. Whoever finds it may leave its group and its name NULL. */
struct probe_site *probe_site_add(probe_sites *sites);

/*
 * A new last argument, with no fetch yet. Without `field`, it is named after the last member in
 * `text`, as perf does. Either way, the name is made one that the site and the kernel do not have.
 */
struct probe_argument *probe_argument_add(struct probe_site *site, const char *text,
					  const char *field);
/* The same for a request. What has no name of its own is named by its position, as in tracefs. */
struct probe_argument *probe_argument_add_request(struct probe_site *site,
						  const struct probe_request *request);
/* Gives an entry its `result`, with no fetch yet. */
struct probe_argument *probe_result_add(struct probe_site *site);
/* Adds a request that needs no types: a raw one, or a bare $retval. */
void probe_argument_add_raw(struct probe_site *site, const struct probe_request *request);

/* Marks the fault of a request that means nothing here, rather than one that cannot be read. */
struct error *probe_mistake(struct error *error);

/* Names the fields as perf does where that differs: "who:string" becomes "who_string". */
void probe_fields_name_by_type(struct probe_spec *spec);

/* How a type of tracefs is shown. */
enum probe_style probe_type_style(const char *type);
/* Whether it is a string or an array, which the kernel takes from memory. `type` may be NULL. */
bool probe_type_is_sequence(const char *type);

/* Names the events of the sites from `first` on, which are those of `spec`. */
void probe_sites_name(probe_sites *sites, size_t first, const struct probe_spec *spec);
