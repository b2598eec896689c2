#include "capture/sampling/sampling.h"

#include "host/system.h"

enum call_graph sampling_call_graph(const struct sampling *sampling, const struct perf_event *event)
{
	if (event->terms.aux)
		return CALL_GRAPH_NONE;
	switch (event->terms.call_graph) {
	case EVENT_CALL_GRAPH_UNSAID:
		return sampling->call_graph;
	case EVENT_CALL_GRAPH_FP:
		return CALL_GRAPH_FP;
	case EVENT_CALL_GRAPH_LBR:
		return CALL_GRAPH_LBR;
	case EVENT_CALL_GRAPH_DWARF:
		return CALL_GRAPH_DWARF;
	case EVENT_CALL_GRAPH_WHOLE:
		return CALL_GRAPH_WHOLE;
	default:
		return CALL_GRAPH_NONE;
	}
}

uint64_t sampling_frequency_limit(void)
{
	AUTO_FREE char *text = system_read("/proc/sys/kernel/perf_event_max_sample_rate");

	return text ? strtoull(text, NULL, 10) : FREQUENCY_DEFAULT;
}

static void rate_apply(const struct sampling *sampling, struct perf_event *event)
{
	struct perf_event_attr *attr = &event->attr;
	bool is_discrete = attr->type == PERF_TYPE_TRACEPOINT || attr->type == PERF_TYPE_BREAKPOINT;

	if (event->terms.aux) {
		attr->freq = false;
		attr->sample_period = 1;
	} else if (!event->terms.fixes_rate) {
		attr->freq = sampling->frequency || (!sampling->period && !is_discrete);
		attr->sample_period = attr->freq ? sampling->frequency ?: FREQUENCY_DEFAULT
						 : sampling->period ?: 1;
	}
	/* Asked for its period, a software event ignores a fixed one, and samples every time. */
	if (attr->freq || (is_discrete && attr->sample_period == 1))
		attr->sample_type |= PERF_SAMPLE_PERIOD;
}

static void call_graph_apply(const struct sampling *sampling, struct perf_event *event)
{
	struct perf_event_attr *attr = &event->attr;
	enum call_graph mode = sampling_call_graph(sampling, event);

	if (mode != CALL_GRAPH_NONE)
		attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	if (mode == CALL_GRAPH_FP && !attr->sample_max_stack)
		attr->sample_max_stack = sampling->most_frames;
	if (mode < CALL_GRAPH_DWARF)
		return;
	attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	attr->exclude_callchain_user = true;
	attr->sample_regs_user |= sampling->unwind_registers;
	attr->sample_stack_user =
		event->terms.stack_size ?: sampling->stack_size ?: STACK_COPY_DEFAULT;
}

/* The CPU has one set of registers for branches: it holds the latest, or else the open calls. */
static struct error *branches_apply(const struct sampling *sampling, struct perf_event *event)
{
	struct perf_event_attr *attr = &event->attr;

	if (!event->terms.fixes_branches && !perf_event_is_dummy(event) && !event->terms.aux &&
	    !event->terms.tells_calls && !event->terms.tells_waits)
		attr->branch_sample_type = sampling->branches;
	if (sampling_call_graph(sampling, event) == CALL_GRAPH_LBR) {
		if (attr->branch_sample_type)
			return error_hint(error_new("%s cannot have both branches and lbr stacks: "
						    "they take the same registers",
						    event->name),
					  "-g gives whole stacks beside branches");
		if (attr->exclude_user)
			return error_hint(
				error_new("lbr stacks are of user space, which %s leaves out",
					  event->name),
				"use --call-graph fp");
		attr->branch_sample_type = PERF_SAMPLE_BRANCH_USER | PERF_SAMPLE_BRANCH_CALL_STACK |
					   PERF_SAMPLE_BRANCH_NO_FLAGS |
					   PERF_SAMPLE_BRANCH_NO_CYCLES |
					   PERF_SAMPLE_BRANCH_HW_INDEX;
	}
	if (attr->branch_sample_type)
		attr->sample_type |= PERF_SAMPLE_BRANCH_STACK;
	return NULL;
}

static void fields_apply(const struct sampling *sampling, struct perf_event_attr *attr)
{
	bool raw = sampling->raw || attr->type == PERF_TYPE_TRACEPOINT;
	const struct {
		bool wanted;
		uint64_t fields;
	} rows[] = {
		{ true, PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME },
		{ sampling->cpu, PERF_SAMPLE_CPU },
		{ raw, PERF_SAMPLE_RAW | PERF_SAMPLE_CPU },
		{ sampling->addresses, PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC },
		{ sampling->weights, PERF_SAMPLE_WEIGHT_STRUCT },
		{ sampling->physical_addresses, PERF_SAMPLE_PHYS_ADDR },
		{ sampling->data_page_sizes, PERF_SAMPLE_DATA_PAGE_SIZE },
		{ sampling->code_page_sizes, PERF_SAMPLE_CODE_PAGE_SIZE },
		{ sampling->cgroups, PERF_SAMPLE_CGROUP },
		{ sampling->user_registers != 0, PERF_SAMPLE_REGS_USER },
		{ sampling->interrupt_registers != 0, PERF_SAMPLE_REGS_INTR },
	};

	for (size_t i = 0; i < COUNT_OF(rows); i++)
		attr->sample_type |= rows[i].wanted ? rows[i].fields : 0;
	attr->sample_regs_user |= sampling->user_registers;
	attr->sample_regs_intr = sampling->interrupt_registers;
	attr->read_format = PERF_FORMAT_ID | PERF_FORMAT_LOST;
	attr->inherit_stat = sampling->thread_counts;
	if (sampling->thread_counts)
		attr->read_format |=
			PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
}

/* Under :S the leader's samples read the whole group, and the others only count. */
static void group_apply(const struct perf_event *leader, struct perf_event *event)
{
	struct perf_event_attr *attr = &event->attr;

	if (!leader->terms.samples_group && !event->terms.samples_group)
		return;
	attr->sample_type |= PERF_SAMPLE_READ;
	attr->read_format |= leader->group ? PERF_FORMAT_GROUP : 0;
	if (event != leader && leader->terms.samples_group) {
		attr->freq = false;
		attr->sample_period = 0;
		attr->sample_type = leader->attr.sample_type;
		attr->branch_sample_type = leader->attr.branch_sample_type;
		attr->sample_regs_user = leader->attr.sample_regs_user;
	}
}

static void scope_apply(const struct sampling *sampling, struct perf_event *event)
{
	struct perf_event_attr *attr = &event->attr;

	attr->size = sizeof *attr;
	attr->sample_id_all = true;
	attr->use_clockid = !sampling->follows_tsc;
	if (attr->use_clockid)
		attr->clockid = sampling->has_clock ? sampling->clock : CLOCK_MONOTONIC;
	if (!event->terms.fixes_overwrite)
		attr->write_backward = sampling->overwrite;
	if (!event->terms.fixes_guest)
		attr->exclude_guest = true;
	if (!event->terms.fixes_levels && (sampling->only_user || sampling->only_kernel)) {
		attr->exclude_kernel = sampling->only_user;
		attr->exclude_user = sampling->only_kernel;
	}
	if (event->terms.most_precise)
		attr->precise_ip = 3;
}

static struct error *terms_check(const struct sampling *sampling, const struct perf_event *event,
				 const struct perf_event *first)
{
	const struct perf_event_attr *attr = &event->attr;

	if (event->terms.fixes_time && !(attr->sample_type & PERF_SAMPLE_TIME))
		return error_new("%s cannot have time=0: records are put in order by their times",
				 event->name);
	if (event->terms.is_uncore)
		return error_new("%s can be counted, but not sampled", event->name);
	if (attr->write_backward != first->attr.write_backward)
		return error_new("%s and %s differ in overwrite, and share a ring", first->name,
				 event->name);
	if (sampling_call_graph(sampling, event) >= CALL_GRAPH_DWARF && !sampling->unwind_registers)
		return error_hint(error_new("stacks cannot be unwound on this architecture"),
				  "use --call-graph fp");
	return NULL;
}

struct error *sampling_apply(const struct sampling *sampling, bool identify,
			     struct perf_events *events)
{
	VECTOR_EACH(each, events) {
		struct perf_event *event = *each;
		scope_apply(sampling, event);
		TRY(terms_check(sampling, event, events->items[0]));
		fields_apply(event->terms.aux ? &(struct sampling){ .cpu = sampling->cpu }
					      : sampling,
			     &event->attr);
		rate_apply(sampling, event);
		call_graph_apply(sampling, event);
		TRY(branches_apply(sampling, event));
		if (identify || sampling->identifies || events->count > 1)
			event->attr.sample_type |= PERF_SAMPLE_IDENTIFIER;
		group_apply(events->items[event->leader], event);
	}
	(perf_events_trace(events) ?: events->items[0])->attr.context_switch =
		sampling->switches && !sampling->tracks_switches;
	return NULL;
}

void sampling_track(const struct sampling *sampling, struct perf_event_attr *attr)
{
	attr->mmap = attr->mmap2 = attr->build_id = true;
	attr->comm = attr->comm_exec = attr->task = true;
	attr->mmap_data = sampling->addresses || sampling->tracks_data;
	attr->namespaces = sampling->namespaces;
	attr->cgroup = sampling->cgroups;
	attr->context_switch |= sampling->tracks_switches;
	attr->ksymbol = attr->bpf_event = !sampling->no_bpf;
}

struct perf_event_attr sampling_tracker(const struct sampling *sampling,
					const struct perf_event *first)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof attr,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = first->attr.sample_type & (PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
							  PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER),
		.read_format = PERF_FORMAT_LOST,
		.exclude_kernel = true,
		.exclude_hv = true,
		.sample_id_all = true,
		.use_clockid = first->attr.use_clockid,
		.clockid = first->attr.clockid,
	};

	sampling_track(sampling, &attr);
	return attr;
}
