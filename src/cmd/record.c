#include "cmd/commands.h"

const struct command record_command = { "record", "", "",
					.manual = (struct manual_section[]){ { 0 } } };
