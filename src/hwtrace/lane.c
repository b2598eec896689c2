#include "hwtrace/lane.h"

static void record_start(const struct lane *lane, struct synthesis *synthesis, uint32_t type,
			 uint64_t ip, struct perf_record *record)
{
	synthesis->header = (struct perf_event_header){ type,
							ip_is_kernels(ip) ? PERF_RECORD_MISC_KERNEL
									  : PERF_RECORD_MISC_USER,
							sizeof synthesis->header };
	*record = (struct perf_record){ &synthesis->header, NULL,     lane->time, lane->thread->pid,
					lane->thread->tid,  lane->cpu };
}

bool lane_tell_gap(struct lane *lane, struct synthesis *synthesis, enum trace_gap_code code,
		   uint64_t ip, struct perf_record *ret)
{
	synthesis->gaps[code]++;
	if (!synthesis->itrace.errors)
		return false;
	synthesis->gap = (struct trace_gap){ code, ip, trace_gap_reason(code) };
	record_start(lane, synthesis, PERF_TYPE_AUXTRACE_ERROR, ip, ret);
	return true;
}

/* `index` is that of an instruction of the step, or beyond them for what follows them. */
static void sample_make(const struct lane *lane, struct synthesis *synthesis,
			const struct perf_event *event, unsigned index, struct perf_record *record)
{
	const struct path_step *step = &lane->step;
	const struct itrace *itrace = &synthesis->itrace;
	bool is_within = index < step->count, is_last = index + 1 >= step->count;
	uint64_t ip =
		!is_within ? step->from : step->ip + (step->block ? step->block->starts[index] : 0);
	struct sample *sample = &record->sample;

	record_start(lane, synthesis, PERF_RECORD_SAMPLE, ip ?: step->to, record);
	record->event = event;
	sample->ip = ip;
	sample->address = is_last && step->flags & TRACED_BRANCH ? step->to : 0;
	sample->period = 1;
	synthesis->traced = (struct traced){ step->flags & (is_last ? ~0U : TRACED_IN_TRANSACTION),
					     lane->thread->calls.count };
	if (step->block)
		synthesis->traced.instruction =
			block_instruction(step->block, MIN(index, step->count - 1));
	if (event == synthesis->branches)
		return;
	/* As in perf, even if the branch is not taken. */
	if (step->block && index + 1 == step->block->count)
		synthesis->traced.flags |= step->block->flags;
	if (itrace->stack_size)
		sample->callchain = traced_thread_callchain(lane->thread, ip, itrace->stack_size,
							    &synthesis->callchain);
	if (itrace->history_size)
		sample->branches = traced_thread_branches(lane->thread, &synthesis->branch_stack);
}

/*
 * Between timing packets, an instruction is taken to last one tick. So a period of time is a count
 * of instructions that a timing packet may cut short.
 */
static void time_pass(struct lane *lane, const struct synthesis *synthesis, bool was_running)
{
	uint64_t tsc = lane->step.tsc;

	lane->time = MIN(trace_time(&synthesis->setup, tsc), UINT64_MAX - 1);
	lane->since_tsc = 0;
	if (!was_running) /* time outside the trace does not count */
		lane->due_tsc = tsc + lane->left;
	else if (synthesis->itrace.unit == PERIOD_TICKS)
		lane->left = MIN(lane->left, lane->due_tsc - MIN(tsc, lane->due_tsc));
}

static void instructions_count(struct lane *lane, uint64_t count)
{
	lane->since += count;
	lane->since_tsc += count;
	lane->left -= count;
}

static bool instruction_sample(struct lane *lane, struct synthesis *synthesis,
			       struct perf_record *record)
{
	unsigned rest = lane->step.count - lane->done;
	bool is_due = lane->left < rest;
	unsigned count = is_due ? lane->left + 1 : rest;

	lane->done += count;
	instructions_count(lane, count);
	if (!is_due)
		return false;
	sample_make(lane, synthesis, synthesis->instructions, lane->done - 1, record);
	record->sample.period = lane->since;
	lane->since = 0;
	lane->left = synthesis->itrace.period - 1;
	lane->due_tsc = lane->step.tsc + lane->since_tsc + lane->left;
	return true;
}

static bool step_fetch(struct lane *lane, const struct synthesis *synthesis)
{
	uint64_t before = lane->step.tsc;
	bool was_running = lane->path.ip;

	if (synthesis->skims && lane->path.bit_count)
		instructions_count(lane,
				   path_skim(&lane->path, lane->thread->pid,
					     synthesis->instructions ? lane->left : UINT64_MAX));
	lane->has_ended = !path_next(&lane->path, lane->thread->pid, &lane->step);
	if (lane->step.tsc != before)
		time_pass(lane, synthesis, was_running);
	lane->done = 0;
	lane->stage = STAGE_INSTRUCTIONS;
	return !lane->has_ended;
}

static bool branch_is_wanted(const struct synthesis *synthesis, uint32_t flags)
{
	uint32_t filter = synthesis->itrace.branch_filter;

	return synthesis->branches && flags & TRACED_BRANCH && (!filter || flags & filter);
}

static void step_remember(struct lane *lane, const struct synthesis *synthesis)
{
	const struct path_step *step = &lane->step;

	if (step->flags & (TRACED_CALL | TRACED_RETURN | TRACED_BEGIN) && lane->path.blocks)
		traced_thread_follow_calls(lane->thread, step);
	if (synthesis->itrace.history_size && step->flags & TRACED_BRANCH)
		traced_thread_add_branch(lane->thread, step, synthesis->itrace.history_size);
	if (step->gap)
		traced_thread_forget(lane->thread);
}

/* Goes on with the step from where it left off. False once the step has no more to give. */
static bool step_sample(struct lane *lane, struct synthesis *synthesis, struct perf_record *record)
{
	const struct path_step *step = &lane->step;

	if (synthesis->instructions && instruction_sample(lane, synthesis, record))
		return true;
	if (step->is_transaction && synthesis->transactions && lane->stage < STAGE_TRANSACTION) {
		lane->stage = STAGE_TRANSACTION;
		sample_make(lane, synthesis, synthesis->transactions, step->count, record);
		return true;
	}
	if (branch_is_wanted(synthesis, step->flags) && lane->stage < STAGE_BRANCH) {
		lane->stage = STAGE_BRANCH;
		sample_make(lane, synthesis, synthesis->branches, step->count, record);
		return true;
	}
	lane->stage = STAGE_FETCH;
	step_remember(lane, synthesis);
	if (!step->gap && !(step->flags & TRACED_BEGIN))
		return false;

	bool is_told =
		lane->has_lost && (step->gap == TRACE_GAP_MISMATCH || step->gap == TRACE_GAP_LOST);
	lane->has_lost = false;
	return step->gap && !is_told && lane_tell_gap(lane, synthesis, step->gap, step->ip, record);
}

bool lane_next(struct lane *lane, struct synthesis *synthesis, uint64_t limit,
	       struct perf_record *ret)
{
	while ((lane->stage != STAGE_FETCH || step_fetch(lane, synthesis)) && lane->time < limit)
		if (step_sample(lane, synthesis, ret))
			return true;
	return false;
}
