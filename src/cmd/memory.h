/* The subcommands of `sonde mem` and `sonde c2c`. */
#pragma once

#include "cli/command.h"

extern const struct command mem_record_command, mem_report_command, c2c_record_command,
	c2c_report_command;
