/*
 * python_frames_send(), for any BPF program that runs in the thread whose stack it wants. The maps
 * that are named python_shared_* are one set for all such programs: see python_probe_share().
 */
#pragma once

#include "capture/bpf/task_ids.h"

#include "capture/bpf/python_walk.h"

enum {
	PYTHON_CODES_REMEMBERED = 1 << 14,
	PYTHON_THREADS_REMEMBERED = 1 << 12,
	PID_LEVELS_MOST = 33,
};

/* Of a process's first thread. Only sonde writes here, so this is the target filter too. */
struct {
	__uint(type, BPF_MAP_TYPE_TASK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, struct python_runtime);
} python_shared_runtimes SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, PYTHON_RING_BYTES);
} python_shared_ring SEC(".maps");

/* Two caches with one way, in which a collision costs only time. */
struct python_memory {
	uint64_t codes[PYTHON_CODES_REMEMBERED]; /* ids that have been sent */
	uint64_t threads[PYTHON_THREADS_REMEMBERED];
};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, uint32_t);
	__type(value, struct python_memory);
} python_shared_memory SEC(".maps");

/* Each program has its own room to work in, since a sample may interrupt another program. */
struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, uint32_t);
	__type(value, struct python_walk);
} python_walks SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, uint32_t);
	__type(value, struct python_code_record);
} python_codes SEC(".maps");

#define ONLY_VALUE(map) bpf_map_lookup_elem(&map, &(uint32_t){ 0 })

static __always_inline bool python_peek(struct python_walk *walk, void *to, uint32_t size,
					uint64_t from)
{
	return !bpf_probe_read_user(to, size, (void *)from);
}

static __always_inline void python_repeat(struct python_walk *walk, uint32_t most,
					  python_step *step)
{
	bpf_loop(most, step, &walk, 0);
}

static __always_inline uint64_t *python_code_slot(struct python_memory *memory, uint64_t id)
{
	return &memory->codes[id / 2 % PYTHON_CODES_REMEMBERED];
}

static __always_inline struct python_code_record *python_code_begin(struct python_walk *walk,
								    uint64_t id)
{
	struct python_memory *memory = ONLY_VALUE(python_shared_memory);

	return memory && *python_code_slot(memory, id) != id ? ONLY_VALUE(python_codes) : NULL;
}

/* Nothing here wakes the reader: the stacks that go with the readings are larger, and do. */
static __always_inline void python_code_send(struct python_walk *walk,
					     struct python_code_record *code, uint32_t size)
{
	struct python_memory *memory = ONLY_VALUE(python_shared_memory);

	if (memory && !bpf_ringbuf_output(&python_shared_ring, code, size, BPF_RB_NO_WAKEUP))
		*python_code_slot(memory, code->id) = code->id;
}

/* A child that has only forked has its parent's interpreter, before sonde has heard of it. */
static __always_inline struct python_runtime *python_runtime_of(struct task_struct *task)
{
	struct python_runtime *own =
		bpf_task_storage_get(&python_shared_runtimes, task->group_leader, NULL, 0);

	if (own || task->self_exec_id != task->real_parent->self_exec_id)
		return own;
	return bpf_task_storage_get(&python_shared_runtimes, task->real_parent->group_leader, NULL,
				    0);
}

/* From the thread's own namespace outwards, as far as sonde's. */
static long python_id_step(uint32_t index, struct python_walk **context)
{
	struct python_walk *walk = *context;
	struct task_struct *task = bpf_get_current_task_btf();
	struct pid *pid = BPF_CORE_READ(task, thread_pid);
	uint64_t level = BPF_CORE_READ(pid, level);

	if (index > level)
		return 1;

	struct upid *upid = pid_at_level(pid, level - index);
	struct pid_namespace *namespace = BPF_CORE_READ(upid, ns);
	walk->reading.tid = BPF_CORE_READ(upid, nr);
	if (!index)
		walk->own_tid = walk->reading.tid;
	return BPF_CORE_READ(namespace, ns.inum) == walk->runtime.pid_namespace;
}

/*
 * Sends the current thread's Python frames, if it has any. `time` is that of the native stack which
 * they go with, or a little before.
 */
__noinline int python_frames_send(uint64_t time)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct python_runtime *runtime = python_runtime_of(task);
	if (!runtime)
		return 0;

	struct python_memory *memory = ONLY_VALUE(python_shared_memory);
	struct python_walk *walk = ONLY_VALUE(python_walks);
	if (!memory || !walk)
		return 0;

	walk->runtime = *runtime;
	walk->is_leader = task->group_leader == task;
	python_repeat(walk, PID_LEVELS_MOST, python_id_step);

	uint64_t *thread = &memory->threads[walk->reading.tid % PYTHON_THREADS_REMEMBERED];
	walk->thread = *thread;
	if (!python_walk_run(walk))
		return 0;
	*thread = walk->thread;
	walk->reading.began = time;
	walk->reading.ended = bpf_ktime_get_ns();
	bpf_ringbuf_output(&python_shared_ring, &walk->reading, python_reading_size(&walk->reading),
			   BPF_RB_NO_WAKEUP);
	return 0;
}
