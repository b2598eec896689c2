/* What V8 and HotSpot pack into the name of a piece of code. */
#pragma once

#include "base/common.h"

/* Each is a part of the name. */
struct jit_label {
	struct bytes identity; /* the same however often, and however well, it was compiled */
	struct bytes function; /* empty for an anonymous one */
	struct bytes file;     /* or empty */
	unsigned line;	       /* at which the function starts */
};

/* A name of any other form is its own identity and function. */
struct jit_label jit_label_parse(const char *name);
