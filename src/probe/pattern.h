/* For this folder alone: which functions a name stands for. */
#pragma once

#include "base/common.h"

struct pattern {
	const char *text;
	char *name;	 /* without its signature */
	char *signature; /* in a form fit for comparing; or NULL */
	char *key;	 /* what DWARF calls such a function: "twice". Empty for a glob */
	bool is_glob;
	bool is_loose; /* namespaces and classes may have been left off its front */
};

/* `text` must outlive it. */
struct pattern pattern_make(const char *text);
void pattern_cleanup(struct pattern *pattern);

/* A quick look at a name of DWARF's, which has no namespace. False if it cannot match. */
bool pattern_may_match(const struct pattern *pattern, const char *plain_name);
/* Of a linker's name, a clone's included; or of one that is demangled already. */
bool pattern_matches(const struct pattern *pattern, const char *name);

enum clone_kind {
	CLONE_NONE,	/* the function itself, though perhaps renamed */
	CLONE_ALTERED,	/* its parameters may differ from the source's */
	CLONE_REDUCED,	/* and it may have lost its result too */
	CLONE_FRAGMENT, /* a part that was split off, where no call begins */
};

enum clone_kind symbol_clone_kind(const char *name);
/* Demangled, and without a clone's suffix or a version. The caller frees it. */
char *symbol_shown(const char *name);
/* How many a C++ name has, without `this` or an ellipsis; or SIZE_MAX if it does not say. */
size_t symbol_parameter_count(const char *name);
