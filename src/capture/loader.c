#include "capture/loader.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sysinfo.h>

#include "base/buffer.h"
#include "base/vector.h"
#include "capture/bpf/shared.h"
#include "host/thread.h"

#define LOG_BYTES (16 << 20)
#define MOST_HELPERS 3 /* two programs take most of the time */
#define NOT_LOADED (-EINPROGRESS)

static const struct section {
	const char *prefix;
	enum bpf_attach_type attach_type;
	uint32_t flags;
	const char *target_prefix; /* of its target's name in the kernel's BTF */
	int target_kind;
} sections[] = {
	{ "tp_btf/", BPF_TRACE_RAW_TP, 0, "btf_trace_", BTF_KIND_TYPEDEF },
	{ "iter/", BPF_TRACE_ITER, 0, "bpf_iter_", BTF_KIND_FUNC },
	{ "iter.s/", BPF_TRACE_ITER, BPF_F_SLEEPABLE, "bpf_iter_", BTF_KIND_FUNC },
};

/* One program on its way into the kernel. */
struct job {
	const struct loader *loader;
	const struct bpf_program *program;
	struct bpf_prog_load_opts options;
	struct buffer code, functions;
	bool is_classic;
	int fd; /* or a negative errno */
};

struct loader {
	struct kernel_types *kernel;
	int extract;
	int handlers[COUNT_OF(sections)];
	bool verbose;
	const char *postponed;
	VECTOR(const char *) classics;
	VECTOR(struct job) jobs;
	atomic_size_t claimed; /* of those, from the first */
};

static bool job_is_named(const struct job *job, const char *name)
{
	return name && !strcmp(bpf_program__name(job->program), name);
}

/* Keeps the relocated code, and leaves libbpf a stand-in to load. */
static int job_add(struct bpf_program *program, struct bpf_prog_load_opts *options, long cookie)
{
	struct bpf_insn stand_in[] = { { .code = BPF_ALU64 | BPF_MOV },
				       { .code = BPF_JMP | BPF_EXIT } };
	struct loader *loader = (struct loader *)cookie; /* NOLINT(performance-no-int-to-ptr) */
	struct job *job = VECTOR_ADD(&loader->jobs);

	*job = (struct job){ loader, program, .fd = NOT_LOADED };
	VECTOR_EACH(name, &loader->classics)
		job->is_classic |= job_is_named(job, *name);
	buffer_add(&job->code, bpf_program__insns(program),
		   bpf_program__insn_cnt(program) * sizeof(struct bpf_insn));
	buffer_add(&job->functions, options->func_info,
		   options->func_info_cnt * options->func_info_rec_size);
	job->options = (struct bpf_prog_load_opts){
		.sz = sizeof job->options,
		.prog_btf_fd = options->prog_btf_fd,
		.func_info = job->functions.data,
		.func_info_cnt = options->func_info_cnt,
		.func_info_rec_size = options->func_info_rec_size,
	};
	options->func_info_cnt = options->line_info_cnt = 0;
	return bpf_program__set_insns(program, stand_in, COUNT_OF(stand_in));
}

static void job_aim(struct job *job)
{
	const char *name = bpf_program__section_name(job->program);
	const struct section *section = sections;

	while (strncmp(name, section->prefix, strlen(section->prefix)) != 0)
		section++;
	AUTO_FREE char *target =
		string_format("%s%s", section->target_prefix, name + strlen(section->prefix));
	job->options.attach_btf_id =
		kernel_type_find(job->loader->kernel, target, section->target_kind);
	job->options.expected_attach_type = section->attach_type;
	job->options.prog_flags = section->flags;
}

/* Declared as kernel functions, these would make libbpf read the kernel's BTF again. */
static void functions_link(const struct loader *loader, struct bpf_insn *code, size_t count)
{
	static const char *const names[] = { "bpf_rdonly_cast", "bpf_task_from_pid",
					     "bpf_task_release" };
	int ids[COUNT_OF(names)] = { 0 };

	for (struct bpf_insn *at = code; at < code + count; at++) {
		if (at->code != (BPF_JMP | BPF_CALL) || at->src_reg || at->imm < FUNCTION_CAST)
			continue;
		int i = at->imm - FUNCTION_CAST;
		ids[i] = ids[i] ?: kernel_type_find(loader->kernel, names[i], BTF_KIND_FUNC);
		at->src_reg = BPF_PSEUDO_KFUNC_CALL;
		at->imm = ids[i];
	}
}

static void job_run(struct job *job)
{
	struct bpf_insn *code = (struct bpf_insn *)job->code.data;
	size_t count = job->code.size / sizeof *code;

	if (!job->is_classic)
		job_aim(job);
	functions_link(job->loader, code, count);
	job->fd = bpf_prog_load(job->is_classic ? BPF_PROG_TYPE_TRACEPOINT : BPF_PROG_TYPE_TRACING,
				bpf_program__name(job->program), "Dual MIT/GPL", code, count,
				&job->options);
}

/* The end of the verifier's log says what it objected to. */
static void job_explain(struct job *job)
{
	AUTO_FREE char *log = memory_new(LOG_BYTES, 1);

	job->options.log_buf = log;
	job->options.log_size = LOG_BYTES;
	job_run(job);

	size_t length = strlen(log), shown = MIN(length, 2000);
	(void)!write(STDERR_FILENO, log + length - shown, shown);
}

struct loader *loader_new(bool verbose)
{
	AUTO(loader) struct loader *loader = NEW(struct loader);
	LIBBPF_OPTS(libbpf_prog_handler_opts, handler, .cookie = (long)loader,
		    .prog_prepare_load_fn = job_add);

	if (!verbose)
		libbpf_set_print(NULL);
	loader->verbose = verbose;
	/* libbpf 1.1 frees the list with its last handler, and keeps the pointer. So one stays. */
	libbpf_register_prog_handler("unused/", BPF_PROG_TYPE_UNSPEC, 0, NULL);
	for (size_t i = 0; i < COUNT_OF(sections); i++)
		loader->handlers[i] = libbpf_register_prog_handler(
			sections[i].prefix, BPF_PROG_TYPE_RAW_TRACEPOINT, 0, &handler);
	loader->extract = memfd_create("kernel types", MFD_CLOEXEC);
	loader->kernel = loader->extract < 0 ? NULL : kernel_types_open();
	return loader->kernel ? TAKE(loader) : NULL;
}

static void handlers_unregister(struct loader *loader)
{
	for (size_t i = 0; i < COUNT_OF(sections); i++) {
		if (loader->handlers[i] > 0)
			libbpf_unregister_prog_handler(loader->handlers[i]);
		loader->handlers[i] = 0;
	}
}

void loader_free(struct loader *loader)
{
	VECTOR_EACH(job, &loader->jobs) {
		buffer_cleanup(&job->code);
		buffer_cleanup(&job->functions);
		fd_cleanup(&job->fd);
	}
	handlers_unregister(loader);
	free(loader->jobs.items);
	free(loader->classics.items);
	fd_cleanup(&loader->extract);
	kernel_types_cleanup(&loader->kernel);
	free(loader);
}

const struct kernel_types *loader_kernel(const struct loader *loader)
{
	return loader->kernel;
}

struct bpf_object *loader_open(struct loader *loader, struct bytes elf)
{
	AUTO_FREE char *extract = string_format("/proc/self/fd/%d", loader->extract);
	LIBBPF_OPTS(bpf_object_open_opts, options, .object_name = "sonde",
		    .btf_custom_path = access(extract, R_OK) ? NULL : extract);

	struct bpf_object *object = bpf_object__open_mem(elf.data, elf.size, &options);
	if (!object ||
	    kernel_types_extract(loader->kernel, bpf_object__btf(object), loader->extract))
		return object;

	int cause = errno;
	bpf_object__close(object);
	errno = cause;
	return NULL;
}

void loader_postpone(struct loader *loader, const char *name)
{
	loader->postponed = name;
}

void loader_make_classic(struct loader *loader, const char *name)
{
	*VECTOR_ADD(&loader->classics) = name;
}

static void *jobs_work(void *context)
{
	struct loader *loader = context;

	for (size_t next; (next = loader->claimed++) < loader->jobs.count;)
		if (!job_is_named(&loader->jobs.items[next], loader->postponed))
			job_run(&loader->jobs.items[next]);
	return NULL;
}

static int job_compare(const void *first, const void *second)
{
	const struct job *a = first, *b = second;

	return (a->code.size < b->code.size) - (a->code.size > b->code.size);
}

/* The verifier's time goes by a program's size, so the largest are started first. */
static void jobs_share(struct loader *loader)
{
	pthread_t helpers[MOST_HELPERS];
	size_t count = 0, most = MIN(MOST_HELPERS, get_nprocs() - 1);

	VECTOR_SORT(&loader->jobs, job_compare);
	while (count < most && thread_start_beside(&helpers[count], jobs_work, loader))
		count++;
	jobs_work(loader);
	while (count)
		pthread_join(helpers[--count], NULL);
}

/* Runs it, if it was postponed. */
static bool job_finish(struct job *job)
{
	if (job->fd == NOT_LOADED)
		job_run(job);
	if (job->fd >= 0)
		return true;

	int cause = -job->fd;
	if (job->loader->verbose)
		job_explain(job);
	errno = cause;
	return false;
}

bool loader_load(struct loader *loader, struct bpf_object *object)
{
	if (bpf_object__load(object))
		return false;
	handlers_unregister(loader);
	fd_cleanup(&loader->extract);

	jobs_share(loader);
	VECTOR_EACH(job, &loader->jobs)
		if (!job_is_named(job, loader->postponed) && !job_finish(job))
			return false;
	return true;
}

int loader_take(struct loader *loader, const char *name)
{
	int fd = -1;

	VECTOR_EACH(job, &loader->jobs) {
		if (job_is_named(job, name) && job_finish(job)) {
			fd = job->fd;
			job->fd = -EBADF;
		}
	}
	return fd;
}
