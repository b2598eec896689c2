/* The fields of a tracepoint's payload, as the lines of its format lay them out. */
#pragma once

#include "base/buffer.h"
#include "base/vector.h"

struct payload_field {
	char *name;
	uint16_t offset, size;
	bool is_signed;
	bool is_address; /* a pointer or a long, and so shown in hexadecimal */
	bool is_pointer;
	bool is_device;	  /* a dev_t */
	bool is_array;	  /* with a size of 0 it takes the rest of the payload */
	bool is_text;	  /* an array of char */
	bool is_cpu_mask; /* an array of bits */
	bool is_dynamic;  /* an array elsewhere in the payload: the field has its place and size */
	bool is_relative; /* and that place counts from the field's end */
	uint8_t element_size; /* of an array; 1 if that is not known */
};

typedef VECTOR(struct payload_field) field_list;

/* Lines that make no sense are left out. */
field_list fields_read(const char *format);
void field_list_cleanup(field_list *fields);
/* Or NULL. */
const struct payload_field *field_list_find(const field_list *fields, const char *name);

/* Returns false if its value is not all inside the payload. */
bool field_locate(const struct payload_field *field, struct bytes raw, struct bytes *ret);

/* As perf shows a field that has no format string. */
void field_print(const struct payload_field *field, struct bytes value, struct buffer *out);
