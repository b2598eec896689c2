/* What a walk of CPython's frames is told, and the records that it makes. */
#pragma once

#include <stdint.h>

enum {
	PYTHON_FRAMES_MOST = 1280, /* above the interpreter's own default limit */
	PYTHON_TEXT_MOST = 4096,
	PYTHON_LINES_MOST = 20 << 10,
	PYTHON_RING_BYTES = 4 << 20,
};

/* Where one version keeps things: each is a member's offset, unless it says otherwise. */
struct python_layout {
	uint16_t runtime_interpreters;
	uint16_t interpreter_next, interpreter_threads;
	uint8_t thread_next, thread_interpreter, thread_id;
	uint8_t thread_top;		       /* its cframe, or without those its frame */
	uint8_t thread_base;		       /* a frame below all of its own; or 0 */
	uint8_t cframe_frame, cframe_previous; /* both 0 if there are none */
	uint8_t frame_code, frame_previous, frame_instruction, frame_owner;
	uint8_t code_first_line, code_file, code_name, code_lines, code_first_traced, code_bytecode;
	uint8_t ascii_text, unicode_text; /* the sizes of a string's two kinds of header */
};

/* What is the same in every version. */
enum {
	PYTHON_OBJECT_LENGTH = 16,
	PYTHON_BYTES_DATA = 32,
	PYTHON_STRING_STATE = 32,
	PYTHON_STRING_WIDTH_SHIFT = 2,
	PYTHON_STRING_COMPACT = 1 << 5,
	PYTHON_STRING_ASCII = 1 << 6,
	PYTHON_OWNED_BY_C_STACK = 3,
	PYTHON_REFERENCE_TAGS = 3, /* in a frame's pointer to its code, from 3.14 on */
	PYTHON_UNIT_BYTES = 2,	   /* of bytecode */
};

/* An interpreter in a process. */
struct python_runtime {
	uint64_t address;	/* of _PyRuntime */
	uint64_t pid_namespace; /* the inode of sonde's */
	struct python_layout layout;
};

enum python_record {
	PYTHON_CODE,
	PYTHON_READING,
};

/* A code object. It comes before the first reading that has its id, and may come again. */
struct python_code_record {
	uint32_t kind;
	uint32_t first_line;
	uint64_t id; /* a hash of its address and contents, since addresses are used again */
	uint64_t bytecode;
	uint32_t bytecode_size;
	struct python_text {
		uint16_t size;	/* in bytes */
		uint8_t width;	/* of a character */
		uint8_t is_cut; /* there was more */
	} name, file;
	uint32_t lines_size;
	uint8_t bytes[2 * PYTHON_TEXT_MOST + PYTHON_LINES_MOST]; /* of those three, with no gaps */
};

/*
 * One call of the interpreter's native loop executes a run of Python frames. Each run is followed
 * by its anchor, which has no code: its address lies in that call's frame on the native stack.
 */
struct python_frame {
	uint64_t address;
	uint64_t code;
	uint64_t instruction;
};

/* A thread's frames at one moment, leaf first. */
struct python_reading {
	uint32_t kind;
	uint32_t tid;
	uint64_t began, ended;
	uint32_t count;
	enum python_ending {
		PYTHON_WHOLE,
		PYTHON_TOO_DEEP,
		PYTHON_BROKEN,
	} ending;
	struct python_frame frames[PYTHON_FRAMES_MOST];
};
