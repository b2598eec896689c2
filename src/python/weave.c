#include "python/weave.h"

#include "python/late.h"
#include "python/spills.h"

/* How far a sample's time may lie outside its reading's. Either may be taken first. */
#define SLACK (MILLISECOND / 5)
#define READINGS_KEPT 1024

static const char *const gap_reasons[GAP_COUNT] = {
	[GAP_UNREAD] = "the interpreter had only just started, or its frames could not be read",
	[GAP_TOO_DEEP] = "they have too many frames",
	[GAP_IN_FLUX] = "the interpreter was between two frames, paged out, or in a subinterpreter",
	[GAP_UNMATCHED] = "no reading agreed with the sample",
};

const char *gap_reason(enum gap gap)
{
	return gap_reasons[gap];
}

void weaver_cleanup(struct weaver *weaver)
{
	interpreters_cleanup(&weaver->interpreters);
	readings_cleanup(&weaver->readings);
	map_free_values(&weaver->spills);
	free(weaver->frames.items);
}

static void virtual_add(struct weaver *weaver, uint64_t address)
{
	*VECTOR_ADD(&weaver->frames) = (struct frame){ address, .unwound = true };
}

static void mark_add(struct weaver *weaver, const char *name)
{
	const struct virtual_frame mark = { VIRTUAL_PYTHON, name, "[python]" };

	virtual_add(weaver, virtual_names_address(weaver->names, &mark));
}

static void gap_add(struct weaver *weaver, enum gap gap)
{
	weaver->gap = gap;
	mark_add(weaver, UNKNOWN_PYTHON_FRAMES);
}

static void run_add(struct weaver *weaver, struct run run)
{
	for (const struct read_frame *frame = run.frames; run.count--; frame++)
		virtual_add(weaver,
			    code_object_frame(frame->code, frame->instruction, weaver->names));
}

/* Returns the thread's history, without what is too old to matter. */
static const struct python_history *weave_begin(struct weaver *weaver,
						const struct perf_record *sample)
{
	struct python_history *history = map_get(&weaver->readings.histories, sample->tid);
	static const struct python_history none;

	weaver->frames.count = 0;
	weaver->gap = GAP_NONE;
	while (history && history->count > (weaver->keeps_readings ? READINGS_KEPT : 0) &&
	       history->oldest->ended + SLACK < sample->time)
		readings_drop_oldest(&weaver->readings, history);
	return history ?: &none;
}

/* A stack that had no Python in it is returned as it was. */
static struct stack weave_end(struct weaver *weaver, struct stack native)
{
	VECTOR_EACH(frame, &weaver->frames) {
		if (!frame->place) {
			weaver->stacks[weaver->gap]++;
			return (struct stack){ weaver->frames.items, weaver->frames.count,
					       native.cut };
		}
	}
	return native;
}

/* The interpreter that a frame is in, if it is, and if its caller shows where the frame ends. */
static struct interpreter *frame_interpreter(const struct weaver *weaver, struct stack native,
					     const struct frame *frame)
{
	return frame->unwound && frame + 1 < native.frames + native.count
		       ? interpreters_at(&weaver->interpreters, frame->place)
		       : NULL;
}

static bool frame_is_jitted(struct stack native, const struct frame *frame)
{
	return frame->unwound && frame + 1 < native.frames + native.count && frame->place->module &&
	       frame->place->module->kind == MODULE_JIT;
}

static const struct reading *reading_at(const struct python_history *history, uint64_t time)
{
	const struct reading *best = NULL;

	for (const struct reading *each = history->oldest; each && each->began < time + SLACK;
	     each = each->newer)
		if (reading_distance(each, time) < (best ? reading_distance(best, time) : SLACK))
			best = each;
	return best;
}

static enum gap reading_gap(const struct reading *reading)
{
	if (!reading)
		return GAP_UNREAD;
	return reading->ending == PYTHON_TOO_DEEP ? GAP_TOO_DEEP : GAP_IN_FLUX;
}

/* Python's frames are known even where the native stack has been cut short of their loops. */
static void remainder_add(struct weaver *weaver, const struct reading *reading, struct run run)
{
	mark_add(weaver, "[unknown native frames]");
	do
		run_add(weaver, run);
	while (reading_next_run(reading, &run));
	if (reading->ending != PYTHON_WHOLE)
		gap_add(weaver, reading_gap(reading));
}

struct stack weave_exact(struct weaver *weaver, const struct perf_record *sample,
			 struct stack native)
{
	const struct reading *reading = reading_at(weave_begin(weaver, sample), sample->time);
	const struct frame *last = native.frames + native.count - 1;
	struct run run = { 0 };
	bool has_run = reading && reading_next_run(reading, &run);

	for (const struct frame *frame = native.frames; frame <= last; frame++) {
		struct interpreter *interpreter = frame_interpreter(weaver, native, frame);
		bool is_loop = interpreter && interpreter_loop_has(interpreter, frame->place);
		/* The code of 3.14's JIT has no frame of its own, so it stands for its loop. */
		bool is_anchored = (interpreter || frame_is_jitted(native, frame)) && has_run &&
				   run.anchor - frame->sp < frame[1].sp - frame->sp;
		struct exported guess;

		if (is_anchored && interpreter &&
		    interpreter_bulk_guess(interpreter, frame->place, &guess))
			interpreter->bulk = guess;
		if (is_anchored || (is_loop && has_run && !run.anchor)) {
			run_add(weaver, run);
			if (!run.count) /* the loop is starting, or has finished */
				*VECTOR_ADD(&weaver->frames) = *frame;
			if (!is_anchored)
				gap_add(weaver, GAP_TOO_DEEP);
			has_run = reading_next_run(reading, &run);
		} else if (is_loop && (frame->place->is_return || !has_run)) {
			gap_add(weaver, reading_gap(reading));
		} else {
			*VECTOR_ADD(&weaver->frames) = *frame;
		}
	}
	if (has_run && native.cut && (!run.anchor || run.anchor >= last->sp))
		remainder_add(weaver, reading, run);
	return weave_end(weaver, native);
}

static struct witness witness_of(struct weaver *weaver, const struct perf_record *sample,
				 struct stack native, const struct frame *frame)
{
	const struct frame *leaf = native.frames;

	while (!leaf->unwound)
		leaf++;

	const struct registers *registers = &native.registers[frame - leaf];
	struct bytes copy = sample->sample.stack;
	size_t start = MIN(frame->sp - leaf->sp, copy.size);
	size_t size = MIN(frame[1].sp - frame->sp, copy.size - start);
	struct witness witness = { sample->time, { frame->sp, { copy.data + start, size } } };
	uint64_t spills = spills_at(&weaver->spills, frame->place);

	for (uint32_t known = registers->known; known; known &= known - 1)
		witness.live[witness.count++] = registers->values[__builtin_ctz(known)];
	for (size_t at = 0; spills && at + 8 <= size; at += 8, spills >>= 1)
		if (spills & 1)
			memcpy(&witness.live[witness.count++], copy.data + start + at, 8);
	return witness;
}

/* Returns false if the frame is no call of the loop. */
static bool late_frame_add(struct weaver *weaver, const struct python_history *history,
			   struct habit *habit, struct witness witness, bool is_loop)
{
	struct run run;
	uint64_t instruction;

	if (late_match(history, &witness, habit, &run, &instruction)) {
		virtual_add(weaver,
			    code_object_frame(run.frames->code, instruction, weaver->names));
		run_add(weaver, (struct run){ run.frames + 1, run.count - 1 });
		return true;
	}
	if (is_loop) {
		gap_add(weaver, history->count ? GAP_UNMATCHED : GAP_UNREAD);
		run_add(weaver, late_settled(history, &witness));
	}
	return is_loop;
}

/* Where nearly all of the loop has been moved out as cold, samples miss the part with the name. */
static void bulk_seek(struct weaver *weaver, const struct python_history *history,
		      const struct perf_record *sample, struct stack native,
		      const struct frame *frame)
{
	struct interpreter *interpreter = frame_interpreter(weaver, native, frame);
	struct exported guess;
	struct run run;
	uint64_t instruction;

	if (!interpreter || !interpreter_bulk_guess(interpreter, frame->place, &guess))
		return;

	struct witness witness = witness_of(weaver, sample, native, frame);
	if (late_match(history, &witness, &(struct habit){ 0 }, &run, &instruction))
		interpreter->bulk = guess;
}

/* A JIT's code leaves nothing to check a reading against. False if no loop runs it here. */
static bool jitted_frame_add(struct weaver *weaver, const struct python_history *history,
			     uint64_t time, struct stack native, const struct frame *frame)
{
	bool calls_jit = frame > native.frames && frame_is_jitted(native, frame - 1) &&
			 frame_interpreter(weaver, native, frame);
	if (!calls_jit && !frame_is_jitted(native, frame))
		return false;

	struct witness witness = { time, { frame->sp, { .size = frame[1].sp - frame->sp } } };
	if (!late_is_anchored(history, &witness))
		return false;
	gap_add(weaver, GAP_UNMATCHED);
	run_add(weaver, late_settled(history, &witness));
	return true;
}

struct stack weave_late(struct weaver *weaver, const struct perf_record *sample,
			struct stack native)
{
	const struct python_history *history = weave_begin(weaver, sample);

	for (const struct frame *frame = native.frames; frame < native.frames + native.count;
	     frame++) {
		bulk_seek(weaver, history, sample, native, frame);

		struct interpreter *interpreter = frame_interpreter(weaver, native, frame);
		bool is_loop = interpreter && interpreter_loop_has(interpreter, frame->place);
		/* A cold part of the loop has a frame of the same size as the rest has. */
		if (is_loop)
			interpreter->loop_size = frame[1].sp - frame->sp;
		if (interpreter && frame[1].sp - frame->sp == interpreter->loop_size &&
		    late_frame_add(weaver, history, &interpreter->habit,
				   witness_of(weaver, sample, native, frame), is_loop))
			continue;
		if (!jitted_frame_add(weaver, history, sample->time, native, frame))
			*VECTOR_ADD(&weaver->frames) = *frame;
	}

	struct stack woven = weave_end(weaver, native);
	weaver->late_stacks += woven.frames != native.frames;
	return woven;
}
