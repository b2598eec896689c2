#include "analysis/function_calls.h"

enum {
	KERNEL_DEPTH = 64, /* MAX_URETPROBE_DEPTH */
	/* It bounds memory. After a longjmp, we may hold more calls than the kernel does. */
	MOST_OPEN = 1024,
	SMALLEST_PAGE = 4096,
};

/* What a return takes off the stack. On i386 it is the address, and perhaps that of a result. */
#ifdef __aarch64__
#define POPPED_LEAST 0
#define POPPED_MOST 0
#define SP_REGISTER 31 /* as perf numbers them */
#else
#define POPPED_LEAST 4
#define POPPED_MOST 8
#define SP_REGISTER 7
#endif

struct open_call {
	struct function_call call;
	uint64_t sp, caller;
	bool is_wanted;
	struct frame frames[]; /* and after them, the payload */
};

typedef VECTOR(struct open_call *) call_list;

struct function_calls {
	struct machine *machine;
	struct walker *walker;
	struct map entries, exits; /* functions, by the index of their event */
	struct map nests;	   /* by nest_key(): a list of open calls, the outermost first */
	uint64_t stop;

	call_list ended;
	size_t given; /* of those */
	struct buffer mended;
};

struct function_calls *function_calls_new(struct machine *machine, struct walker *walker)
{
	struct function_calls *calls = NEW(struct function_calls);

	*calls = (struct function_calls){ machine, walker, .stop = UINT64_MAX };
	return calls;
}

void function_calls_free(struct function_calls *calls)
{
	function_calls_finish(calls);
	while (function_calls_next(calls))
		continue;
	map_cleanup(&calls->entries);
	map_cleanup(&calls->exits);
	free(calls->ended.items);
	buffer_cleanup(&calls->mended);
	free(calls);
}

void function_calls_watch(struct function_calls *calls, const struct probed_function *function,
			  const struct perf_event *entry, const struct perf_event *exit)
{
	map_put(&calls->entries, entry->index, (void *)function);
	if (exit)
		map_put(&calls->exits, exit->index, (void *)function);
}

/* A thread has a stack in the kernel and one outside it. Every CPU has a thread 0. */
static uint64_t nest_key(uint32_t tid, uint32_t cpu, bool in_kernel)
{
	return (tid ?: UINT64_C(1) << 32 | cpu) << 1 | in_kernel;
}

static void call_end(struct function_calls *calls, struct open_call *open, enum call_end end)
{
	open->call.end = end;
	if (open->is_wanted)
		*VECTOR_ADD(&calls->ended) = open;
	else
		free(open);
}

/* Ends all but the outermost `kept`, from the inside out. */
static void nest_cut(struct function_calls *calls, call_list *nest, size_t kept, enum call_end end)
{
	while (nest->count > kept) {
		struct open_call *open = nest->items[--nest->count];
		const struct probed_function *function = open->call.function;
		bool has_trampoline = function->site->path && !function->exits.may_unwind;
		if (has_trampoline && nest->count >= KERNEL_DEPTH)
			call_end(calls, open, END_TOO_DEEP);
		else if (function->exits.may_jump_away &&
			 (end == END_NO_RETURN || end == END_RUNNING))
			call_end(calls, open, END_LEFT);
		else
			call_end(calls, open, end);
	}
}

static void nest_close(struct function_calls *calls, call_list *nest, enum call_end end)
{
	if (!nest)
		return;
	nest_cut(calls, nest, 0, end);
	free(nest->items);
	free(nest);
}

static void nests_close(struct function_calls *calls, enum call_end end)
{
	MAP_EACH(entry, &calls->nests)
		nest_close(calls, entry->value, end);
	map_cleanup(&calls->nests);
	calls->nests = (struct map){ 0 };
}

/* The address that a return probe puts in place of the caller's is the start of a page. */
static bool may_be_trampoline(uint64_t address)
{
	return address && address % SMALLEST_PAGE == 0;
}

/*
 * An entry shows that the calls at or below its stack pointer are over, except that a tail call
 * takes over its caller's place, and then both return. Interrupts have stacks of their own, so in
 * the kernel it shows only that the same call in the same place has ended unseen.
 */
static void nest_prune(struct function_calls *calls, call_list *nest,
		       const struct probed_function *function, uint64_t sp, uint64_t caller)
{
	size_t kept = nest->count;

	if (function->site->path) {
		uint64_t least = sp + !may_be_trampoline(caller);
		while (kept && nest->items[kept - 1]->sp < least)
			kept--;
		nest_cut(calls, nest, kept, END_NO_RETURN);
		return;
	}
	for (size_t i = 0; i < kept; i++)
		if (nest->items[i]->sp == sp && nest->items[i]->call.function == function)
			kept = i;
	nest_cut(calls, nest, kept, END_LOST);
}

static struct open_call *call_open(const struct probed_function *function,
				   const struct record *record, struct bytes entry,
				   struct stack stack)
{
	size_t frames_size = stack.count * sizeof *stack.frames;
	struct open_call *open = memory_new(1, sizeof *open + frames_size + entry.size);
	uint8_t *payload = (uint8_t *)(open->frames + stack.count);

	open->call = (struct function_call){ *record, function,
					     .cgroup = record_sample(record)->sample.cgroup,
					     .entry = { payload, entry.size },
					     .stack = { open->frames, stack.count, stack.cut } };
	open->call.head.kind = RECORD_FUNCTION;
	if (frames_size)
		memcpy(open->frames, stack.frames, frames_size);
	if (entry.size)
		memcpy(payload, entry.data, entry.size);
	return open;
}

static void entry_take(struct function_calls *calls, const struct probed_function *function,
		       const struct record *record)
{
	const struct perf_record *sample = record_sample(record);
	struct bytes raw = sample->sample.raw;
	uint64_t key = nest_key(record->tid, record->cpu, !function->site->path);
	uint64_t sp = probed_word(function->entry_sp, raw);
	uint64_t caller = probed_word(function->caller, raw);
	call_list *nest = function->pairs ? map_get(&calls->nests, key) : NULL;
	bool is_wanted = !function->filter || payload_filter_admits(function->filter, record, raw);
	bool has_stack = is_wanted && sample->event->attr.sample_type & PERF_SAMPLE_CALLCHAIN;

	if (nest)
		nest_prune(calls, nest, function, sp, caller);
	else if (function->pairs)
		map_put(&calls->nests, key, nest = NEW(call_list));

	struct open_call *open =
		call_open(function, record, raw,
			  has_stack ? function_calls_walk(calls, sample) : (struct stack){ 0 });
	open->is_wanted = is_wanted;
	if (!nest || nest->count == MOST_OPEN) {
		call_end(calls, open, nest ? END_TOO_DEEP : END_UNWATCHED);
		return;
	}

	const struct open_call *outer = nest->count ? nest->items[nest->count - 1] : NULL;
	open->sp = sp;
	open->caller = outer && outer->sp == sp ? outer->caller : caller;
	*VECTOR_ADD(nest) = open;
}

/* How many calls there are up to the one that returns with that stack pointer; 0 if none does. */
static size_t nest_find(const call_list *nest, const struct probed_function *function, uint64_t sp)
{
	for (size_t depth = nest ? nest->count : 0; depth; depth--) {
		const struct open_call *open = nest->items[depth - 1];
		bool is_at_place =
			function->exits.may_unwind
				? sp == open->sp /* the return is yet to be made */
				: sp - open->sp - POPPED_LEAST <= POPPED_MOST - POPPED_LEAST;
		if (open->call.function == function && is_at_place)
			return depth;
	}
	return 0;
}

static void exit_take(struct function_calls *calls, const struct probed_function *function,
		      const struct record *record)
{
	struct bytes raw = record_sample(record)->sample.raw;
	uint64_t key = nest_key(record->tid, record->cpu, !function->site->path);
	call_list *nest = map_get(&calls->nests, key);
	size_t depth = nest_find(nest, function, probed_word(function->exit_sp, raw));
	struct open_call *open;

	if (depth) {
		nest_cut(calls, nest, depth, function->site->path ? END_NO_RETURN : END_LOST);
		open = nest->items[--nest->count];
		open->call.duration = record->time - MIN(open->call.head.time, record->time);
	} else {
		open = call_open(function, record, (struct bytes){ 0 }, (struct stack){ 0 });
		open->call.head.flags |= CALL_UNTIMED;
		/* Past MOST_OPEN, a call was given as it began. */
		open->is_wanted = !function->filter && !(nest && nest->count == MOST_OPEN);
	}
	open->call.exit = raw;
	call_end(calls, open, END_RETURNED);
	if (nest && !nest->count)
		nest_close(calls, map_remove(&calls->nests, key), END_NO_RETURN);
}

static void sample_take(struct function_calls *calls, const struct record *record)
{
	size_t index = record_sample(record)->event->index;
	const struct probed_function *function;

	if (record->time >= calls->stop)
		return;
	if ((function = map_get(&calls->entries, index)))
		entry_take(calls, function, record);
	else if ((function = map_get(&calls->exits, index)))
		exit_take(calls, function, record);
}

static void thread_leave(struct function_calls *calls, const struct record *record, bool in_kernel)
{
	uint64_t key = nest_key(record->tid, record->cpu, in_kernel);

	nest_close(calls, map_remove(&calls->nests, key), END_NO_RETURN);
}

static void perf_take(struct function_calls *calls, const struct record *record)
{
	const struct perf_record *perf = ((const struct perf_envelope *)record)->perf;
	uint32_t type = perf->header->type;

	if (type == PERF_RECORD_SAMPLE)
		sample_take(calls, record);
	if (type == PERF_RECORD_LOST)
		nests_close(calls, END_LOST);
	if (type == PERF_RECORD_EXIT)
		thread_leave(calls, record, true);
	if (type == PERF_RECORD_EXIT || perf_record_is_exec(perf))
		thread_leave(calls, record, false);
}

void function_calls_take(struct function_calls *calls, const struct record *record)
{
	if (record->kind == RECORD_PERF)
		perf_take(calls, record);
	else if (record->kind == RECORD_EXIT)
		thread_leave(calls, record, false);
	else if (record->kind == RECORD_LOSS && ((const struct loss_record *)record)->samples)
		nests_close(calls, END_LOST);
}

void function_calls_stop_at(struct function_calls *calls, uint64_t time)
{
	calls->stop = time;
}

void function_calls_finish(struct function_calls *calls)
{
	nests_close(calls, END_RUNNING);
}

const struct function_call *function_calls_next(struct function_calls *calls)
{
	if (calls->given)
		free(calls->ended.items[calls->given - 1]);
	if (calls->given < calls->ended.count)
		return &calls->ended.items[calls->given++]->call;
	calls->given = calls->ended.count = 0;
	return NULL;
}

static bool is_trampoline(struct machine *machine, uint32_t pid, uint64_t address)
{
	const struct mapping *mapping =
		may_be_trampoline(address) ? machine_mapping(machine, pid, false, address) : NULL;

	return mapping && !strcmp(mapping->module->path, "[uprobes]");
}

/* The trampoline, anywhere in the frames of an open call, stands for that call's caller. */
static struct bytes stack_mend(struct function_calls *calls, const call_list *nest,
			       const struct perf_record *sample, uint64_t start)
{
	struct buffer *copy = &calls->mended;
	size_t depth = nest->count;
	uint64_t word;

	copy->size = 0;
	buffer_add(copy, sample->sample.stack.data, sample->sample.stack.size);
	for (size_t at = 0; at + sizeof word <= copy->size; at += sizeof word) {
		memcpy(&word, copy->data + at, sizeof word);
		if (!is_trampoline(calls->machine, sample->pid, word))
			continue;
		while (depth && nest->items[depth - 1]->sp + POPPED_MOST <= start + at)
			depth--;
		/* Where a call pushes the address, its place is known to the word. */
		if (depth && (!POPPED_MOST || nest->items[depth - 1]->sp == start + at))
			memcpy(copy->data + at, &nest->items[depth - 1]->caller, sizeof word);
	}
	return buffer_bytes(copy);
}

struct stack function_calls_walk(struct function_calls *calls, const struct perf_record *sample)
{
	const call_list *nest = map_get(&calls->nests, nest_key(sample->tid, sample->cpu, false));
	const struct sample_registers *registers = &sample->sample.user_registers;
	size_t sp = __builtin_popcountll(registers->mask & ((UINT64_C(1) << SP_REGISTER) - 1));

	if (!nest || !sample->sample.stack.size || sp >= registers->values.count ||
	    registers->abi != PERF_SAMPLE_REGS_ABI_64)
		return walker_stack(calls->walker, sample);

	struct perf_record mended = *sample;
	mended.sample.stack = stack_mend(calls, nest, sample, registers->values.items[sp]);
	return walker_stack(calls->walker, &mended);
}
