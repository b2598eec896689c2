/* Each thread's recent readings, which wait here for their samples. All zeroes is an empty set. */
#pragma once

#include "base/vector.h"
#include "capture/sampling/python_remote.h"
#include "python/code.h"

/* As a struct python_frame. */
struct read_frame {
	uint64_t address;
	struct code_object *code; /* NULL in an anchor */
	uint64_t instruction;
};

struct reading {
	struct reading *older, *newer;
	uint64_t began, ended;
	enum python_ending ending;
	size_t count;
	struct read_frame frames[];
};

struct python_history {
	struct reading *oldest, *newest;
	size_t count;
	struct python_thread thread;
};

struct readings {
	struct map codes;     /* by id */
	struct map histories; /* by tid */
	size_t bytes;
};

/* A python_sink's `take`. */
void readings_take(void *readings, struct bytes record);

struct python_history *readings_of(struct readings *readings, uint32_t tid);
void readings_drop_oldest(struct readings *readings, struct python_history *history);
/* For a thread that has ended at that time. Its id may be in use again. */
void readings_forget(struct readings *readings, uint32_t tid, uint64_t time);
void readings_cleanup(struct readings *readings);

/* How far the time is from those at which it was being taken. */
static inline uint64_t reading_distance(const struct reading *reading, uint64_t time)
{
	return time < reading->began ? reading->began - time : time - MIN(time, reading->ended);
}

/* Frames that one call of the interpreter's loop executes, leaf first. */
struct run {
	const struct read_frame *frames;
	size_t count;
	uint64_t anchor; /* 0 if the reading stops short of it */
};

/* Steps to the next run outwards; the first comes after all zeroes. False if there is none. */
bool reading_next_run(const struct reading *reading, struct run *run);
