/* What `sonde annotate` shares with report and top, whose browser annotates too. */
#pragma once

#include "cli/options.h"
#include "cmd/replay.h"
#include "view/annotation.h"

struct annotating {
	struct annotator annotator; /* its settings alone */
	struct annotation_style style;
	const char *symbol; /* or NULL, for any */
};

struct error *annotating_set_syntax(void *place, const char *text);
struct error *annotating_set_strip(void *place, const char *text);

/* Rows for a table whose AT() names a place in settings that have a member `annotating`. */
/* clang-format off */
#define ANNOTATING_OPTIONS                                                                         \
	{ 'M', "disassembler-style", "STYLE", "Write x86 code as att (the default) or intel does.", \
	  AT(annotating.annotator.syntax), annotating_set_syntax,                                  \
	  .completion = COMPLETE_CHOICES, .choices = "att intel" },                                \
	{ 0, "prefix", "FOLDER", "Look for source files under this folder.",                       \
	  AT(annotating.annotator.texts.prefix), option_set_text, .completion = COMPLETE_FILE },   \
	{ 0, "prefix-strip", "N", "First take N folders off the start of their paths.",            \
	  AT(annotating.annotator.texts.prefix_strip), annotating_set_strip }
/* clang-format on */

struct error *annotating_check(const struct annotating *annotating) MUST_CHECK;
/* For a run that shows no code. */
void annotating_note(const struct parsed *parsed);
/* A new one. Both are borrowed. */
struct annotator annotating_start(const struct annotating *annotating, const struct facts *facts,
				  const struct module_search *search);

/* By either of its names. */
bool annotating_wants(const struct annotating *annotating, struct places *places,
		      struct function *function);
/* The hottest function that is wanted, with the first event that has one. */
struct error *annotating_find(const struct annotating *annotating, const struct replay *replay,
			      struct heat *heat, size_t *ret_event,
			      struct hot_function *ret) MUST_CHECK;
