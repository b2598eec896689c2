/* What a sample says of an access to memory. */
#include <inttypes.h>

#include "abi/data_source.h"
#include "view/json.h"
#include "view/script_parts.h"

static const struct {
	const char *label, *key;
} aspects[] = {
	[DATA_OPERATION] = { " |OP ", "operation" }, [DATA_LEVEL] = { "|LVL ", "level" },
	[DATA_SNOOP] = { "|SNP ", "snoop" },	     [DATA_TLB] = { "|TLB ", "tlb" },
	[DATA_LOCK] = { "|LCK ", "locked" },	     [DATA_BLOCK] = { "|BLK ", "blocked" },
};

static void source_add(struct script_view *view, uint64_t source)
{
	struct buffer *out = view->out;
	size_t start = out->size;

	script_address_add(out, source);
	for (enum data_aspect aspect = 0; aspect < COUNT_OF(aspects); aspect++) {
		buffer_add_string(out, aspects[aspect].label);
		data_source_describe(out, source, aspect);
	}
	view->source_width = MAX(view->source_width, out->size - start);
	buffer_add_spaces(out, start + view->source_width - out->size);
}

void script_access_text(struct script_view *view, field_set fields,
			const struct perf_record *record)
{
	struct latencies latencies = sample_latencies(record);

	if (fields & FIELD(DATA_SRC))
		source_add(view, record->sample.data_source);
	if (fields & FIELD(WEIGHT))
		buffer_printf(view->out, "%16" PRIu64, latencies.access);
	if (fields & FIELD(INS_LAT))
		buffer_printf(view->out, "%16u", latencies.instruction);
	if (fields & FIELD(RETIRE_LAT))
		buffer_printf(view->out, "%16u", latencies.retirement);
}

/* As in perf, there are at least two of the unit: a gigabyte is 1024M. */
static void page_size_add(struct buffer *out, uint64_t size)
{
	const char *unit = "BKMG";

	for (; size >= 2048 && unit[1]; size /= 1024)
		unit++;
	if (size)
		buffer_printf(out, " %" PRIu64 "%c", size, *unit);
	else
		buffer_add_string(out, " N/A");
}

void script_pages_text(struct buffer *out, field_set fields, const struct sample *sample)
{
	if (fields & FIELD(PHYS_ADDR))
		script_address_add(out, sample->physical_address);
	if (fields & FIELD(DATA_PAGE_SIZE))
		page_size_add(out, sample->data_page_size);
	if (fields & FIELD(CODE_PAGE_SIZE))
		page_size_add(out, sample->code_page_size);
}

static void source_json(struct script_view *view, uint64_t source)
{
	json_key(view->out, "data_src");

	size_t start = view->out->size;
	json_address(view->out, "value", source);
	for (enum data_aspect aspect = 0; aspect < COUNT_OF(aspects); aspect++) {
		view->scratch.size = 0;
		data_source_describe(&view->scratch, source, aspect);
		buffer_add_char(&view->scratch, '\0');

		const char *words = view->scratch.data + (view->scratch.data[0] == ' ');
		json_text(view->out, aspects[aspect].key, strcmp(words, "N/A") != 0 ? words : NULL);
	}
	json_enclose(view->out, start);
}

void script_memory_json(struct script_view *view, field_set fields,
			const struct perf_record *record)
{
	const struct sample *sample = &record->sample;
	struct latencies latencies = sample_latencies(record);
	struct buffer *out = view->out;

	if (fields & FIELD(DATA_SRC))
		source_json(view, sample->data_source);
	if (fields & FIELD(WEIGHT))
		json_number(out, "weight", latencies.access);
	if (fields & FIELD(INS_LAT))
		json_number(out, "ins_lat", latencies.instruction);
	if (fields & FIELD(RETIRE_LAT))
		json_number(out, "retire_lat", latencies.retirement);
	if (fields & FIELD(PHYS_ADDR))
		json_address(out, "phys_addr", sample->physical_address);
	if (fields & FIELD(DATA_PAGE_SIZE))
		json_number(out, "data_page_size", sample->data_page_size);
	if (fields & FIELD(CODE_PAGE_SIZE))
		json_number(out, "code_page_size", sample->code_page_size);
}
