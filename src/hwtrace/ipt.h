/* Intel PT's bytes to packets, by libipt. It is loaded on demand, and a build may lack it. */
#pragma once

#include "base/error.h"

#define PSB_BYTES "\2\202\2\202\2\202\2\202\2\202\2\202\2\202\2\202"
#define PSB_SIZE 16

/* By the names of Intel's manual. The comments say what `value` and `detail` hold. */
enum packet_kind {
	PACKET_BAD, /* one byte that starts no packet */
	PACKET_PAD,
	PACKET_TNT, /* bits, the first the highest; how many */
	PACKET_TIP, /* these four: the low bytes of an address; enum ip_form */
	PACKET_TIP_PGE,
	PACKET_TIP_PGD,
	PACKET_FUP,
	PACKET_PSB,
	PACKET_PSBEND,
	PACKET_OVF,
	PACKET_STOP,
	PACKET_MODE_EXEC, /* 16, 32 or 64 */
	PACKET_MODE_TSX,  /* whether in a transaction; whether one was aborted */
	PACKET_PIP,	  /* CR3; whether in a guest */
	PACKET_VMCS,
	PACKET_TSC,
	PACKET_TMA, /* the crystal's count; the fast counter */
	PACKET_MTC,
	PACKET_CYC,
	PACKET_CBR,
	PACKET_MNT,
	PACKET_PTW,    /* these two: `detail` is whether a FUP follows */
	PACKET_EXSTOP, /* no value */
	PACKET_MWAIT,  /* these three are left as bytes */
	PACKET_PWRE,
	PACKET_PWRX,
	PACKET_LOST, /* these two are a feed's: the trace breaks off, or ends */
	PACKET_END,
};

enum ip_form {
	IP_SUPPRESSED,
	IP_LOW_16,
	IP_LOW_32,
	IP_SIGNED_48,
	IP_LOW_48,
	IP_WHOLE = 6,
};

struct packet {
	enum packet_kind kind;
	uint16_t size, detail;
	uint64_t value;
};

struct ipt;

struct error *ipt_open(struct ipt **ret) MUST_CHECK;
void ipt_free(struct ipt *ipt);
DEFINE_CLEANUP(ipt, struct ipt, ipt_free)

/* `trace` must not be empty, and is borrowed until the next start. */
void ipt_start(struct ipt *ipt, struct bytes trace);
/* False if no whole packet is left. After a bad one, start again. */
bool ipt_next(struct ipt *ipt, struct packet *ret);
