/*
 * Runs at each sample of the events that it is set on, and so for their targets alone. It sends
 * the pages of the user's stack that the kernel's copy will miss: those beyond its size, and
 * those beyond a page that was never touched. Then it sends the frames of a Python thread.
 */
#include "capture/bpf/stack_extent.h"

#include "capture/bpf/stack_pages.h"
#if PYTHON
#include "capture/bpf/python.h"
#else
#define python_frames_send(time) /* which is most of the work of loading the program */
#endif

char licence[] SEC("license") = "Dual MIT/GPL";

const volatile uint64_t copy_size SEC(".rodata.copy_size");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, STACK_RING_BYTES);
} pages SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, STACK_TOPS);
	__type(key, uint32_t);
	__type(value, struct stack_top);
} tops SEC(".maps");

struct walk {
	uint64_t time, sp, ip;
	bool missed; /* the kernel's copy has stopped */
};

static long page_consider(uint32_t index, struct walk *walk)
{
	uint64_t address = (walk->sp & -STACK_PAGE_BYTES) + (uint64_t)index * STACK_PAGE_BYTES;
	uint8_t byte;

	if (bpf_probe_read_user(&byte, 1, (void *)address)) {
		walk->missed = true;
		return 0;
	}
	if (!walk->missed && address + STACK_PAGE_BYTES <= walk->sp + copy_size)
		return 0;

	struct stack_page *page = bpf_ringbuf_reserve(&pages, sizeof *page, 0);
	if (!page)
		return 1;
	page->time = walk->time;
	page->sp = walk->sp;
	page->ip = walk->ip;
	page->address = address;
	/* Only the page that fills a quarter of the ring wakes the reader. */
	uint64_t over = bpf_ringbuf_query(&pages, BPF_RB_AVAIL_DATA) - STACK_RING_BYTES / 4;
	uint64_t wake = over < 4 * sizeof *page ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP;
	if (bpf_probe_read_user(page->bytes, sizeof page->bytes, (void *)address))
		bpf_ringbuf_discard(page, wake);
	else
		bpf_ringbuf_submit(page, wake);
	return 0;
}

/* The reader looks at the address first, so it never takes a new one for an old one. */
static __always_inline void top_publish(const struct walk *walk, uint64_t address)
{
	uint32_t slot = stack_top_slot(walk->sp);
	struct stack_top *top = bpf_map_lookup_elem(&tops, &slot);

	if (top && top->address != address) {
		__sync_lock_test_and_set(&top->since, walk->time);
		top->address = address;
	}
}

SEC("perf_event")
int on_sample(void *context)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct pt_regs *regs = (struct pt_regs *)bpf_task_pt_regs(task);
	struct walk walk = { bpf_ktime_get_ns(), regs->sp, registers_ip(regs) };
	uint64_t extent = task->mm ? stack_extent(task, regs) : 0;

	if (extent)
		top_publish(&walk, task->mm->start_stack);
	/* A stack that cannot be had whole is not worth the cost of more of it. */
	if (extent && extent <= STACK_BYTES_MOST)
		bpf_loop((walk.sp % STACK_PAGE_BYTES + extent) / STACK_PAGE_BYTES + 1,
			 page_consider, &walk, 0);
	python_frames_send(walk.time);
	return 1; /* keeps the sample */
}
