#include "cmd/commands.h"

const struct command probe_command = { .name = "probe", .summary = "", .usage = "" };
