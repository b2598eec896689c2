/* A text, as each syntax of probes; and after a NUL, a name to try a filter or a pattern on. */
#include <elf.h>

#include "fuzz/fuzz.h"
#include "probe/name_filter.h"
#include "probe/pattern.h"
#include "probe/sdt_operand.h"
#include "probe/spec.h"

static void spec_try(const char *text)
{
	AUTO(probe_spec) struct probe_spec spec = { 0 }, range = { 0 };
	AUTO(error) struct error *error = probe_spec_parse(text, &spec);
	unsigned last;

	assert(error || spec.function || spec.file);
	error_free(probe_range_parse(text, &range, &last));
}

static void operand_try(const char *text, unsigned machine)
{
	struct sdt_operand operand;
	AUTO(error) struct error *error = sdt_operand_parse(text, machine, &operand);

	assert(sdt_operand_length(text) <= strlen(text));
	assert(error || (operand.size <= 8 && __builtin_popcount(operand.size) == 1));
	assert(error || memchr(operand.reg, '\0', sizeof operand.reg));
}

static void name_try(const char *text, const char *name)
{
	AUTO(name_filter) struct name_filter *filter = NULL;
	AUTO(error) struct error *error = name_filter_parse(text, &filter);
	AUTO(pattern) struct pattern pattern = pattern_make(text);

	if (!error)
		name_filter_passes(filter, name, NULL);
	pattern_may_match(&pattern, name);
	pattern_matches(&pattern, name);
	symbol_clone_kind(name);
	symbol_parameter_count(name);
}

void fuzz_probes(const char *scratch, struct bytes input)
{
	struct cursor cursor = { input };
	AUTO_FREE char *text = text_cut(&cursor);
	AUTO_FREE char *name = text_cut(&cursor);

	spec_try(text);
	operand_try(text, EM_X86_64);
	operand_try(text, EM_386);
	operand_try(text, EM_AARCH64);
	name_try(text, name);
}
