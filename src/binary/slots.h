/* The pointers that the loader fills in, through which code without a PLT makes its calls. */
#pragma once

#include "base/vector.h"
#include "binary/object.h"

struct slot {
	uint64_t address;
	const char *name; /* of what it will point to, as the linker has it; or NULL, and then */
	uint64_t value;	  /* that is at this address of the same object */
};

typedef VECTOR(struct slot) slot_list;

/* Those of the GOT. Their names live as long as the object. */
slot_list slots_read(struct object *object);
/* NULL if none is there. */
const struct slot *slots_find(const slot_list *slots, uint64_t address);
