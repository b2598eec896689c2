/* For this folder alone: the sites of a spec in a file, be it a program, a vmlinux or a module. */
#pragma once

#include "probe/probe.h"
#include "probe/spec.h"

/* Adds at least one, and leaves them to be named. */
struct error *probe_file_resolve(const struct probe_spec *spec, const struct probe_search *search,
				 probe_sites *sites) MUST_CHECK;
