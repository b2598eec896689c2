/*
 * Samples gather in one generation while the one before is shown. At a refresh the next is made
 * from the survivors, so whatever has decayed away goes with its generation, or at the sweep.
 */
#include "analysis/decay.h"
#include "cli/report.h"
#include "cmd/interrupt.h"
#include "cmd/machine_notes.h"
#include "cmd/observe.h"
#include "cmd/record_facts.h"
#include "cmd/record_notes.h"
#include "cmd/record_stack.h"
#include "cmd/top.h"
#include "host/system.h"
#include "stream/perf_stream.h"
#include "view/terminal.h"
#include "view/top_text.h"

#define FIRST_SCREEN (300 * MILLISECOND)
/* Samples that come faster than they can be taken must not keep the keys waiting. */
#define LONGEST_PUMP (100 * MILLISECOND)

struct generation {
	struct places *places;
	struct walker *walker;
	struct profile *profile;
};

struct top {
	struct top_settings *settings;
	struct copying copying;
	struct sampler *sampler;
	struct perf_stream records;
	struct module_search search;
	struct facts facts;
	struct machine *machine;
	struct tracepoints *tracepoints; /* or NULL */
	struct layout layout;
	struct profile_settings plan;
	struct generation gathering, shown;
	unsigned seed;

	struct top_round round;
	uint64_t round_began, refresh_at;
	uint64_t throttles, cuts[CUT_COUNT];
	bool is_behind, is_paused;

	struct browser browser;	   /* which has the notes and the losses, even for text */
	struct terminal *terminal; /* or NULL */
	struct output output;
};

static void generation_cleanup(struct generation *generation)
{
	profile_cleanup(&generation->profile);
	walker_cleanup(&generation->walker);
	places_cleanup(&generation->places);
}

static void top_cleanup(struct top *top)
{
	terminal_cleanup(&top->terminal);
	browser_cleanup(&top->browser);
	output_cleanup(&top->output);
	generation_cleanup(&top->shown);
	generation_cleanup(&top->gathering);
	tracepoints_cleanup(&top->tracepoints);
	machine_cleanup(&top->machine);
	facts_cleanup(&top->facts);
	perf_stream_cleanup(&top->records);
	sampler_cleanup(&top->sampler);
	copying_cleanup(&top->copying);
}

static struct generation generation_new(struct top *top)
{
	struct places *places = places_new();
	struct walker *walker = walker_new(top->machine, places, top->facts.arch);

	walker_use_branches(walker, (struct branch_use){ .facts = &top->facts });
	return (struct generation){
		places, walker, profile_new(&top->plan, top->machine, places, top->tracepoints)
	};
}

static struct error *top_plan(struct top *top)
{
	const struct top_settings *settings = top->settings;
	struct layout_request request = settings->layout;
	bool has_stacks = false, children = choice_or(settings->children, true);

	VECTOR_EACH(event, &settings->record.events)
		has_stacks |= sampling_call_graph(&settings->record.sampler.sampling, *event) !=
			      CALL_GRAPH_NONE;
	request.children = children && has_stacks;
	if (settings->children == CHOICE_ON && !has_stacks)
		report_note("--children has no effect: the samples have no stacks; add -g");
	request.events = &settings->record.events;
	request.tracepoints = top->tracepoints;
	request.is_live = true;
	TRY(layout_make(&request, &top->layout));
	top->plan = (struct profile_settings){
		.layout = &top->layout,
		.graph = { has_stacks ? GRAPH_TREE : GRAPH_NONE, children, GRAIN_FUNCTION, 0.5 },
		.children = request.children || layout_find(&top->layout, "overhead_children"),
		.relative = true,
		.time_quantum = TIME_QUANTUM_USUAL,
		.keeps_threads = settings->tui,
		.keeps_heat = settings->tui,
		.is_live = true,
	};
	return NULL;
}

static struct error *top_open(struct top *top)
{
	struct record_settings *record = &top->settings->record;

	interrupt_catch();
	memory_use_huge_pages();
	TRY(system_allow_files(0)); /* each binary keeps one open */
	record->sampler.sampling.cpu = true;
	top->copying.is_native = true;
	copying_arrange(&top->copying, record);
	TRY(sampler_open(&record->target, &record->events, &record->sampler, &top->sampler));
	top->records = perf_stream_of(sampler_source(top->sampler), CUT_MARK + CUT_NOT_DELIVERED);
	top->records.is_live = true;
	TRY(facts_gather(&top->facts, record, &record->events));
	top->machine = machine_new(&top->search, &top->facts);
	if (top->facts.tracing_data.size) {
		TRY(tracepoints_read(buffer_bytes(&top->facts.tracing_data), &top->tracepoints));
		tracepoints_name_with(top->tracepoints, machine_kernel_function, top->machine);
	}
	TRY(top_plan(top));
	top->browser.annotator =
		annotating_start(&top->settings->annotating, &top->facts, &top->search);
	top->gathering = generation_new(top);
	return NULL;
}

static struct stack stack_take(struct top *top, struct perf_record *record)
{
	if (top->copying.copier && record->sample.stack_asked)
		stack_copier_complete(top->copying.copier, record);

	struct stack stack = walker_stack(top->gathering.walker, record);
	if (top->settings->hides_user) {
		while (stack.count > 1 && !stack.frames[stack.count - 1].place->in_kernel)
			stack.count--;
		stack.cut = CUT_NONE;
	}
	top->cuts[stack.cut]++;
	return stack;
}

static void sample_take(struct top *top, struct perf_record *record)
{
	bool in_kernel = perf_record_mode(record) == PERF_RECORD_MISC_KERNEL;

	top->round.samples++;
	top->round.in_kernel += in_kernel;
	top->round.exact += !!(record->header->misc & PERF_RECORD_MISC_EXACT_IP);
	if (in_kernel ? top->settings->hides_kernel : top->settings->hides_user)
		return;

	struct observation sample = { record, machine_comm(top->machine, record->tid),
				      walker_leaf(top->gathering.walker, record).place,
				      .selected = true };
	if (profile_uses_stacks(top->gathering.profile))
		sample.stack = stack_take(top, record);
	profile_add(top->gathering.profile, &sample);
}

static struct error *records_pump(struct top *top, uint64_t until)
{
	struct perf_record record;

	if (top->copying.copier)
		stack_copier_drain(top->copying.copier);
	top->is_behind = false;
	for (size_t count = 1; !top->is_behind && perf_stream_next(&top->records, &record);
	     count++) {
		uint32_t type = record.header->type;
		if (type == PERF_RECORD_SAMPLE)
			sample_take(top, &record);
		else
			machine_apply(top->machine, &record);
		top->round.lost += type == PERF_RECORD_LOST || type == PERF_RECORD_LOST_SAMPLES
					   ? record.lost
					   : 0;
		top->throttles += type == PERF_RECORD_THROTTLE;
		top->is_behind = count % 256 == 0 && clock_now() >= until;
	}
	return TAKE(top->records.damage);
}

static struct error *notes_renew(struct top *top)
{
	struct diversion diversion;

	TRY(report_divert(&diversion));
	notes_of_losses(top->browser.lost, top->throttles);
	notes_of_coverage(sampler_coverage(top->sampler), "the perf events");
	notes_of_cuts(top->cuts);
	notes_of_names(top->machine, true);
	if (terminal_is_screen(STDOUT_FILENO))
		notes_of_start(&top->settings->record, top->sampler);
	return report_collect(&diversion, &top->browser.notes);
}

static struct error *generation_show(struct top *top)
{
	const struct top_settings *settings = top->settings;

	if (!top->terminal)
		return top_text(&(struct top_text){ &top->output, &settings->style,
						    &settings->record.events,
						    &settings->record.target, top->round,
						    top->browser.lost,
						    buffer_bytes(&top->browser.notes) },
				top->shown.profile);
	browser_show(&top->browser, top->shown.profile);
	terminal_draw(&top->browser);
	return NULL;
}

static struct error *top_refresh(struct top *top)
{
	uint64_t now = clock_now();

	top->browser.lost += top->round.lost;
	top->round.duration = now - top->round_began;
	TRY(notes_renew(top));

	AUTO(generation) struct generation past = top->shown;
	top->shown = top->gathering;
	machine_sweep(top->machine);
	top->gathering = generation_new(top);
	if (!top->browser.zeroes)
		profile_decay(top->shown.profile, top->gathering.profile, &top->seed);
	TRY(generation_show(top));
	top->round = (struct top_round){ 0 };
	top->round_began = now;
	top->refresh_at = now + top->settings->delay;
	return NULL;
}

static struct error *top_turn(struct top *top)
{
	const struct stack_copier *copier = top->copying.copier;
	struct pollfd watched[] = { { top->terminal ? STDIN_FILENO : -1, POLLIN },
				    { copier ? stack_copier_fd(copier) : -1, POLLIN } };

	if (top->is_paused != top->browser.is_frozen) {
		top->is_paused = top->browser.is_frozen;
		sampler_enable(top->sampler, NULL, !top->is_paused);
	}

	uint64_t due = top->is_paused ? NEVER : top->refresh_at;
	if (!top->is_behind)
		sampler_wait(top->sampler, watched, COUNT_OF(watched), due);
	TRY(records_pump(top, clock_now() + LONGEST_PUMP));
	return clock_now() >= due ? top_refresh(top) : NULL;
}

static struct error *top_begin(struct top *top)
{
	const struct top_settings *settings = top->settings;

	if (settings->tui) {
		TRY(terminal_open(&top->terminal));
		TRY(top_refresh(top));
	} else if (!terminal_is_screen(STDOUT_FILENO)) {
		notes_of_start(&settings->record, top->sampler);
	}
	sampler_begin(top->sampler);
	top->round_began = clock_now();
	top->refresh_at =
		top->round_began + MIN(settings->delay, settings->tui ? FIRST_SCREEN : NEVER);
	return NULL;
}

/* Text gets a last table, for the samples since the one before. */
static struct error *top_end(struct top *top)
{
	if (top->terminal)
		terminal_close(TAKE(top->terminal));
	sampler_end(top->sampler);
	top->records.is_live = false;
	if (!top->settings->tui) {
		TRY(records_pump(top, NEVER));
		TRY(top_refresh(top));
	}
	if (!top->settings->tui && terminal_is_screen(STDOUT_FILENO))
		return NULL;
	return buffer_write(&top->browser.notes, STDERR_FILENO, "standard error");
}

struct error *top_live(struct top_settings *settings)
{
	AUTO(top)
	struct top top = {
		settings,
		.search = { .vmlinux = settings->vmlinux, .live = true },
		.browser = { &settings->record.events, &settings->style, &top.plan,
			     .zeroes = settings->zeroes, .shows_threads = settings->per_thread },
		.output = { .fd = STDOUT_FILENO, .name = "standard output" },
	};
	bool is_deserted = false;

	TRY(top_open(&top));
	TRY(top_begin(&top));
	while (!is_deserted && !interrupt_arrived() &&
	       (!top.terminal || terminal_serve(&top.browser))) {
		TRY(top_turn(&top));
		is_deserted = !top.is_paused && sampler_is_deserted(top.sampler);
	}
	TRY(top_end(&top));
	if (is_deserted)
		report_note("the target has ended");
	return NULL;
}
