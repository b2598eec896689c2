/* Follows the "print fmt" of tracepoints, with libtraceevent, which trusts what we cannot. */
#pragma once

#include "events/tracepoint.h"

struct printer;

/* `strings` are the kernel's constant ones, by address. */
struct printer *printer_new(unsigned long_size, const struct map *strings);
void printer_free(struct printer *printer);
DEFINE_CLEANUP(printer, struct printer, printer_free)

void printer_name_with(struct printer *printer, kernel_namer *namer, void *context);

/* Returns false if the format is damaged, or beyond the library. Each id is added once. */
bool printer_add(struct printer *printer, uint64_t id, const char *format);

/* For an id that was added. Returns false, and adds nothing, if the library gives up. */
bool printer_print(struct printer *printer, uint64_t id, struct bytes raw, struct buffer *out);
