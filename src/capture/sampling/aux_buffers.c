#include "capture/sampling/aux_buffers.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

enum {
	TRACE_USUAL = 4 << 20,
	RECORDS_USUAL = 256 << 10,
};

/* Or NULL. */
static struct aux_buffer *buffer_of(const struct aux_buffers *buffers,
				    const struct counter *counter)
{
	VECTOR_EACH(buffer, &buffers->all)
		if (counter->cpu == NO_ID ? buffer->tid == (uint32_t)counter->tid
					  : buffer->cpu == counter->cpu)
			return buffer;
	return NULL;
}

static void counter_join(struct aux_buffers *buffers, const struct counter *counter)
{
	struct aux_buffer *buffer = buffer_of(buffers, counter);

	if (!buffer) {
		buffer = VECTOR_ADD(&buffers->all);
		*buffer = (struct aux_buffer){ .cpu = counter->cpu,
					       .tid = counter->cpu == NO_ID ? (uint32_t)counter->tid
									    : NO_ID };
	}
	*VECTOR_ADD(&buffer->fds) = counter->fd;
}

/* As with a ring of records, the kernel overwrites an area that cannot be written to. */
static struct error *buffer_map(struct aux_buffer *buffer, uint64_t ring_size, uint64_t size,
				bool overwrites)
{
	int fd = fcntl((int)buffer->fds.items[0], F_DUPFD_CLOEXEC, 0);

	if (fd < 0)
		return error_errno("cannot map a buffer for the trace");
	TRY(perf_ring_map(&buffer->records, fd, (struct perf_ring_shape){ ring_size }));

	struct perf_event_mmap_page *control = buffer->records.control;
	control->aux_offset = getpagesize() + ring_size;
	control->aux_size = size;

	void *data = mmap(NULL, size, PROT_READ | (overwrites ? 0 : PROT_WRITE), MAP_SHARED, fd,
			  (off_t)control->aux_offset);
	if (data == MAP_FAILED) {
		errno = errno == EPERM ? ENOMEM : errno;
		return error_errno("cannot map a buffer for the trace");
	}
	buffer->trace = (struct aux_ring){ control, data, size };
	return NULL;
}

static void buffers_unmap(struct aux_buffers *buffers)
{
	VECTOR_EACH(buffer, &buffers->all) {
		if (buffer->trace.data)
			munmap((void *)TAKE(buffer->trace.data), buffer->trace.size);
		perf_ring_cleanup(&buffer->records);
	}
}

/* A size that was asked for is never lowered: the event's watermark has been set by it. */
static struct error *buffers_map(struct aux_buffers *buffers, uint64_t ring_size,
				 struct concessions *concessions)
{
	uint64_t page = getpagesize();

	for (uint64_t size = buffers->options.size ?: TRACE_USUAL;; size /= 2) {
		uint64_t records = ring_size ?: MAX(MIN(RECORDS_USUAL, size), page);
		AUTO(error) struct error *error = NULL;

		for (size_t i = 0; i < buffers->all.count && !error; i++)
			error = buffer_map(&buffers->all.items[i], records, size,
					   buffers->options.overwrites);
		if (!error || error->cause != ENOMEM)
			return TAKE(error);
		if (buffers->options.size || size <= 2 * page)
			return error_prefix(perf_support_explain_ring(""),
					    "cannot map %zu buffers of %zu KB for the trace",
					    buffers->all.count, (size_t)size >> 10);
		buffers_unmap(buffers);
		concessions->aux_size = size / 2;
	}
}

/* Each counter is watched, since one whose thread has ended says nothing but that. */
static struct error *buffer_connect(const struct aux_buffer *buffer, int bell)
{
	VECTOR_EACH(fd, &buffer->fds)
		if ((fd > buffer->fds.items &&
		     ioctl((int)*fd, PERF_EVENT_IOC_SET_OUTPUT, buffer->records.fd)) ||
		    epoll_ctl(bell, EPOLL_CTL_ADD, (int)*fd,
			      &(struct epoll_event){ EPOLLIN | EPOLLET }))
			return error_errno("cannot give the trace a buffer");
	return NULL;
}

struct error *aux_buffers_open(struct aux_buffers *buffers, struct counters *counters,
			       const struct perf_event *event, struct aux_options options,
			       uint64_t ring_size)
{
	VECTOR_EACH(counter, &counters->all)
		if (counter->event == event)
			counter_join(buffers, counter);
	if (!buffers->all.count)
		return error_new("%s is open on no CPU", event->name);
	buffers->options = options;
	buffers->bell = epoll_create1(EPOLL_CLOEXEC);
	TRY(buffers_map(buffers, ring_size, &counters->concessions));
	VECTOR_EACH(buffer, &buffers->all)
		TRY(buffer_connect(buffer, buffers->bell));
	return NULL;
}

void aux_buffers_cleanup(struct aux_buffers *buffers)
{
	if (buffers->all.count)
		fd_cleanup(&buffers->bell);
	buffers_unmap(buffers);
	VECTOR_EACH(buffer, &buffers->all)
		id_list_cleanup(&buffer->fds);
	free(buffers->all.items);
}

static void buffer_enable(const struct aux_buffer *buffer, bool on)
{
	VECTOR_EACH(fd, &buffer->fds)
		ioctl((int)*fd, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

static uint64_t tsc_now(void)
{
#if defined(__x86_64__) || defined(__i386__)
	return __builtin_ia32_rdtsc();
#else
	return 0;
#endif
}

/* Returns whether there was anything to add. */
static bool trace_add(struct aux_buffers *buffers, struct aux_buffer *buffer, struct buffer *out)
{
	struct auxtrace_record record = { { PERF_TYPE_AUXTRACE, 0, sizeof record },
					  .buffer = buffer - buffers->all.items,
					  .tid = buffer->tid,
					  .cpu = buffer->cpu };
	size_t start = out->size;

	buffer_add(out, &record, sizeof record);

	size_t size = buffers->options.overwrites
			      ? aux_ring_snapshot(&buffer->trace,
						  buffers->options.snapshot_size ?: UINT64_MAX, out)
			      : aux_ring_read(&buffer->trace, out);
	if (!size) {
		out->size = start;
		return false;
	}
	record.size = roundup(size, 8);
	record.offset = buffer->trace.position - size;
	record.reference = tsc_now();
	memcpy(out->data + start, &record, sizeof record);
	buffer_add(out, &(uint64_t){ 0 }, record.size - size);
	buffers->bytes += size;
	return true;
}

/* Returns whether one of them says that the trace was cut short. */
static bool records_add(struct aux_buffers *buffers, struct aux_buffer *buffer, void *spare,
			struct buffer *out)
{
	uint64_t before = buffer->truncations;

	perf_ring_start_batch(&buffer->records);
	for (const struct perf_event_header *record;
	     (record = perf_ring_next(&buffer->records, spare));) {
		const struct {
			uint64_t offset, size, flags;
		} *aux = (const void *)(record + 1);
		uint64_t flags = record->type == PERF_RECORD_AUX ? aux->flags : 0;
		buffer->truncations += !!(flags & PERF_AUX_FLAG_TRUNCATED);
		buffers->is_partial |= !!(flags & PERF_AUX_FLAG_PARTIAL);
		buffer_add(out, record, record->size);
	}
	return buffer->truncations > before;
}

/*
 * The records are read first, so that the trace which they speak of is never still to come. A trace
 * that finds its buffer full as it starts is stopped with no record, so any read restarts it.
 */
void aux_buffers_drain(struct aux_buffers *buffers, void *spare, struct buffer *out)
{
	struct epoll_event news[64];

	if (buffers->all.count)
		epoll_wait(buffers->bell, news, COUNT_OF(news), 0);
	VECTOR_EACH(buffer, &buffers->all) {
		bool may_be_stopped = records_add(buffers, buffer, spare, out);
		may_be_stopped |= !buffers->options.overwrites && trace_add(buffers, buffer, out);
		if (may_be_stopped && buffers->is_on)
			buffer_enable(buffer, true);
	}
}

/* All stop before any is copied, so that they end at one moment. */
void aux_buffers_snapshot(struct aux_buffers *buffers, struct buffer *out)
{
	VECTOR_EACH(buffer, &buffers->all)
		buffer_enable(buffer, false);
	VECTOR_EACH(buffer, &buffers->all)
		trace_add(buffers, buffer, out);
	VECTOR_EACH(buffer, &buffers->all)
		if (buffers->is_on)
			buffer_enable(buffer, true);
	buffers->snapshots++;
}

uint64_t aux_buffers_gaps(const struct aux_buffers *buffers)
{
	uint64_t gaps = 0;

	VECTOR_EACH(buffer, &buffers->all)
		gaps += MAX(buffer->truncations, buffer->trace.fills);
	return gaps;
}

struct time_conversion_record aux_buffers_time(const struct aux_buffers *buffers)
{
	const volatile struct perf_event_mmap_page *page = buffers->all.items[0].records.control;
	struct time_conversion_record record = { { PERF_TYPE_TIME_CONV, 0, sizeof record } };
	uint32_t version;

	do {
		version = __atomic_load_n(&page->lock, __ATOMIC_ACQUIRE);
		record.shift = page->time_shift;
		record.multiplier = page->time_mult;
		record.zero = page->time_zero;
		record.cycles = page->time_cycles;
		record.mask = page->time_mask;
		record.has_zero = page->cap_user_time_zero;
		record.is_short = page->cap_user_time_short;
	} while (version & 1 || version != page->lock);
	return record;
}

/* A record to a counter keeps each one small, however many there are. */
void aux_buffers_index(const struct aux_buffers *buffers, const struct counters *counters,
		       struct buffer *out)
{
	VECTOR_EACH(counter, &counters->all) {
		const struct aux_buffer *buffer = buffer_of(buffers, counter);
		struct {
			struct perf_event_header header;
			uint64_t count;
			struct id_index_entry entry;
		} record = { { PERF_TYPE_ID_INDEX, 0, sizeof record }, 1 };

		if (!counter->event->terms.aux ||
		    ioctl(counter->fd, PERF_EVENT_IOC_ID, &record.entry.id))
			continue;
		record.entry.buffer = buffer - buffers->all.items;
		record.entry.cpu = (int32_t)counter->cpu;
		record.entry.tid = counter->tid;
		buffer_add(out, &record, sizeof record);
	}
}
