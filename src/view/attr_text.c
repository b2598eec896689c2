#include "view/facts_text.h"

/* The names of bits, from the lowest. */
static const char sample_types[] =
	"IP TID TIME ADDR READ CALLCHAIN ID CPU PERIOD STREAM_ID RAW BRANCH_STACK REGS_USER "
	"STACK_USER WEIGHT DATA_SRC IDENTIFIER TRANSACTION REGS_INTR PHYS_ADDR AUX CGROUP "
	"DATA_PAGE_SIZE CODE_PAGE_SIZE WEIGHT_STRUCT";
static const char read_formats[] = "TOTAL_TIME_ENABLED TOTAL_TIME_RUNNING ID GROUP LOST";
static const char branch_types[] =
	"USER KERNEL HV ANY ANY_CALL ANY_RETURN IND_CALL ABORT_TX IN_TX NO_TX COND CALL_STACK "
	"IND_JUMP CALL NO_FLAGS NO_CYCLES TYPE_SAVE HW_INDEX PRIV_SAVE COUNTERS";

enum style {
	STYLE_DECIMAL,
	STYLE_SIGNED,
	STYLE_HEX,
};

struct member {
	const char *name;
	uint64_t value;
	enum style style;
	const char *bits; /* or NULL */
};

/* Bits without a name come last, as a number. */
static void bits_add(struct buffer *out, uint64_t value, const char *names)
{
	for (uint64_t bit = 1; *names; bit <<= 1) {
		size_t length = strcspn(names, " ");
		if (value & bit) {
			value &= ~bit;
			buffer_printf(out, "%.*s%s", (int)length, names, value ? "|" : "");
		}
		names += length + !!names[length];
	}
	if (value)
		buffer_add_hex(out, value);
}

static void member_add(struct buffer *out, const struct member *member)
{
	if (member->bits)
		bits_add(out, member->value, member->bits);
	else if (member->style == STYLE_HEX)
		buffer_add_hex(out, member->value);
	else if (member->style == STYLE_SIGNED)
		buffer_add_signed(out, (int64_t)member->value);
	else
		buffer_add_unsigned(out, member->value);
}

/* clang-format off */
#define M(name, ...) { #name, attr->name, __VA_ARGS__ }

void attr_text(struct buffer *out, const struct perf_event_attr *attr, const char *equals)
{
	const struct member members[] = {
		M(type), M(size), M(config, STYLE_HEX),
		{ "{ sample_period, sample_freq }", attr->sample_period },
		M(sample_type, .bits = sample_types), M(read_format, .bits = read_formats),
		M(disabled), M(inherit), M(pinned), M(exclusive), M(exclude_user), M(exclude_kernel),
		M(exclude_hv), M(exclude_idle), M(mmap), M(comm), M(freq), M(inherit_stat),
		M(enable_on_exec), M(task), M(watermark), M(precise_ip), M(mmap_data),
		M(sample_id_all), M(exclude_host), M(exclude_guest), M(exclude_callchain_kernel),
		M(exclude_callchain_user), M(mmap2), M(comm_exec), M(use_clockid), M(context_switch),
		M(write_backward), M(namespaces), M(ksymbol), M(bpf_event), M(aux_output), M(cgroup),
		M(text_poke), M(build_id), M(inherit_thread), M(remove_on_exec), M(sigtrap),
		{ "{ wakeup_events, wakeup_watermark }", attr->wakeup_events },
		M(bp_type),
		{ "{ bp_addr, config1 }", attr->config1, STYLE_HEX },
		{ "{ bp_len, config2 }", attr->config2, STYLE_HEX },
		M(branch_sample_type, .bits = branch_types),
		M(sample_regs_user, STYLE_HEX), M(sample_stack_user), M(clockid, STYLE_SIGNED),
		M(sample_regs_intr, STYLE_HEX), M(aux_watermark), M(sample_max_stack),
		M(aux_sample_size), M(sig_data),
	};
	/* clang-format on */
	const char *separator = "";

	for (const struct member *member = members; member < members + COUNT_OF(members);
	     member++) {
		if (!member->value)
			continue;
		buffer_printf(out, "%s%s%s", separator, member->name, equals);
		member_add(out, member);
		separator = ", ";
	}
}
