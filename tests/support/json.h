/* A strict reader of RFC 8259, without the white space that sonde never writes. */
#pragma once

#include "base/common.h"

/* Whether all of `text` is one value, in UTF-8, in which no object repeats a key. */
bool json_is_valid(const char *text);

/* The length of the well-formed character that starts a string, or 0. */
size_t utf8_length(const char *text);
