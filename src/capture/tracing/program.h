/* The BPF tracer's life in the kernel. Closing it, or dying, leaves nothing loaded. */
#pragma once

#include "base/error.h"
#include "capture/bpf/shared.h"

/* Programs that visit every task. */
enum pass {
	PASS_SEED,
	PASS_SURVEY,
	PASS_ANNOUNCE,
	PASS_FLUSH,
	PASS_COUNT,
};

enum {
	HOOK_COUNT = 10
};

/* The kind of tracepoint that hooks are put on: see classic.h. */
enum hook_place {
	HOOKS_BEST,
	HOOKS_RAW,
	HOOKS_CLASSIC,
};

struct program_setup {
	struct tracer_config *config; /* loading adds what depends on the kernel */
	enum hook_place place;
	size_t wish_count;
	bool passes[PASS_COUNT]; /* each costs time to verify, so only these are loaded */
	bool verbose;		 /* libbpf may tell standard error what goes wrong */
};

/* Here and below, fds are positive while they are open. */
struct hook {
	const char *name; /* NULL if it is not used */
	int fd;
	int link, counter; /* what holds it on a raw tracepoint, or on a classic one */
};

struct iterator {
	int fd, link;
};

struct program {
	struct loader *loader;
	struct bpf_object *object;
	struct hook hooks[HOOK_COUNT];
	struct error *classic_obstacle; /* why hooks that should be classic are not; or NULL */
	struct iterator passes[PASS_COUNT];
	volatile struct tracer_shared *shared;
	int ring_fd; /* until the object has taken it */
	void *ring;
	size_t ring_bytes; /* with the spare room at its end */
	struct ring_buffer *doorbell;
	int wanted_fd; /* borrowed from the object */
};

struct error *program_load(struct program *program, const struct program_setup *setup) MUST_CHECK;
void program_cleanup(struct program *program);

struct error *program_attach(struct program *program) MUST_CHECK;
/* Classic hooks stay until the cleanup, since the kernel is slow to let go of them. */
void program_detach(struct program *program);

/* Returns when the ring holds `level` bytes or urgent news, a signal arrives, or the time is up. */
void program_wait(struct program *program, uint64_t level, int milliseconds);

/* Runs "identify" or "begin" on this thread. */
struct error *program_run(struct program *program, const char *name) MUST_CHECK;
struct error *program_pass(struct program *program, enum pass pass) MUST_CHECK;

/* At most how often the kernel left a hook out, for any task, because BPF was already at work on
 * that CPU. */
uint64_t program_skipped_runs(const struct program *program);
