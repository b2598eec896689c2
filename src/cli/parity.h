/* A page of Markdown that sorts commands' options into perf's, sonde's own, and the missing. */
#pragma once

#include "base/buffer.h"
#include "cli/command.h"

void parity_begin(struct buffer *out);
/* Its subcommands follow it. */
void parity_add(struct buffer *out, const struct command *command);
