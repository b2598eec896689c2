#include "cmd/commands.h"

const struct command evlist_command = { "evlist", "", "",
					.manual = (struct manual_section[]){ { 0 } } };
