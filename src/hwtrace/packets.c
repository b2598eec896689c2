#include "hwtrace/packets.h"

#include <inttypes.h>

#include "hwtrace/ipt.h"

#define PADDED_SIZE 8 /* perf shows the padding after a packet as part of it, up to this */

/* clang-format off */
static const char *const names[] = {
	"Bad packet!", "PAD", "TNT", "TIP", "TIP.PGE", "TIP.PGD", "FUP", "PSB", "PSBEND", "OVF",
	"TraceSTOP", "MODE.Exec", "MODE.TSX", "PIP", "VMCS", "TSC", "TMA", "MTC", "CYC", "CBR", "MNT",
	"PTWRITE", "EXSTOP", "MWAIT", "PWRE", "PWRX",
};
/* clang-format on */

static void power_describe(const struct packet *packet, const uint8_t *bytes, struct buffer *out)
{
	uint64_t word = 0;

	memcpy(&word, bytes + 2, MIN(packet->size - 2U, sizeof word));
	buffer_printf(out, " 0x%" PRIx64, word);
	if (packet->kind == PACKET_MWAIT)
		buffer_printf(out, " Hints 0x%x Extensions 0x%x", bytes[2], bytes[6] & 3);
	else if (packet->kind == PACKET_PWRE)
		buffer_printf(out, " HW:%d CState:%d Sub-CState:%d", bytes[2] >> 7, bytes[3] >> 4,
			      bytes[3] & 15);
	else
		buffer_printf(out, " Last CState:%d Deepest CState:%d Wake Reason 0x%x",
			      bytes[2] >> 4, bytes[2] & 15, bytes[3] & 15);
}

static void contents_describe(const struct packet *packet, const uint8_t *bytes, struct buffer *out)
{
	uint64_t value = packet->value;
	unsigned detail = packet->detail;

	switch (packet->kind) {
	case PACKET_TNT:
		buffer_add_char(out, ' ');
		for (unsigned bit = detail; bit--;)
			buffer_add_char(out, value >> bit & 1 ? 'T' : 'N');
		buffer_printf(out, " (%u)", detail);
		break;
	case PACKET_TIP ... PACKET_FUP:
		if (detail == IP_SUPPRESSED)
			buffer_add_string(out, " no ip");
		else
			buffer_printf(out, " 0x%" PRIx64, value);
		break;
	case PACKET_MODE_EXEC:
		buffer_printf(out, " IF:%d %" PRIu64, bytes[1] >> 2 & 1, value);
		break;
	case PACKET_MODE_TSX:
		buffer_printf(out, " TXAbort:%u InTX:%" PRIu64, detail, value);
		break;
	case PACKET_PIP:
		buffer_printf(out, " 0x%" PRIx64 " (NR=%u)", value >> 5, detail);
		break;
	case PACKET_VMCS:
		buffer_printf(out, " 0x%" PRIx64, value >> 12);
		break;
	case PACKET_TMA:
		buffer_printf(out, " CTC 0x%" PRIx64 " FC 0x%x", value, detail);
		break;
	case PACKET_TSC:
	case PACKET_MTC ... PACKET_MNT:
		buffer_printf(out, " 0x%" PRIx64, value);
		break;
	case PACKET_PTW:
		buffer_printf(out, " 0x%" PRIx64 " IP:%u", value, detail);
		break;
	case PACKET_EXSTOP:
		buffer_printf(out, " IP:%u", detail);
		break;
	case PACKET_MWAIT ... PACKET_PWRX:
		power_describe(packet, bytes, out);
		break;
	default:
		break;
	}
}

size_t packet_describe(struct bytes trace, struct buffer *out)
{
	AUTO(ipt) struct ipt *ipt = NULL;
	AUTO(error) struct error *error = ipt_open(&ipt);
	struct packet packet = { PACKET_BAD, 1 };

	if (error) {
		buffer_add_string(out, "Not decoded");
		return MIN(trace.size, PSB_SIZE);
	}
	ipt_start(ipt, trace);
	ipt_next(ipt, &packet);
	buffer_add_string(out, names[packet.kind]);
	contents_describe(&packet, trace.data, out);

	size_t size = packet.size;
	while (packet.kind != PACKET_BAD && size < MIN(trace.size, PADDED_SIZE) &&
	       !trace.data[size])
		size++;
	return size;
}
