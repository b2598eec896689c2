/* Decoded values as JSON. docs/json.md gives the shapes. */
#pragma once

#include "base/buffer.h"
#include "syscalls/value.h"

struct value_json {
	struct value_sink sink;
	struct buffer *out;
	bool first;	/* the next value needs no comma */
	bool as_result; /* the next value is given as its number, and then a key for its names */
};

void value_json_init(struct value_json *json, struct buffer *out);
