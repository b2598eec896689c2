/* Perf events of each kind, on this very thread. */
#include <errno.h>
#include <link.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "binary/kallsyms.h"
#include "capture/counter.h"
#include "capture/sampling/sampler_rings.h"
#include "capture/trials.h"
#include "host/tracefs.h"

#define USER_ONLY .exclude_kernel = true, .exclude_hv = true
#define BY_CLOCK \
	.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CPU_CLOCK, .sample_period = 250000
#define BY_CYCLES \
	.type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_CPU_CYCLES, .sample_period = 250000

/* Sets off every kind of event that is tried: the last by task_rename and __set_task_comm(). */
static __attribute__((noinline)) void provoke(void)
{
	for (volatile int turn = 0; turn < 100000; turn++)
		continue;
	prctl(PR_SET_NAME, "sonde-doctor");
}

/* Where there are two kinds of core, an event counts on only one. Returns the CPU, or -1. */
static uint32_t thread_pin(void)
{
	int cpu = sched_getcpu();
	cpu_set_t only;

	CPU_ZERO(&only);
	CPU_SET(cpu, &only);
	return sched_setaffinity(0, sizeof only, &only) ? UINT32_MAX : (uint32_t)cpu;
}

static struct error *event_open(const char *name, struct perf_event_attr attr, int *ret)
{
	struct perf_event event = { attr, (char *)name };
	struct counter counter = { &event,
				   attr.type == PERF_TYPE_HARDWARE ? thread_pin() : UINT32_MAX };

	event.attr.size = sizeof attr;
	TRY(counter_open(&counter, -1, -1, NULL));
	*ret = counter.fd;
	return NULL;
}

static struct error *silence_explain(const char *name, const char *lacked)
{
	return error_hint(
		error_new("%s can be opened, but gives no %s", name, lacked),
		"a hypervisor may only pretend to have it, or another program may hold it");
}

static struct error *count_await(const char *name, struct perf_event_attr attr)
{
	void (*volatile unoptimised)(void) = provoke; /* not a clone, which has no uprobe */
	AUTO_CLOSE int fd = -1;
	uint64_t count = 0;

	TRY(event_open(name, attr, &fd));
	for (uint64_t deadline = clock_now() + TRIAL_PATIENCE; clock_now() < deadline;) {
		unoptimised();
		if (read(fd, &count, sizeof count) > 0 && count)
			return NULL;
	}
	return silence_explain(name, "count");
}

static struct error *pages_map(int fd, size_t offset, size_t size, void **ret)
{
	*ret = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, (off_t)offset);
	if (*ret != MAP_FAILED)
		return NULL;
	if (errno != EPERM && errno != ENOMEM)
		return error_errno("cannot map a ring");
	return error_prefix(perf_support_explain_ring(""), "cannot map a ring");
}

/* `attr` asks for one field. A sample counts if that does not start with zero. */
static struct error *sample_await(const char *name, struct perf_event_attr attr)
{
	size_t page = getpagesize();
	AUTO_CLOSE int fd = -1;
	void *ring;

	TRY(event_open(name, attr, &fd));
	TRY(pages_map(fd, 0, 5 * page, &ring));

	const struct perf_event_mmap_page *control = ring;
	uint64_t place = 0; /* nothing is consumed, so the ring never wraps */
	for (uint64_t deadline = clock_now() + TRIAL_PATIENCE; clock_now() < deadline; provoke()) {
		while (place < __atomic_load_n(&control->data_head, __ATOMIC_ACQUIRE)) {
			const struct perf_event_header *record =
				(void *)((char *)ring + page + place);
			if (record->type == PERF_RECORD_SAMPLE && *(const uint64_t *)(record + 1))
				return NULL;
			place += record->size;
		}
	}
	return silence_explain(name, "samples");
}

struct error *trial_counters(void)
{
	return count_await("task-clock",
			   (struct perf_event_attr){ .type = PERF_TYPE_SOFTWARE,
						     .config = PERF_COUNT_SW_TASK_CLOCK,
						     USER_ONLY });
}

struct error *trial_hardware_counters(void)
{
	return count_await("cycles", (struct perf_event_attr){ .type = PERF_TYPE_HARDWARE,
							       .config = PERF_COUNT_HW_CPU_CYCLES,
							       USER_ONLY });
}

struct error *trial_sampling(void)
{
	return sample_await("cpu-clock", (struct perf_event_attr){ BY_CLOCK, USER_ONLY,
								   .sample_type = PERF_SAMPLE_IP });
}

struct error *trial_hardware_sampling(void)
{
	return sample_await("cycles", (struct perf_event_attr){ BY_CYCLES, USER_ONLY,
								.sample_type = PERF_SAMPLE_IP });
}

/* Any sample will do: the kernel decides at the opening, and little of the time here is its own. */
struct error *trial_kernel_sampling(void)
{
	return sample_await("the kernel",
			    (struct perf_event_attr){ BY_CLOCK, .sample_type = PERF_SAMPLE_IP });
}

struct error *trial_kernel_symbols(void)
{
	AUTO(kallsyms) struct kallsyms *symbols = NULL;
	AUTO(error) struct error *error = kallsyms_read("/proc/kallsyms", &symbols);

	return error ? perf_support_explain_symbols("") : NULL;
}

struct error *trial_locked_memory(void)
{
	static const size_t sizes[] = { RING_USUAL, TRACKING_RING };
	long cpus = sysconf(_SC_NPROCESSORS_ONLN);

	for (size_t i = 0; i < cpus * COUNT_OF(sizes); i++) {
		AUTO_CLOSE int fd = -1;
		void *ring;
		TRY(event_open("any event",
			       (struct perf_event_attr){ .type = PERF_TYPE_SOFTWARE,
							 .config = PERF_COUNT_SW_DUMMY,
							 USER_ONLY },
			       &fd));
		TRY(pages_map(fd, 0, getpagesize() + sizes[i % COUNT_OF(sizes)], &ring));
	}
	return NULL;
}

struct error *trial_tracepoints(void)
{
	static const char name[] = "task:task_rename";
	AUTO_FREE char *tracefs = NULL;
	AUTO(buffer) struct buffer header = { 0 };
	uint64_t id;

	TRY(tracefs_find("", &tracefs));
	TRY(tracefs_id(tracefs, name, &id));
	/* A recording needs this too, and lockdown keeps it back. */
	TRY(tracefs_read(tracefs, "events/header_page", &header));
	return sample_await(name, (struct perf_event_attr){ .type = PERF_TYPE_TRACEPOINT,
							    .config = id,
							    .sample_period = 1,
							    .sample_type = PERF_SAMPLE_RAW });
}

/* A probe that is made through its PMU has no entry in tracefs, and goes with its fd. */
static struct error *probe_try(const char *pmu, const char *place, uint64_t offset)
{
	AUTO_FREE char *name = string_format("a %s", pmu);
	uint32_t type;

	TRY(perf_support_find_pmu("", pmu, &type));
	return count_await(name, (struct perf_event_attr){ .type = type,
							   .config1 = (uintptr_t)place,
							   .config2 = offset });
}

struct error *trial_kprobes(void)
{
	return probe_try("kprobe", "__set_task_comm", 0);
}

/* Turns an address in the first object, which is sonde, into an offset in its file. */
static int offset_find(struct dl_phdr_info *object, size_t size, void *context)
{
	uint64_t *place = context;

	for (int i = 0; i < object->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
		uint64_t within = *place - object->dlpi_addr - segment->p_vaddr;
		if (segment->p_type == PT_LOAD && within < segment->p_filesz) {
			*place = segment->p_offset + within;
			break;
		}
	}
	return 1;
}

struct error *trial_uprobes(void)
{
	uint64_t place = (uintptr_t)provoke;

	dl_iterate_phdr(offset_find, &place);
	return probe_try("uprobe", "/proc/self/exe", place);
}

struct error *trial_lbr(void)
{
	return sample_await(
		"cycles with a branch stack",
		(struct perf_event_attr){
			BY_CYCLES, USER_ONLY, .sample_type = PERF_SAMPLE_BRANCH_STACK,
			.branch_sample_type = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_ANY });
}

struct error *trial_pt(void)
{
	size_t page = getpagesize();
	AUTO_CLOSE int fd = -1;
	void *ring, *trace;
	uint32_t type;

	TRY(perf_support_find_pmu("", "intel_pt", &type));
	TRY(event_open("intel_pt",
		       (struct perf_event_attr){ .type = type, .disabled = true, USER_ONLY }, &fd));
	TRY(pages_map(fd, 0, 2 * page, &ring));

	volatile struct perf_event_mmap_page *control = ring;
	control->aux_offset = 2 * page;
	control->aux_size = 16 * page;
	TRY(pages_map(fd, control->aux_offset, control->aux_size, &trace));
	ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
	provoke();
	ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);
	return control->aux_head ? NULL : silence_explain("intel_pt", "trace");
}
