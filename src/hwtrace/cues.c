#include "hwtrace/cues.h"

static uint64_t ip_expand(struct cues *cues, const struct packet *packet)
{
	static const uint8_t bits[] = { [IP_LOW_16] = 16, [IP_LOW_32] = 32, [IP_LOW_48] = 48 };

	switch (packet->detail) {
	case IP_SUPPRESSED:
		return 0;
	case IP_SIGNED_48:
		return cues->last_ip = (int64_t)(packet->value << 16) >> 16;
	case IP_LOW_16:
	case IP_LOW_32:
	case IP_LOW_48:
		return cues->last_ip =
			       (cues->last_ip & UINT64_MAX << bits[packet->detail]) | packet->value;
	default:
		return cues->last_ip = packet->value;
	}
}

static struct cue cue_at(struct cues *cues, enum cue_kind kind, const struct packet *packet)
{
	cues->fup_meaning = CUE_NONE;
	return (struct cue){ kind, .value = ip_expand(cues, packet) };
}

static struct cue cue_of_gap(struct cues *cues, enum trace_gap_code code)
{
	cues->in_psb = false;
	cues->fup_meaning = CUE_SYNC;
	return (struct cue){ CUE_GAP, code };
}

struct cue cues_next(struct cues *cues)
{
	uint64_t sync_ip = 0;

	for (struct packet packet;;) {
		feed_next(&cues->feed, &packet);
		switch (packet.kind) {
		case PACKET_TNT:
			if (packet.detail)
				return (struct cue){ CUE_BITS, packet.detail, packet.value };
			break;
		case PACKET_TIP:
			return cue_at(cues, CUE_TARGET, &packet);
		case PACKET_TIP_PGE:
			return cue_at(cues, CUE_ENABLE, &packet);
		case PACKET_TIP_PGD:
			return cue_at(cues, CUE_DISABLE, &packet);
		case PACKET_FUP:
			if (!cues->in_psb)
				return cue_at(cues, cues->fup_meaning ?: CUE_INTERRUPT, &packet);
			sync_ip = ip_expand(cues, &packet); /* the time may be yet to come */
			break;
		case PACKET_PSB:
			cues->last_ip = sync_ip = 0;
			cues->in_psb = true;
			break;
		case PACKET_PSBEND:
			cues->in_psb = false;
			cues->fup_meaning = CUE_NONE;
			if (sync_ip)
				return (struct cue){ CUE_SYNC, .value = sync_ip };
			break;
		case PACKET_MODE_EXEC:
			cues->width = packet.value;
			break;
		case PACKET_MODE_TSX:
			cues->in_transaction = packet.value;
			cues->fup_meaning = packet.detail ? CUE_ABORT : CUE_TRANSACTION;
			break;
		case PACKET_PTW:
		case PACKET_EXSTOP:
			if (packet.detail)
				cues->fup_meaning = CUE_WAYPOINT;
			break;
		case PACKET_TSC ... PACKET_CBR:
			trace_clock_take(&cues->clock, &packet, cues->feed.reference);
			break;
		case PACKET_OVF:
			cues->last_ip = 0;
			return cue_of_gap(cues, TRACE_GAP_OVERFLOW);
		case PACKET_BAD:
			return cue_of_gap(cues, TRACE_GAP_BAD_PACKET);
		case PACKET_LOST:
			return cue_of_gap(cues, TRACE_GAP_LOST);
		case PACKET_END:
			return (struct cue){ CUE_END };
		default:
			break;
		}
	}
}
