/* What programs that run perf expect of it, apart from its commands. */
#pragma once

#include "base/error.h"

/*
 * Moves `argv` past the options that come before a command's name. Sets *ret_is_answered if one was
 * a question, such as --version, so that no command is to run.
 */
struct error *global_options_read(char ***argv, bool *ret_is_answered) MUST_CHECK;

/* If sonde was run as perf, says an error again in the words that a client looks for. */
void clients_tell(const struct error *error);
