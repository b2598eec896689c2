#include "analysis/branch_keys.h"

#include "analysis/keys.h"

static uint32_t source_site(struct profile *profile, const struct observation *sample)
{
	return sites_of_leaf(&profile->sites, sample->branch->from);
}

static uint32_t target_site(struct profile *profile, const struct observation *sample)
{
	return sites_of_leaf(&profile->sites, sample->branch->to);
}

SAMPLE_KEY(key_source_module)
{
	return key_module(profile, source_site(profile, sample));
}

SAMPLE_KEY(key_target_module)
{
	return key_module(profile, target_site(profile, sample));
}

SAMPLE_KEY(key_source_symbol)
{
	return key_symbol(profile, source_site(profile, sample));
}

SAMPLE_KEY(key_target_symbol)
{
	return key_symbol(profile, target_site(profile, sample));
}

SAMPLE_KEY(key_source_line)
{
	return key_line(profile, source_site(profile, sample));
}

SAMPLE_KEY(key_target_line)
{
	return key_line(profile, target_site(profile, sample));
}

SAMPLE_KEY(key_source_address)
{
	return code_cell(profile, sample->branch->from, sample->branch->from->offset);
}

SAMPLE_KEY(key_target_address)
{
	return code_cell(profile, sample->branch->to, sample->branch->to->offset);
}

SAMPLE_KEY(key_mispredicted)
{
	const struct perf_branch_entry *entry = sample->branch->entry;

	return text_cell(entry->mispred ? "Y" : entry->predicted ? "N" : NULL);
}

SAMPLE_KEY(key_cycles)
{
	return (union cell){ sample->branch->entry->cycles };
}

SAMPLE_KEY(key_abort)
{
	return text_cell(sample->branch->entry->abort ? "A" : ".");
}

SAMPLE_KEY(key_in_transaction)
{
	return text_cell(sample->branch->entry->in_tx ? "T" : ".");
}

#define KEY(...)                                                             \
	{                                                                    \
		__VA_ARGS__, .needs_branches = true, .needs_recording = true \
	}

/* clang-format off */
const struct column_kind branch_keys[] = {
	KEY("dso_from",     "Source Shared Object",  COLUMN_TEXT,    key_source_module, .absent = "[unknown]"),
	KEY("dso_to",       "Target Shared Object",  COLUMN_TEXT,    key_target_module, .absent = "[unknown]"),
	KEY("symbol_from",  "Source Symbol",         COLUMN_SYMBOL,  key_source_symbol, .grain = GRAIN_FUNCTION, .ragged = true),
	KEY("symbol_to",    "Target Symbol",         COLUMN_SYMBOL,  key_target_symbol, .grain = GRAIN_FUNCTION, .ragged = true),
	KEY("mispredict",   "Branch Mispredicted",   COLUMN_TEXT,    key_mispredicted, .absent = "N/A"),
	KEY("in_tx",        "Branch in transaction", COLUMN_TEXT,    key_in_transaction),
	KEY("abort",        "Transaction abort",     COLUMN_TEXT,    key_abort),
	KEY("cycles",       "Basic Block Cycles",    COLUMN_NUMBER,  key_cycles, .absent = "-"),
	KEY("srcline_from", "From Source:Line",      COLUMN_TEXT,    key_source_line, .grain = GRAIN_ADDRESS, .absent = "??:0", .ragged = true),
	KEY("srcline_to",   "To Source:Line",        COLUMN_TEXT,    key_target_line, .grain = GRAIN_ADDRESS, .absent = "??:0", .ragged = true),
	KEY("addr_from",    "Source Address",        COLUMN_ADDRESS, key_source_address, .grain = GRAIN_ADDRESS, .ragged = true),
	KEY("addr_to",      "Target Address",        COLUMN_ADDRESS, key_target_address, .grain = GRAIN_ADDRESS, .ragged = true),
	{ 0 },
};
/* clang-format on */
