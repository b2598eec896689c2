/* The back end that filters and copies in the kernel. */
#include "capture/tracing/tracer.h"

#include <bpf/bpf.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>

#include "capture/cgroup.h"
#include "capture/tracing/program.h"
#include "capture/tracing/reservoir.h"
#include "host/memory_limit.h"
#include "syscalls/plan.h"

#define RESERVOIR_MOST (UINT64_C(512) << 20)
#define RESERVOIR_PLAIN (UINT64_C(24) << 20)
#define CROWD_MOST (UINT64_C(32) << 20)
#define NAP (2 * MILLISECOND)

struct bpf_tracer {
	struct tracer base; /* first, so that one is the other */
	struct program program;
	struct reservoir reservoir;
	struct tracer_config config;
	bool announces;
	bool ended;
	uint64_t next_sweep;
	unsigned empty_surveys; /* in a row */
	bool is_busy;		/* the last wait was for many records */

	bool in_batch;
	unsigned ticks;
	const struct record *held; /* while the loss before it is handed out */
	struct loss_record loss;
	uint64_t told_calls, told_others;   /* losses that have been handed out */
	uint64_t batch_calls, batch_others; /* losses that came before the batch's end */
};

static const struct record *loss_tell(struct bpf_tracer *tracer, uint64_t calls, uint64_t others)
{
	tracer->told_calls += calls;
	tracer->told_others += others;
	tracer->loss = (struct loss_record){
		.head = { .size = sizeof tracer->loss, .kind = RECORD_LOSS },
		.calls = calls,
		.others = others,
	};
	return &tracer->loss.head;
}

/* Each record tells how many calls were lost before it. Later losses follow the batch. */
static const struct record *batch_next(struct bpf_tracer *tracer)
{
	if (!tracer->in_batch) {
		tracer->batch_calls = tracer->program.shared->lost_calls;
		tracer->batch_others =
			__atomic_load_n(&tracer->program.shared->lost_others, __ATOMIC_ACQUIRE);
		reservoir_start_batch(&tracer->reservoir);
		tracer->in_batch = true;
	}

	const struct record *record = TAKE(tracer->held) ?: reservoir_next(&tracer->reservoir);
	if (record) {
		int32_t lost = (int32_t)(record->lost - (uint32_t)tracer->told_calls);
		if (lost <= 0)
			return record;
		tracer->held = record;
		return loss_tell(tracer, lost, 0);
	}

	uint64_t calls = MAX(tracer->batch_calls, tracer->told_calls) - tracer->told_calls;
	uint64_t others = tracer->batch_others - tracer->told_others;
	if ((calls || others) && reservoir_batch_is_read(&tracer->reservoir))
		return loss_tell(tracer, calls, others);
	tracer->in_batch = false;
	return NULL;
}

static struct error *sweep(struct bpf_tracer *tracer, enum pass pass)
{
	tracer->program.shared->unswept = false;
	return program_pass(&tracer->program, pass);
}

static bool tracer_is_drained(const struct bpf_tracer *tracer)
{
	const volatile struct tracer_shared *shared = tracer->program.shared;

	return !reservoir_level(&tracer->reservoir) && !shared->unswept &&
	       shared->lost_calls <= tracer->told_calls &&
	       shared->lost_others <= tracer->told_others;
}

static uint64_t bpf_task_count(const struct tracer *base)
{
	const struct bpf_tracer *tracer = (const struct bpf_tracer *)base;

	/* By a second survey, those that were exiting at the first have sent their records. */
	return tracer->empty_surveys > 1 ? 0
					 : tracer->program.shared->live + tracer->config.everyone;
}

static bool tracer_is_crowded(const struct bpf_tracer *tracer)
{
	uint64_t room = tracer->config.ring_size + tracer->reservoir.limit;

	return reservoir_level(&tracer->reservoir) > MIN(room / 4, CROWD_MOST) && !tracer->ended &&
	       bpf_task_count(&tracer->base);
}

static struct error *tracer_next(struct source *source, const struct record **ret)
{
	struct bpf_tracer *tracer = (struct bpf_tracer *)source;

	while (!(*ret = batch_next(tracer)) && tracer->ended && !tracer_is_drained(tracer)) {
		if (!tracer->config.tally)
			tracer->program.shared->unswept = false;
		else if (tracer->program.shared->unswept)
			TRY(sweep(tracer, PASS_FLUSH));
		sched_yield(); /* to a hook that is still writing its record */
	}
	source->first_time = source->first_time ?: tracer->program.shared->first_time;
	if (++tracer->ticks % 256 == 0) /* the writers keep the level in their own caches */
		source->is_crowded = tracer_is_crowded(tracer);
	return NULL;
}

/* A cgroup's id is the number of its inode. */
static struct error *cgroups_configure(struct tracer_config *config,
				       const struct tracer_options *options)
{
	AUTO_CLOSE int fd = -1;
	struct stat status;

	config->cgroups.noted = options->notes_cgroups;
	if (!options->cgroup)
		return NULL;
	TRY(cgroup_open(options->cgroup, &fd));
	if (fstat(fd, &status))
		return error_errno("cannot identify the cgroup %s", options->cgroup);
	config->cgroups.only = status.st_ino;
	return NULL;
}

static uint64_t memory_share(void)
{
	return MIN((uint64_t)sysconf(_SC_PHYS_PAGES) * getpagesize() / 32, memory_limit("") / 4);
}

/*
 * Copies of stacks must find room between two looks of the reservoir's, whatever makes them. Even
 * tallies need all of the least: each thread sends its own as it ends, and thousands end at once.
 */
static uint64_t ring_default(enum call_graph mode)
{
	uint64_t size = TRACER_BUFFER_DEFAULT, wish = size * get_nprocs();

	while (mode >= CALL_GRAPH_DWARF &&
	       2 * size <= MIN(MIN(wish, TRACER_BUFFER_MAX), memory_share()))
		size *= 2;
	return size;
}

/* The reader of a plain trace is as quick as its writers, and only has to get over a hiccup. */
static void reservoir_configure(struct reservoir *reservoir, const struct tracer_options *options)
{
	bool is_plain = !options->stacks.mode && !options->is_recorded;
	bool is_sparing = options->buffer_size && options->buffer_size < TRACER_BUFFER_DEFAULT;
	uint64_t share = is_sparing ? 0 : memory_share();

	if (!is_plain)
		reservoir->limit = MIN(RESERVOIR_MOST, share);
	else if (share >=
		 RESERVOIR_PLAIN) /* under a tighter limit, the reader needs what is left */
		reservoir->limit = RESERVOIR_PLAIN;
	reservoir->fills_slowly = is_plain;
}

static void stacks_configure(struct tracer_config *config, const struct tracer_options *options)
{
	enum call_graph mode = options->stacks.mode;

	config->stacks.wanted = mode != CALL_GRAPH_NONE;
	config->stacks.kernel = options->stacks.kernel;
	if (mode >= CALL_GRAPH_DWARF)
		config->stacks.most_bytes =
			mode == CALL_GRAPH_WHOLE ? STACK_WHOLE_BYTES : options->stacks.size;
	memset(config->stacks.hole, 0xff, sizeof config->stacks.hole);
}

static struct error *config_fill(struct tracer_config *config, const struct target *target,
				 const struct tracer_options *options)
{
	config->everyone = target->everyone;
	config->follow_children = !target->no_inherit;
	config->by_user = target->by_user;
	config->uid = target->uid;
	config->by_cpu = target->cpus.count > 0;
	VECTOR_EACH(cpu, &target->cpus)
		config->cpus[*cpu % CPU_LIMIT / 64] |= UINT64_C(1) << *cpu % 64;
	config->only_failures = options->only_failures;
	config->least_duration = options->least_duration;
	config->tally = options->detail == DETAIL_TALLIES;
	config->notices = options->detail == DETAIL_ALL && !options->only_failures &&
			  !options->least_duration;
	config->record_limit = PARENT_LIMIT + roundup(options->string_limit, 8);
	config->spreads_tallies = config->tally && options->spreads_tallies;
	TRY(cgroups_configure(config, options));
	stacks_configure(config, options);
	config->ring_size = options->buffer_size ?: ring_default(options->stacks.mode);
	arc4random_buf(&config->ring_secret, sizeof config->ring_secret);
	config->full_level = config->ring_size - config->ring_size / 16;
	return plan_build(&options->selection, host_abis, options->string_limit, &config->plan);
}

static uint32_t wishes_read(const struct bpf_tracer *tracer, uint32_t id)
{
	uint32_t wishes = 0;

	bpf_map_lookup_elem(tracer->program.wanted_fd, &id, &wishes);
	return wishes;
}

static struct error *wish_add(struct bpf_tracer *tracer, uint32_t id, enum wish wish)
{
	uint32_t wishes = wishes_read(tracer, id) | wish;

	if (bpf_map_update_elem(tracer->program.wanted_fd, &id, &wishes, BPF_ANY))
		return error_errno("cannot tell the BPF tracer about task %u", id);
	return NULL;
}

static struct error *wishes_add(struct bpf_tracer *tracer, const struct target *target)
{
	TRY(wish_add(tracer, getpid(), WISH_IGNORE));
	if (target->command)
		TRY(wish_add(tracer, target->command, WISH_COMMAND));
	VECTOR_EACH(id, &target->ignored_pids)
		TRY(wish_add(tracer, *id, WISH_IGNORE));
	VECTOR_EACH(id, &target->pids)
		TRY(wish_add(tracer, *id, WISH_PROCESS));
	VECTOR_EACH(id, &target->tids)
		TRY(wish_add(tracer, *id, WISH_THREAD));
	return NULL;
}

static struct error *wishes_check(const struct bpf_tracer *tracer, const id_list *ids,
				  enum wish wish)
{
	VECTOR_EACH(id, ids) {
		if (wishes_read(tracer, *id) & wish << WISH_MET_SHIFT)
			continue;
		struct error *error = error_new("there is no running %s %u",
						wish == WISH_PROCESS ? "process" : "thread", *id);
		if (wish == WISH_PROCESS && !kill((pid_t)*id, 0))
			return error_hint(
				error, "it has ended, or it is a thread: give a thread's id to -t");
		return error;
	}
	return NULL;
}

/*
 * The fork hook follows whatever a seeded thread starts. One that has not been reached yet may
 * start another behind the pass, so passes are repeated until one finds nothing new.
 */
static struct error *tasks_seed(struct bpf_tracer *tracer, const struct target *target)
{
	uint64_t before;

	do {
		before = tracer->program.shared->seeded;
		TRY(program_pass(&tracer->program, PASS_SEED));
	} while (target->pids.count && tracer->program.shared->seeded != before);
	TRY(wishes_check(tracer, &target->pids, WISH_PROCESS));
	return wishes_check(tracer, &target->tids, WISH_THREAD);
}

static struct error *bpf_open_on(enum hook_place place, const struct target *target,
				 const struct tracer_options *options, struct tracer **ret)
{
	struct bpf_tracer *tracer = NEW(struct bpf_tracer);
	AUTO(tracer) struct tracer *base = &tracer->base;
	struct program *program = &tracer->program;
	size_t seeds = !!target->command + target->pids.count + target->tids.count;

	*base = (struct tracer){ { tracer_next }, &bpf_backend };
	tracer->announces = options->detail == DETAIL_ALL && !options->only_failures;
	TRY(config_fill(&tracer->config, target, options));

	struct program_setup setup = {
		.config = &tracer->config,
		.place = place,
		.wish_count = 1 + seeds + target->ignored_pids.count,
		.passes = { [PASS_SEED] = seeds > 0,
			    [PASS_SURVEY] = !target->everyone,
			    [PASS_ANNOUNCE] = tracer->announces,
			    [PASS_FLUSH] = options->detail == DETAIL_TALLIES },
		.verbose = options->verbose,
	};
	TRY(program_load(program, &setup));
	tracer->reservoir.ring = (struct ring){ .positions = &program->shared->ring,
						.data = program->ring,
						.size = tracer->config.ring_size,
						.secret = tracer->config.ring_secret };
	reservoir_configure(&tracer->reservoir, options);
	reservoir_start(&tracer->reservoir);
	TRY(program_run(program, "identify"));
	TRY(wishes_add(tracer, target));
	TRY(program_attach(program));
	if (seeds)
		TRY(tasks_seed(tracer, target));
	*ret = TAKE(base);
	return NULL;
}

static struct error *bpf_open(const struct target *target, struct child *child,
			      const struct tracer_options *options, struct tracer **ret)
{
	return bpf_open_on(HOOKS_BEST, target, options, ret);
}

static struct error *bpf_open_raw(const struct target *target, struct child *child,
				  const struct tracer_options *options, struct tracer **ret)
{
	return bpf_open_on(HOOKS_RAW, target, options, ret);
}

static struct error *bpf_open_classic(const struct target *target, struct child *child,
				      const struct tracer_options *options, struct tracer **ret)
{
	return bpf_open_on(HOOKS_CLASSIC, target, options, ret);
}

static void bpf_free(struct tracer *base)
{
	struct bpf_tracer *tracer = (struct bpf_tracer *)base;

	reservoir_cleanup(&tracer->reservoir);
	program_cleanup(&tracer->program);
	free(base);
}

static struct error *bpf_begin(struct tracer *base)
{
	struct bpf_tracer *tracer = (struct bpf_tracer *)base;

	tracer->program.shared->patience = MAX(PATIENCE, tracer->config.least_duration);
	tracer->program.shared->unswept = tracer->announces; /* some may be blocked already */
	tracer->next_sweep = clock_now() + SWEEP_PERIOD;     /* the first loads its program */
	return program_run(&tracer->program, "begin");
}

/*
 * Waking the reader costs the traced thread as much as a hundred calls. So it waits for a batch,
 * and in a storm the reader wakes by its own timer, and is roused only if that is not enough.
 */
static void batch_await(struct bpf_tracer *tracer, uint64_t patience)
{
	uint64_t batch = MIN(tracer->config.ring_size, TRACER_BUFFER_DEFAULT) / 32;

	if (reservoir_level(&tracer->reservoir) <= batch)
		program_wait(
			&tracer->program, tracer->is_busy ? 4 * batch : batch,
			(int)howmany(tracer->is_busy ? MIN(patience, NAP) : patience, MILLISECOND));
	tracer->is_busy = reservoir_level(&tracer->reservoir) > batch / 8;
}

/* A task whose exit hook was skipped stays in the count for ever. */
static struct error *tasks_survey(struct bpf_tracer *tracer)
{
	if (tracer->config.everyone || !program_skipped_runs(&tracer->program))
		return NULL;
	tracer->program.shared->sighted = false;
	TRY(program_pass(&tracer->program, PASS_SURVEY));
	tracer->empty_surveys = tracer->program.shared->sighted ? 0 : tracer->empty_surveys + 1;
	return NULL;
}

static struct error *bpf_wait(struct tracer *base, uint64_t deadline)
{
	struct bpf_tracer *tracer = (struct bpf_tracer *)base;
	volatile struct tracer_shared *shared = tracer->program.shared;
	uint64_t now = clock_now();

	if (now >= tracer->next_sweep) {
		tracer->next_sweep = now + SWEEP_PERIOD;
		TRY(tasks_survey(tracer));
		if (tracer->announces && shared->unswept)
			return sweep(tracer, PASS_ANNOUNCE);
	}

	uint64_t until = MIN(deadline, MIN(tracer->next_sweep, now + SWEEP_PERIOD));
	if (until > now && bpf_task_count(base))
		batch_await(tracer, until - now);
	return NULL;
}

static struct error *bpf_end(struct tracer *base)
{
	struct bpf_tracer *tracer = (struct bpf_tracer *)base;
	volatile struct tracer_shared *shared = tracer->program.shared;

	/* Calls in progress will not be seen to end, so this is their last chance to appear. */
	if (tracer->announces && shared->since && bpf_task_count(base)) {
		shared->patience = tracer->config.least_duration;
		TRY(sweep(tracer, PASS_ANNOUNCE));
	}
	shared->since = 0;
	program_detach(&tracer->program);
	shared->unswept = tracer->config.tally;
	tracer->ended = true;
	return NULL;
}

static struct tracer_doubts bpf_doubts(const struct tracer *base)
{
	const struct bpf_tracer *tracer = (const struct bpf_tracer *)base;

	return (struct tracer_doubts){ .skipped_hooks = program_skipped_runs(&tracer->program),
				       .hooks_are_raw = !tracer->config.classic,
				       .classic_obstacle = tracer->program.classic_obstacle,
				       .lost_tasks = tracer->program.shared->lost_tasks };
}

const struct tracer_backend bpf_backend = {
	bpf_open, bpf_free, bpf_begin, bpf_wait, bpf_end, bpf_task_count, bpf_doubts,
};

/* These open a tracer of the back end above. */
const struct tracer_backend bpf_raw_backend = { bpf_open_raw };
const struct tracer_backend bpf_classic_backend = { bpf_open_classic };
