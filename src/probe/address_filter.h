/* Intel PT's address filters, from what people type to what the kernel takes. */
#pragma once

#include "base/error.h"

/*
 * `text` is one or more of: filter|start|stop|tracestop START [/ SIZE] [@FILE].
 * `ranges` is how many the CPU has, or SIZE_MAX if that is not known. The caller frees *ret.
 */
struct error *address_filters_resolve(const char *text, size_t ranges, char **ret) MUST_CHECK;
