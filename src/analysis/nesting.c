#include "analysis/nesting.h"

#define LONGEST_INSTRUCTION 15
#define COMES_BACK (TRACED_CALL | TRACED_ASYNCHRONOUS | TRACED_CONDITIONAL)

static struct span_thread *thread_of(struct nesting *nesting, const struct perf_record *record,
				     const char *comm)
{
	uint32_t track = timeline_track(record);
	struct span_thread *thread = map_get(&nesting->threads_by_track, track);

	if (!thread) {
		thread = *VECTOR_ADD(&nesting->threads) = NEW(struct span_thread);
		thread->identity =
			(struct timeline_thread){ record->pid, record->tid, .start = record->time,
						  .track = track };
		map_put(&nesting->threads_by_track, track, thread);
	}
	thread->identity.name = comm;
	return thread;
}

static void edge_add(struct span_thread *thread, enum edge_kind kind, uint32_t what)
{
	*VECTOR_ADD(&thread->edges) = (struct edge){ thread->identity.end, what, kind };
}

static void span_enter(struct span_thread *thread, struct open_span span)
{
	*VECTOR_ADD(&thread->open) = span;
	edge_add(thread, EDGE_ENTER, span.frame);
}

static void spans_leave(struct span_thread *thread, size_t kept)
{
	while (thread->open.count > kept)
		edge_add(thread, EDGE_LEAVE, thread->open.items[--thread->open.count].frame);
}

/* How many spans are open up to the innermost of this frame, or 0. */
static size_t depth_of_frame(const struct span_thread *thread, uint32_t frame)
{
	size_t depth = thread->open.count;

	while (depth && thread->open.items[depth - 1].frame != frame)
		depth--;
	return depth;
}

/* The same, for the span whose call is just before this address. */
static size_t depth_of_call(const struct span_thread *thread, uint64_t address)
{
	size_t depth = thread->open.count;

	while (depth && address - thread->open.items[depth - 1].call > LONGEST_INSTRUCTION)
		depth--;
	return depth;
}

static bool place_starts_function(const struct nesting *nesting, const struct place *place)
{
	return place_function(nesting->timeline->sites.places, place) && !place_displacement(place);
}

/*
 * A jump into the middle of an outer span's function is a longjmp or an exception, unless it comes
 * back from a cold part. Any other takes the place of the function that it leaves.
 */
static void jump_add(struct nesting *nesting, struct span_thread *thread, const struct place *to)
{
	uint32_t frame = timeline_function_at(nesting->timeline, to);
	size_t count = thread->open.count;

	if (!count) {
		span_enter(thread, (struct open_span){ frame, frame });
		return;
	}

	struct open_span left = thread->open.items[count - 1];
	if (left.frame == frame)
		return;

	bool may_unwind = frame != left.jumper &&
			  place_function(nesting->timeline->sites.places, to) &&
			  place_displacement(to);
	size_t outer = may_unwind ? depth_of_frame(thread, frame) : 0;
	spans_leave(thread, outer ?: count - 1);
	if (!outer)
		span_enter(thread, (struct open_span){ frame, left.frame, left.call });
}

static void call_add(struct nesting *nesting, struct span_thread *thread, uint64_t call,
		     const struct place *to)
{
	uint32_t frame = timeline_function_at(nesting->timeline, to);

	span_enter(thread, (struct open_span){ frame, frame, call });
}

/* One that no call explains goes to a caller from before the trace, or to a signal's trampoline. */
static void return_add(struct nesting *nesting, struct span_thread *thread, struct frame to)
{
	size_t called = depth_of_call(thread, to.address);

	spans_leave(thread, (called ?: thread->open.count ?: 1) - 1);
	if (called || depth_of_frame(thread, timeline_function_at(nesting->timeline, to.place)))
		jump_add(nesting, thread, to.place);
	else
		call_add(nesting, thread, 0, to.place);
}

/* A trace that starts with a function shows a signal's handler, or a call from untraced code. */
static void resumption_add(struct nesting *nesting, struct span_thread *thread, struct frame to)
{
	if (to.address != thread->interrupted && place_starts_function(nesting, to.place))
		call_add(nesting, thread, 0, to.place);
	else
		jump_add(nesting, thread, to.place);
}

void nesting_add(struct nesting *nesting, const struct traced_branch *branch)
{
	struct span_thread *thread = thread_of(nesting, branch->sample, branch->comm);
	bool resumes = branch->flags & TRACED_BEGIN && thread->is_paused;

	if (resumes)
		edge_add(thread, EDGE_PAUSE, 0);
	thread->identity.end = MAX(thread->identity.end, branch->sample->time);
	if (resumes)
		edge_add(thread, EDGE_RESUME, 0);
	/* --itrace may have left out the jump that led here. */
	if (branch->from.address)
		jump_add(nesting, thread, branch->from.place);

	thread->is_paused = branch->flags & TRACED_END;
	if (thread->is_paused) {
		thread->interrupted =
			branch->flags & TRACED_ASYNCHRONOUS ? branch->from.address : 0;
		/* A return or a tail call to untraced code does not come back. */
		if (!(branch->flags & COMES_BACK) && thread->open.count)
			spans_leave(thread, thread->open.count - 1);
	} else if (!branch->to.address) {
		return;
	} else if (branch->flags & TRACED_BEGIN) {
		resumption_add(nesting, thread, branch->to);
	} else if (branch->flags & TRACED_CALL) {
		call_add(nesting, thread, branch->from.address, branch->to.place);
	} else if (branch->flags & TRACED_RETURN) {
		return_add(nesting, thread, branch->to);
	} else {
		jump_add(nesting, thread, branch->to.place);
	}
}

void nesting_add_gap(struct nesting *nesting, const struct perf_record *record, const char *comm,
		     const struct trace_gap *gap)
{
	struct span_thread *thread = thread_of(nesting, record, comm);

	spans_leave(thread, 0);
	thread->is_paused = false;
	thread->identity.end = thread->identity.end ?: record->time;
	edge_add(thread, EDGE_GAP, gap->code);
}

void nesting_follow(struct nesting *nesting, const struct perf_record *record)
{
	if (timeline_renews_thread(record))
		map_remove(&nesting->threads_by_track, record->tid);
}

void nesting_finish(struct nesting *nesting)
{
	VECTOR_EACH(thread, &nesting->threads)
		spans_leave(*thread, 0);
}

void nesting_cleanup(struct nesting *nesting)
{
	VECTOR_EACH(thread, &nesting->threads) {
		free((*thread)->edges.items);
		free((*thread)->open.items);
		free(*thread);
	}
	free(nesting->threads.items);
	map_cleanup(&nesting->threads_by_track);
}
