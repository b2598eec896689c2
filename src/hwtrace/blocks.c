#include "hwtrace/blocks.h"

#include "binary/zydis.h"
#include "hwtrace/traced.h"

#define RECENT_BITS 13
#define CODE_MOST 240 /* bytes of a block, so that one byte can count them */
#define MEMORY_MOST (1 << 30)

struct recent {
	uint64_t ip;
	uint32_t pid, era; /* `era` tells the width too */
	const struct block *block;
};

struct blocks {
	struct machine *machine;
	typeof(&ZydisDecoderInit) start;
	typeof(&ZydisDecoderDecodeInstruction) decode;
	struct map modules; /* by pointer: a map of blocks, by offset and width */
	size_t memory;
	uint32_t era;
	struct recent recent[1 << RECENT_BITS];
};

struct error *blocks_open(struct machine *machine, struct blocks **ret)
{
	void *library = NULL;

	TRY(zydis_load(&library));
	*ret = NEW(struct blocks);
	(*ret)->machine = machine;
	(*ret)->start = ZYDIS(library, DecoderInit);
	(*ret)->decode = ZYDIS(library, DecoderDecodeInstruction);
	return NULL;
}

void blocks_free(struct blocks *blocks)
{
	MAP_EACH(entry, &blocks->modules)
		map_free_values(entry->value);
	map_free_values(&blocks->modules);
	free(blocks);
}

void blocks_doubt(struct blocks *blocks)
{
	blocks->era += 128;
	if (!blocks->era)
		memset(blocks->recent, 0, sizeof blocks->recent);
}

/* What goes to another privilege level or segment, other than by a far jump, call or return. */
static uint32_t far_flags(ZydisMnemonic mnemonic)
{
	switch (mnemonic) {
	case ZYDIS_MNEMONIC_SYSCALL:
	case ZYDIS_MNEMONIC_SYSENTER:
		return TRACED_CALL | TRACED_SYSTEM;
	case ZYDIS_MNEMONIC_SYSRET:
	case ZYDIS_MNEMONIC_SYSEXIT:
		return TRACED_RETURN | TRACED_SYSTEM;
	case ZYDIS_MNEMONIC_INT:
	case ZYDIS_MNEMONIC_INT1:
	case ZYDIS_MNEMONIC_INT3:
		return TRACED_CALL | TRACED_INTERRUPT;
	case ZYDIS_MNEMONIC_IRET:
	case ZYDIS_MNEMONIC_IRETD:
	case ZYDIS_MNEMONIC_IRETQ:
	case ZYDIS_MNEMONIC_UIRET:
		return TRACED_RETURN | TRACED_INTERRUPT;
	case ZYDIS_MNEMONIC_VMLAUNCH:
	case ZYDIS_MNEMONIC_VMRESUME:
		return TRACED_CALL;
	default:
		return 0;
	}
}

static void end_classify(const ZydisDecodedInstruction *last, struct block *block)
{
	bool is_direct = last->raw.imm[0].is_relative;
	bool is_near = last->meta.branch_type != ZYDIS_BRANCH_TYPE_FAR;
	uint32_t flags = far_flags(last->mnemonic);

	if (last->meta.isa_ext == ZYDIS_ISA_EXT_RTM)
		return; /* it branches only by an abort, of which the trace tells */
	if (flags) {
		block->end = BLOCK_INDIRECT;
	} else if (last->meta.category == ZYDIS_CATEGORY_COND_BR) {
		block->end = BLOCK_CONDITIONAL;
		flags = TRACED_CONDITIONAL;
	} else if (last->mnemonic == ZYDIS_MNEMONIC_RET) {
		block->end = is_near ? BLOCK_RETURN : BLOCK_INDIRECT;
		flags = TRACED_RETURN;
	} else if (last->mnemonic == ZYDIS_MNEMONIC_CALL || last->mnemonic == ZYDIS_MNEMONIC_JMP) {
		block->end = is_direct ? BLOCK_DIRECT : BLOCK_INDIRECT;
		flags = last->mnemonic == ZYDIS_MNEMONIC_CALL ? TRACED_CALL : 0;
	} else {
		return;
	}
	block->flags = TRACED_BRANCH | flags;
	block->distance = is_direct ? (int32_t)last->raw.imm[0].value.s : 0;
	/* A call to the next instruction only asks where that is. */
	block->is_stacked = flags == TRACED_CALL && last->mnemonic == ZYDIS_MNEMONIC_CALL &&
			    is_near && (!is_direct || block->distance);
}

static struct block *block_decode(struct blocks *blocks, struct bytes code, unsigned width)
{
	uint8_t starts[CODE_MOST + 1] = { 0 };
	struct block head = { BLOCK_FALLS };
	ZydisDecodedInstruction instruction;
	ZydisDecoder zydis;

	if (width == 64)
		blocks->start(&zydis, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	else if (width == 32)
		blocks->start(&zydis, ZYDIS_MACHINE_MODE_LEGACY_32, ZYDIS_STACK_WIDTH_32);
	else
		blocks->start(&zydis, ZYDIS_MACHINE_MODE_LEGACY_16, ZYDIS_STACK_WIDTH_16);
	while (head.end == BLOCK_FALLS &&
	       ZYAN_SUCCESS(blocks->decode(&zydis, NULL, code.data + head.size,
					   code.size - head.size, &instruction))) {
		starts[++head.count] = head.size += instruction.length;
		end_classify(&instruction, &head);
	}
	if (!head.count)
		return NULL;

	size_t size = sizeof head + head.count + 1 + head.size;
	struct block *block = memory_new(1, size);
	*block = head;
	memcpy(mempcpy(block->starts, starts, head.count + 1), code.data, head.size);
	blocks->memory += size;
	return block;
}

/* The kernel patches itself as it runs, so no file has its code. */
static const struct block *block_load(struct blocks *blocks, uint32_t pid, uint64_t ip,
				      unsigned width)
{
	const struct mapping *mapping = machine_mapping(blocks->machine, pid, false, ip);
	if (!mapping)
		return NULL;

	struct object *object = module_object(mapping->module);
	mapping->module->has_samples = true; /* so that its fault is told */
	if (!object)
		return NULL;

	struct map *known = map_get(&blocks->modules, (uintptr_t)mapping->module);
	if (!known)
		map_put(&blocks->modules, (uintptr_t)mapping->module, known = NEW(struct map));

	uint64_t offset = ip - mapping->start + mapping->offset, key = offset * 4 + width / 32;
	struct block *block = map_get(known, key);
	if (block || blocks->memory > MEMORY_MOST)
		return block;

	uint8_t code[CODE_MOST];
	ssize_t size =
		pread(object_fd(object), code, MIN(sizeof code, mapping->end - ip), (off_t)offset);
	block = size > 0 ? block_decode(blocks, (struct bytes){ code, size }, width) : NULL;
	if (block)
		map_put(known, key, block);
	return block;
}

const struct block *blocks_find(struct blocks *blocks, uint32_t pid, uint64_t ip, unsigned width)
{
	struct recent *recent =
		&blocks->recent[(ip ^ ip >> RECENT_BITS) % COUNT_OF(blocks->recent)];
	uint32_t era = blocks->era + width;

	if (recent->ip != ip || recent->pid != pid || recent->era != era)
		*recent = (struct recent){ ip, pid, era, block_load(blocks, pid, ip, width) };
	return recent->block;
}
