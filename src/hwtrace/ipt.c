#include "hwtrace/ipt.h"

#if __has_include(<intel-pt.h>)

#include <dlfcn.h>
#include <intel-pt.h>

#define IPT(library, function) ((typeof(&(function)))dlsym(library, #function))

struct ipt {
	struct pt_packet_decoder *decoder;
	typeof(&pt_pkt_alloc_decoder) new;
	typeof(&pt_pkt_free_decoder) release;
	typeof(&pt_pkt_sync_set) seek;
	typeof(&pt_pkt_next) next;
};

struct error *ipt_open(struct ipt **ret)
{
	void *library = dlopen("libipt.so.2", RTLD_LAZY);
	struct ipt found = { 0 };

	if (library)
		found = (struct ipt){ NULL, IPT(library, pt_pkt_alloc_decoder),
				      IPT(library, pt_pkt_free_decoder),
				      IPT(library, pt_pkt_sync_set), IPT(library, pt_pkt_next) };
	if (!found.new || !found.release || !found.seek || !found.next)
		return error_hint(error_new("cannot load libipt: %s", dlerror()),
				  "install libipt2");
	*ret = NEW(struct ipt);
	**ret = found;
	return NULL;
}

void ipt_free(struct ipt *ipt)
{
	ipt->release(ipt->decoder);
	free(ipt);
}

void ipt_start(struct ipt *ipt, struct bytes trace)
{
	uint8_t *begin = (uint8_t *)trace.data;
	struct pt_config config = { sizeof config, begin, begin + trace.size };

	ipt->release(ipt->decoder);
	ipt->decoder = ipt->new (&config);
	if (!ipt->decoder)
		memory_exhausted();
	ipt->seek(ipt->decoder, 0);
}

static struct packet mode_convert(const struct pt_packet *from)
{
	const struct pt_packet_mode *mode = &from->payload.mode;

	if (mode->leaf == pt_mol_tsx)
		return (struct packet){ PACKET_MODE_TSX, from->size, mode->bits.tsx.abrt,
					mode->bits.tsx.intx };
	return (struct packet){ PACKET_MODE_EXEC, from->size,
				.value = mode->bits.exec.csl ? 64 : 16 << mode->bits.exec.csd };
}

static struct packet packet_convert(const struct pt_packet *from)
{
	const typeof(from->payload) *is = &from->payload;

#define AS(kind, value, detail)                          \
	(struct packet)                                  \
	{                                                \
		PACKET_##kind, from->size, detail, value \
	}
	/* clang-format off */
	switch (from->type) {
	case ppt_pad:     return AS(PAD, 0, 0);
	case ppt_tnt_8:
	case ppt_tnt_64:  return AS(TNT, is->tnt.payload, is->tnt.bit_size);
	case ppt_tip:     return AS(TIP, is->ip.ip, is->ip.ipc);
	case ppt_tip_pge: return AS(TIP_PGE, is->ip.ip, is->ip.ipc);
	case ppt_tip_pgd: return AS(TIP_PGD, is->ip.ip, is->ip.ipc);
	case ppt_fup:     return AS(FUP, is->ip.ip, is->ip.ipc);
	case ppt_psb:     return AS(PSB, 0, 0);
	case ppt_psbend:  return AS(PSBEND, 0, 0);
	case ppt_ovf:     return AS(OVF, 0, 0);
	case ppt_stop:    return AS(STOP, 0, 0);
	case ppt_mode:    return mode_convert(from);
	case ppt_pip:     return AS(PIP, is->pip.cr3, is->pip.nr);
	case ppt_vmcs:    return AS(VMCS, is->vmcs.base, 0);
	case ppt_tsc:     return AS(TSC, is->tsc.tsc, 0);
	case ppt_tma:     return AS(TMA, is->tma.ctc, is->tma.fc);
	case ppt_mtc:     return AS(MTC, is->mtc.ctc, 0);
	case ppt_cyc:     return AS(CYC, is->cyc.value, 0);
	case ppt_cbr:     return AS(CBR, is->cbr.ratio, 0);
	case ppt_mnt:     return AS(MNT, is->mnt.payload, 0);
	case ppt_ptw:     return AS(PTW, is->ptw.payload, is->ptw.ip);
	case ppt_exstop:  return AS(EXSTOP, 0, is->exstop.ip);
	case ppt_mwait:   return AS(MWAIT, 0, 0);
	case ppt_pwre:    return AS(PWRE, 0, 0);
	case ppt_pwrx:    return AS(PWRX, 0, 0);
	default:          return (struct packet){ PACKET_BAD, 1 };
	}
	/* clang-format on */
#undef AS
}

bool ipt_next(struct ipt *ipt, struct packet *ret)
{
	struct pt_packet packet;
	int status = ipt->next(ipt->decoder, &packet, sizeof packet);

	*ret = status < 0 ? (struct packet){ PACKET_BAD, 1 } : packet_convert(&packet);
	return status != -pte_eos;
}

#else

struct error *ipt_open(struct ipt **ret)
{
	return error_hint(error_new("this sonde was built without libipt"),
			  "read the recording on x86-64");
}

/* With no way to open one, these are never called. */
void ipt_free(struct ipt *ipt)
{
}

void ipt_start(struct ipt *ipt, struct bytes trace)
{
}

bool ipt_next(struct ipt *ipt, struct packet *ret)
{
	return false;
}

#endif
