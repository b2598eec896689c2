#include "capture/program.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <sys/mman.h>

#include "host/bpf_support.h"

/* bpf/tracer.bpf.c, compiled. */
extern const unsigned char tracer_object[];
extern const unsigned long tracer_object_size;

/* Those that keep track of tasks come first, and a call's return is hooked before its entry. */
static const char *const hook_names[HOOK_COUNT] = {
	"on_exit", "on_fork", "on_exec", "on_signal", "on_return", "on_enter",
};

static const char *const pass_names[PASS_COUNT] = {
	[PASS_SEED] = "seed",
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

static struct error *program_configure(struct program *program, const struct program_setup *setup)
{
	struct bpf_map *workspaces = map_named(program, "workspaces");
	size_t workspace_size =
		offsetof(struct workspace, call) + config_longest_record(setup->config);
	int cpus = libbpf_num_possible_cpus();

	if (cpus < 0)
		return error_hint(error_errno("cannot count the CPUs"), "mount sysfs on /sys");
	for (int pass = 0; pass < PASS_COUNT; pass++)
		bpf_program__set_autoload(program_named(program, pass_names[pass]),
					  setup->passes[pass]);
	if (bpf_map__set_initial_value(map_named(program, ".rodata.config"), setup->config,
				       sizeof *setup->config) ||
	    bpf_map__set_max_entries(map_named(program, "ring"), setup->ring_size) ||
	    bpf_map__set_max_entries(map_named(program, "wanted"), setup->wish_count) ||
	    bpf_map__set_max_entries(workspaces, WORKSPACE_HOOKS + 2 * cpus) ||
	    bpf_map__set_value_size(workspaces, roundup(workspace_size, 64)))
		return error_errno("cannot configure the BPF tracer");
	return NULL;
}

struct error *program_load(struct program *program, const struct program_setup *setup)
{
	if (!setup->verbose)
		libbpf_set_print(NULL);
	program->object = bpf_object__open_mem(
		tracer_object, tracer_object_size,
		&(struct bpf_object_open_opts){ .sz = sizeof(struct bpf_object_open_opts),
						.object_name = "sonde" });
	if (!program->object)
		return error_errno("cannot open the BPF tracer");
	TRY(program_configure(program, setup));
	if (bpf_object__load(program->object))
		return bpf_support_explain("", errno);

	void *shared = mmap(NULL, sizeof *program->shared, PROT_READ | PROT_WRITE, MAP_SHARED,
			    bpf_map__fd(map_named(program, ".bss")), 0);
	if (shared == MAP_FAILED)
		return error_errno("cannot map the BPF tracer's variables");
	program->shared = shared;
	program->ring_fd = bpf_map__fd(map_named(program, "ring"));
	program->wanted_fd = bpf_map__fd(map_named(program, "wanted"));
	return NULL;
}

static struct error *link_make(struct program *program, const char *name, struct bpf_link **ret)
{
	*ret = bpf_program__attach(program_named(program, name));
	return *ret ? NULL : error_errno("cannot attach the BPF program %s", name);
}

struct error *program_attach(struct program *program)
{
	for (int i = 0; i < HOOK_COUNT; i++)
		TRY(link_make(program, hook_names[i], &program->hooks[i]));
	return NULL;
}

void program_detach(struct program *program)
{
	for (int i = HOOK_COUNT; i--;)
		bpf_link__destroy(TAKE(program->hooks[i]));
}

void program_cleanup(struct program *program)
{
	program_detach(program);
	for (int pass = 0; pass < PASS_COUNT; pass++)
		bpf_link__destroy(program->passes[pass]);
	if (program->shared)
		munmap((void *)program->shared, sizeof *program->shared);
	bpf_object__close(program->object);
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
	char nothing;
	ssize_t count;

	if (!program->passes[pass])
		TRY(link_make(program, pass_names[pass], &program->passes[pass]));
	AUTO_CLOSE int fd = bpf_iter_create(bpf_link__fd(program->passes[pass]));
	do /* the kernel stops with EAGAIN after each million tasks */
		count = fd < 0 ? -1 : read(fd, &nothing, 1);
	while (count < 0 && fd >= 0 && (errno == EAGAIN || errno == EINTR));
	return count < 0 ? error_errno("cannot visit the running tasks") : NULL;
}

uint64_t program_skipped_runs(const struct program *program)
{
	uint64_t count = 0;

	for (int i = 0; i < HOOK_COUNT; i++) {
		struct bpf_prog_info info = { 0 };
		uint32_t size = sizeof info;
		if (!bpf_obj_get_info_by_fd(bpf_program__fd(program_named(program, hook_names[i])),
					    &info, &size))
			count += info.recursion_misses;
	}
	return count;
}
