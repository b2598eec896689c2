/*
 * Reads one thread's Python frames out of the interpreter's memory.
 *
 * This is compiled twice: for BPF, which runs it in the thread itself, and for sonde, which reads
 * from outside. Each defines the four functions that are only declared here. Nothing that is read
 * is trusted: the thread may be between any two instructions.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "capture/bpf/python_records.h"

enum {
	PYTHON_THREADS_MOST = 8192,
	PYTHON_HASHED_WORDS = 20,
};

struct python_walk {
	/* Set by the caller. */
	struct python_runtime runtime;
	uint32_t own_tid; /* in the thread's own pid namespace */
	bool is_leader;
	uint64_t thread; /* where its state was last time, or 0; and afterwards, where it is */

	uint64_t interpreter, frame;
	uint64_t base;	   /* where the frames end, which before 3.15 is at 0 */
	uint64_t landmark; /* a frame that has been passed */
	uint64_t cframe, outer_cframe, outer_frame;
	uint32_t anchored; /* how many frames have their anchors */
	struct {
		uint64_t address, id, size;
		uint64_t file, file_hash;
		bool is_hidden;
	} code; /* the latest, which is often the next too */
	uint64_t object[33], hashed[PYTHON_HASHED_WORDS];
	struct python_reading reading;
};

typedef long python_step(uint32_t index, struct python_walk **walk);

static bool python_peek(struct python_walk *walk, void *to, uint32_t size, uint64_t from);
/* Until it returns 1. */
static void python_repeat(struct python_walk *walk, uint32_t most, python_step *step);
/* NULL if that code has been sent. */
static struct python_code_record *python_code_begin(struct python_walk *walk, uint64_t id);
static void python_code_send(struct python_walk *walk, struct python_code_record *code,
			     uint32_t size);

#define LAYOUT (walk->runtime.layout)
/* Of the object that was last fetched. */
#define MEMBER(type, offset) (*(type *)((uint8_t *)walk->object + (offset)))

static __always_inline bool object_fetch(struct python_walk *walk, uint64_t address,
					 uint8_t last_member)
{
	return python_peek(walk, walk->object, last_member + sizeof(uint64_t), address);
}

static uint64_t word_fetch(struct python_walk *walk, uint64_t address)
{
	return object_fetch(walk, address, 0) ? walk->object[0] : 0;
}

/* In a form that the verifier can follow. */
static __always_inline uint64_t at_most(uint64_t value, uint64_t limit)
{
	asm volatile("" : "+r"(value));
	if (value > limit)
		value = limit;
	asm volatile("" : "+r"(value));
	return value;
}

static __always_inline uint64_t hash_mix(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * 0x9e3779b97f4a7c15;
	return hash ^ hash >> 32;
}

/* Where a string's characters start, unless it is an instance of a subclass. */
static __always_inline uint64_t string_header_size(struct python_walk *walk, uint8_t state)
{
	return state & PYTHON_STRING_ASCII && state & PYTHON_STRING_COMPACT ? LAYOUT.ascii_text
									    : LAYOUT.unicode_text;
}

static __always_inline uint8_t string_width(uint8_t state)
{
	return state >> PYTHON_STRING_WIDTH_SHIFT & 7;
}

/*
 * Of a string or a bytes object: its address, its length, and what one read gives of its contents.
 * It is not static so that the verifier goes through it only once.
 */
__attribute__((noinline)) uint64_t python_contents_hash(struct python_walk *walk, uint64_t address,
							bool is_string);
uint64_t python_contents_hash(struct python_walk *walk, uint64_t address, bool is_string)
{
	if (!walk)
		return 0;
	if (!python_peek(walk, walk->hashed, sizeof walk->hashed, address) &&
	    !python_peek(walk, walk->hashed, at_most(-address % 4096, sizeof walk->hashed),
			 address))
		return 0;

	uint8_t state = walk->hashed[PYTHON_STRING_STATE / 8];
	uint64_t length = walk->hashed[PYTHON_OBJECT_LENGTH / 8], hash = hash_mix(address, length);
	uint64_t start = is_string ? string_header_size(walk, state) : PYTHON_BYTES_DATA;
	uint64_t end = start + length * (is_string ? string_width(state) : 1);

	for (uint64_t at = start; at < end && at <= sizeof walk->hashed - 8; at += 8) {
		uint64_t word = *(uint64_t *)((uint8_t *)walk->hashed + at);
		hash = hash_mix(hash, end - at < 8 ? word << (8 - (end - at)) * 8 : word);
	}
	return hash;
}

static __always_inline bool string_copy(struct python_walk *walk, uint64_t address,
					struct python_text *text, uint8_t *to)
{
	if (!object_fetch(walk, address, PYTHON_STRING_STATE))
		return false;

	uint8_t state = MEMBER(uint8_t, PYTHON_STRING_STATE);
	uint64_t size = MEMBER(uint64_t, PYTHON_OBJECT_LENGTH) * string_width(state);
	uint64_t characters = address + string_header_size(walk, state);

	if (!(state & PYTHON_STRING_COMPACT))
		characters = word_fetch(walk, characters);
	*text = (struct python_text){ at_most(size, PYTHON_TEXT_MOST), string_width(state),
				      size > PYTHON_TEXT_MOST };
	return python_peek(walk, to, at_most(size, PYTHON_TEXT_MOST), characters);
}

/* For the code object that was last fetched. It is not static either. */
__attribute__((noinline)) int python_code_describe(struct python_walk *walk);
int python_code_describe(struct python_walk *walk)
{
	struct python_code_record *code = walk ? python_code_begin(walk, walk->code.id) : NULL;
	if (!code)
		return true;

	uint64_t name = MEMBER(uint64_t, LAYOUT.code_name);
	uint64_t lines = MEMBER(uint64_t, LAYOUT.code_lines);

	code->kind = PYTHON_CODE;
	code->id = walk->code.id;
	code->first_line = MEMBER(uint32_t, LAYOUT.code_first_line);
	code->bytecode = walk->code.address + LAYOUT.code_bytecode;
	code->bytecode_size = walk->code.size;
	if (!string_copy(walk, name, &code->name, code->bytes) ||
	    !string_copy(walk, walk->code.file, &code->file,
			 code->bytes + at_most(code->name.size, PYTHON_TEXT_MOST)))
		return false;

	uint64_t used = at_most(code->name.size + code->file.size, 2 * PYTHON_TEXT_MOST);
	uint64_t size = at_most(word_fetch(walk, lines + PYTHON_OBJECT_LENGTH), PYTHON_LINES_MOST);

	code->lines_size =
		python_peek(walk, code->bytes + used, size, lines + PYTHON_BYTES_DATA) ? size : 0;
	python_code_send(walk, code, offsetof(struct python_code_record, bytes) + used + size);
	return true;
}

static __always_inline bool code_identify(struct python_walk *walk, uint64_t address)
{
	if (!object_fetch(walk, address, LAYOUT.code_bytecode - sizeof(uint64_t)))
		return false;

	uint64_t units = MEMBER(uint64_t, PYTHON_OBJECT_LENGTH);
	uint64_t file = MEMBER(uint64_t, LAYOUT.code_file);

	if (file != walk->code.file)
		walk->code.file_hash = python_contents_hash(walk, file, true);
	walk->code.file = file;
	walk->code.address = address;
	walk->code.size = units * PYTHON_UNIT_BYTES;
	/* Such as what 3.13 puts below an __init__. No traceback shows it. */
	walk->code.is_hidden = MEMBER(uint32_t, LAYOUT.code_first_traced) >= units;
	if (walk->code.is_hidden)
		return true;

	uint64_t id = hash_mix(address, units << 32 | MEMBER(uint32_t, LAYOUT.code_first_line));
	id = hash_mix(id, walk->code.file_hash);
	id = hash_mix(id, python_contents_hash(walk, MEMBER(uint64_t, LAYOUT.code_name), true));
	id = hash_mix(id, python_contents_hash(walk, MEMBER(uint64_t, LAYOUT.code_lines), false));
	walk->code.id = id | 1;
	return python_code_describe(walk);
}

static __always_inline long walk_end(struct python_walk *walk, enum python_ending ending)
{
	walk->reading.ending = ending;
	if (ending == PYTHON_BROKEN) /* a run that leads nowhere may be made of dead frames */
		walk->reading.count = walk->anchored;
	return 1;
}

static __always_inline long frame_add(struct python_walk *walk, struct python_frame frame)
{
	uint64_t count = walk->reading.count;

	if (count >= PYTHON_FRAMES_MOST)
		return walk_end(walk, PYTHON_TOO_DEEP);
	walk->reading.frames[count] = frame;
	walk->reading.count = count + 1;
	if (!frame.code)
		walk->anchored = count + 1;
	return 0;
}

/*
 * Before 3.13, each call of the loop has a cframe on the native stack. Its run ends where the
 * cframe before it was left. The first of all belongs to no call, and has no frames.
 */
static __always_inline void cframe_enter(struct python_walk *walk, uint64_t cframe)
{
	walk->outer_cframe = word_fetch(walk, cframe + LAYOUT.cframe_previous);
	walk->cframe = walk->outer_cframe ? cframe : 0;
	if (walk->cframe)
		walk->outer_frame = word_fetch(walk, walk->outer_cframe + LAYOUT.cframe_frame);
}

static long frame_step(uint32_t index, struct python_walk **context)
{
	struct python_walk *walk = *context;
	struct python_frame frame = { walk->frame };

	if (walk->cframe && frame.address == walk->outer_frame) {
		frame.address = walk->cframe;
		cframe_enter(walk, walk->outer_cframe);
		return frame_add(walk, frame);
	}
	if (frame.address == walk->base && !walk->cframe && walk->anchored == walk->reading.count)
		return walk_end(walk, PYTHON_WHOLE);
	/* While a call is being set up, dead frames may lead in a circle. This is Brent's test. */
	if (frame.address == walk->landmark ||
	    !object_fetch(walk, frame.address, LAYOUT.frame_owner & ~7))
		return walk_end(walk, PYTHON_BROKEN);
	if (!(index & (index - 1)))
		walk->landmark = frame.address;
	walk->frame = MEMBER(uint64_t, LAYOUT.frame_previous);
	if (MEMBER(uint8_t, LAYOUT.frame_owner) == PYTHON_OWNED_BY_C_STACK)
		return walk->cframe ? 0 : frame_add(walk, frame);

	uint64_t code = MEMBER(uint64_t, LAYOUT.frame_code) & ~(uint64_t)PYTHON_REFERENCE_TAGS;
	frame.instruction = MEMBER(uint64_t, LAYOUT.frame_instruction);
	if (code != walk->code.address && !code_identify(walk, code))
		return walk_end(walk, PYTHON_BROKEN);
	/* Before 3.13, a frame that has yet to start points one unit before its code. */
	if (frame.instruction + PYTHON_UNIT_BYTES - code - LAYOUT.code_bytecode >
	    walk->code.size + PYTHON_UNIT_BYTES)
		return walk_end(walk, PYTHON_BROKEN);
	frame.code = walk->code.id;
	return walk->code.is_hidden ? 0 : frame_add(walk, frame);
}

/*
 * Whether the state that was last fetched is the thread's, and is running Python. After a fork,
 * 3.11 leaves the parent's id in it. But a process's first thread is the last of its last
 * interpreter.
 */
static __always_inline bool thread_adopt(struct python_walk *walk)
{
	uint64_t top = MEMBER(uint64_t, LAYOUT.thread_top);

	if (MEMBER(uint64_t, LAYOUT.thread_interpreter) != walk->interpreter)
		return false;
	if (MEMBER(uint64_t, LAYOUT.thread_id) != walk->own_tid &&
	    (!walk->is_leader || MEMBER(uint64_t, LAYOUT.thread_next) ||
	     word_fetch(walk, walk->interpreter + LAYOUT.interpreter_next)))
		return false;
	walk->base = LAYOUT.thread_base ? MEMBER(uint64_t, LAYOUT.thread_base) : 0;
	if (top == walk->base)
		return false;
	walk->cframe = LAYOUT.cframe_previous ? top : 0;
	walk->frame = walk->cframe ? word_fetch(walk, top + LAYOUT.cframe_frame) : top;
	return walk->frame;
}

static long thread_step(uint32_t index, struct python_walk **context)
{
	struct python_walk *walk = *context;

	if (!walk->thread) {
		walk->interpreter = word_fetch(walk, walk->interpreter + LAYOUT.interpreter_next);
		if (!walk->interpreter)
			return 1;
		walk->thread = word_fetch(walk, walk->interpreter + LAYOUT.interpreter_threads);
		return 0;
	}
	if (!object_fetch(walk, walk->thread, LAYOUT.thread_id))
		return 1;

	uint64_t next = MEMBER(uint64_t, LAYOUT.thread_next);
	if (thread_adopt(walk))
		return 1;
	walk->thread = next;
	return 0;
}

/* Leaves the reading's tid and times to the caller. False if the thread is running no Python. */
static __always_inline bool python_walk_run(struct python_walk *walk)
{
	walk->frame = 0;
	walk->interpreter = word_fetch(walk, walk->runtime.address + LAYOUT.runtime_interpreters);
	if (!walk->interpreter)
		return false;
	if (!walk->thread || !object_fetch(walk, walk->thread, LAYOUT.thread_id) ||
	    !thread_adopt(walk)) {
		walk->thread = word_fetch(walk, walk->interpreter + LAYOUT.interpreter_threads);
		python_repeat(walk, PYTHON_THREADS_MOST, thread_step);
	}
	if (!walk->frame)
		return false;

	walk->reading.kind = PYTHON_READING;
	walk->reading.ending = PYTHON_TOO_DEEP;
	walk->reading.count = walk->anchored = 0;
	walk->code.address = walk->code.file = walk->landmark = -1;
	if (walk->cframe)
		cframe_enter(walk, walk->cframe);
	python_repeat(walk, 2 * PYTHON_FRAMES_MOST, frame_step);
	return true;
}

static __always_inline uint64_t python_reading_size(const struct python_reading *reading)
{
	return offsetof(struct python_reading, frames) +
	       at_most(reading->count, PYTHON_FRAMES_MOST) * sizeof *reading->frames;
}

#undef LAYOUT
#undef MEMBER
