/* sonde's commands. */
#pragma once

#include "cli/command.h"

extern const struct command profile_command, trace_command, trace_record_command, record_command,
	report_command, top_command, stat_command, stat_report_command, script_command,
	pack_command, export_command, diff_command, evlist_command, buildid_list_command,
	buildid_cache_command, annotate_command, probe_command, sched_command, mem_command,
	c2c_command, list_command, doctor_command, help_command;

/* Ends with NULL. */
extern const struct command *const commands[];

struct error *command_find(const char *name, const struct command **ret) MUST_CHECK;
