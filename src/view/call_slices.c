#include "view/call_slices.h"

#include "syscalls/names.h"
#include "view/trace_event.h"

struct call_thread {
	char comm[COMM_SIZE];
	uint64_t blocked_until; /* as far as is known, of a slice that is open; or 0 */
	int32_t number;		/* of that call */
	uint32_t lost;		/* as its last record had it */
	uint8_t abi;
};

static struct call_thread *thread_of(struct call_slices *slices, const struct record *record)
{
	struct call_thread *thread = map_get(&slices->threads, record->tid);
	struct track track = { record->pid, record->tid };

	if (!thread)
		map_put(&slices->threads, record->tid, thread = NEW(struct call_thread));
	if (!memcmp(thread->comm, record->comm, COMM_SIZE))
		return thread;
	memcpy(thread->comm, record->comm, COMM_SIZE);
	trace_event_name(&slices->text.buffer, "thread_name", track, trace_comm(record));
	if (record->tid == record->pid)
		trace_event_name(&slices->text.buffer, "process_name", track, trace_comm(record));
	return thread;
}

static void call_name_add(struct buffer *out, uint8_t abi, int32_t number)
{
	struct name_space space;

	json_word(out, "cat", "syscall");
	json_word(out, "name", syscall_name(abi, number, &space).text);
}

static void slice_open(struct buffer *out, const struct call_record *call, bool is_open)
{
	const struct record *head = &call->head;
	struct track track = { head->pid, head->tid };

	if (head->kind == RECORD_BLOCKED) {
		trace_event_open(out, "B", track, head->time);
	} else if (is_open) {
		trace_event_open(out, "E", track, record_place(head));
	} else {
		trace_event_open(out, "X", track, head->time);
		json_key(out, "dur");
		buffer_add_decimal(out, call->duration, MICROSECOND_PLACES);
	}
	call_name_add(out, head->abi, call->number);
}

/*
 * Ends a call that has no return, so that later ones do not seem to lie within it. Either its
 * thread died in it, or the return was lost and only a part of its length is known.
 */
static void slice_abandon(struct buffer *out, const struct call_thread *thread,
			  const struct record *record)
{
	bool died = record->kind == RECORD_EXIT && record->lost == thread->lost;

	trace_event_open(out, "E", (struct track){ record->pid, record->tid },
			 died ? record->time : thread->blocked_until);
	call_name_add(out, thread->abi, thread->number);
	buffer_add_string(out, died ? "}" : ",\"args\":{\"end_lost\":true}}");
}

static void instant_open(struct buffer *out, const struct record *record)
{
	const struct signal_record *signal = (const struct signal_record *)record;
	bool is_signal = record->kind == RECORD_SIGNAL;
	struct name_space space;

	trace_event_open(out, "i", (struct track){ record->pid, record->tid }, record->time);
	json_word(out, "s", "t");
	json_word(out, "cat", is_signal ? "signal" : "exit");
	json_word(out, "name",
		  is_signal ? signal_name(record->abi, signal->info[0], &space) : "exited");
}

void call_slices_add(struct call_slices *slices, const struct event *event)
{
	const struct record *record = event->record;
	struct buffer *out = &slices->text.buffer;

	if (!event->snapshot.call && record->kind != RECORD_SIGNAL &&
	    (record->kind != RECORD_EXIT || record->flags & EXIT_UNSELECTED))
		return;

	struct call_thread *thread = thread_of(slices, record);
	bool is_open = thread->blocked_until && event->continued;
	if (is_open && record->kind == RECORD_BLOCKED)
		return;
	/* A fatal signal is seen as it is sent, while the call goes on. */
	if (record->kind != RECORD_SIGNAL) {
		if (thread->blocked_until && !is_open)
			slice_abandon(out, thread, record);
		thread->blocked_until = record->kind == RECORD_BLOCKED ? record_place(record) : 0;
		thread->lost = record->lost;
	}
	slices->start = MIN(slices->start ?: record->time, record->time);

	if (event->snapshot.call) {
		thread->number = event->snapshot.call->number;
		thread->abi = record->abi;
		slice_open(out, event->snapshot.call, is_open);
	} else {
		instant_open(out, record);
	}
	json_key(out, "args");
	trace_json(&slices->text, &slices->style, &(struct sighting){ *event });
	out->data[out->size - 1] = '}'; /* in place of the line's end */
}

void call_slices_cleanup(struct call_slices *slices)
{
	output_cleanup(&slices->text);
	map_free_values(&slices->threads);
}
