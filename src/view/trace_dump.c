#include "view/trace_dump.h"

#include <inttypes.h>

#include "abi/intel_pt.h"
#include "base/cursor.h"
#include "base/escape.h"
#include "hwtrace/packets.h"
#include "view/text.h"

#define ROW_SIZE 16

void trace_info_dump(struct buffer *out, const struct perf_event_header *header)
{
	/* In the order of struct intel_pt_info. */
	static const struct {
		const char *label;
		bool is_mask;
	} members[] = {
		{ "PMU Type" },
		{ "Time Shift" },
		{ "Time Multiplier" },
		{ "Time Zero" },
		{ "Cap Time Zero" },
		{ "TSC bit", true },
		{ "NoRETComp bit", true },
		{ "Have sched_switch" },
		{ "Snapshot mode" },
		{ "Per-cpu maps" },
		{ "MTC bit", true },
		{ "MTC freq bits", true },
		{ "TSC:CTC numerator" },
		{ "TSC:CTC denominator" },
		{ "CYC bit", true },
		{ "Max non-turbo ratio" },
		{ "Filter string len." },
	};
	struct cursor body = { { (const uint8_t *)(header + 1), header->size - sizeof *header } };
	uint64_t value = 0;

	if ((uint32_t)cursor_u64(&body) != AUXTRACE_INTEL_PT)
		return;
	for (size_t i = 0; i < COUNT_OF(members); i++) {
		value = cursor_u64(&body);
		if (body.overrun)
			return;
		buffer_printf(out,
			      members[i].is_mask ? "  %-19s %#" PRIx64 "\n"
						 : "  %-19s %" PRIu64 "\n",
			      members[i].label, value);
	}
	buffer_printf(out, "  %-19s ", "Filter string");
	escape_message(out, cursor_bytes(&body, MIN(value, body.rest.size)));
	buffer_add_char(out, '\n');
}

struct error *trace_packets_dump(struct output *output, struct bytes trace)
{
	struct buffer *out = &output->buffer;

	buffer_printf(out, ".\n. ... Intel Processor Trace data: size %zu bytes\n", trace.size);
	for (size_t at = 0, size; at < trace.size; at += size) {
		buffer_printf(out, ".  %08zx: ", at);

		size_t hex = out->size;
		buffer_add_spaces(out, 3 * ROW_SIZE + 1);
		size = packet_describe((struct bytes){ trace.data + at, trace.size - at }, out);
		for (size_t i = 0; i < MIN(size, ROW_SIZE); i++)
			text_put_byte(out->data + hex + 3 * i + 1, trace.data[at + i]);
		buffer_add_char(out, '\n');
		TRY(output_relieve(output));
	}
	return NULL;
}
