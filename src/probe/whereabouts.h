/* From a dynamic event back to the function and the line that it is at, whoever made it. */
#pragma once

#include "binary/object.h"
#include "host/folder.h"
#include "probe/kernel_symbols.h"
#include "probe/tracefs.h"

struct whereabouts {
	char *point;	  /* as near to a probe's syntax as it is known: "handle:5@/src/shop.c" */
	char *holder;	  /* the file or the module; NULL for the kernel itself */
	name_list fields; /* of the event */
};

void whereabouts_cleanup(struct whereabouts *whereabouts);

/* What is kept from one event to the next. All zeroes is a new one. */
struct atlas {
	struct kernel_symbols kernel;
	char *path;
	struct object *object; /* at that path; or NULL */
};

void atlas_cleanup(struct atlas *atlas);

/* What cannot be named stays as the kernel has it. */
struct whereabouts whereabouts_find(struct atlas *atlas, const struct dynamic_event *event);
