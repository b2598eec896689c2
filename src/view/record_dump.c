#include "view/record_dump.h"

#include <inttypes.h>

#include "base/escape.h"
#include "stack/registers.h"
#include "view/text.h"
#include "view/trace_dump.h"

enum {
	ROW_SIZE = 16
};

static void bytes_add(struct buffer *out, const uint8_t *bytes, size_t size)
{
	buffer_printf(out, ".\n. ... raw event: size %zu bytes\n", size);
	for (size_t row = 0; row < size; row += ROW_SIZE) {
		size_t count = MIN(size - row, ROW_SIZE);
		buffer_printf(out, ".  %04zx: ", row);

		char *hex = buffer_reserve(out, 4 * ROW_SIZE + 3), *text = hex + 3 * ROW_SIZE + 2;
		memset(hex, ' ', 4 * ROW_SIZE + 2);
		for (size_t i = 0; i < count; i++) {
			uint8_t byte = bytes[row + i];
			text_put_byte(hex + 3 * i + 1, byte);
			text[i] = (char)(byte >= ' ' && byte <= '~' ? byte : '.');
		}
		text[ROW_SIZE] = '\n';
		out->size += 4 * ROW_SIZE + 3;
	}
}

static void branches_add(struct buffer *out, struct branches branches, bool are_calls)
{
	const struct perf_branch_entry *entries = branches.items;
	size_t count = branches.count;

	buffer_printf(out, "... branch %s: nr:%zu\n", are_calls ? "callstack" : "stack",
		      count + (are_calls && count));
	if (are_calls && count)
		buffer_printf(out, "..... %2d: %016llx\n", 0, entries->to);
	for (size_t i = 0; i < count; i++) {
		const struct perf_branch_entry *entry = &entries[i];
		if (are_calls)
			buffer_printf(out, "..... %2zu: %016llx\n", i + 1, entry->from);
		else
			buffer_printf(out,
				      "..... %2zu: %016llx -> %016llx %u cycles %c%c%c%c %x \n", i,
				      entry->from, entry->to, (unsigned)entry->cycles,
				      entry->mispred ? 'M' : ' ', entry->predicted ? 'P' : ' ',
				      entry->abort ? 'A' : ' ', entry->in_tx ? 'T' : ' ',
				      (unsigned)entry->reserved);
	}
}

static void registers_add(struct buffer *out, const char *kind,
			  const struct sample_registers *registers, const char *arch)
{
	uint64_t mask = registers->mask;
	char space[8];

	if (!registers->abi)
		return;
	buffer_printf(out, "... %s regs: mask 0x%" PRIx64 " ABI %s-bit\n", kind, mask,
		      registers->abi == PERF_SAMPLE_REGS_ABI_32 ? "32" : "64");
	for (size_t i = 0; i < registers->values.count; i++, mask &= mask - 1)
		buffer_printf(out, ".... %-5s 0x%016" PRIx64 "\n",
			      register_name(arch, __builtin_ctzll(mask), space),
			      registers->values.items[i]);
}

/* A group's count comes first, and a lone counter's value; the times lie after either. */
static void counters_add(struct buffer *out, struct words read, uint64_t format)
{
	const uint64_t *word = read.items + 1, *end = read.items + read.count;
	bool is_group = format & PERF_FORMAT_GROUP;

	buffer_add_string(out, "... sample_read:\n");
	if (format & PERF_FORMAT_TOTAL_TIME_ENABLED)
		buffer_printf(out, "...... time enabled %016" PRIx64 "\n", *word++);
	if (format & PERF_FORMAT_TOTAL_TIME_RUNNING)
		buffer_printf(out, "...... time running %016" PRIx64 "\n", *word++);
	if (is_group)
		buffer_printf(out, ".... group nr %" PRIu64 "\n", read.items[0]);
	for (bool is_lone = !is_group; is_lone || word < end; is_lone = false) {
		uint64_t value = is_group ? *word++ : read.items[0];
		buffer_printf(out, "..... id %016" PRIx64 ", value %016" PRIx64,
			      format & PERF_FORMAT_ID ? *word++ : 0, value);
		if (format & PERF_FORMAT_LOST)
			buffer_printf(out, ", lost %" PRIu64, *word++);
		buffer_add_char(out, '\n');
	}
}

static void sample_details_add(struct buffer *out, const struct perf_record *record,
			       const char *arch)
{
	const struct perf_event_attr *attr = &record->event->attr;
	const struct sample *sample = &record->sample;
	union perf_sample_weight weight = { sample->weight };
	uint64_t type = attr->sample_type;

	if (type & PERF_SAMPLE_CALLCHAIN)
		buffer_printf(out, "... FP chain: nr:%zu\n", sample->callchain.count);
	for (size_t i = 0; i < sample->callchain.count; i++)
		buffer_printf(out, "..... %2zu: %016" PRIx64 "\n", i, sample->callchain.items[i]);
	if (type & PERF_SAMPLE_BRANCH_STACK)
		branches_add(out, sample_branches(sample), attr_has_call_branches(attr));
	registers_add(out, "user", &sample->user_registers, arch);
	registers_add(out, "intr", &sample->interrupt_registers, arch);
	if (type & PERF_SAMPLE_STACK_USER)
		buffer_printf(out, "... ustack: size %zu, offset 0x%tx\n", sample->stack.size,
			      sample->stack.data - (const uint8_t *)record->header -
				      sizeof(uint64_t));
	if (type & PERF_SAMPLE_WEIGHT_STRUCT)
		buffer_printf(out, "... weight: %u,0x%x,0x%x\n", weight.var1_dw, weight.var2_w,
			      weight.var3_w);
	else if (type & PERF_SAMPLE_WEIGHT)
		buffer_printf(out, "... weight: %" PRIu64 "\n", sample->weight);
	if (type & PERF_SAMPLE_DATA_SRC)
		buffer_printf(out, " . data_src: 0x%" PRIx64 "\n", sample->data_source);
	if (type & PERF_SAMPLE_PHYS_ADDR)
		buffer_printf(out, " .. phys_addr: 0x%" PRIx64 "\n", sample->physical_address);
	if (type & PERF_SAMPLE_DATA_PAGE_SIZE)
		buffer_printf(out, " .. data page size: %" PRIu64 "\n", sample->data_page_size);
	if (type & PERF_SAMPLE_CODE_PAGE_SIZE)
		buffer_printf(out, " .. code page size: %" PRIu64 "\n", sample->code_page_size);
	if (sample->read.count)
		counters_add(out, sample->read, attr->read_format);
}

void record_dump(struct buffer *out, const struct perf_record *record, uint64_t offset,
		 const char *arch)
{
	const struct perf_event_header *header = record->header;

	buffer_printf(out, "\n%#" PRIx64 " [%#x]: event: %u\n", offset, header->size, header->type);
	bytes_add(out, (const uint8_t *)header, header->size);
	buffer_add_char(out, '\n');
	if (record->cpu != NO_ID)
		buffer_printf(out, "%u ", record->cpu);
	buffer_printf(out, "%" PRIu64 " %#" PRIx64 " [%#x]: ", record->time, offset, header->size);
	record_text(out, record);
	buffer_add_char(out, '\n');
	if (header->type == PERF_RECORD_SAMPLE)
		sample_details_add(out, record, arch);
	if (header->type == PERF_TYPE_AUXTRACE_INFO)
		trace_info_dump(out, header);
}

void record_stats_add(struct record_stats *stats, const struct perf_record *record)
{
	uint32_t type = record->header->type;

	stats->total++;
	if (type < COUNT_OF(stats->by_type) && perf_record_name(type))
		stats->by_type[type]++;
	else
		stats->unknown++;
	if (!record->event)
		return;
	while (stats->by_event.count <= record->event->index)
		*VECTOR_ADD(&stats->by_event) = (struct event_stats){ 0 };

	struct event_stats *event = &stats->by_event.items[record->event->index];
	event->samples += type == PERF_RECORD_SAMPLE;
	event->lost += type == PERF_RECORD_LOST_SAMPLES ? record->lost : 0;
}

/* Without a total there is no share. */
static void count_add(struct buffer *out, const char *name, uint64_t count, uint64_t total)
{
	if (!count)
		return;
	buffer_printf(out, "%16s events: %10" PRIu64, name, count);
	if (total)
		buffer_printf(out, "  (%4.1f%%)", 100.0 * (double)count / (double)total);
	buffer_add_char(out, '\n');
}

void record_stats_text(struct buffer *out, const struct record_stats *stats,
		       const struct perf_events *events)
{
	buffer_add_string(out, "\nAggregated stats:\n");
	count_add(out, "TOTAL", stats->total, 0);
	for (uint32_t type = 0; type < COUNT_OF(stats->by_type); type++)
		count_add(out, perf_record_name(type), stats->by_type[type], stats->total);
	count_add(out, "UNKNOWN", stats->unknown, stats->total);

	for (size_t i = 0; i < stats->by_event.count; i++) {
		const struct event_stats *event = &stats->by_event.items[i];
		if (!event->samples && !event->lost)
			continue;
		escape_message(out, bytes_of(events->items[i]->name));
		buffer_add_string(out, " stats:\n");
		count_add(out, "SAMPLE", event->samples, 0);
		count_add(out, "LOST_SAMPLES", event->lost, 0);
	}
}

void record_stats_cleanup(struct record_stats *stats)
{
	free(stats->by_event.items);
}
