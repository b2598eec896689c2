#include "capture/sampling/wait_hooks.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <sys/ioctl.h>

#include "capture/loader.h"
#include "host/bpf_support.h"

extern const unsigned char waits_program[];
extern const unsigned long waits_program_size;

struct wait_hooks {
	struct bpf_object *object;
	struct ring_buffer *ring;
	int look, waking;
};

static int note_hold(void *notes, void *note, size_t size)
{
	wait_notes_add(notes, note);
	return 0;
}

static bool thread_look(const struct wait_hooks *hooks, uint32_t tid)
{
	union bpf_iter_link_info which = { .task.tid = tid };
	LIBBPF_OPTS(bpf_link_create_opts, options, .iter_info = &which,
		    .iter_info_len = sizeof which);
	AUTO_CLOSE int link = bpf_link_create(hooks->look, 0, BPF_TRACE_ITER, &options);
	AUTO_CLOSE int iterator = link < 0 ? -1 : bpf_iter_create(link);

	return iterator >= 0 && read(iterator, &(char){ 0 }, 1) >= 0;
}

static bool hooks_load(struct wait_hooks *hooks, struct loader *loader, struct wait_notes *notes)
{
	hooks->object = loader_open(loader, (struct bytes){ waits_program, waits_program_size });
	if (!hooks->object ||
	    bpf_map__set_max_entries(bpf_object__find_map_by_name(hooks->object, "drafts"),
				     1 + libbpf_num_possible_cpus()) ||
	    !loader_load(loader, hooks->object))
		return false;

	AUTO_CLOSE int on_waking = loader_take(loader, "on_waking");
	hooks->look = loader_take(loader, "look");
	hooks->ring = ring_buffer__new(bpf_object__find_map_fd_by_name(hooks->object, "notes"),
				       note_hold, notes, NULL);
	return hooks->ring && thread_look(hooks, gettid()) &&
	       (hooks->waking = bpf_raw_tracepoint_open(NULL, on_waking)) >= 0;
}

struct error *wait_hooks_open(struct wait_notes *notes, bool verbose, struct wait_hooks **ret)
{
	if (bpf_support_is_denied(""))
		return bpf_support_explain("", EPERM);

	AUTO(wait_hooks) struct wait_hooks *hooks = NEW(struct wait_hooks);
	AUTO(loader) struct loader *loader = loader_new(verbose);

	hooks->look = hooks->waking = -1;
	if (!loader || !hooks_load(hooks, loader, notes))
		return bpf_support_explain("", errno);
	*ret = TAKE(hooks);
	return NULL;
}

void wait_hooks_free(struct wait_hooks *hooks)
{
	fd_cleanup(&hooks->waking);
	fd_cleanup(&hooks->look);
	ring_buffer__free(hooks->ring);
	bpf_object__close(hooks->object);
	free(hooks);
}

const struct bpf_object *wait_hooks_object(const struct wait_hooks *hooks)
{
	return hooks->object;
}

void wait_hooks_add_event(struct perf_events *events)
{
	struct perf_event *event = perf_events_add(
		events, &(struct perf_event_attr){ .type = PERF_TYPE_SOFTWARE,
						   .config = PERF_COUNT_SW_CONTEXT_SWITCHES,
						   .sample_period = 1 });

	event->name = string_format("context-switches");
	event->terms = (struct event_terms){ .fixes_rate = true,
					     .fixes_levels = true,
					     .call_graph = EVENT_CALL_GRAPH_NONE,
					     .tells_waits = true };
}

struct error *wait_hooks_attach(const struct wait_hooks *hooks, int event_fd)
{
	int program = bpf_program__fd(bpf_object__find_program_by_name(hooks->object, "on_switch"));

	return ioctl(event_fd, PERF_EVENT_IOC_SET_BPF, program)
		       ? error_errno("cannot watch context switches")
		       : NULL;
}

/* One that fails is of a thread that has ended, or leaves a wait that is told as unseen. */
void wait_hooks_look(struct wait_hooks *hooks, uint32_t tid)
{
	thread_look(hooks, tid);
	wait_hooks_drain(hooks);
}

int wait_hooks_fd(const struct wait_hooks *hooks)
{
	return ring_buffer__epoll_fd(hooks->ring);
}

void wait_hooks_drain(struct wait_hooks *hooks)
{
	ring_buffer__consume(hooks->ring);
}
