/* For this folder alone: from what a spec asks for, to what one site fetches. */
#pragma once

#include "probe/value_place.h"

/*
 * Adds the site's arguments, and with `wants_calls` its result. One that cannot be read gets a
 * fault, whose cause is ENOENT if the source has no such thing.
 */
void arguments_add(const struct viewpoint *view, const struct probe_spec *spec, bool wants_calls,
		   struct probe_site *site);
