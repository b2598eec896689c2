#include "cmd/commands.h"

const struct command sched_command = { .name = "sched", .summary = "", .usage = "" };
