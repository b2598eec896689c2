#include "cmd/commands.h"

const struct command buildid_list_command = { "buildid-list", "", "",
					      .manual = (struct manual_section[]){ { 0 } } };
