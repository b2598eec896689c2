#include "cmd/commands.h"

const struct command report_command = { "report", "", "",
					.manual = (struct manual_section[]){ { 0 } } };
