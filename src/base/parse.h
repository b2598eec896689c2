/* Numbers and lists as people type them. An error quotes the text and says what was expected. */
#pragma once

#include "base/error.h"
#include "base/vector.h"

/* What may stand between the items of a list, so that "$(pidof x)" and "1, 2" are lists too. */
#define LIST_SEPARATORS ", \t\r\n"

#define BLANKS " \t\r\n"

/* Past the mark with which Windows starts a file of UTF-8. */
char *bom_skip(char *text);

struct error *parse_integer(const char *text, uint64_t least, uint64_t most,
			    uint64_t *ret) MUST_CHECK;

/* Milliseconds, perhaps with a fraction, or a time with a unit: ns, us, ms or s. */
struct error *parse_duration(const char *text, uint64_t *ret_nanoseconds) MUST_CHECK;

/* A count of `unit` bytes, or a size that ends in B, K, M or G (KB and KiB are K). */
struct error *parse_size(const char *text, uint64_t unit, uint64_t *ret_bytes) MUST_CHECK;

/* With or without its %. `most` may be INFINITY. */
struct error *parse_percent(const char *text, double most, double *ret) MUST_CHECK;

/* The next item between commas, cut out in place and without blanks; or NULL. None is empty. */
char *list_item_take(char **rest);

/* Adds the numbers that `list` lacks. With `ranges`, 2-4 stands for 2, 3 and 4. */
struct error *parse_id_list(const char *text, uint32_t least, uint32_t most, bool ranges,
			    id_list *list) MUST_CHECK;
