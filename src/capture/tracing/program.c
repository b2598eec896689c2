#include "capture/tracing/program.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <sys/mman.h>

#include "capture/heir.h"
#include "capture/loader.h"
#include "capture/tracing/classic.h"
#include "host/bpf_support.h"
#include "host/thread.h"

/* bpf/tracer.bpf.c, compiled in the ways that bpf/peek.h and bpf/maps.h describe. */
extern const unsigned char tracer_direct[], tracer_helpers[];
extern const unsigned long tracer_direct_size, tracer_helpers_size;
extern const unsigned char tracer_direct_extras[], tracer_helpers_extras[];
extern const unsigned long tracer_direct_extras_size, tracer_helpers_extras_size;

/* Those that keep track of tasks come first, and a call's return is hooked before its entry. */
static const struct hook_kind {
	const char *name;
	const char *classic;	/* the tracepoint that it is on, where those are used */
	const char *tally_name; /* of what takes its place for a summary alone */
	bool is_spare;		/* for the next, and used only as a classic one */
} hook_kinds[HOOK_COUNT] = {
	{ "spare_exit", "sched:sched_process_exit", .is_spare = true },
	{ "on_exit" },
	{ "spare_fork", "sched:sched_process_fork", .is_spare = true },
	{ "on_fork" },
	{ "spare_exec", "sched:sched_process_exec", .is_spare = true },
	{ "on_exec" },
	{ "on_signal" },
	{ "on_kill" },
	{ "on_return", "raw_syscalls:sys_exit", "tally_return" },
	{ "on_enter", "raw_syscalls:sys_enter", "tally_enter" },
};

static const char *const pass_names[PASS_COUNT] = {
	[PASS_SEED] = "seed",
	[PASS_SURVEY] = "survey",
	[PASS_ANNOUNCE] = "announce",
	[PASS_FLUSH] = "flush",
};

static struct bpf_map *map_named(const struct program *program, const char *name)
{
	return bpf_object__find_map_by_name(program->object, name);
}

static struct bpf_program *program_named(const struct program *program, const char *name)
{
	return bpf_object__find_program_by_name(program->object, name);
}

static bool config_has_cgroups(const struct tracer_config *config)
{
	return config->cgroups.only || config->cgroups.noted;
}

static bool config_has_extras(const struct tracer_config *config)
{
	return config->stacks.wanted || config->spreads_tallies || config_has_cgroups(config);
}

static struct error *program_open(struct program *program, struct loader *loader,
				  struct tracer_config *config)
{
	const struct bytes builds[2][2] = {
		{ { tracer_helpers, tracer_helpers_size },
		  { tracer_helpers_extras, tracer_helpers_extras_size } },
		{ { tracer_direct, tracer_direct_size },
		  { tracer_direct_extras, tracer_direct_extras_size } },
	};
	const struct kernel_types *kernel = loader_kernel(loader);
	bool casts = kernel_type_find(kernel, "bpf_rdonly_cast", BTF_KIND_FUNC) > 0;

	if (config_has_cgroups(config)) {
		int controller =
			kernel_constant_find(kernel, "cgroup_subsys_id", "perf_event_cgrp_id");
		if (controller < 0)
			return error_new("this kernel cannot tell events by cgroup: it was built "
					 "without CONFIG_CGROUP_PERF");
		config->cgroups.controller = controller;
	}
	if (casts) {
		config->type_ids.dentry = kernel_type_find(kernel, "dentry", BTF_KIND_STRUCT);
		config->type_ids.mount = kernel_type_find(kernel, "mount", BTF_KIND_STRUCT);
		config->type_ids.words =
			kernel_type_find(kernel, "__kernel_timespec", BTF_KIND_STRUCT);
	}
	program->object = loader_open(loader, builds[casts][config_has_extras(config)]);
	return program->object ? NULL : error_errno("cannot prepare the BPF tracer");
}

/* The verifier must see room for the longest of each part after the longest of the rest. */
static size_t longest_record(const struct tracer_config *config)
{
	return config->record_limit + PIECE_SPAN(config->plan.longest_piece) +
	       (config_has_extras(config) ? 2 * EXTRA_BYTES : 0);
}

static void hooks_select(struct program *program, bool tally)
{
	for (int i = 0; i < HOOK_COUNT; i++) {
		const struct hook_kind *kind = &hook_kinds[i];
		struct hook *hook = &program->hooks[i];
		const char *unused = kind->tally_name;

		hook->name = kind->name;
		if (kind->is_spare ? hook->counter <= 0 : tally && kind->tally_name) {
			hook->name = kind->tally_name;
			unused = kind->name;
		}
		if (unused)
			bpf_program__set_autoload(program_named(program, unused), false);
		if (hook->counter > 0)
			loader_make_classic(program->loader, hook->name);
	}
}

static struct error *program_configure(struct program *program, const struct program_setup *setup)
{
	const struct tracer_config *config = setup->config;
	struct bpf_map *workspaces = map_named(program, "workspaces");
	int cpus = libbpf_num_possible_cpus();

	if (cpus < 0)
		return error_hint(error_errno("cannot count the CPUs"), "mount sysfs on /sys");
	hooks_select(program, config->tally);
	for (int pass = 0; pass < PASS_COUNT; pass++)
		bpf_program__set_autoload(program_named(program, pass_names[pass]),
					  setup->passes[pass]);
	if (bpf_map__set_initial_value(map_named(program, ".rodata.config"), config,
				       sizeof *config) ||
	    bpf_map__reuse_fd(map_named(program, "ring"), program->ring_fd) ||
	    bpf_map__set_max_entries(map_named(program, "doorbell"), getpagesize()) ||
	    bpf_map__set_max_entries(map_named(program, "wanted"), setup->wish_count) ||
	    bpf_map__set_max_entries(workspaces, WORKSPACE_HOOKS + WORKSPACES_OF_CPU * cpus) ||
	    bpf_map__set_value_size(
		    workspaces,
		    roundup(offsetof(struct workspace, call) + longest_record(config), CACHE_LINE)))
		return error_errno("cannot configure the BPF tracer");
	return NULL;
}

static void *map_share(const struct program *program, const char *name, size_t size, int protection)
{
	void *memory =
		mmap(NULL, size, protection, MAP_SHARED, bpf_map__fd(map_named(program, name)), 0);

	return memory == MAP_FAILED ? NULL : memory;
}

static int doorbell_answer(void *context, void *data, size_t size)
{
	return 0;
}

/* What the user can mend is no reason to take a slower back end. */
static struct error *refusal_explain(int cause)
{
	struct error *error = bpf_support_explain("", cause);

	error->cause = cause == ENOMEM || cause == EMFILE ? cause : ENOTSUP;
	return error;
}

/* 0 is never one of these fds, since the standard streams are kept open. */
static void fd_release(int *fd)
{
	if (*fd > 0)
		fd_cleanup(fd);
}

static void counters_close(struct program *program)
{
	AUTO(id_list) id_list counters = { 0 };

	for (int i = 0; i < HOOK_COUNT; i++)
		if (program->hooks[i].counter > 0)
			*VECTOR_ADD(&counters) = program->hooks[i].counter;

	AUTO_CLOSE int heir = heir_spawn(&counters);
	for (int i = 0; i < HOOK_COUNT; i++)
		fd_release(&program->hooks[i].counter);
}

static struct error *classics_open(struct program *program)
{
	for (int i = 0; i < HOOK_COUNT; i++)
		if (hook_kinds[i].classic)
			TRY(classic_open(hook_kinds[i].classic, &program->hooks[i].counter));
	return NULL;
}

/* Unless they were asked for, classic hooks are done without: any that is skipped will be told. */
static struct error *hooks_place(struct program *program, const struct program_setup *setup)
{
	if (setup->place == HOOKS_RAW || (setup->place == HOOKS_BEST && !classic_is_needed("")))
		return NULL;

	program->classic_obstacle = classics_open(program);
	setup->config->classic = !program->classic_obstacle;
	if (program->classic_obstacle)
		counters_close(program);
	return setup->place == HOOKS_CLASSIC ? TAKE(program->classic_obstacle) : NULL;
}

static void *ring_create(void *context)
{
	struct program *program = context;
	LIBBPF_OPTS(bpf_map_create_opts, options, .map_flags = BPF_F_MMAPABLE);

	program->ring_fd = bpf_map_create(BPF_MAP_TYPE_ARRAY, "ring", sizeof(uint32_t),
					  program->ring_bytes, 1, &options);
	return NULL;
}

/* The kernel takes as long to clear the ring as the rest of this takes, so they go side by side. */
static struct error *program_prepare(struct program *program, const struct program_setup *setup)
{
	struct tracer_config *config = setup->config;
	pthread_t thread;

	program->ring_bytes =
		config->ring_size + ring_span(longest_record(config) + config->stacks.most_bytes);
	bool has_thread = thread_start_beside(&thread, ring_create, program);
	program->loader = loader_new(setup->verbose);

	struct error *error = program->loader ? program_open(program, program->loader, config)
					      : refusal_explain(errno);
	if (has_thread)
		pthread_join(thread, NULL);
	else
		ring_create(program);
	return error ?: program->ring_fd < 0 ? refusal_explain(-program->ring_fd) : NULL;
}

struct error *program_load(struct program *program, const struct program_setup *setup)
{
	if (bpf_support_is_denied(""))
		return refusal_explain(EPERM);
	TRY(hooks_place(program, setup));
	TRY(program_prepare(program, setup));
	TRY(program_configure(program, setup));
	fd_release(&program->ring_fd);

	struct loader *loader = program->loader;
	/* It takes as long as a hook, and has nothing to do until a call has had time to block. */
	loader_postpone(loader, pass_names[PASS_ANNOUNCE]);
	if (!loader_load(loader, program->object))
		return refusal_explain(errno);

	for (int i = 0; i < HOOK_COUNT; i++)
		program->hooks[i].fd = loader_take(loader, program->hooks[i].name);
	program->wanted_fd = bpf_map__fd(map_named(program, "wanted"));
	program->shared =
		map_share(program, ".bss", sizeof *program->shared, PROT_READ | PROT_WRITE);
	program->ring = map_share(program, "ring", program->ring_bytes, PROT_READ);
	program->doorbell = ring_buffer__new(bpf_map__fd(map_named(program, "doorbell")),
					     doorbell_answer, NULL, NULL);
	if (!program->shared || !program->ring || !program->doorbell)
		return error_errno("cannot map the BPF tracer's memory");
	return NULL;
}

void program_wait(struct program *program, uint64_t level, int milliseconds)
{
	program->shared->wake_level = level;
	ring_buffer__poll(program->doorbell, milliseconds);
	program->shared->wake_level = 0;
}

static bool hook_attach(struct hook *hook)
{
	if (hook->counter > 0)
		return classic_attach(hook->counter, hook->fd);
	hook->link = bpf_raw_tracepoint_open(NULL, hook->fd);
	return hook->link >= 0;
}

struct error *program_attach(struct program *program)
{
	for (struct hook *hook = program->hooks; hook < program->hooks + HOOK_COUNT; hook++)
		if (hook->name && !hook_attach(hook))
			return error_errno("cannot attach the BPF hook %s", hook->name);
	return NULL;
}

void program_detach(struct program *program)
{
	for (int i = HOOK_COUNT; i--;)
		fd_release(&program->hooks[i].link);
}

void program_cleanup(struct program *program)
{
	program_detach(program);
	for (int i = 0; i < HOOK_COUNT; i++)
		fd_release(&program->hooks[i].fd);
	for (int pass = 0; pass < PASS_COUNT; pass++) {
		fd_release(&program->passes[pass].link);
		fd_release(&program->passes[pass].fd);
	}
	if (program->shared)
		munmap((void *)program->shared, sizeof *program->shared);
	if (program->ring)
		munmap(program->ring, program->ring_bytes);
	fd_release(&program->ring_fd);
	ring_buffer__free(program->doorbell);
	loader_cleanup(&program->loader);
	bpf_object__close(program->object);
	counters_close(program);
	error_cleanup(&program->classic_obstacle);
}

struct error *program_run(struct program *program, const char *name)
{
	LIBBPF_OPTS(bpf_test_run_opts, options);

	if (bpf_prog_test_run_opts(bpf_program__fd(program_named(program, name)), &options))
		return error_errno("cannot run the BPF program %s", name);
	return NULL;
}

struct error *program_pass(struct program *program, enum pass pass)
{
	struct iterator *iterator = &program->passes[pass];
	char nothing;
	ssize_t count;

	if (!iterator->fd && (iterator->fd = loader_take(program->loader, pass_names[pass])) < 0)
		return error_hint(
			error_errno("cannot load the BPF program %s", pass_names[pass]),
			"-v shows why; --backend perf and --backend ptrace do without it");
	if (iterator->link <= 0)
		iterator->link = bpf_link_create(iterator->fd, 0, BPF_TRACE_ITER, NULL);
	AUTO_CLOSE int fd = iterator->link < 0 ? -1 : bpf_iter_create(iterator->link);
	do /* the kernel stops with EAGAIN after each million tasks */
		count = fd < 0 ? -1 : read(fd, &nothing, 1);
	while (count < 0 && fd >= 0 && (errno == EAGAIN || errno == EINTR));
	return count < 0 ? error_errno("cannot visit the running tasks") : NULL;
}

/* One that is not loaded has missed everything. */
static uint64_t hook_misses(const struct hook *hook)
{
	struct bpf_prog_info info = { 0 };
	uint32_t size = sizeof info;

	if (!hook->name)
		return UINT64_MAX;
	return bpf_obj_get_info_by_fd(hook->fd, &info, &size) ? 0 : info.recursion_misses;
}

uint64_t program_skipped_runs(const struct program *program)
{
	uint64_t count = 0;

	for (int i = 0; i < HOOK_COUNT; i++) {
		uint64_t spare =
			hook_kinds[i].is_spare ? hook_misses(&program->hooks[i++]) : UINT64_MAX;
		uint64_t misses = hook_misses(&program->hooks[i]);
		count += MIN(misses, spare);
	}
	return count;
}
