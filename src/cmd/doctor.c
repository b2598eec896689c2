#include "view/doctor.h"
#include "cmd/observe.h"
#include "host/system.h"

#include <signal.h>
#include <strings.h>

#include "base/suggest.h"
#include "base/vector.h"
#include "cli/documents.h"
#include "cli/options.h"
#include "cmd/commands.h"

enum {
	STATUS_UNABLE = 2
};

struct doctor_settings {
	bool json;
};

static const struct option doctor_options[] = {
	{ 0, "json", NULL, "Print an object for the system, and one for each ability.",
	  offsetof(struct doctor_settings, json), .ours = true },
};

static const struct manual_section doctor_manual[] = {
	{ "DESCRIPTION", "Tries each thing that sonde needs of the kernel, and prints whether it "
			 "works, why not, and the remedy that takes the least privilege. It "
			 "observes only processes of its own, and changes nothing." },
	{ "ABILITIES", "counters, hardware-counters, sampling, hardware-sampling, kernel-sampling, "
		       "kernel-symbols, locked-memory, tracepoints, bpf, busy-threads, kprobes, "
		       "uprobes, ptrace, lbr and pt. If none is named, all are tried." },
	{ "EXIT STATUS", "0; 2 if an ability that was named does not work; 129 for a mistake in "
			 "the options; 1 if the report cannot be written." },
	{ 0 },
};

static struct error *ability_find(const char *name, const struct ability **ret)
{
	struct suggestion suggestion = { name };

	for (*ret = abilities; (*ret)->name; ++*ret) {
		if (!strcasecmp(name, (*ret)->name))
			return NULL;
		suggestion_consider(&suggestion, (*ret)->name);
	}

	struct error *error =
		error_status(error_new("there is no ability '%s'", name), STATUS_USAGE);
	return suggestion.best ? error_hint(error, "did you mean '%s'?", suggestion.best)
			       : error_hint(error, "'sonde doctor' tries them all");
}

static struct error *doctor_run(const struct command *self, char **argv, int *status)
{
	struct doctor_settings settings = { 0 };
	AUTO(id_list) id_list named = { 0 };
	AUTO(buffer) struct buffer out = { 0 };
	const struct ability *ability;
	struct parsed parsed;

	TRY(options_parse(self, argv, &settings, &parsed));
	if (parsed.wants_help)
		return help_print(self);
	for (char **name = parsed.operands; *name; name++) {
		TRY(ability_find(*name, &ability));
		*VECTOR_ADD(&named) = ability - abilities;
	}

	TRY(system_allow_files(TRACER_FILES)); /* or the want of them would pass for a finding */

	const struct doctor_view *view = settings.json ? &doctor_json : &doctor_text;
	signal(SIGCHLD, SIG_DFL); /* if it is ignored, nobody hears how a trial ended */
	view->system(&out, "");
	for (ability = abilities; ability->name; ability++) {
		if (named.count && !id_list_has(&named, ability - abilities))
			continue;
		AUTO(error) struct error *obstacle = ability_try(ability);
		if (obstacle && named.count)
			*status = STATUS_UNABLE;
		view->ability(&out, ability, obstacle);
		TRY(buffer_write(&out, STDOUT_FILENO, "standard output"));
	}
	return NULL;
}

const struct command doctor_command = {
	.name = "doctor",
	.summary = "find out what works on this machine, and why not",
	.usage = "[OPTION...] [ABILITY...]",
	.mixes_operands = true,
	OPTIONS(doctor_options),
	.manual = doctor_manual,
	.run = doctor_run,
};
