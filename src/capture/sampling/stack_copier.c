#include "capture/sampling/stack_copier.h"

#include <asm/perf_regs.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "base/buffer.h"
#include "capture/bpf/stack_pages.h"
#include "capture/loader.h"
#include "capture/sampling/python_probe.h"

/* How far a sample's time and the BPF program's may differ. Either may be taken first. */
#define SLACK (MILLISECOND / 5)
#define HELD_BYTES_MOST (128 << 20)
#define TOPS_BYTES (STACK_TOPS * sizeof(struct stack_top))
/* A loader that is run by name may start the program above its own arguments. */
#define TOP_MARGIN 256

#ifdef __x86_64__
#define REGISTER_SP PERF_REG_X86_SP
#define REGISTER_PC PERF_REG_X86_IP
#else
#define REGISTER_SP PERF_REG_ARM64_SP
#define REGISTER_PC PERF_REG_ARM64_PC
#endif

extern const unsigned char stack_pages_program[], native_pages_program[];
extern const unsigned long stack_pages_program_size, native_pages_program_size;

struct held_page {
	struct held_page *next;
	struct stack_page page;
};

struct stack_copier {
	struct bpf_object *object;
	struct ring_buffer *ring;
	int program;
	const struct stack_top *tops;
	struct held_page *oldest, **end;
	size_t held;
	struct buffer stack;
};

static int page_hold(void *context, void *data, size_t size)
{
	struct stack_copier *copier = context;

	if (copier->held * sizeof(struct held_page) >= HELD_BYTES_MOST)
		return 0;

	struct held_page *held = *copier->end = memory_resize(NULL, 1, sizeof *held);
	*held = (struct held_page){ NULL, *(const struct stack_page *)data };
	copier->end = &held->next;
	copier->held++;
	return 0;
}

static void page_drop(struct stack_copier *copier, struct held_page **link)
{
	struct held_page *held = *link;

	*link = held->next;
	if (!*link)
		copier->end = link;
	copier->held--;
	free(held);
}

struct error *stack_copier_open(struct copier_options options, struct stack_copier **ret)
{
	AUTO(stack_copier) struct stack_copier *copier = NEW(struct stack_copier);
	AUTO(loader) struct loader *loader = loader_new(options.verbose);
	struct bytes program =
		options.reads_python
			? (struct bytes){ stack_pages_program, stack_pages_program_size }
			: (struct bytes){ native_pages_program, native_pages_program_size };

	copier->end = &copier->oldest;
	copier->object = loader ? loader_open(loader, program) : NULL;
	if (!copier->object ||
	    bpf_map__set_initial_value(
		    bpf_object__find_map_by_name(copier->object, ".rodata.copy_size"),
		    &options.copy_size, sizeof options.copy_size) ||
	    (options.peer && !python_probe_share(options.peer, copier->object)) ||
	    !loader_load(loader, copier->object))
		return error_errno("cannot load the BPF program that copies stacks");
	copier->program = bpf_program__fd(bpf_object__next_program(copier->object, NULL));
	copier->ring = ring_buffer__new(bpf_object__find_map_fd_by_name(copier->object, "pages"),
					page_hold, copier, NULL);

	void *tops = mmap(NULL, TOPS_BYTES, PROT_READ, MAP_SHARED,
			  bpf_object__find_map_fd_by_name(copier->object, "tops"), 0);
	copier->tops = tops == MAP_FAILED ? NULL : tops;
	if (!copier->ring || !copier->tops)
		return error_errno("cannot map the ring for copies of stacks");
	*ret = TAKE(copier);
	return NULL;
}

void stack_copier_free(struct stack_copier *copier)
{
	while (copier->oldest)
		page_drop(copier, &copier->oldest);
	if (copier->tops)
		munmap((void *)copier->tops, TOPS_BYTES);
	ring_buffer__free(copier->ring);
	bpf_object__close(copier->object);
	buffer_cleanup(&copier->stack);
	free(copier);
}

const struct bpf_object *stack_copier_object(const struct stack_copier *copier)
{
	return copier->object;
}

bool stack_copier_attach(const struct stack_copier *copier, int event_fd)
{
	return !ioctl(event_fd, PERF_EVENT_IOC_SET_BPF, copier->program);
}

int stack_copier_fd(const struct stack_copier *copier)
{
	return ring_buffer__epoll_fd(copier->ring);
}

void stack_copier_drain(struct stack_copier *copier)
{
	ring_buffer__consume(copier->ring);
}

static uint64_t distance(uint64_t a, uint64_t b)
{
	return a > b ? a - b : b - a;
}

/* The time of the nearest pages that were taken with these registers, or 0. */
static uint64_t pages_match(const struct stack_copier *copier, uint64_t time, uint64_t sp,
			    uint64_t ip)
{
	uint64_t best = 0;

	/* CPUs may enter the ring a little out of order. */
	for (const struct held_page *held = copier->oldest;
	     held && held->page.time <= time + 4 * SLACK; held = held->next)
		if (held->page.sp == sp && held->page.ip == ip &&
		    distance(held->page.time, time) < MIN(SLACK, distance(best, time)))
			best = held->page.time;
	return best;
}

static void page_lay(struct buffer *stack, const struct stack_page *page)
{
	size_t below = page->sp > page->address ? page->sp - page->address : 0;
	size_t at = page->address + below - page->sp;

	if (at > stack->size)
		memset(buffer_reserve(stack, at - stack->size), 0xff, at - stack->size);
	stack->size = at;
	buffer_add(stack, page->bytes + below, sizeof page->bytes - below);
}

static uint64_t register_value(const struct sample_registers *registers, unsigned number)
{
	uint64_t bit = UINT64_C(1) << number;

	return registers->mask & bit
		       ? registers->values.items[__builtin_popcountll(registers->mask & (bit - 1))]
		       : 0;
}

size_t stack_copier_useful_size(const struct stack_copier *copier, const struct perf_record *record)
{
	uint64_t sp = register_value(&record->sample.user_registers, REGISTER_SP);
	const struct stack_top *top = &copier->tops[stack_top_slot(sp)];
	uint64_t address = __atomic_load_n(&top->address, __ATOMIC_ACQUIRE);
	size_t size = record->sample.stack.size;

	if (address < sp || __atomic_load_n(&top->since, __ATOMIC_RELAXED) + SLACK > record->time)
		return size;
	return MIN(size, address - sp + TOP_MARGIN);
}

void stack_copier_complete(struct stack_copier *copier, struct perf_record *record)
{
	struct sample *sample = &record->sample;
	uint64_t time = record->time, sp = register_value(&sample->user_registers, REGISTER_SP);

	while (copier->oldest && copier->oldest->page.time + SLACK < time)
		page_drop(copier, &copier->oldest);

	uint64_t taken =
		pages_match(copier, time, sp, register_value(&sample->user_registers, REGISTER_PC));
	if (!taken)
		return;
	copier->stack.size = 0;
	buffer_add(&copier->stack, sample->stack.data, sample->stack.size);
	for (struct held_page **link = &copier->oldest;
	     *link && (*link)->page.time <= time + 4 * SLACK;) {
		if ((*link)->page.time == taken && (*link)->page.sp == sp) {
			page_lay(&copier->stack, &(*link)->page);
			page_drop(copier, link);
		} else {
			link = &(*link)->next;
		}
	}
	sample->stack = buffer_bytes(&copier->stack);
	sample->stack_asked = sample->stack.size;
}
