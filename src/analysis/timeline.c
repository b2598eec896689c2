#include "analysis/timeline.h"

#define FIRST_IDLE_TRACK 10000000 /* beyond any tid */
#define SUBTOTAL_BITS 14

static const char unknown[] = "[unknown]", any_jit[] = JIT_NAME;

void timeline_open(struct timeline *timeline, const struct perf_event *event, struct places *places,
		   bool inlines, bool keeps_lines)
{
	*timeline = (struct timeline){
		.event = event,
		.is_time = perf_event_counts_time(event),
		.sites = { places, keeps_lines ? GRAIN_LINE : GRAIN_FUNCTION, inlines,
			   .joins_unnamed = true },
		.frame_identities = { 4 },
	};
	sites_coarsen_places(&timeline->sites);
	*VECTOR_ADD(&timeline->stacks) = (struct timeline_stack){ 0 };
}

void timeline_cleanup(struct timeline *timeline)
{
	free(timeline->frames.items);
	free(timeline->stacks.items);
	free(timeline->threads.items);
	free(timeline->samples.items);
	free(timeline->wakers.items);
	free(timeline->losses.items);
	sites_cleanup(&timeline->sites);
	tuples_cleanup(&timeline->frame_identities);
	trie_cleanup(&timeline->stack_identities);
	id_list_cleanup(&timeline->frame_of_site);
	id_list_cleanup(&timeline->frame_of_place);
	id_list_cleanup(&timeline->steps);
	free(timeline->trail.items);
	free(timeline->subtotals);
	map_free_values(&timeline->threads_by_track);
	strings_cleanup(&timeline->labels);
}

static enum frame_kind place_frame_kind(const struct place *place)
{
	if (place->in_kernel)
		return FRAME_KERNEL;
	if (place->module && place->module->kind == MODULE_VIRTUAL)
		return place_is_virtual(place, VIRTUAL_PYTHON) ? FRAME_PYTHON : FRAME_WAIT;
	return place->module && place->module->kind == MODULE_JIT ? FRAME_JIT : FRAME_NATIVE;
}

static struct timeline_frame site_describe(struct timeline *timeline, const struct site *site)
{
	if (!site->place)
		return (struct timeline_frame){ "[cut]", "", "", .kind = FRAME_CUT };

	const struct module *module = site->place->module;
	struct timeline_frame frame = { site_name(&timeline->sites, site) ?: unknown,
					module ? module->name : "",
					module ? module->path : "",
					site->file,
					site->line,
					place_frame_kind(site->place),
					site->inlined };
	if (frame.kind == FRAME_JIT)
		frame.module = frame.path = any_jit;
	if (frame.kind == FRAME_PYTHON) {
		frame.file = frame.path;
		frame.line = site->place->offset;
	}
	return frame;
}

static const char *frame_label(struct timeline *timeline, const struct timeline_frame *frame)
{
	if (frame->name != unknown || !*frame->module)
		return frame->name;

	AUTO_FREE char *label = string_format(*frame->module == '[' ? "%s" : "[%s]", frame->module);
	return strings_intern(&timeline->labels, label, strlen(label));
}

static uint32_t frame_of(struct timeline *timeline, uint32_t site)
{
	uint32_t *known = id_list_at(&timeline->frame_of_site, site);

	if (*known)
		return *known - 1;

	struct timeline_frame frame = site_describe(timeline, &timeline->sites.all.items[site]);
	bool by_line = timeline->sites.grain == GRAIN_LINE;
	const uint64_t identity[] = { (uintptr_t)frame.name, (uintptr_t)frame.path,
				      by_line ? (uintptr_t)frame.file : 0,
				      (uint64_t)(by_line ? frame.line : 0) << 8 | frame.kind };
	*known = 1 + tuples_intern(&timeline->frame_identities, identity);
	if (*known > timeline->frames.count) {
		frame.label = frame_label(timeline, &frame);
		*VECTOR_ADD(&timeline->frames) = frame;
	}
	return *known - 1;
}

static uint32_t stack_extend(struct timeline *timeline, uint32_t parent, uint32_t frame)
{
	uint32_t stack = trie_child(&timeline->stack_identities, parent, frame);

	if (stack == timeline->stacks.count)
		*VECTOR_ADD(&timeline->stacks) = (struct timeline_stack){ parent, frame };
	return stack;
}

static uint32_t stack_append(struct timeline *timeline, uint32_t at, struct stack more)
{
	timeline->steps.count = 0;
	sites_of_stack(&timeline->sites, more, &timeline->steps);
	VECTOR_EACH(site, &timeline->steps)
		at = stack_extend(timeline, at, frame_of(timeline, *site));
	return at;
}

/* Most places are one frame, with nothing inlined there. */
static uint32_t place_append(struct timeline *timeline, uint32_t at, const struct frame *frame)
{
	uint32_t *only = id_list_at(&timeline->frame_of_place, frame->place->number);

	if (*only)
		return stack_extend(timeline, at, *only - 1);
	at = stack_append(timeline, at, (struct stack){ frame, 1 });
	*only = timeline->steps.count == 1 ? 1 + timeline->stacks.items[at].frame : 0;
	return at;
}

/* Most of a stack is that of the sample before, and needs no lookup. */
static uint32_t stack_of(struct timeline *timeline, struct stack stack)
{
	uint32_t at = stack.cut ? stack_append(timeline, 0, (struct stack){ .cut = stack.cut }) : 0;

	while (timeline->trail.count < stack.count)
		*VECTOR_ADD(&timeline->trail) = (struct tread){ 0 };
	for (size_t depth = 0; depth < stack.count; depth++) {
		const struct frame *frame = &stack.frames[stack.count - 1 - depth];
		struct tread *last = &timeline->trail.items[depth];
		if (last->place != frame->place || last->from != at)
			*last = (struct tread){ frame->place, at,
						place_append(timeline, at, frame) };
		at = last->to;
	}
	return at;
}

static void subtotal_flush(struct timeline *timeline, struct subtotal *subtotal)
{
	if (subtotal->stack)
		*VECTOR_ADD(&timeline->samples) = (struct timeline_sample){
			.weight = subtotal->weight, .stack = subtotal->stack, .comm = subtotal->comm
		};
}

static struct subtotal *subtotal_slot(struct timeline *timeline, const struct subtotal *like)
{
	uint64_t key =
		(uintptr_t)like->leaf + (uintptr_t)like->comm + ((uint64_t)like->callers << 32);

	return &timeline->subtotals[key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - SUBTOTAL_BITS)];
}

static void pending_settle(struct timeline *timeline)
{
	const struct subtotal *pending = &timeline->pending;
	struct subtotal *slot = subtotal_slot(timeline, pending);

	if (slot->leaf == pending->leaf && slot->comm == pending->comm &&
	    slot->callers == pending->callers) {
		slot->weight += pending->weight;
		return;
	}
	subtotal_flush(timeline, slot);
	*slot = *pending;
	slot->stack = place_append(timeline, slot->callers, &(struct frame){ .place = slot->leaf });
}

/*
 * The leaf is what varies, and the way from its place to a stack misses the CPU's cache four times.
 * A subtotal misses it once, and a sample waits for the next so that even that costs no time.
 */
void timeline_sum(struct timeline *timeline, uint64_t weight, const char *comm, struct stack stack)
{
	struct stack callers = { stack.frames + 1, stack.count - 1, stack.cut };

	if (timeline->subtotals)
		pending_settle(timeline);
	else
		timeline->subtotals = memory_new(1 << SUBTOTAL_BITS, sizeof *timeline->subtotals);
	timeline->pending =
		(struct subtotal){ stack.frames->place, comm, weight, stack_of(timeline, callers) };
	PREFETCH(subtotal_slot(timeline, &timeline->pending));
}

void timeline_finish(struct timeline *timeline)
{
	if (!timeline->subtotals)
		return;
	pending_settle(timeline);
	for (size_t i = 0; i < 1 << SUBTOTAL_BITS; i++)
		subtotal_flush(timeline, &timeline->subtotals[i]);
	free(TAKE(timeline->subtotals));
}

uint32_t timeline_function_at(struct timeline *timeline, const struct place *place)
{
	return frame_of(timeline, sites_of_leaf(&timeline->sites, place));
}

uint32_t timeline_track(const struct perf_record *record)
{
	bool is_idle =
		!record->tid && record->event && record->event->attr.sample_type & PERF_SAMPLE_CPU;

	return is_idle ? FIRST_IDLE_TRACK + record->cpu : record->tid;
}

bool timeline_renews_thread(const struct perf_record *record)
{
	return record->header->type == PERF_RECORD_FORK || perf_record_is_exec(record);
}

static uint32_t thread_of(struct timeline *timeline, const struct perf_record *sample,
			  const char *comm)
{
	uint32_t track = timeline_track(sample);
	uint32_t *index = map_get(&timeline->threads_by_track, track);

	if (!index) {
		map_put(&timeline->threads_by_track, track, index = NEW(uint32_t));
		*index = timeline->threads.count;
		*VECTOR_ADD(&timeline->threads) =
			(struct timeline_thread){ sample->pid, sample->tid, .start = UINT64_MAX,
						  .track = track };
	}
	timeline->threads.items[*index].name = comm;
	return *index;
}

void timeline_add(struct timeline *timeline, const struct perf_record *sample, const char *comm,
		  struct stack stack, enum activity activity)
{
	struct timeline_sample added = { sample->time,
					 sample->sample.period,
					 stack_of(timeline, stack),
					 thread_of(timeline, sample, comm),
					 .activity = activity,
					 comm };
	struct timeline_thread *thread = &timeline->threads.items[added.thread];
	uint64_t span = timeline->is_time && activity != ACTIVITY_WAKING ? added.weight : 0;

	thread->start = MIN(thread->start, added.time - MIN(span, added.time));
	thread->end = MAX(thread->end, added.time);
	if (activity == ACTIVITY_WAKING) {
		*VECTOR_ADD(&timeline->wakers) =
			(struct timeline_waker){ added.stack, added.thread };
		timeline->next_waker = timeline->wakers.count;
		return;
	}
	timeline->start =
		timeline->samples.count ? MIN(timeline->start, thread->start) : thread->start;
	timeline->end = MAX(timeline->end, thread->end);
	timeline->is_wall |= activity != ACTIVITY_RUNNING;
	if (activity == ACTIVITY_BLOCKED) {
		added.waker = timeline->next_waker;
		timeline->next_waker = 0;
	}
	*VECTOR_ADD(&timeline->samples) = added;
}

void timeline_follow(struct timeline *timeline, const struct perf_record *record)
{
	if (timeline_renews_thread(record))
		free(map_remove(&timeline->threads_by_track, record->tid));
	if (record->header->type == PERF_RECORD_LOST && record->lost)
		*VECTOR_ADD(&timeline->losses) =
			(struct timeline_loss){ record->time, record->lost };
}

void timeline_frames_of(const struct timeline *timeline, uint32_t stack, id_list *frames)
{
	for (frames->count = 0; stack; stack = timeline->stacks.items[stack].parent)
		*VECTOR_ADD(frames) = timeline->stacks.items[stack].frame;
}
