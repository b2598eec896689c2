/* The tracer's memory. */
#pragma once

#include "capture/bpf/kernel.h"

enum task_mode {
	MODE_IGNORED, /* left out, though its children may not be */
	MODE_ARMED,   /* the command, while it still runs sonde's code */
	MODE_TRACED,
};

enum call_phase {
	PHASE_UNKNOWN, /* not seen entering or leaving a call yet */
	PHASE_IDLE,
	PHASE_SKIPPED, /* in a call that is not selected */
	PHASE_STAGED,  /* in the call that `call` describes */
};

/* Written only by its own thread, but for `counted` and `announced`. */
struct task_state {
	uint8_t mode;
	uint8_t phase;
	uint8_t alone; /* what it starts is not followed */
	uint8_t inputs_lost;
	uint32_t counted; /* in shared.live */
	uint32_t pid, tid;
	uint64_t announced; /* the start of the last call that was announced as blocked */
	struct {	    /* the interrupted call that the kernel will issue again */
		uint64_t ip, sp;
		int32_t number;
		int16_t result;
		uint8_t in_handler; /* which may jump away, and never return */
	} restart;
	uint64_t cgroup; /* that the call began in, if those are noted */
	struct call_record call;
	union {
		uint8_t pieces[STAGE_BYTES];
		struct {
			struct tally_record record;
			struct tally slots[TALLY_SLOTS];
		} tallies;
	};
};

const volatile struct tracer_config config SEC(".rodata.config");
struct tracer_shared shared;

/*
 * Even code that the verifier drops takes time to load. So the larger options that few traces use
 * are only in a second build of the program.
 */
#define EXTRA(option) (EXTRAS && config.option)

struct {
	__uint(type, BPF_MAP_TYPE_TASK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, struct task_state);
} states SEC(".maps");

/* The loader sizes the rest. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__type(key, uint32_t);
	__type(value, uint32_t); /* enum wish */
} wanted SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(key_size, sizeof(uint32_t));
} workspaces SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, 1);
	__uint(key_size, sizeof(uint32_t));
} ring SEC(".maps");

/* Only wakes the reader. */
struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
} doorbell SEC(".maps");
