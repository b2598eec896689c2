#include "analysis/memory_keys.h"

#include "abi/data_source.h"
#include "analysis/keys.h"
#include "stack/datum.h"

#define CACHE_LINE 64

struct error *accesses_check(const struct perf_events *events)
{
	VECTOR_EACH(event, events)
		if ((*event)->attr.sample_type & (PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_ADDR))
			return NULL;
	return error_hint(error_new("the samples do not say what memory they accessed"),
			  "record with 'sonde mem record', or with -d");
}

void page_size_describe(struct buffer *out, uint64_t size)
{
	const char *unit = "BKMG";

	if (!size) {
		buffer_add_string(out, "N/A");
		return;
	}
	for (; size >= 1024 && unit[1]; unit++)
		size /= 1024;
	buffer_add_unsigned(out, size);
	buffer_add_char(out, *unit);
}

SAMPLE_KEY(key_latency)
{
	return (union cell){ sample_latencies(sample->record).access };
}

SAMPLE_KEY(key_instruction_latency)
{
	return (union cell){ sample_latencies(sample->record).instruction };
}

/* A recording has a few dozen distinct sources, so each is put in words once. */
static union cell source_cell(struct profile *profile, const struct observation *sample,
			      enum data_aspect aspect)
{
	uint64_t source = sample->record->sample.data_source;
	uint32_t number = tuples_intern(&profile->sources, (uint64_t[]){ source, aspect });

	if (number == profile->source_words.count) {
		data_source_describe(&profile->scratch, source, aspect);
		*VECTOR_ADD(&profile->source_words) = scratch_cell(profile);
	}
	return profile->source_words.items[number];
}

SAMPLE_KEY(key_level)
{
	return source_cell(profile, sample, DATA_LEVEL);
}

SAMPLE_KEY(key_snoop)
{
	return source_cell(profile, sample, DATA_SNOOP);
}

SAMPLE_KEY(key_tlb)
{
	return source_cell(profile, sample, DATA_TLB);
}

SAMPLE_KEY(key_locked)
{
	return source_cell(profile, sample, DATA_LOCK);
}

SAMPLE_KEY(key_blocked)
{
	return source_cell(profile, sample, DATA_BLOCK);
}

/* As in perf, the mark is of the code that made the access, wherever the data lies. */
static struct named_address data_name(struct profile *profile, const struct observation *sample,
				      struct datum datum, uint64_t address)
{
	struct named_address named = { address, .mark = sample->leaf->in_kernel ? 'k' : '.' };

	if (datum.symbol) {
		named.name = profile_variable_name(profile, datum.symbol);
		named.offset = datum.offset;
	}
	return named;
}

SAMPLE_KEY(key_data_symbol)
{
	uint64_t address = sample->record->sample.address;
	struct datum datum = datum_find(profile->machine, sample->record, address);

	return address_cell(profile, data_name(profile, sample, datum, address));
}

SAMPLE_KEY(key_data_module)
{
	const struct perf_record *record = sample->record;
	struct datum datum = datum_find(profile->machine, record, record->sample.address);

	return text_cell(datum.module ? datum.module->name : NULL);
}

/* The same address in two processes is seldom the same line. */
SAMPLE_KEY(key_cache_line)
{
	uint64_t address = sample->record->sample.address / CACHE_LINE * CACHE_LINE;
	struct datum datum = datum_find(profile->machine, sample->record, address);
	struct named_address line = data_name(profile, sample, datum, address);

	if (!datum.module)
		line.mark = 'X';
	line.process = datum.in_kernel ? 0 : sample->record->pid;
	return address_cell(profile, line);
}

SAMPLE_KEY(key_code_address)
{
	return code_cell(profile, sample->leaf, sample->record->sample.ip);
}

SAMPLE_KEY(key_physical_address)
{
	return address_cell(profile, data_name(profile, sample, (struct datum){ 0 },
					       sample->record->sample.physical_address));
}

SAMPLE_KEY(key_page_size)
{
	if (!sample->record->sample.data_page_size)
		return text_cell(NULL);
	page_size_describe(&profile->scratch, sample->record->sample.data_page_size);
	return scratch_cell(profile);
}

#define KEY(width, ...)                                                      \
	{                                                                    \
		__VA_ARGS__, .least_width = (width), .needs_recording = true \
	}
#define NEEDS(type, option) .sample_type = PERF_SAMPLE_##type, .record_option = (option)

/* clang-format off */
const struct column_kind memory_keys[] = {
	KEY(12, "local_weight",   "Local Weight",          COLUMN_NUMBER,  key_latency),
	KEY(12, "weight",         "Weight",                COLUMN_TOTAL,   key_latency),
	KEY(0,  "local_ins_lat",  "Local INSTR Latency",   COLUMN_NUMBER,  key_instruction_latency),
	KEY(0,  "ins_lat",        "INSTR Latency",         COLUMN_TOTAL,   key_instruction_latency),
	KEY(0,  "symbol_daddr",   "Data Symbol",           COLUMN_ADDRESS, key_data_symbol, NEEDS(ADDR, "-d"), .is_data = true, .ragged = true),
	KEY(0,  "symbol_iaddr",   "Code Symbol",           COLUMN_ADDRESS, key_code_address, .grain = GRAIN_ADDRESS, .ragged = true),
	KEY(16, "dso_daddr",      "Data Object",           COLUMN_TEXT,    key_data_module, NEEDS(ADDR, "-d"), .absent = "[unknown]"),
	KEY(6,  "locked",         "Locked",                COLUMN_TEXT,    key_locked),
	KEY(22, "tlb",            "TLB access",            COLUMN_TEXT,    key_tlb),
	KEY(24, "mem",            "Memory access",         COLUMN_TEXT,    key_level),
	KEY(12, "snoop",          "Snoop",                 COLUMN_TEXT,    key_snoop),
	KEY(0,  "dcacheline",     "Data Cacheline",        COLUMN_ADDRESS, key_cache_line, NEEDS(ADDR, "-d"), .is_data = true, .ragged = true),
	KEY(22, "phys_daddr",     "Data Physical Address", COLUMN_ADDRESS, key_physical_address, NEEDS(PHYS_ADDR, "--phys-data"), .ragged = true),
	KEY(22, "data_page_size", "Data Page Size",        COLUMN_TEXT,    key_page_size, NEEDS(DATA_PAGE_SIZE, "--data-page-size"), .absent = "N/A"),
	KEY(10, "blocked",        "Blocked",               COLUMN_TEXT,    key_blocked),
	{ 0 },
};
/* clang-format on */
