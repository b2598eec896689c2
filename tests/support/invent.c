#include "support/invent.h"

#include <linux/magic.h>

#include "syscalls/types.h"

enum {
	MOST_ELEMENTS = 3,
	LONGEST_PIECE = 2 * PATH_BYTES + 8,
};

struct inventor {
	struct random *random;
	size_t word;
	struct buffer pieces;
};

/* Memory under construction: the arguments, or a struct and all that follows it. */
struct region {
	uint8_t *data;
	size_t size;
};

static struct region region_from(struct region region, size_t offset)
{
	offset = MIN(offset, region.size);
	return (struct region){ region.data + offset, region.size - offset };
}

static void number_store(struct region region, struct slot slot, uint64_t number)
{
	region = region_from(region, slot.offset);
	memcpy(region.data, &number, MIN(MIN(slot.size, sizeof number), region.size));
}

/* Small numbers serve as counts, fds and addresses alike, so keys often match by chance. */
static uint64_t number_invent(struct random *random)
{
	static const uint64_t edges[] = { -1,	      -100,	 INT32_MAX, INT32_MIN,
					  UINT32_MAX, INT64_MIN, PATH_BYTES };

	if (random_one_in(random, 2))
		return random_below(random, 20);
	return random_one_in(random, 2) ? RANDOM_PICK(random, edges) : random_number(random);
}

static void region_fill(struct inventor *inventor, struct region region)
{
	struct random *random = inventor->random;

	if (region.size > PATH_BYTES / 2)
		memset(region.data, (uint8_t)random_next(random), region.size);
	else if (random_one_in(random, 3))
		random_text(random, region.data, region.size);
	else
		for (size_t at = 0; at < region.size; at += inventor->word)
			number_store(region, (struct slot){ at, inventor->word },
				     number_invent(random));
}

/* Mostly of the size that is asked for. The caller frees its data. */
static struct region region_invent(struct inventor *inventor, size_t size)
{
	struct random *random = inventor->random;

	if (random_one_in(random, 5))
		size = random_below(random, random_one_in(random, 30) ? LONGEST_PIECE : size + 20);

	struct region region = { memory_new(size, 1), size };
	region_fill(inventor, region);
	return region;
}

/* Takes the region. */
static void piece_add(struct inventor *inventor, uint64_t key, enum piece_kind kind,
		      struct region region)
{
	struct random *random = inventor->random;

	for (int moment = MOMENT_ENTRY; moment <= MOMENT_RETURN; moment++) {
		struct piece piece = { key, region.size, kind, moment };
		if (random_one_in(random, moment == MOMENT_RETRY ? 2 : 8))
			continue;
		if (random_one_in(random, 50))
			piece.kind = random_below(random, PIECE_EXEC_ARGV + 2);
		if (random_one_in(random, 200))
			piece.size = number_invent(random);
		buffer_add(&inventor->pieces, &piece, sizeof piece);
		buffer_add(&inventor->pieces, region.data, region.size);
		buffer_add_spaces(&inventor->pieces, -region.size % 8);
	}
	free(region.data);
}

/* Untrusted text, mostly with the last byte that its kind calls for. */
static void text_add(struct inventor *inventor, uint64_t key, enum piece_kind kind, char end)
{
	struct region text = region_invent(inventor, random_below(inventor->random, 40));

	random_text(inventor->random, text.data, MIN(text.size, 40));
	if (text.size && !random_one_in(inventor->random, 8))
		text.data[text.size - 1] = end;
	piece_add(inventor, key, kind, text);
}

static void file_add(struct inventor *inventor, uint32_t fd)
{
	static const uint64_t magics[] = { PIPEFS_MAGIC,	SOCKFS_MAGIC, NSFS_MAGIC,
					   ANON_INODE_FS_MAGIC, TMPFS_MAGIC,  0 };
	enum piece_kind kind = PIECE_PATH + random_below(inventor->random, 3);

	if (kind != PIECE_PSEUDO_FILE) {
		text_add(inventor, fd, kind, '/');
		return;
	}
	struct region file = region_invent(inventor, sizeof(struct pseudo_file) + 10);
	number_store(file, (struct slot){ offsetof(struct pseudo_file, magic), 8 },
		     RANDOM_PICK(inventor->random, magics));
	piece_add(inventor, fd, kind, file);
}

/* Stores a new address, or an fd, and returns it. */
static uint32_t key_invent(struct inventor *inventor, struct region parent, struct slot slot)
{
	uint32_t key =
		random_below(inventor->random, random_one_in(inventor->random, 8) ? 20 : INT32_MAX);

	number_store(parent, slot, key);
	return key;
}

static void value_invent(struct inventor *inventor, const struct type *type, struct region parent,
			 size_t offset);

/* Steers a switch, whose cases chance alone would never meet. */
static const struct type *type_choose(struct inventor *inventor, const struct type *type,
				      struct region parent)
{
	while (type->kind == TYPE_SWITCH) {
		size_t index = random_below(inventor->random, type->count + 1);
		if (index < type->count)
			number_store(parent, type->slot, type->choices[index].value);
		type = index < type->count ? type->choices[index].type : type->target;
	}
	return type;
}

static void elements_invent(struct inventor *inventor, const struct type *element,
			    struct region region)
{
	for (size_t i = 0; i < MOST_ELEMENTS && i * element->size < region.size; i++)
		value_invent(inventor, element, region_from(region, i * element->size), 0);
}

static void pointer_invent(struct inventor *inventor, const struct type *type, struct region parent,
			   uint64_t address)
{
	struct random *random = inventor->random;
	const struct type *target = type_choose(inventor, type->target, parent);
	size_t count = type->extent == EXTENT_FIXED ? type->count : 1;

	if (type->extent == EXTENT_ELEMENTS)
		count = random_below(random, target->size > 1 ? MOST_ELEMENTS + 1 : 40);

	struct region memory = region_invent(inventor, count * (target->size ?: 64));
	elements_invent(inventor, target, memory);
	if (type->extent == EXTENT_BYTES)
		count = memory.size;
	piece_add(inventor, address, PIECE_MEMORY, memory);

	if (type->indirect) {
		struct region length = region_invent(inventor, 4);
		number_store(length, (struct slot){ 0, 4 }, count);
		piece_add(inventor, key_invent(inventor, parent, type->slot), PIECE_MEMORY, length);
	} else if (type->extent >= EXTENT_ELEMENTS && !random_one_in(random, 8)) {
		number_store(parent, type->slot, count);
	}
}

static void argv_invent(struct inventor *inventor, uint64_t address)
{
	struct slot slot = { 0, inventor->word };
	struct region vector = region_invent(inventor, (MOST_ELEMENTS + 1) * slot.size);

	for (int i = 0; i < MOST_ELEMENTS; i++, slot.offset += slot.size)
		text_add(inventor, key_invent(inventor, vector, slot), PIECE_MEMORY, '\0');
	number_store(vector, slot, 0);
	piece_add(inventor, random_one_in(inventor->random, 3) ? 0 : address, PIECE_MEMORY, vector);
	text_add(inventor, 0, PIECE_EXEC_NAME, '\0');
	text_add(inventor, 0, PIECE_EXEC_ARGV, '\0');
}

static void value_invent(struct inventor *inventor, const struct type *type, struct region parent,
			 size_t offset)
{
	if (random_one_in(inventor->random, 12))
		return;
	type = type_choose(inventor, type, parent);

	struct slot slot = { offset, type->size };
	struct region own = region_from(parent, offset);
	switch (type->kind) {
	case TYPE_ENUM:
	case TYPE_FLAGS:
		if (type->count && random_one_in(inventor->random, 2))
			number_store(
				parent, slot,
				type->constants[random_below(inventor->random, type->count)].value);
		break;
	case TYPE_FD:
		file_add(inventor, key_invent(inventor, parent, slot));
		break;
	case TYPE_PATH:
	case TYPE_TEXT:
		text_add(inventor, key_invent(inventor, parent, slot), PIECE_MEMORY, '\0');
		break;
	case TYPE_ARGV:
		argv_invent(inventor, key_invent(inventor, parent, slot));
		break;
	case TYPE_POINTER:
		pointer_invent(inventor, type, parent, key_invent(inventor, parent, slot));
		break;
	case TYPE_ARRAY:
		elements_invent(inventor, type->target, own);
		break;
	case TYPE_STRUCT:
		for (size_t i = 0; i < type->count; i++)
			value_invent(inventor, type->fields[i].type, own, type->fields[i].offset);
		break;
	default:
		break;
	}
}

static struct record head_invent(struct random *random, enum syscall_abi abi)
{
	struct record head = { .abi = abi };

	if (random_one_in(random, 3))
		head.flags = random_next(random) & ~CALL_HAS_STACK;
	head.time = random_number(random);
	head.pid = head.cpu = number_invent(random);
	head.tid = number_invent(random);
	random_text(random, head.comm, sizeof head.comm);
	return head;
}

static void record_add(struct script *script, struct call_record *call, enum record_kind kind,
		       const char *pieces, size_t size)
{
	call->head.kind = kind;
	script_add(script, call, sizeof *call);
	if (size)
		script_append(script, pieces, size);
}

size_t invent_call(struct random *random, struct script *script, enum syscall_abi abi,
		   int32_t number)
{
	struct inventor inventor = { random, syscall_tables[abi].word };
	struct call_record call = { head_invent(random, abi), .number = number };
	struct region arguments = { call.arguments.bytes, sizeof call.arguments };
	const struct syscall *syscall = syscall_find(abi, number);

	call.duration = random_number(random);
	call.resumes = (int32_t)number_invent(random);
	call.result = (int64_t)(random_one_in(random, 6) ? -random_below(random, 530)
							 : number_invent(random));
	region_fill(&inventor, arguments);
	if (syscall)
		value_invent(&inventor, syscall->arguments, arguments, 0);
	while (random_one_in(random, 2))
		piece_add(&inventor, number_invent(random), PIECE_MEMORY,
			  region_invent(&inventor, 64));

	AUTO(buffer) struct buffer pieces = inventor.pieces;
	bool blocks = random_one_in(random, 4);
	size_t kept =
		random_one_in(random, 8) ? random_below(random, pieces.size + 1) : pieces.size;
	if (random_one_in(random, 4))
		record_add(script, &call, RECORD_INPUTS, pieces.data,
			   random_below(random, pieces.size + 1));
	if (blocks)
		record_add(script, &call, RECORD_BLOCKED, pieces.data, kept);
	record_add(script, &call, RECORD_CALL, pieces.data, kept);
	return 1 + blocks;
}

void invent_notice(struct random *random, struct script *script, enum syscall_abi abi)
{
	struct inventor inventor = { random, 4 };
	struct signal_record signal = { head_invent(random, abi) };
	bool exits = random_one_in(random, 2);

	region_fill(&inventor, (struct region){ signal.info, sizeof signal.info });
	signal.head.kind = exits ? RECORD_EXIT : RECORD_SIGNAL;
	script_add(script, &signal, exits ? sizeof(struct exit_record) : sizeof signal);
}
