#include "cmd/machine_notes.h"

#include <inttypes.h>

#include "cli/report.h"
#include "machine/modules.h"

#define FAULTS_SHOWN 5

void notes_of_names(const struct machine *machine, bool debug_files)
{
	const struct module *module;
	size_t count = 0;

	for (size_t i = 0; (module = machine_module(machine, i)); i++) {
		const struct error *fault = module_fault(module);
		if (!fault && module->fault && module->packed && !strcmp(module->name, KERNEL_NAME))
			report_note("the kernel's names are those that were packed: %s",
				    module->fault->message);
		if (!fault || (!debug_files && fault != module->fault) || !module->has_samples ||
		    count++ >= FAULTS_SHOWN)
			continue;
		AUTO_FREE char *message =
			string_format("names are missing for %s: %s", module->path, fault->message);
		report_error(&(struct error){ message, fault->hint });
	}
	if (count > FAULTS_SHOWN)
		report_note("names are missing for %zu more binaries", count - FAULTS_SHOWN);
}

void notes_of_cuts(const uint64_t cuts[CUT_COUNT])
{
	uint64_t total = 0;

	for (enum cut cut = CUT_NONE; cut < CUT_COUNT; cut++)
		total += cuts[cut];
	for (enum cut cut = CUT_NONE + 1; cut < CUT_COUNT; cut++)
		if (cuts[cut])
			report_note("%" PRIu64 " of %" PRIu64 " stacks are cut, because %s",
				    cuts[cut], total, cut_reason(cut));
}

void notes_of_losses(uint64_t lost, uint64_t throttles)
{
	if (lost)
		report_note("%" PRIu64 " samples or other records were lost while recording", lost);
	if (throttles)
		report_note("the kernel throttled the sampling %" PRIu64 " times", throttles);
}

void notes_of_source(const struct source_texts *texts)
{
	if (texts->unread_files == 1)
		report_note("the text of %s is left out: it is not here, or cannot be read",
			    texts->unread_path);
	if (texts->unread_files > 1)
		report_note("the text of %s and %zu more is left out: they are not here, or cannot "
			    "be read",
			    texts->unread_path, texts->unread_files - 1);
	if (texts->newer_files)
		report_note(
			"the text of %zu source file%s left out, being newer than the recording "
			"or the binary",
			texts->newer_files, texts->newer_files == 1 ? " is" : "s is");
}
