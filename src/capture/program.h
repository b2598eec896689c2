/* The BPF tracer's life in the kernel. Closing it, or dying, leaves nothing loaded. */
#pragma once

#include "base/error.h"
#include "capture/bpf/shared.h"

/* Programs that visit every task. */
enum pass {
	PASS_SEED,
	PASS_ANNOUNCE,
	PASS_FLUSH,
	PASS_COUNT,
};

enum {
	HOOK_COUNT = 6
};

struct program_setup {
	const struct tracer_config *config;
	size_t ring_size;
	size_t wish_count;
	bool passes[PASS_COUNT]; /* each costs time to verify, so only these are loaded */
	bool verbose;		 /* libbpf may tell standard error what goes wrong */
};

struct program {
	struct bpf_object *object;
	struct bpf_link *hooks[HOOK_COUNT];
	struct bpf_link *passes[PASS_COUNT];
	volatile struct tracer_shared *shared;
	int ring_fd, wanted_fd; /* borrowed from the object */
};

/* The most that a record can be. */
static inline size_t config_longest_record(const struct tracer_config *config)
{
	return config->record_limit + PIECE_SPAN(config->plan.longest_piece);
}

struct error *program_load(struct program *program, const struct program_setup *setup) MUST_CHECK;
void program_cleanup(struct program *program);

struct error *program_attach(struct program *program) MUST_CHECK;
void program_detach(struct program *program);

/* Runs "identify" or "begin" on this thread. */
struct error *program_run(struct program *program, const char *name) MUST_CHECK;
struct error *program_pass(struct program *program, enum pass pass) MUST_CHECK;

/* How often the kernel left a hook out, because it was already running on that CPU. */
uint64_t program_skipped_runs(const struct program *program);
