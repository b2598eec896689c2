/* perf's filters of names: globs, joined by & and |, negated by ! and grouped by brackets. */
#pragma once

#include "base/error.h"

struct name_filter;

struct error *name_filter_parse(const char *text, struct name_filter **ret) MUST_CHECK;
void name_filter_free(struct name_filter *filter);
DEFINE_CLEANUP(name_filter, struct name_filter, name_filter_free)

/* A glob matches if it does either name. `alias` may be NULL. */
bool name_filter_passes(const struct name_filter *filter, const char *name, const char *alias);
