#include "capture/sampling/python_probe.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#define SHARED "python_shared_"

struct python_probe {
	const struct bpf_object *object;
	struct python_sink sink;
	struct ring_buffer *ring; /* NULL until the first process, since mapping it takes time */
	uint64_t pid_namespace;
};

struct python_probe *python_probe_new(const struct bpf_object *object, struct python_sink sink)
{
	struct python_probe *probe = NEW(struct python_probe);

	*probe = (struct python_probe){ object, sink };
	return probe;
}

void python_probe_free(struct python_probe *probe)
{
	ring_buffer__free(probe->ring);
	free(probe);
}

bool python_probe_share(const struct bpf_object *first, struct bpf_object *other)
{
	for (struct bpf_map *map = NULL; (map = bpf_object__next_map(other, map));) {
		const char *name = bpf_map__name(map);
		if (!strncmp(name, SHARED, strlen(SHARED)) &&
		    bpf_map__reuse_fd(map, bpf_object__find_map_fd_by_name(first, name)))
			return false;
	}
	return true;
}

static int record_pass(void *context, void *data, size_t size)
{
	const struct python_sink *sink = context;

	sink->take(sink->context, (struct bytes){ data, size });
	return 0;
}

static struct error *probe_start(struct python_probe *probe)
{
	struct stat namespace;

	if (stat("/proc/self/ns/pid", &namespace))
		return error_errno("cannot read /proc/self/ns/pid");
	probe->pid_namespace = namespace.st_ino;
	probe->ring =
		ring_buffer__new(bpf_object__find_map_fd_by_name(probe->object, SHARED "ring"),
				 record_pass, &probe->sink, NULL);
	return probe->ring ? NULL : error_errno("cannot map the ring for Python's frames");
}

struct error *python_probe_enrol(struct python_probe *probe, uint32_t pid,
				 const struct python_runtime *runtime)
{
	int runtimes = bpf_object__find_map_fd_by_name(probe->object, SHARED "runtimes");
	AUTO_CLOSE int process = (int)syscall(SYS_pidfd_open, pid, 0);

	if (process >= 0 && !runtime) {
		bpf_map_delete_elem(runtimes, &process);
		return NULL;
	}
	if (process >= 0) {
		if (!probe->ring)
			TRY(probe_start(probe));
		struct python_runtime told = *runtime;
		told.pid_namespace = probe->pid_namespace;
		if (!bpf_map_update_elem(runtimes, &process, &told, BPF_ANY))
			return NULL;
	}
	if (errno == ESRCH || errno == ENOENT || errno == EINVAL)
		return NULL;
	return error_errno("cannot tell BPF of process %u", pid);
}

void python_probe_drain(struct python_probe *probe)
{
	if (probe->ring)
		ring_buffer__consume(probe->ring);
}
