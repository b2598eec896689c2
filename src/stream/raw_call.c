#include "stream/raw_call.h"

#include <fnmatch.h>

#include "syscalls/types.h"

/* perf's numbers for registers. */
enum {
	X86_BX = 1,
	X86_CX,
	X86_DX,
	X86_SI,
	X86_DI,
	X86_BP,
	X86_SP,
	X86_IP,
	X86_R8 = 16,
	X86_R9,
	X86_R10,
	ARM64_SP = 31,
};

static const struct {
	const char *name;
	const char *fields[RAW_FIELDS_MOST];
} raw_tracepoints[RAW_KINDS] = {
	[RAW_ENTER] = { "raw_syscalls:sys_enter", { "id", "args" } },
	[RAW_EXIT] = { "raw_syscalls:sys_exit", { "id", "ret" } },
	[RAW_SIGNAL] = { "signal:signal_deliver",
			 { "sig", "errno", "code", "sa_handler", "sa_flags" } },
};

/* uname(2) may be told to give a 32-bit name, so the size of the kernel's long has a say. */
static const struct {
	const char *arch;
	size_t word;
	enum syscall_abi native, compat;
} architectures[] = {
	{ "*86*", 8, ABI_X86_64, ABI_I386 },  { "*86*", 4, ABI_I386, ABI_I386 },
	{ "aarch64", 8, ABI_ARM64, ABI_ARM }, { "arm*", 8, ABI_ARM64, ABI_ARM },
	{ "arm*", 4, ABI_ARM, ABI_ARM },
};

static bool format_fill(struct raw_format *format, const char *const *names,
			const field_list *fields)
{
	for (size_t i = 0; i < RAW_FIELDS_MOST && names[i]; i++) {
		size_t count = strcmp(names[i], "args") ? 1 : 6;
		format->fields[i].size = 0;
		VECTOR_EACH(field, fields) {
			if (strcmp(field->name, names[i]) != 0)
				continue;
			format->fields[i].offset = field->offset;
			format->fields[i].size = field->size / count;
		}
		if (format->fields[i].size != 4 && format->fields[i].size != 8)
			return false;
	}
	return true;
}

bool raw_formats_find(struct raw_formats *formats, const struct perf_events *events,
		      bool is_recording, struct tracepoints *tracepoints, const char *arch)
{
	*formats = (struct raw_formats){ .native = ABI_UNKNOWN, .compat = ABI_UNKNOWN };
	VECTOR_EACH(each, events) {
		const struct perf_event *event = *each;
		struct tracepoint_layout layout;
		if (!tracepoints || event->attr.type != PERF_TYPE_TRACEPOINT ||
		    !(is_recording || event->terms.tells_calls) ||
		    !tracepoint_layout(tracepoints, event->attr.config, &layout))
			continue;
		/* Someone who recorded signal_deliver wants to see it as it is. */
		for (enum raw_kind kind = RAW_ENTER; kind < (is_recording ? RAW_SIGNAL : RAW_KINDS);
		     kind++)
			if (!formats->of[kind].event &&
			    !strcmp(layout.name, raw_tracepoints[kind].name) &&
			    format_fill(&formats->of[kind], raw_tracepoints[kind].fields,
					layout.fields))
				formats->of[kind].event = event;
	}
	for (size_t i = 0; arch && i < COUNT_OF(architectures); i++) {
		if (architectures[i].word == formats->of[RAW_ENTER].fields[0].size &&
		    !fnmatch(architectures[i].arch, arch, 0)) {
			formats->native = architectures[i].native;
			formats->compat = architectures[i].compat;
		}
	}
	return formats->of[RAW_ENTER].event && formats->of[RAW_EXIT].event;
}

static int64_t number_read(const uint8_t *at, size_t size)
{
	int32_t narrow;
	int64_t wide;

	if (size == sizeof narrow)
		return *(int32_t *)memcpy(&narrow, at, sizeof narrow);
	return *(int64_t *)memcpy(&wide, at, sizeof wide);
}

bool raw_values_read(const struct raw_formats *formats, const struct perf_record *sample,
		     struct raw_values *ret)
{
	enum raw_kind kind = raw_kind_of(formats, sample);
	const struct raw_format *format = &formats->of[kind];
	struct bytes raw = sample->sample.raw;

	for (size_t i = 0; i < RAW_FIELDS_MOST && format->fields[i].size; i++) {
		size_t offset = format->fields[i].offset, size = format->fields[i].size;
		size_t count = kind == RAW_ENTER && i ? COUNT_OF(ret->arguments) : 1;
		if (offset + count * size > raw.size)
			return false;
		ret->all[i] = number_read(raw.data + offset, size);
		for (size_t j = 0; count > 1 && j < count; j++)
			ret->arguments[j] = number_read(raw.data + offset + j * size, size) &
					    UINT64_MAX >> (64 - 8 * size);
	}
	return true;
}

static bool register_find(const struct perf_record *sample, unsigned number, uint64_t *ret)
{
	const struct sample_registers *registers = &sample->sample.user_registers;
	uint64_t bit = UINT64_C(1) << number;

	if (registers->mask & bit)
		*ret = registers->values.items[__builtin_popcountll(registers->mask & (bit - 1))];
	return registers->mask & bit;
}

bool raw_arguments_find(const struct perf_record *sample, enum syscall_abi abi,
			uint64_t arguments[6])
{
	static const uint8_t homes[][6] = {
		[ABI_X86_64] = { X86_DI, X86_SI, X86_DX, X86_R10, X86_R8, X86_R9 },
		[ABI_I386] = { X86_BX, X86_CX, X86_DX, X86_SI, X86_DI, X86_BP },
	};

	if (abi >= COUNT_OF(homes)) /* on Arm, the result replaces the first */
		return false;
	for (size_t i = 0; i < 6; i++) {
		if (!register_find(sample, homes[abi][i], &arguments[i]))
			return false;
		arguments[i] &= abi == ABI_I386 ? UINT32_MAX : UINT64_MAX;
	}
	return true;
}

static enum syscall_abi process_abi(const struct raw_formats *formats,
				    const struct perf_record *sample, bool is_narrow)
{
	uint64_t abi = sample->sample.user_registers.abi;

	return (abi ? abi == PERF_SAMPLE_REGS_ABI_32 : is_narrow) ? formats->compat
								  : formats->native;
}

/* The syscall instruction leaves its return address in cx, except on a CPU that uses FRED. */
static bool may_be_interrupt(const struct perf_record *sample)
{
	uint64_t cx, ip;

	return register_find(sample, X86_CX, &cx) && register_find(sample, X86_IP, &ip) && cx != ip;
}

/* With int 0x80, 64-bit code makes a 32-bit call, whose arguments come from other registers. */
enum syscall_abi raw_entry_abi(const struct raw_formats *formats, const struct perf_record *sample,
			       const struct raw_values *values, bool is_narrow)
{
	enum syscall_abi abi = process_abi(formats, sample, is_narrow);
	uint64_t narrow[6];

	if (abi != ABI_X86_64 || !may_be_interrupt(sample) ||
	    !raw_arguments_find(sample, ABI_I386, narrow))
		return abi;
	for (size_t i = 0; i < COUNT_OF(narrow); i++)
		if (narrow[i] != (uint32_t)values->arguments[i])
			return abi;
	return ABI_I386;
}

enum syscall_abi raw_exit_abi(const struct raw_formats *formats, const struct perf_record *sample,
			      bool is_narrow)
{
	enum syscall_abi abi = process_abi(formats, sample, is_narrow);

	return abi == ABI_X86_64 && may_be_interrupt(sample) ? ABI_UNKNOWN : abi;
}

uint64_t raw_stack_pointer(const struct raw_formats *formats, const struct perf_record *sample)
{
	uint64_t sp = 0;

	if (formats->compat == ABI_I386 || formats->native == ABI_ARM64)
		register_find(sample, formats->compat == ABI_I386 ? X86_SP : ARM64_SP, &sp);
	return sp;
}
