#include "capture/sampling/census.h"

#include <dirent.h>
#include <limits.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "capture/cgroup.h"
#include "capture/proc.h"
#include "capture/sampling/mapping_body.h"
#include "host/system.h"

void census_add(const struct census *census, struct perf_event_header header, struct bytes body,
		const char *text)
{
	size_t length = text ? strnlen(text, PATH_MAX - 1) : 0;
	size_t trailer = __builtin_popcountll(census->tracker->sample_type) * sizeof(uint64_t);

	header.size = sizeof header + body.size + (text ? roundup(length + 1, 8) : 0) + trailer;
	char *at = memset(buffer_reserve(census->out, header.size), 0, header.size);
	at = mempcpy(mempcpy(at, &header, sizeof header), body.data, body.size);
	memcpy(at, text ?: "", length);
	census->out->size += header.size;
	/* The trailer starts with the thread's ids, and then the time. */
	memcpy(census->out->data + census->out->size - trailer + 8, &census->time, 8);
}

void census_add_mapping(const struct census *census, uint32_t pid, uint16_t mode,
			const struct mapping_record *mapping)
{
	struct perf_event_header header = { PERF_RECORD_MMAP2, mode };
	struct mapping_body body = {
		.pid = pid,
		.tid = pid == NO_ID ? 0 : pid,
		.start = mapping->start,
		.size = mapping->size,
		.offset = mapping->offset,
		.file = { mapping->major, mapping->minor, mapping->inode },
		.protection = mapping->protection,
		.flags = mapping->flags,
	};

	if (!(mapping->protection & PROT_EXEC))
		header.misc |= PERF_RECORD_MISC_MMAP_DATA;
	if (mapping->build_id.size)
		mapping_body_identify(&header, &body, &mapping->build_id);
	census_add(census, header, BYTES_OF(body), mapping->path);
}

/* A number, and the character after it. */
static uint64_t number_take(char **text, int base)
{
	uint64_t number = strtoull(*text, text, base);

	*text += **text != '\0';
	return number;
}

/* "55d0a000-55d0b000 r-xp 00002000 fe:00 248139    /usr/bin/true" */
static struct mapping_record mapping_parse(char *line)
{
	struct mapping_record mapping = { .start = number_take(&line, 16) };

	mapping.size = number_take(&line, 16) - mapping.start;
	mapping.protection = (line[0] == 'r' ? PROT_READ : 0) | (line[1] == 'w' ? PROT_WRITE : 0) |
			     (line[2] == 'x' ? PROT_EXEC : 0);
	mapping.flags = line[3] == 's' ? MAP_SHARED : MAP_PRIVATE;
	line += strlen("r-xp");
	mapping.offset = number_take(&line, 16);
	mapping.major = number_take(&line, 16);
	mapping.minor = number_take(&line, 16);
	mapping.inode = number_take(&line, 10);
	line += strspn(line, " ");
	*strchrnul(line, '\n') = '\0';
	mapping.path = *line ? line : "//anon";
	return mapping;
}

/* Returns false if the thread shows none, as a leader does that has ended before the others. */
static bool mappings_add(const struct census *census, uint32_t pid, uint32_t tid)
{
	AUTO_FREE char *path = string_format("/proc/%u/task/%u/maps", pid, tid);
	AUTO(file) FILE *maps = fopen(path, "re");
	AUTO_FREE char *line = NULL;
	uint64_t start = clock_now();
	bool any = false;

	for (size_t room = 0; maps && getline(&line, &room, maps) > 0; any = true) {
		struct mapping_record mapping = mapping_parse(line);
		if (census->patience && clock_now() - start > census->patience) {
			*VECTOR_ADD(census->given_up) = pid;
			return true;
		}
		if (mapping.protection & PROT_EXEC ||
		    (census->tracker->mmap_data && mapping.protection & PROT_READ))
			census_add_mapping(census, pid, PERF_RECORD_MISC_USER, &mapping);
	}
	return any;
}

static void namespaces_add(const struct census *census, uint32_t pid, uint32_t tid)
{
	static const char *const kinds[NR_NAMESPACES] = { "net",  "uts", "ipc",	  "pid",
							  "user", "mnt", "cgroup" };
	struct {
		uint32_t pid, tid;
		uint64_t count;
		struct perf_ns_link_info links[NR_NAMESPACES];
	} body = { pid, tid, NR_NAMESPACES };

	for (size_t i = 0; i < NR_NAMESPACES; i++) {
		AUTO_FREE char *path = string_format("/proc/%u/task/%u/ns/%s", pid, tid, kinds[i]);
		struct stat link;
		if (!stat(path, &link))
			body.links[i] = (struct perf_ns_link_info){ link.st_dev, link.st_ino };
	}
	census_add(census, (struct perf_event_header){ PERF_RECORD_NAMESPACES }, BYTES_OF(body),
		   NULL);
}

static void thread_add(const struct census *census, uint32_t pid, uint32_t tid)
{
	AUTO_FREE char *comm = system_read("/proc/%u/task/%u/comm", pid, tid);
	uint32_t ids[] = { pid, tid };

	if (!comm || !*comm)
		return;
	comm[MIN(strlen(comm) - 1, 15)] = '\0'; /* a worker's is longer there than in records */
	census_add(census, (struct perf_event_header){ PERF_RECORD_COMM }, BYTES_OF(ids), comm);
	if (census->tracker->namespaces)
		namespaces_add(census, pid, tid);
}

void census_command(const struct census *census, uint32_t pid)
{
	thread_add(census, pid, pid);
}

void census_process(const struct census *census, uint32_t pid)
{
	AUTO_FREE char *status = system_read("/proc/%u/status", pid);
	AUTO(id_list) id_list tids = proc_threads(pid);
	/* The flag keeps a reader from giving it its parent's mappings. */
	const struct perf_event_header fork = { PERF_RECORD_FORK, PERF_RECORD_MISC_FORK_EXEC };

	VECTOR_EACH(tid, &tids) {
		uint32_t parent = *tid == pid ? proc_number(status, "PPid") : pid;
		uint32_t body[6] = { pid, parent, *tid, parent };
		census_add(census, fork, BYTES_OF(body), NULL);
		thread_add(census, pid, *tid);
	}
	VECTOR_EACH(tid, &tids)
		if (mappings_add(census, pid, *tid))
			break;
}

static void cgroup_add(void *census, uint64_t id, const char *path)
{
	census_add(census, (struct perf_event_header){ PERF_RECORD_CGROUP }, BYTES_OF(id), path);
}

void census_cgroups(const struct census *census)
{
	cgroups_visit(cgroup_add, (void *)census);
}
