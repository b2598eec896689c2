/*
 * Takes notes of the target's threads as they leave a CPU, and as they are woken.
 *
 * on_switch is set on a perf event of the target, and so runs for nobody else. on_waking runs for
 * everyone, and reads nothing unless on_switch or look has listed the task as a sleeper.
 */
#include <linux/perf_event.h>

#include "abi/wait_note.h"
#include "capture/bpf/python.h"
#include "capture/bpf/stack_extent.h"
#include "capture/bpf/task_ids.h"

char licence[] SEC("license") = "Dual MIT/GPL";

enum {
	TASK_UNINTERRUPTIBLE = 0x2,
	TASK_HALTED = 0xc, /* stopped, or traced */
	LARGEST_STACK = 8 << 20,
	UNKNOWN_STACK_BYTES = 16 << 10,
	ROOT_BYTES = 64,
	FUTEX_WAKING =
		1 << 1 | 1 << 3 | 1 << 4 | 1 << 5 | 1 << 7 | 1 << 10 | 1 << 12, /* by command */
};

#define DRAFT_BYTES                                                                           \
	(sizeof(struct wait_note) + NOTE_KERNEL_FRAMES * sizeof(uint64_t) + NOTE_STACK_MOST + \
	 NOTE_PAGE_BYTES)

struct sleeper {
	uint32_t pid, tid;
	int32_t call;
	bool is_asleep;
	uint64_t address, process;
};

/* The hooks run with interrupts off, so each CPU needs one. The first is for look. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(key_size, sizeof(uint32_t));
	__uint(value_size, DRAFT_BYTES);
} drafts SEC(".maps");

/* By the task's address. Task storage would allocate memory while the scheduler's lock is held. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 32768);
	__type(key, uint64_t);
	__type(value, struct sleeper);
} sleepers SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, NOTE_RING_BYTES);
} notes SEC(".maps");

struct {
	uint64_t level, namespace;
	int32_t process;
} reader;

static __noinline uint32_t task_id(struct task_struct *task)
{
	return task_id_in(task, reader.level, reader.namespace);
}

static __always_inline struct wait_note *note_begin(bool remote, enum note_kind kind)
{
	uint32_t index = remote ? 0 : 1 + bpf_get_smp_processor_id();
	struct wait_note *note = bpf_map_lookup_elem(&drafts, &index);

	if (!note)
		return NULL;
	note->time = note->until = bpf_ktime_get_ns();
	note->kind = kind;
	note->waker = note->file_mode = note->kernel_frames = note->register_abi = 0;
	note->holes = note->stack_size = note->is_join = 0;
	return note;
}

/* Only the note that fills an eighth of the ring wakes the reader. */
static __always_inline void note_send(struct wait_note *note)
{
	uint64_t size = wait_note_size(note);
	uint64_t held = bpf_ringbuf_query(&notes, BPF_RB_AVAIL_DATA);
	bool wakes = held < NOTE_RING_BYTES / 8 && held + size + 16 >= NOTE_RING_BYTES / 8;

	OPAQUE(size);
	if (size <= DRAFT_BYTES)
		bpf_ringbuf_output(&notes, note, size,
				   wakes ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP);
}

struct copy {
	struct wait_note *note;
	struct task_struct *task;
	uint64_t sp;
};

static __always_inline bool stack_read(struct copy *copy, uint64_t start, uint64_t size,
				       uint64_t most, bool remote)
{
	uint64_t frames = ONCE(copy->note->kernel_frames);

	OPAQUE(frames);
	OPAQUE(start);
	OPAQUE(size);
	if (frames > NOTE_KERNEL_FRAMES || size > most ||
	    start > NOTE_STACK_MOST + NOTE_PAGE_BYTES - most)
		return false;

	void *to = (uint8_t *)&copy->note->words[frames] + start,
	     *from = (void *)(copy->sp + start);
	return !(remote ? bpf_copy_from_user_task(to, size, from, copy->task, 0)
			: bpf_probe_read_user(to, size, from));
}

static long page_copy(uint32_t index, struct copy *copy)
{
	struct wait_note *note = copy->note;
	uint64_t page = (uint64_t)index * NOTE_PAGE_BYTES - note->stack_start;
	uint64_t start = index ? page : 0;

	if (start >= note->stack_size)
		return 1;
	if (!stack_read(copy, start, page + NOTE_PAGE_BYTES - start, NOTE_PAGE_BYTES, false))
		note->holes |= 1UL << index;
	return 0;
}

static __always_inline void stack_add(struct wait_note *note, struct task_struct *task,
				      struct pt_regs *regs, bool remote)
{
	uint64_t extent = stack_extent(task, regs);
	bool is_known = extent <= LARGEST_STACK;
	uint64_t size = is_known ? (extent + ROOT_BYTES) & -8 : UNKNOWN_STACK_BYTES;
	struct copy copy = { note, task, regs->sp };

	note->register_abi =
		registers_are_narrow(regs) ? PERF_SAMPLE_REGS_ABI_32 : PERF_SAMPLE_REGS_ABI_64;
	note->register_mask = REGISTER_MASK;
	registers_store(regs, registers_ip(regs), note->registers);
	note->stack_start = copy.sp % NOTE_PAGE_BYTES;
	note->stack_size = size = size < NOTE_STACK_MOST ? size : NOTE_STACK_MOST;
	if (stack_read(&copy, 0, size, NOTE_STACK_MOST, remote))
		return;
	if (!remote) {
		bpf_loop(NOTE_STACK_MOST / NOTE_PAGE_BYTES + 1, page_copy, &copy, 0);
		return;
	}
	/* A read that may sleep brings pages in, so it fails only past the stack's end. */
	note->stack_size = size = NOTE_PAGE_BYTES - note->stack_start;
	note->holes = !stack_read(&copy, 0, size, NOTE_PAGE_BYTES, true);
}

static __always_inline void file_add(struct wait_note *note, struct task_struct *task, uint64_t fd)
{
	struct fdtable *table = task->files->fdt;
	struct file *file = NULL;

	if (fd < table->max_fds)
		bpf_probe_read_kernel(&file, sizeof file, table->fd + fd);
	if (!file)
		return;

	struct dentry *dentry = BPF_CORE_READ(file, f_path.dentry);
	note->file_mode = BPF_CORE_READ(dentry, d_inode, i_mode) | 1;
	bpf_probe_read_kernel_str(note->file_name, sizeof note->file_name,
				  BPF_CORE_READ(dentry, d_name.name));
}

static __always_inline void call_add(struct wait_note *note, struct task_struct *task,
				     struct pt_regs *regs)
{
	bool compat = call_is_compat(task);
	struct call_record call;

	registers_arguments(regs, compat, &call);
	note->call = registers_number(regs);
	note->abi = compat ? ABI_COMPAT : ABI_NATIVE;
	note->arguments[0] = compat ? call.arguments.narrow[0] : call.arguments.wide[0];
	note->arguments[1] = compat ? call.arguments.narrow[1] : call.arguments.wide[1];
	note->arguments[2] = compat ? call.arguments.narrow[2] : call.arguments.wide[2];
}

struct search {
	struct wait_note *note;
	struct list_head *head, *at;
};

/* The kernel clears one word, and wakes its futex, when a thread ends. */
static long join_step(uint32_t index, struct search *search)
{
	struct list_head *at = search->at;

	search->at = at = BPF_CORE_READ(at, next);
	if (at == search->head)
		return 1;

	struct task_struct *thread =
		(void *)at - bpf_core_field_offset(struct task_struct, thread_node);
	search->note->is_join =
		(uint64_t)BPF_CORE_READ(thread, clear_child_tid) == search->note->arguments[0];
	return search->note->is_join;
}

static __always_inline void join_add(struct wait_note *note, struct task_struct *task)
{
	struct list_head *head = &BPF_CORE_READ(task, signal)->thread_head;

	bpf_loop(NOTE_JOINED_MOST, join_step, &(struct search){ note, head, head }, 0);
}

static __always_inline void sleeper_list(struct task_struct *task, const struct wait_note *note)
{
	uint64_t key = (uint64_t)task;
	struct sleeper *listed = bpf_map_lookup_elem(&sleepers, &key), sleeper;

	__builtin_memset(&sleeper, 0, sizeof sleeper);
	sleeper.pid = note->pid;
	sleeper.tid = note->tid;
	sleeper.call = note->call;
	sleeper.is_asleep = true;
	sleeper.address = note->arguments[0];
	sleeper.process = task->tgid;
	if (listed)
		*listed = sleeper;
	else
		bpf_map_update_elem(&sleepers, &key, &sleeper, BPF_ANY);
}

/* `hook` is NULL for another task than this one. */
static __always_inline void task_note(struct task_struct *task, void *hook, bool remote)
{
	if (task->flags & (PF_KTHREAD | PF_IO_WORKER | PF_EXITING) || task->tgid == reader.process)
		return;

	uint32_t state = task->__state;
	enum note_kind awake = remote ? NOTE_WOKEN : NOTE_PREEMPTED;
	struct wait_note *note = note_begin(remote, state & TASK_SLEEPING ? NOTE_ASLEEP
						    : state & TASK_HALTED ? NOTE_STOPPED
									  : awake);
	if (!note || !(note->tid = task_id(task)))
		return;

	struct pt_regs *regs = (struct pt_regs *)bpf_task_pt_regs(task);
	note->pid = task_id(task->group_leader);
	call_add(note, task, regs);
	if (state & (TASK_SLEEPING | TASK_HALTED)) {
		sleeper_list(task, note);
		file_add(note, task, note->arguments[0]);
		if (wait_note_may_join(note))
			join_add(note, task);
	}
	/* The call says little of such a sleep, which may be for a disk or for a kernel's lock. */
	if (state & TASK_UNINTERRUPTIBLE) {
		uint32_t room = NOTE_KERNEL_FRAMES * sizeof(uint64_t);
		long size = remote ? bpf_get_task_stack(task, note->words, room, 0)
				   : bpf_get_stack(hook, note->words, room, 0);
		note->kernel_frames = size > 0 ? size / sizeof(uint64_t) : 0;
	}
	if (note->kind != NOTE_WOKEN)
		stack_add(note, task, regs, remote);
	if (remote)
		note->until = bpf_ktime_get_ns();
	else
		python_frames_send(note->time);
	note_send(note);
}

SEC("perf_event")
int on_switch(void *context)
{
	task_note(bpf_get_current_task_btf(), context, false);
	return 0; /* drops the sample */
}

/* An interrupt may wake a sleeper from any task, so being here does not make this one the waker. */
static __always_inline void waker_add(struct wait_note *note, const struct sleeper *sleeper)
{
	struct task_struct *task = bpf_get_current_task_btf();

	if (task->tgid != sleeper->process)
		return;

	struct pt_regs *regs = (struct pt_regs *)bpf_task_pt_regs(task);
	call_add(note, task, regs);
	if (note->call != sleeper->call || note->arguments[0] != sleeper->address ||
	    !(FUTEX_WAKING >> (note->arguments[1] & 0x1f) & 1))
		return;
	note->waker = task_id(task);
	stack_add(note, task, regs, false);
	python_frames_send(note->time);
}

SEC("tp_btf/sched_waking")
int BPF_PROG(on_waking, struct task_struct *task)
{
	uint64_t key = (uint64_t)task;
	struct sleeper *sleeper = bpf_map_lookup_elem(&sleepers, &key);

	if (!sleeper || !sleeper->is_asleep)
		return 0;
	sleeper->is_asleep = false;

	struct wait_note *note = note_begin(false, NOTE_WOKEN);
	if (!note)
		return 0;
	note->pid = sleeper->pid;
	note->tid = sleeper->tid;
	waker_add(note, sleeper);
	note_send(note);
	return 0;
}

/* Run for one thread at a time: first for sonde's own, and then for each of the target's. */
SEC("iter.s/task")
int look(struct bpf_iter__task *context)
{
	struct task_struct *task = context->task;

	if (task && !reader.process) {
		struct pid *pid = BPF_CORE_READ(task, thread_pid);
		reader.level = BPF_CORE_READ(pid, level);
		struct upid *upid = pid_at_level(pid, reader.level);
		reader.namespace = (uint64_t)BPF_CORE_READ(upid, ns);
		reader.process = task->tgid;
	} else if (task) {
		task_note(task, NULL, true);
	}
	return 0;
}
