#include "capture/sampling/python_remote.h"

#include <errno.h>
#include <sys/uio.h>

#include "base/map.h"
#include "capture/bpf/python_walk.h"
#include "host/system.h"

#define PAGE_BYTES 4096
#define PAGES_HELD 61

struct python_remote {
	struct python_walk walk; /* first, so that one is the other */
	struct python_sink sink;
	int64_t clock_offset;
	struct python_code_record code;
	struct map sent; /* a set of codes' ids */
	int cause;	 /* of the latest failure to read */

	/* Frames lie side by side, so a page holds a run of them as it was at one moment. */
	uint64_t addresses[PAGES_HELD];
	uint8_t pages[PAGES_HELD][PAGE_BYTES];
};

static const uint8_t *page_fetch(struct python_remote *remote, uint64_t address)
{
	size_t slot = address / PAGE_BYTES % PAGES_HELD;
	struct iovec here = { remote->pages[slot], PAGE_BYTES };
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	struct iovec there = { (void *)address, PAGE_BYTES };

	if (remote->addresses[slot] == address)
		return address ? remote->pages[slot] : NULL;
	if (process_vm_readv((pid_t)remote->walk.reading.tid, &here, 1, &there, 1, 0) < 0) {
		remote->cause = errno;
		return NULL;
	}
	remote->addresses[slot] = address;
	return remote->pages[slot];
}

static bool python_peek(struct python_walk *walk, void *to, uint32_t size, uint64_t from)
{
	for (uint64_t end = from + size; from != end;) {
		uint64_t within = from % PAGE_BYTES, taken = MIN(end - from, PAGE_BYTES - within);
		const uint8_t *page = page_fetch((struct python_remote *)walk, from - within);
		if (!page)
			return false;
		to = mempcpy(to, page + within, taken);
		from += taken;
	}
	return true;
}

static void python_repeat(struct python_walk *walk, uint32_t most, python_step *step)
{
	for (uint32_t i = 0; i < most && !step(i, &walk);)
		i++;
}

static struct python_code_record *python_code_begin(struct python_walk *walk, uint64_t id)
{
	struct python_remote *remote = (struct python_remote *)walk;

	return map_get(&remote->sent, id) ? NULL : &remote->code;
}

static void python_code_send(struct python_walk *walk, struct python_code_record *code,
			     uint32_t size)
{
	struct python_remote *remote = (struct python_remote *)walk;

	map_put(&remote->sent, code->id, remote);
	remote->sink.take(remote->sink.context, (struct bytes){ (const uint8_t *)code, size });
}

struct python_remote *python_remote_new(struct python_sink sink, int64_t clock_offset)
{
	struct python_remote *remote = NEW(struct python_remote);

	remote->sink = sink;
	remote->clock_offset = clock_offset;
	return remote;
}

void python_remote_free(struct python_remote *remote)
{
	map_cleanup(&remote->sent);
	free(remote);
}

struct error *python_remote_read(struct python_remote *remote, const struct python_runtime *runtime,
				 uint32_t pid, struct python_thread *thread, uint64_t since)
{
	struct python_walk *walk = &remote->walk;

	memset(remote->addresses, 0, sizeof remote->addresses);
	remote->cause = 0;
	walk->runtime = *runtime;
	walk->own_tid = thread->own_tid = thread->own_tid ?: system_process_own_pid(thread->tid);
	walk->is_leader = thread->tid == pid;
	walk->thread = thread->state;
	walk->reading.tid = thread->tid;
	thread->tried_at = clock_now() - remote->clock_offset;
	walk->reading.began = since ?: thread->tried_at;
	if (!python_walk_run(walk)) {
		errno = remote->cause;
		if (errno == EPERM || errno == ENOSYS)
			return error_errno("cannot read the memory of process %u", pid);
		return NULL;
	}
	thread->state = walk->thread;
	walk->reading.ended = clock_now() - remote->clock_offset;
	remote->sink.take(remote->sink.context,
			  (struct bytes){ (const uint8_t *)&walk->reading,
					  python_reading_size(&walk->reading) });
	return NULL;
}
