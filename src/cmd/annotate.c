#include "cmd/commands.h"

const struct command annotate_command = { .name = "annotate", .summary = "", .usage = "" };
